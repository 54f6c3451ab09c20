//! The read API.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    Json, Router,
    body::Body,
    extract::{self, Request as HttpRequest},
    http::{HeaderName, HeaderValue, Method, StatusCode, header},
    response::{IntoResponse, Response},
    routing::get,
};
use keyspace::{Answer, Question};
use serde::{Serialize, Serializer};
use serde_json::json;
use suggest::{Query, Suggestions};
use tower_http::cors::{AllowOrigin, CorsLayer};

use crate::{request::Request, state::State};

const INDEX_VERSION: HeaderName = HeaderName::from_static("x-index-version");
const DEGRADED: HeaderName = HeaderName::from_static("x-degraded");
/// How long a request may wait for Redis.
const PATIENCE: Duration = Duration::from_millis(30);
const LOADING: &str = "the index is still loading";

pub fn router(state: Arc<State>, allowed_origins: &[String]) -> Router {
    let mut suggestions = get(autocomplete);
    if !allowed_origins.is_empty() {
        suggestions = suggestions.layer(cors(allowed_origins));
    }
    Router::new()
        .route("/api/v1/autocomplete", suggestions)
        .route("/readyz", get(ready))
        .fallback(async || refusal(StatusCode::NOT_FOUND, "no such path; try /api/v1/autocomplete?q=ao"))
        .with_state(state)
}

fn cors(origins: &[String]) -> CorsLayer {
    let allowed = if origins.iter().any(|origin| origin == "*") {
        AllowOrigin::any()
    } else {
        AllowOrigin::list(origins.iter().filter_map(|origin| origin.trim_end_matches('/').parse().ok()))
    };
    CorsLayer::new().allow_origin(allowed).allow_methods([Method::GET]).expose_headers([INDEX_VERSION, DEGRADED])
}

async fn ready(extract::State(state): extract::State<Arc<State>>) -> Response {
    if state.is_ready() { "ok".into_response() } else { refusal(StatusCode::SERVICE_UNAVAILABLE, LOADING) }
}

#[derive(Serialize)]
struct Reply<'a> {
    query: &'a str,
    #[serde(serialize_with = "each_phrase")]
    suggestions: &'a Suggestions,
    #[serde(skip_serializing_if = "Option::is_none")]
    highlights: Option<Vec<Vec<[u32; 2]>>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    degraded: bool,
}

fn each_phrase<S: Serializer>(suggestions: &Suggestions, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(suggestions.iter())
}

async fn autocomplete(extract::State(state): extract::State<Arc<State>>, http: HttpRequest) -> Response {
    let started = Instant::now();
    let metrics = &state.metrics;
    let request = match Request::parse(http.uri().query().unwrap_or_default()) {
        Ok(request) => request,
        Err(reason) => {
            metrics.refused.inc();
            return refusal(StatusCode::BAD_REQUEST, reason);
        }
    };
    let (served, blocklist) = (state.served.load(), state.blocklist.load());
    let (Some(served), Some(blocklist)) = (&*served, &*blocklist) else {
        metrics.unavailable.inc();
        return refusal(StatusCode::SERVICE_UNAVAILABLE, LOADING);
    };

    let (query, promotions) = (Query::new(&request.query), state.promotions.load());
    let question = Question { query: &query, limit: request.limit, blocklist, promotions: &promotions };
    let Answer { suggestions, degraded } = served.lookup.suggest(question, PATIENCE).await;
    let highlights = request.highlight.then(|| suggestions.iter().map(|phrase| query.highlights(phrase)).collect());
    let mut body = Vec::with_capacity(512);
    serde_json::to_writer(&mut body, &Reply { query: &request.query, suggestions: &suggestions, highlights, degraded })
        .expect("a reply is plain data");

    let outcome = match (degraded, suggestions.is_empty()) {
        (true, _) => &metrics.degraded,
        (false, true) => &metrics.empty,
        (false, false) => &metrics.answered,
    };
    outcome.inc();
    metrics.seconds.observe(started.elapsed().as_secs_f64());
    let mut response = Response::new(Body::from(body));
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response.headers_mut().insert(INDEX_VERSION, served.version.clone());
    if degraded {
        response.headers_mut().insert(DEGRADED, HeaderValue::from_static("true"));
        response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    }
    response
}

fn refusal(status: StatusCode, reason: &str) -> Response {
    (status, Json(json!({"error": reason}))).into_response()
}

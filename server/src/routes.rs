//! The read API.

use std::{
    convert::Infallible,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    Json, Router,
    body::Body,
    extract::{self, Request as HttpRequest},
    http::{HeaderName, HeaderValue, Method, StatusCode, header},
    response::{IntoResponse, Response},
    routing::{get, get_service},
};
use futures::{FutureExt, future::Either};
use hyper::body::Incoming;
use keyspace::{Answer, Question};
use serde::{Serialize, Serializer};
use serde_json::json;
use suggest::{Query, Suggestions};
use tower::{Layer, Service, service_fn, util::option_layer};
use tower_http::cors::{AllowOrigin, CorsLayer};

use crate::{request::Request, state::State};

const SUGGESTIONS: &str = "/api/v1/autocomplete";
const INDEX_VERSION: HeaderName = HeaderName::from_static("x-index-version");
const DEGRADED: HeaderName = HeaderName::from_static("x-degraded");
/// How long a request may wait for Redis.
const PATIENCE: Duration = Duration::from_millis(30);
const LOADING: &str = "the index is still loading";

/// What [`Server::routes`](crate::Server::routes) gives, and what a [`Router`] is too.
pub trait Routes:
    Service<HttpRequest<Incoming>, Response = Response, Error = Infallible, Future: Send> + Clone + Send + 'static
{
}

impl<S> Routes for S where
    S: Service<HttpRequest<Incoming>, Response = Response, Error = Infallible, Future: Send> + Clone + Send + 'static
{
}

pub fn routes(state: Arc<State>, allowed_origins: &[String], others: Router) -> impl Routes + use<> {
    let ready = get(ready).with_state(state.clone());
    let suggest = move |request| autocomplete(state.clone(), request).map(Ok::<_, Infallible>);
    let cors = (!allowed_origins.is_empty()).then(|| cors(allowed_origins));
    let mut router: Router = others
        .route(SUGGESTIONS, get_service(service_fn(suggest.clone())).layer(option_layer(cors.clone())))
        .route("/readyz", ready)
        .fallback(async || refusal(StatusCode::NOT_FOUND, "no such path; try /api/v1/autocomplete?q=ao"))
        .with_state(());
    let mut suggestions = option_layer(cors).layer(service_fn(suggest));
    // Nearly every request is this one, and the router would take a twentieth of its time.
    service_fn(move |request: HttpRequest<Incoming>| {
        if request.method() == Method::GET && request.uri().path() == SUGGESTIONS {
            Either::Left(suggestions.call(request.map(|_| Body::empty())))
        } else {
            Either::Right(router.call(request))
        }
    })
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

async fn autocomplete(state: Arc<State>, http: HttpRequest) -> Response {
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

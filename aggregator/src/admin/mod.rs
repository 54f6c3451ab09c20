//! The admin API, and the operator's calls.

mod blocklist;
mod entry;
mod events;
mod explain;
mod import;
mod promotions;
mod reach;
mod refusal;

use std::{
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use api::{DIRECTIVE_PATH, Directive, REPORT_PATH};
use axum::{
    Json, Router,
    extract::{DefaultBodyLimit, Request, State},
    http::{StatusCode, header},
    middleware::{Next, from_fn_with_state},
    response::{IntoResponse, Response},
    routing::{get, post, put},
};
use refusal::Refusal;
use tokio::{sync::Semaphore, time::timeout};

use crate::{Shared, directive, report::report};

/// How long a call waits for its turn, and then for PostgreSQL.
const PATIENCE: Duration = Duration::from_secs(30);

type Reply<T> = Result<T, Refusal>;

struct Admin {
    shared: Arc<Shared>,
    /// These bound memory, and keep connections free for blocks and for the publisher.
    imports: Semaphore,
    event_bodies: Semaphore,
    surveys: Semaphore,
    /// The URL of the read API.
    servers: Option<String>,
}

pub fn routes(shared: Arc<Shared>, servers: Option<String>) -> Router {
    let admin = Admin {
        shared: shared.clone(),
        imports: Semaphore::new(2),
        event_bodies: Semaphore::new(events::BYTES_IN_FLIGHT),
        surveys: Semaphore::new(1),
        servers,
    };
    Router::new()
        .route("/api/v1/import", post(import::import))
        .route("/api/v1/events/{kind}", post(events::record))
        .route("/api/v1/blocklist", get(blocklist::list))
        .route("/api/v1/blocklist/{*term}", put(blocklist::block).delete(blocklist::unblock))
        .route("/api/v1/explain", get(explain::answer))
        .route("/api/v1/promotions", get(promotions::list))
        .route("/api/v1/promotions/{*phrase}", put(promotions::promote).delete(promotions::demote))
        .fallback(async || Refusal::new(StatusCode::NOT_FOUND, "no such path"))
        .layer(from_fn_with_state(shared, authorize))
        .route("/readyz", get(ready))
        .with_state(Arc::new(admin))
}

pub fn operator_routes(shared: Arc<Shared>) -> Router {
    Router::new()
        .route(DIRECTIVE_PATH, post(direct).layer(DefaultBodyLimit::max(8 << 20)))
        .route_layer(from_fn_with_state(shared.clone(), authorize))
        .route(REPORT_PATH, get(async |State(shared): State<Arc<Shared>>| Json(report(&shared).await)))
        .with_state(shared)
}

async fn authorize(State(shared): State<Arc<Shared>>, request: Request, next: Next) -> Response {
    let credentials = request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    let token =
        credentials.and_then(|it| it.split_once(' ')).filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    if token.is_some_and(|(_, token)| blake3::hash(token.trim().as_bytes()) == shared.token) {
        return next.run(request).await;
    }
    let refusal = Refusal::new(StatusCode::UNAUTHORIZED, "send the admin token as Authorization: Bearer <token>");
    ([(header::WWW_AUTHENTICATE, "Bearer")], refusal).into_response()
}

/// It stays ready through a later outage, so that callers get a 503 with the cause rather than no connection.
async fn ready(State(admin): State<Arc<Admin>>) -> Reply<&'static str> {
    let ready = admin.shared.ready.load(Ordering::Relaxed);
    ready.then_some("ok").ok_or_else(|| Refusal::unavailable("the database is not prepared yet"))
}

async fn direct(State(shared): State<Arc<Shared>>, Json(directive): Json<Directive>) -> Reply<StatusCode> {
    patiently(directive::carry_out(&shared, directive)).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn patiently<T>(call: impl Future<Output = anyhow::Result<T>>) -> Reply<T> {
    Ok(timeout(PATIENCE, call).await.map_err(|_| Refusal::unavailable("PostgreSQL is busy or does not answer"))??)
}

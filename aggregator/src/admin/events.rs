//! `/api/v1/events/search` and `/api/v1/events/product`.

use std::sync::Arc;

use axum::{
    Json,
    body::{Body, HttpBody},
    extract::{Path, State, rejection::PathRejection},
    http::{HeaderMap, StatusCode},
};
use bytes::Bytes;
use futures::TryStreamExt;
use tokio::{
    sync::{Semaphore, SemaphorePermit, oneshot},
    time::timeout,
};

use super::{Admin, PATIENCE, Refusal, Reply, patiently};
use crate::{
    db::Claim,
    events::Kind,
    hash,
    intake::{Events, MAX_DIFFERENT, Outcome, Receipt, Request},
};

const MAX_BODY_BYTES: usize = 32 << 20;
pub const BYTES_IN_FLIGHT: usize = 4 * MAX_BODY_BYTES;

pub async fn record(
    State(admin): State<Arc<Admin>>,
    kind: Result<Path<Kind>, PathRejection>,
    headers: HeaderMap,
    body: Body,
) -> Reply<Json<Receipt>> {
    let Path(kind) = kind.map_err(|_| Refusal::new(StatusCode::NOT_FOUND, "events are search or product"))?;
    let late = |_| Refusal::new(StatusCode::REQUEST_TIMEOUT, "the body did not arrive in time");
    let (body, _room) = timeout(PATIENCE, receive(body, &admin.event_bodies)).await.map_err(late)??;
    let claim = headers
        .get("idempotency-key")
        .map(|key| Claim { key: hash::key(&[kind.name().as_bytes(), key.as_bytes()]), body: hash::key(&[&body]) });

    let (reply, outcome) = oneshot::channel();
    let outcome = patiently(async {
        admin.shared.intake.send(Request { events: Events { kind, body, claim }, reply }).await?;
        Ok(outcome.await?)
    });
    match outcome.await? {
        Outcome::Committed(receipt) => Ok(Json(receipt)),
        Outcome::KeyReused => {
            Err(Refusal::new(StatusCode::UNPROCESSABLE_ENTITY, "this Idempotency-Key was used with another body"))
        }
        Outcome::TooVaried => {
            let reason = format!("a body may have {MAX_DIFFERENT} different searches or products");
            Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, reason))
        }
        Outcome::Failed(error) => Err(Refusal::unavailable(error)),
    }
}

/// The body, and its share of the memory that all bodies may take.
async fn receive(body: Body, room: &Semaphore) -> Reply<(Bytes, SemaphorePermit<'_>)> {
    let too_large = || Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, "a body of events may have 32 MiB");
    let busy = |_| Refusal::unavailable("too many events are waiting; try again");
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(too_large());
    }
    let (mut pieces, mut whole, mut share) =
        (body.into_data_stream(), Vec::new(), room.try_acquire_many(0).map_err(busy)?);
    while let Some(piece) = pieces.try_next().await.map_err(Refusal::bad_request)? {
        if whole.len() + piece.len() > MAX_BODY_BYTES {
            return Err(too_large());
        }
        share.merge(room.try_acquire_many(piece.len() as u32).map_err(busy)?);
        whole.extend_from_slice(&piece);
    }
    Ok((whole.into(), share))
}

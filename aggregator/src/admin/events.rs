//! `/api/v1/events/search` and `/api/v1/events/product`.

use std::sync::Arc;

use api::LearningSettings;
use axum::{
    Json,
    body::{Body, HttpBody, to_bytes},
    extract::{Path, State, rejection::PathRejection},
    http::{HeaderMap, StatusCode},
};
use serde::Serialize;
use tokio::time::timeout;

use super::{Admin, PATIENCE, Refusal, Reply, patiently};
use crate::{
    clock::{self, Time},
    db::{Fence, Flushed},
    events::{Batch, Counts, Fields, Kind, Record},
    hash, off_thread,
};

const MAX_BODY_BYTES: usize = 32 << 20;
pub const BYTES_IN_FLIGHT: usize = 2 * MAX_BODY_BYTES;
const MAX_DIFFERENT: usize = 250_000;
const MAX_ERRORS_SHOWN: usize = 20;

#[derive(Serialize)]
pub struct Receipt {
    accepted: u64,
    skipped: u64,
    /// The first few lines that were skipped.
    errors: Vec<LineError>,
}

#[derive(Serialize)]
struct LineError {
    line: usize,
    error: String,
}

pub async fn record(
    State(admin): State<Arc<Admin>>,
    kind: Result<Path<Kind>, PathRejection>,
    headers: HeaderMap,
    body: Body,
) -> Reply<Json<Receipt>> {
    let Path(kind) = kind.map_err(|_| Refusal::new(StatusCode::NOT_FOUND, "events are search or product"))?;
    let too_large = || {
        Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, "a body may have 32 MiB, and 250,000 different phrases or products")
    };
    let size = body.size_hint().upper().unwrap_or(MAX_BODY_BYTES as u64);
    if size > MAX_BODY_BYTES as u64 {
        return Err(too_large());
    }
    let _room = patiently(async { Ok(admin.event_bodies.acquire_many(size as u32).await?) }).await?;
    let body = timeout(PATIENCE, to_bytes(body, MAX_BODY_BYTES)).await;
    let body = body.map_err(|_| Refusal::new(StatusCode::REQUEST_TIMEOUT, "the body took over 30 s to arrive"))?;
    let body = body.map_err(|_| too_large())?;
    let fence = headers.get("idempotency-key").map_or(Fence::None, |key| Fence::Request {
        key: hash::key(&[kind.name().as_bytes(), key.as_bytes()]),
        body: hash::key(&[&body]),
    });

    let shared = &admin.shared;
    let _turn = patiently(async { Ok(admin.event_writes.acquire().await?) }).await?;
    let learning = shared.learning.clone();
    let (batch, receipt) =
        off_thread(move || read(kind, &body, &learning, clock::now())).await.ok_or_else(too_large)?;
    match patiently(shared.db.flush(batch, fence, &shared.learning)).await? {
        Flushed::Committed => {
            shared.metrics.count_events(kind, receipt.accepted, receipt.skipped);
            shared.phrases_changed.notify_one();
        }
        Flushed::Repeated => {}
        Flushed::Conflict => {
            let reason = "this Idempotency-Key was used with another body";
            return Err(Refusal::new(StatusCode::UNPROCESSABLE_ENTITY, reason));
        }
    }
    Ok(Json(receipt))
}

/// Nothing, if the events are too varied to commit at once.
fn read(kind: Kind, body: &[u8], learning: &LearningSettings, at: Time) -> Option<(Batch, Receipt)> {
    let (mut batch, fields, mut errors) = (Batch::new(learning), Fields::default(), Vec::new());
    for (line, value) in (1..).zip(body.split(|byte| *byte == b'\n')) {
        if !value.trim_ascii().is_empty()
            && let Err(error) = batch.add(kind, &Record { key: None, value: Some(value), at }, &fields)
            && errors.len() < MAX_ERRORS_SHOWN
        {
            errors.push(LineError { line, error: error.to_string() });
        }
        if batch.different() > MAX_DIFFERENT {
            return None;
        }
    }
    let Counts { accepted, skipped } = batch.counts[kind as usize];
    Some((batch, Receipt { accepted, skipped, errors }))
}

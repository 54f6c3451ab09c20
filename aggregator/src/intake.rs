//! Commits events that arrive over HTTP. Requests that wait together share one transaction.

use std::{
    collections::{HashMap, HashSet},
    time::Instant,
};

use anyhow::{Result, ensure};
use api::LearningSettings;
use bytes::Bytes;
use serde::Serialize;
use tokio::sync::{mpsc, oneshot};

use crate::{
    Shared,
    clock::{self, Time},
    db::{Claim, Fence},
    events::{Batch, Fields, Kind, Record},
    learning::Ballot,
    off_thread,
};

pub const MAX_DIFFERENT: usize = 250_000;
/// So small that requests which share a transaction cannot reach the limit above.
const SHARED_BYTES: usize = 2 * MAX_DIFFERENT;
const MAX_ERRORS_SHOWN: usize = 20;

pub struct Request {
    pub events: Events,
    pub reply: oneshot::Sender<Outcome>,
}

#[derive(Clone)]
pub struct Events {
    pub kind: Kind,
    pub body: Bytes,
    pub claim: Option<Claim>,
}

pub enum Outcome {
    /// Now, or when the same request came before.
    Committed(Receipt),
    KeyReused,
    TooVaried,
    Failed(String),
}

#[derive(Default, Serialize)]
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

/// A caller cannot be kept waiting for `flushInterval`, so who has been counted in it is remembered instead.
struct Counted {
    since: Instant,
    ballots: HashSet<Ballot>,
}

pub async fn run(shared: &Shared, mut requests: mpsc::Receiver<Request>) {
    let mut counted = Counted { since: Instant::now(), ballots: HashSet::new() };
    let mut waiting = Vec::new();
    while !waiting.is_empty() || requests.recv_many(&mut waiting, 1000).await > 0 {
        let mut bytes = 0;
        let fitting = waiting.iter().take_while(|request| {
            bytes += request.events.body.len() + 1;
            bytes <= SHARED_BYTES
        });
        let size = fitting.count().max(1);
        let wanted = waiting.drain(..size).filter(|request| !request.reply.is_closed());
        let (events, replies): (Vec<_>, Vec<_>) = wanted.map(|request| (request.events, request.reply)).unzip();
        if counted.since.elapsed() >= shared.learning.flush_interval.duration() {
            counted = Counted { since: Instant::now(), ballots: HashSet::new() };
        }
        let outcomes = commit(shared, &events, &mut counted.ballots).await;
        let failures = |error| events.iter().map(|_| Outcome::Failed(format!("{error:#}"))).collect();
        for (reply, outcome) in replies.into_iter().zip(outcomes.unwrap_or_else(failures)) {
            reply.send(outcome).ok();
        }
    }
}

async fn commit(shared: &Shared, requests: &[Events], counted: &mut HashSet<Ballot>) -> Result<Vec<Outcome>> {
    let mut conflicts = 0;
    loop {
        let used = shared.db.used_keys(requests.iter().filter_map(|it| Some(it.claim?.key)).collect()).await?;
        let (requests, learning) = (requests.to_vec(), shared.learning.clone());
        let (mut batch, claims, outcomes) = off_thread(move || gather(&requests, used, &learning, clock::now())).await;
        let ballots = batch.searches.drop_counted(counted);
        if shared.commit(batch, Fence::Keys(&claims)).await? {
            counted.extend(ballots);
            return Ok(outcomes);
        }
        // Another aggregator has just committed one of the keys.
        conflicts += 1;
        ensure!(conflicts < 10, "other aggregators keep using the same idempotency keys");
    }
}

/// One batch of the requests that are new, the keys that they claim, and what to tell each caller once it is
/// committed. `used` has the body's hash for each key that is taken.
fn gather(
    requests: &[Events],
    mut used: HashMap<[u8; 16], [u8; 16]>,
    learning: &LearningSettings,
    at: Time,
) -> (Batch, Vec<Claim>, Vec<Outcome>) {
    let (mut batch, mut claims, mut outcomes) = (Batch::new(learning), Vec::new(), Vec::new());
    for events in requests {
        outcomes.push(match events.claim.and_then(|claim| Some(*used.get(&claim.key)? == claim.body)) {
            Some(false) => Outcome::KeyReused,
            Some(true) => read(events, &mut Batch::new(learning), at),
            None => {
                claims.extend(events.claim);
                used.extend(events.claim.map(|claim| (claim.key, claim.body)));
                read(events, &mut batch, at)
            }
        });
    }
    // Such a request is large, and so alone.
    if matches!(outcomes[..], [Outcome::TooVaried]) {
        return (Batch::new(learning), Vec::new(), outcomes);
    }
    (batch, claims, outcomes)
}

fn read(Events { kind, body, .. }: &Events, batch: &mut Batch, at: Time) -> Outcome {
    let (fields, mut receipt) = (Fields::default(), Receipt::default());
    let lines = (1..).zip(body.split(|byte| *byte == b'\n'));
    for (line, value) in lines.filter(|(_, value)| !value.trim_ascii().is_empty()) {
        match batch.add(*kind, &Record { key: None, value: Some(value), at }, &fields) {
            Ok(()) if batch.different() > MAX_DIFFERENT => return Outcome::TooVaried,
            Ok(()) => receipt.accepted += 1,
            Err(error) => {
                receipt.skipped += 1;
                if receipt.errors.len() < MAX_ERRORS_SHOWN {
                    receipt.errors.push(LineError { line, error: error.to_string() });
                }
            }
        }
    }
    Outcome::Committed(receipt)
}

//! The write path: events, learning, PostgreSQL, the admin API, the publisher and the build.

mod admin;
mod build;
mod clock;
mod db;
mod directive;
mod events;
mod explain;
mod faults;
mod hash;
mod intake;
mod kafka;
mod learning;
mod metrics;
mod publisher;
mod report;

use std::{
    collections::HashSet,
    sync::{Arc, Mutex, atomic::AtomicBool},
};

use anyhow::ensure;
use api::{LearningSettings, VersionId};
use axum::Router;
pub use build::build;
pub use db::{Database, PostgresAccess};
pub use kafka::KafkaAccess;
use keyspace::Keyspace;
use prometheus_client::registry::Registry;
use tokio::sync::{Notify, mpsc};
use tokio_util::sync::CancellationToken;

use crate::{
    db::Fence,
    events::{Batch, Kind},
    faults::Faults,
    metrics::Metrics,
};

/// Any number of these may run for one index: every write is fenced in the store that takes it.
pub struct Aggregator {
    shared: Arc<Shared>,
}

struct Shared {
    db: Database,
    keyspace: Keyspace,
    learning: LearningSettings,
    /// Comparing two hashes takes constant time.
    token: blake3::Hash,
    metrics: Metrics,
    /// The tables have been seen to exist.
    ready: AtomicBool,
    /// These wake the publisher's loops ahead of their next round.
    notices_changed: Notify,
    phrases_changed: Notify,
    /// The versions whose keys this process is deleting.
    deleting: Mutex<HashSet<VersionId>>,
    faults: Faults,
    intake: mpsc::Sender<intake::Request>,
}

impl Shared {
    /// As [`Database::flush`], and then tells those who wait for it.
    async fn commit(&self, batch: Batch, fence: Fence<'_>) -> anyhow::Result<bool> {
        let counts = batch.counts;
        let committed = self.db.flush(batch, fence, &self.learning).await?;
        if committed {
            self.phrases_changed.notify_one();
            for (kind, counts) in Kind::ALL.into_iter().zip(counts) {
                self.metrics.count_events(kind, counts.accepted, counts.skipped);
            }
        }
        Ok(committed)
    }
}

impl Aggregator {
    pub fn new(
        db: Database,
        keyspace: Keyspace,
        learning: LearningSettings,
        token: &str,
        registry: &mut Registry,
    ) -> anyhow::Result<Self> {
        ensure!(!token.trim().is_empty(), "the admin token is empty");
        let (intake, requests) = mpsc::channel(1000);
        let shared = Arc::new(Shared {
            db,
            keyspace,
            learning,
            token: blake3::hash(token.trim().as_bytes()),
            metrics: Metrics::new(registry),
            ready: AtomicBool::new(false),
            notices_changed: Notify::new(),
            phrases_changed: Notify::new(),
            deleting: Mutex::default(),
            faults: Faults::default(),
            intake,
        });
        let writer = shared.clone();
        tokio::spawn(async move { intake::run(&writer, requests).await });
        Ok(Self { shared })
    }

    /// Migrates the database, and then publishes and tidies for ever.
    pub async fn run(&self) {
        publisher::run(&self.shared).await;
    }

    /// Reads Kafka on a thread of its own until `stop`.
    pub fn consume(&self, kafka: KafkaAccess, stop: CancellationToken) {
        kafka::spawn(self.shared.clone(), kafka, stop);
    }

    /// The admin API and the readiness probe. `servers` is the URL of the read API.
    pub fn routes(&self, servers: Option<String>) -> Router {
        admin::routes(self.shared.clone(), servers)
    }

    /// What the operator calls.
    pub fn operator_routes(&self) -> Router {
        admin::operator_routes(self.shared.clone())
    }
}

/// Runs work that would hold up other tasks.
async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    tokio::task::spawn_blocking(work).await.expect("a panic ends the process")
}

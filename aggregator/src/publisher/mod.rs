//! The loops that keep Redis equal to PostgreSQL, and PostgreSQL tidy.

mod changes;
mod notices;

use std::{sync::atomic::Ordering, time::Duration};

use anyhow::Result;
use tokio::{
    sync::Notify,
    time::{sleep, timeout},
};
use tracing::{info, warn};

use crate::{Shared, clock};

/// How soon a write by another aggregator, or a loss in Redis, is noticed.
const ROUND: Duration = Duration::from_millis(250);
const TIDY_ROUND: Duration = Duration::from_secs(60);
const RETRY: Duration = Duration::from_millis(500);

pub async fn run(shared: &Shared) {
    let mut failures = Failures::new("prepare the database");
    while failures.note(shared.db.prepare().await).is_none() {
        sleep(RETRY).await;
    }
    shared.ready.store(true, Ordering::Relaxed);
    // Apart, so that a block never waits behind a large import.
    tokio::join!(post_notices(shared), publish_changes(shared), tidy(shared));
}

async fn post_notices(shared: &Shared) {
    let mut failures = Failures::new("post the blocklist and the live version");
    loop {
        if failures.note(notices::post(shared).await).is_none() {
            // The database may have been replaced by an empty one. If this fails too, the first error says more.
            shared.db.prepare().await.ok();
        }
        rest(&shared.notices_changed).await;
    }
}

async fn publish_changes(shared: &Shared) {
    let mut failures = Failures::new("publish changes");
    loop {
        if failures.note(changes::publish(shared).await) != Some(changes::Progress::Behind) {
            rest(&shared.phrases_changed).await;
        }
    }
}

async fn tidy(shared: &Shared) {
    let (db, mut failures) = (&shared.db, Failures::new("tidy the database"));
    loop {
        sleep(TIDY_ROUND.min(shared.learning.half_life.duration() / 4)).await;
        let tidied = async {
            db.expire_searches(clock::now()).await?;
            db.expire_keys(clock::now()).await?;
            db.prune_log().await?;
            db.drop_unused_names().await
        };
        failures.note(tidied.await);
    }
}

async fn rest(wake: &Notify) {
    timeout(ROUND, wake.notified()).await.ok();
}

/// Logs a loop's error once, however often it repeats.
struct Failures {
    task: &'static str,
    last: Option<String>,
}

impl Failures {
    fn new(task: &'static str) -> Self {
        Self { task, last: None }
    }

    fn note<T>(&mut self, outcome: Result<T>) -> Option<T> {
        let error = outcome.as_ref().err().map(|error| format!("{error:#}"));
        match &error {
            _ if error == self.last => {}
            Some(error) => warn!(error, "cannot {}", self.task),
            None => info!("can {} again", self.task),
        }
        self.last = error;
        outcome.ok()
    }
}

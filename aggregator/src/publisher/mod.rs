//! The loops that keep Redis equal to PostgreSQL, and PostgreSQL tidy.

mod changes;
mod notices;

use std::{
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use tokio::{
    sync::Notify,
    time::{sleep, timeout},
};

use crate::{Shared, clock};

/// How soon a write by another aggregator, or a loss in Redis, is noticed.
const ROUND: Duration = Duration::from_millis(250);
const TIDY_ROUND: Duration = Duration::from_secs(60);
const RETRY: Duration = Duration::from_millis(500);

pub async fn run(shared: &Arc<Shared>) {
    let prepare = async || {
        shared.db.prepare().await?;
        shared.db.record_half_life(shared.learning.half_life).await
    };
    while shared.faults.note("prepare the database", prepare().await).is_none() {
        sleep(RETRY).await;
    }
    shared.ready.store(true, Ordering::Relaxed);
    // Apart, so that a block never waits behind a large import.
    let (publisher, sweeper) = (shared.clone(), shared.clone());
    tokio::spawn(async move { publish_changes(&publisher).await });
    tokio::spawn(async move { sweep_blocks(&sweeper).await });
    tokio::join!(post_notices(shared), tidy(shared));
}

async fn post_notices(shared: &Shared) {
    loop {
        let posted = notices::post(shared).await;
        // The database may have been replaced by an empty one. If this fails too, the first error says more.
        if posted.as_ref().is_err_and(|error| !error.is::<keyspace::Error>()) {
            shared.db.prepare().await.ok();
        }
        shared.faults.note("post the blocklist and the live version", posted);
        rest(&shared.notices_changed).await;
    }
}

async fn publish_changes(shared: &Shared) {
    loop {
        if shared.faults.note("publish changes", changes::publish(shared).await) != Some(changes::Progress::Behind) {
            rest(&shared.phrases_changed).await;
        }
    }
}

async fn sweep_blocks(Shared { db, faults, .. }: &Shared) {
    loop {
        faults.note("find the phrases of changed terms", db.sweep_blocks().await);
        sleep(RETRY).await;
    }
}

async fn tidy(Shared { db, faults, learning, .. }: &Shared) {
    let round = TIDY_ROUND.min(learning.half_life.duration() / 4);
    let tidy_once = async || {
        // A pod of the old spec may have started after this one.
        db.record_half_life(learning.half_life).await?;
        db.expire_searches(clock::now()).await?;
        db.expire_keys(clock::now()).await?;
        db.prune_log().await?;
        db.drop_unused_names().await
    };
    loop {
        sleep(round).await;
        while faults.note("tidy the database", tidy_once().await).is_none() {
            sleep(10 * RETRY).await;
        }
    }
}

async fn rest(wake: &Notify) {
    timeout(ROUND, wake.notified()).await.ok();
}

//! What is blocked and what is promoted.

use std::sync::Arc;

use keyspace::{Error, Keyspace, Lookup, Notice, in_background};
use suggest::Promotions;
use tokio::{
    task::spawn_blocking,
    time::{sleep, timeout},
};
use tracing::warn;

use super::{POLL, RETRY_LOAD, news};
use crate::state::{Known, State};

pub async fn follow(state: &State, keyspace: &Keyspace) {
    tokio::join!(
        follow_notice(keyspace, &state.blocked),
        follow_notice(keyspace, &state.promoted),
        enforce_blocks(state),
        prepare_blocks(state),
        time_promotions(state),
    );
}

async fn follow_notice<T: Notice>(keyspace: &Keyspace, known: &Known<T>) {
    loop {
        match news(keyspace, known.get().as_deref()).await {
            Ok(Some(notice)) => known.offer(notice),
            // The loop for versions reports a Redis that does not answer.
            Ok(None) | Err(Error::Redis { .. }) => {}
            Err(error) => {
                warn!(%error, "cannot read a notice");
                sleep(RETRY_LOAD).await;
            }
        }
        sleep(POLL).await;
    }
}

async fn enforce_blocks(state: &State) {
    let mut changes = state.blocked.subscribe();
    changes.mark_changed();
    while changes.changed().await.is_ok() {
        if let Some(terms) = state.blocked.get() {
            state.set_blocklist(spawn_blocking(move || terms.value.compile()).await.expect("a panic ends the process"));
        }
    }
}

/// A block is in force as soon as it arrives. This only spares lookups from stepping over what it hides.
async fn prepare_blocks(state: &State) {
    let mut prepared = None;
    loop {
        if let (Some(served), Some(blocklist)) = (state.served.load_full(), state.blocklist.load_full())
            && let Lookup::Memory(index) = served.lookup.clone()
            && !prepared.as_ref().is_some_and(|(a, b)| Arc::ptr_eq(a, &served) && Arc::ptr_eq(b, &blocklist))
        {
            prepared = Some((served, blocklist.clone()));
            in_background(move || index.prepare(&blocklist)).await;
        }
        sleep(POLL).await;
    }
}

/// By the server's own clock, so a sale's phrases come and go on time whatever else is down.
async fn time_promotions(state: &State) {
    let (mut in_force, mut changes) = (Vec::new(), state.promoted.subscribe());
    loop {
        let now = jiff::Timestamp::now().as_second();
        let due = state.promoted.get().map(|promoted| promoted.value.at(now)).unwrap_or_default();
        if due != in_force {
            state.promotions.store(Promotions::new(due.iter().map(String::as_str)).into());
            in_force = due;
        }
        timeout(POLL, changes.changed()).await.ok();
    }
}

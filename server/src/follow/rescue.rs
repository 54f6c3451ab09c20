//! A start without Redis.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use tokio::time::sleep;
use tracing::info;

use crate::{Siblings, state::State};

const RETRY: Duration = Duration::from_millis(250);

/// Asks for a sibling's index whenever Redis has none to give, and ends once the server has one from either.
pub async fn run(state: &State, siblings: &Siblings, is_stranded: &AtomicBool) {
    let mut last_refusal = String::new();
    while state.live.load().is_none() {
        if is_stranded.load(Ordering::Relaxed) {
            match siblings.copy().await.map_err(|error| format!("{error:#}")) {
                Ok((preface, replica)) if state.live.load().is_none() => {
                    info!("copied a sibling's index");
                    state.blocked.offer(preface.blocked);
                    preface.promoted.into_iter().for_each(|promoted| state.promoted.offer(promoted));
                    state.go_live(&replica);
                }
                Err(reason) if reason != last_refusal => {
                    info!(reason, "neither Redis nor a sibling has a version to give yet");
                    last_refusal = reason;
                }
                Ok(_) | Err(_) => {}
            }
        }
        sleep(RETRY).await;
    }
}

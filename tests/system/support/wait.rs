//! Waiting for what happens by itself.

use std::{
    fmt::Debug,
    time::{Duration, Instant},
};

/// Only ends a test that has failed. No test measures time.
const PATIENCE: Duration = Duration::from_secs(120);

pub async fn pause(seconds: f64) {
    tokio::time::sleep(Duration::from_secs_f64(seconds)).await;
}

/// Looks again and again until `accept` takes what it sees, and returns that.
pub async fn until<T: Debug>(what: &str, look: impl AsyncFn() -> T, accept: impl Fn(&T) -> bool) -> T {
    let started = Instant::now();
    loop {
        let seen = look().await;
        if accept(&seen) {
            return seen;
        }
        assert!(started.elapsed() < PATIENCE, "waited in vain for {what}; last saw {seen:#?}");
        pause((started.elapsed().as_secs_f64() / 10.0).clamp(0.05, 0.5)).await;
    }
}

pub async fn until_eq<T: Debug + PartialEq<U>, U: Debug>(what: &str, look: impl AsyncFn() -> T, wanted: U) {
    until(&format!("{what} to be {wanted:?}"), look, |seen| *seen == wanted).await;
}

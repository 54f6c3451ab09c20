//! Sums up a round of load in the line of JSON that `replay.lua` also prints.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

/// The tool's drivers stop at the first failed request, so a round that ends had none.
pub fn summarize(mut latencies: Vec<Duration>, elapsed: Duration) -> Result<Value> {
    ensure!(!latencies.is_empty(), "no request was answered");
    latencies.sort_unstable();
    let millis =
        |per_mille: usize| latencies[(latencies.len() * per_mille).div_ceil(1000) - 1].as_micros() as f64 / 1e3;
    Ok(json!({
        "requests": latencies.len(), "seconds": elapsed.as_secs_f64(), "non2xx": 0, "socketErrors": 0,
        "p50": millis(500), "p99": millis(990), "p999": millis(999), "max": millis(1000),
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_nearest_ranks() {
        let round = summarize((1..=2000).rev().map(Duration::from_millis).collect(), Duration::ZERO).unwrap();
        assert_eq!(["p50", "p99", "p999", "max"].map(|name| round[name].clone()), [1000.0, 1980.0, 1998.0, 2000.0]);
    }
}

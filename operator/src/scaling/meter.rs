//! Turns the servers' request counters into the highest recent rate.

use std::{
    collections::{HashMap, VecDeque},
    time::Duration,
};

use api::Traffic;

/// Over less time, a burst would pass for a rate.
const SHORTEST_INTERVAL: Duration = Duration::from_millis(500);
/// An overloaded server may miss some readings.
const LONGEST_INTERVAL: Duration = Duration::from_secs(10);

/// What one server said when all were asked.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    /// Whether the Service sends it requests, so that the total is unknown without it.
    pub is_serving: bool,
    pub traffic: Option<Traffic>,
}

/// All servers' requests a second. The default is that nothing is known.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Load {
    pub latest: f64,
    /// The highest within `scaleDownAfter`.
    pub peak: f64,
    /// Whether `latest` counts every server that takes requests.
    pub is_complete: bool,
    /// Whether this operator has watched for all of `scaleDownAfter`.
    pub spans_window: bool,
}

#[derive(Debug, Default)]
pub struct Meter {
    /// By process, so that a restarted counter is never compared with its predecessor. Each with when it was read.
    baselines: HashMap<u64, (Traffic, Duration)>,
    /// The rates that are or may become the peak: the oldest and highest first.
    peaks: VecDeque<(Duration, f64)>,
    first_complete_at: Option<Duration>,
    load: Load,
}

impl Meter {
    pub fn load(&self) -> Load {
        self.load
    }

    /// `now` is by a clock that never steps, and `window` is `scaleDownAfter`.
    pub fn record(&mut self, readings: &[Reading], now: Duration, window: Duration) {
        self.baselines.retain(|_, (_, read_at)| now <= *read_at + LONGEST_INTERVAL);
        let (mut total, mut is_complete) = (0.0, readings.iter().any(|reading| reading.is_serving));
        for reading in readings {
            let rate = reading.traffic.and_then(|traffic| self.rate(traffic, now));
            total += rate.unwrap_or_default();
            is_complete &= rate.is_some() || !reading.is_serving;
        }
        // A partial count can show that traffic has risen, but not that it has fallen.
        let latest = if is_complete { total } else { total.max(self.load.latest) };
        self.first_complete_at = self.first_complete_at.or(is_complete.then_some(now));
        let spans_window = self.first_complete_at.is_some_and(|first| first + window <= now);
        self.load = Load { latest, peak: self.peak_with(latest, now, window), is_complete, spans_window };
    }

    fn rate(&mut self, traffic: Traffic, now: Duration) -> Option<f64> {
        let (earlier, read_at) = self.baselines.insert(traffic.process, (traffic, now))?;
        let interval = Duration::from_micros(traffic.uptime_micros.checked_sub(earlier.uptime_micros)?);
        if interval < SHORTEST_INTERVAL {
            self.baselines.insert(traffic.process, (earlier, read_at));
            return None;
        }
        Some(traffic.requests.checked_sub(earlier.requests)? as f64 / interval.as_secs_f64())
    }

    fn peak_with(&mut self, rate: f64, now: Duration, window: Duration) -> f64 {
        self.peaks.retain(|&(time, earlier)| earlier > rate && now < time + window);
        self.peaks.push_back((now, rate));
        self.peaks[0].1
    }
}

//! What a server counts.

use std::time::Instant;

use api::Traffic;
use prometheus_client::{
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

pub struct Metrics {
    pub answered: Counter,
    pub empty: Counter,
    pub degraded: Counter,
    pub refused: Counter,
    pub unavailable: Counter,
    pub seconds: Histogram,
    pub phrases: Gauge,
    pub version: Gauge,
    process: u64,
    started: Instant,
}

impl Metrics {
    pub fn new(registry: &mut Registry) -> Self {
        let requests = Family::<[(&str, &str); 1], Counter>::default();
        // Looked up once here, so that a request only adds to an atomic.
        let [answered, empty, degraded, refused, unavailable] =
            ["answered", "empty", "degraded", "refused", "unavailable"]
                .map(|outcome| requests.get_or_create_owned(&[("outcome", outcome)]));
        let metrics = Self {
            answered,
            empty,
            degraded,
            refused,
            unavailable,
            seconds: Histogram::new(exponential_buckets(0.000_01, 4.0, 8)),
            phrases: Gauge::default(),
            version: Gauge::default(),
            process: rand::random(),
            started: Instant::now(),
        };
        registry.register("requests", "Requests for suggestions", requests);
        registry.register("request_duration_seconds", "Time to find and encode suggestions", metrics.seconds.clone());
        registry.register("phrases", "Phrases in the index", metrics.phrases.clone());
        registry.register("index_version", "The version that answers", metrics.version.clone());
        metrics
    }

    pub fn traffic(&self) -> Traffic {
        let requests = [&self.answered, &self.empty, &self.degraded, &self.refused, &self.unavailable]
            .map(Counter::get)
            .iter()
            .sum();
        Traffic { process: self.process, uptime_micros: self.started.elapsed().as_micros() as u64, requests }
    }
}

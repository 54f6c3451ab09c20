//! What an aggregator counts.

use prometheus_client::{
    metrics::{counter::Counter, family::Family},
    registry::Registry,
};

use crate::events::Kind;

#[derive(Default)]
pub struct Metrics {
    events: Family<[(&'static str, &'static str); 2], Counter>,
    pub kafka_gaps: Counter,
    pub imported: Counter,
    pub published: Counter,
}

impl Metrics {
    pub fn new(registry: &mut Registry) -> Self {
        let metrics = Self::default();
        registry.register("events", "Events committed, and malformed ones skipped", metrics.events.clone());
        registry.register("kafka_gaps", "Times that a topic had lost unread records", metrics.kafka_gaps.clone());
        registry.register("imported_rows", "Rows of phrase files committed", metrics.imported.clone());
        registry.register("published_changes", "Changed phrases written to Redis", metrics.published.clone());
        // A series that starts at zero makes its first increase visible.
        for kind in Kind::ALL {
            metrics.count_events(kind, 0, 0);
        }
        metrics
    }

    pub fn count_events(&self, kind: Kind, accepted: u64, skipped: u64) {
        for (outcome, count) in [("accepted", accepted), ("skipped", skipped)] {
            self.events.get_or_create(&[("kind", kind.name()), ("outcome", outcome)]).inc_by(count);
        }
    }
}

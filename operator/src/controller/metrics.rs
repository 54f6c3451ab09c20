//! The operator's own metrics.

use std::time::Duration;

use api::IndexId;
use prometheus_client::{
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

use crate::resource::{ScaleCause, ServerStatus};

type Labels<const N: usize> = [(&'static str, String); N];

#[derive(Clone)]
pub struct Metrics {
    reconciles: Family<Labels<1>, Counter>,
    reconcile_seconds: Histogram,
    writes: Family<Labels<1>, Counter>,
    events: Family<Labels<1>, Counter>,
    ready: Family<Labels<2>, Gauge>,
    servers: Family<Labels<3>, Gauge>,
    rate: Family<Labels<2>, Gauge>,
    leader: Gauge,
}

impl Metrics {
    pub fn register(registry: &mut Registry) -> Self {
        let metrics = Self {
            reconciles: Family::default(),
            reconcile_seconds: Histogram::new(exponential_buckets(0.005, 2.0, 13)),
            writes: Family::default(),
            events: Family::default(),
            ready: Family::default(),
            servers: Family::default(),
            rate: Family::default(),
            leader: Gauge::default(),
        };
        let registry = registry.sub_registry_with_prefix("operator");
        registry.register("reconciles", "Reconciles, by result", metrics.reconciles.clone());
        registry.register("reconcile_seconds", "How long a reconcile takes", metrics.reconcile_seconds.clone());
        registry.register("api_writes", "Write requests to the Kubernetes API, by purpose", metrics.writes.clone());
        registry.register("events", "Events, by reason", metrics.events.clone());
        registry.register("index_ready", "Whether an index is Ready", metrics.ready.clone());
        registry.register("desired_servers", "How many servers an index wants, by cause", metrics.servers.clone());
        registry.register("requests_per_second", "An index's traffic, as last read for scaling", metrics.rate.clone());
        registry.register("leader", "Whether this replica is the leader", metrics.leader.clone());
        metrics
    }

    /// Only the leader speaks of indexes.
    pub fn set_leading(&self, is_leading: bool) {
        self.leader.set(is_leading.into());
        self.ready.clear();
        self.servers.clear();
        self.rate.clear();
    }

    pub(super) fn reconciled(&self, succeeded: bool, took: Duration) {
        self.reconciles.get_or_create(&[("result", if succeeded { "ok" } else { "error" }.into())]).inc();
        self.reconcile_seconds.observe(took.as_secs_f64());
    }

    pub(super) fn wrote(&self, purpose: &str) {
        self.writes.get_or_create(&[("purpose", purpose.into())]).inc();
    }

    pub(super) fn published(&self, reason: &str) {
        self.events.get_or_create(&[("reason", reason.into())]).inc();
    }

    pub(super) fn set_ready(&self, index: &IndexId, ready: bool) {
        self.ready.get_or_create(&labels(index)).set(ready.into());
    }

    /// An index has one series at a time.
    pub(super) fn set_servers(&self, index: &IndexId, status: Option<&ServerStatus>) {
        for cause in [ScaleCause::Floor, ScaleCause::FlashSale, ScaleCause::Traffic] {
            let [namespace, name] = labels(index);
            let labels = [namespace, name, ("cause", format!("{cause:?}"))];
            if let Some(status) = status.filter(|status| status.cause == cause) {
                self.servers.get_or_create(&labels).set(status.desired_replicas.into());
            } else {
                self.servers.remove(&labels);
            }
        }
    }

    pub(super) fn set_rate(&self, index: &IndexId, rate: f64) {
        self.rate.get_or_create(&labels(index)).set(rate.round() as i64);
    }

    pub(super) fn forget_rate(&self, index: &IndexId) {
        self.rate.remove(&labels(index));
    }

    pub(super) fn forget(&self, index: &IndexId) {
        self.set_servers(index, None);
        self.forget_rate(index);
        self.ready.remove(&labels(index));
    }
}

/// Not `namespace`, which Prometheus gives to the operator's own.
fn labels(index: &IndexId) -> Labels<2> {
    [("index_namespace", index.namespace.clone()), ("index", index.name.clone())]
}

//! What requests read and the follower writes.

use std::sync::{Arc, Mutex};

use api::ServerReport;
use arc_swap::ArcSwapOption;
use axum::http::HeaderValue;
use suggest::{Blocklist, Index};

use crate::metrics::Metrics;

pub struct State {
    pub served: ArcSwapOption<Served>,
    pub blocklist: ArcSwapOption<Blocklist>,
    pub metrics: Metrics,
    report: Mutex<ServerReport>,
}

/// An index carries its settings, so a version's settings and data switch together.
pub struct Served {
    pub index: Arc<Index>,
    pub version: HeaderValue,
}

impl State {
    pub fn new(metrics: Metrics) -> Self {
        Self { served: ArcSwapOption::empty(), blocklist: ArcSwapOption::empty(), metrics, report: Mutex::default() }
    }

    pub fn is_ready(&self) -> bool {
        self.served.load().is_some() && self.blocklist.load().is_some()
    }

    pub fn set_index(&self, version: u32, index: Arc<Index>) {
        self.metrics.version.set(version.into());
        self.metrics.phrases.set(index.len() as i64);
        self.served.store(Some(Arc::new(Served { index, version: version.into() })));
    }

    pub fn set_blocklist(&self, blocklist: Blocklist) {
        self.blocklist.store(Some(Arc::new(blocklist)));
    }

    pub fn report(&self) -> ServerReport {
        self.report.lock().expect("a panic ends the process").clone()
    }

    pub fn set_report(&self, report: ServerReport) {
        self.metrics.phrases.set(report.phrases as i64);
        *self.report.lock().expect("a panic ends the process") = report;
    }
}

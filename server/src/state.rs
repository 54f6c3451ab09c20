//! What requests read and the follower writes.

use std::sync::{Arc, Mutex};

use api::ServerReport;
use arc_swap::{ArcSwap, ArcSwapOption};
use axum::http::HeaderValue;
use keyspace::{BlockedTerms, Lookup, Posted, PromotedPhrases, Replica};
use suggest::{Blocklist, Promotions};
use tokio::sync::watch;
use tracing::info;

use crate::metrics::Metrics;

pub struct State {
    pub served: ArcSwapOption<Served>,
    pub blocklist: ArcSwapOption<Blocklist>,
    pub promotions: ArcSwap<Promotions>,
    pub metrics: Metrics,
    /// What those were made from, which is also what a sibling is given.
    pub live: ArcSwapOption<Replica>,
    pub blocked: Known<BlockedTerms>,
    pub promoted: Known<PromotedPhrases>,
    report: Mutex<ServerReport>,
}

pub struct Served {
    pub lookup: Lookup,
    pub version: HeaderValue,
}

impl State {
    pub fn new(metrics: Metrics) -> Self {
        Self {
            served: ArcSwapOption::empty(),
            blocklist: ArcSwapOption::empty(),
            promotions: ArcSwap::default(),
            metrics,
            live: ArcSwapOption::empty(),
            blocked: Known(watch::Sender::new(None)),
            promoted: Known(watch::Sender::new(None)),
            report: Mutex::default(),
        }
    }

    pub fn is_ready(&self) -> bool {
        self.served.load().is_some() && self.blocklist.load().is_some()
    }

    pub fn go_live(&self, replica: &Replica) {
        info!(version = %replica.version, phrases = replica.phrases, "serving");
        self.serve(replica.version.number, replica.lookup.clone());
        self.live.store(Some(Arc::new(replica.clone())));
    }

    pub fn serve(&self, version: u32, lookup: Lookup) {
        self.metrics.version.set(version.into());
        self.served.store(Some(Arc::new(Served { lookup, version: version.into() })));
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

/// The latest notice of a kind, be it from Redis or from a sibling.
pub struct Known<T>(watch::Sender<Option<Arc<Posted<T>>>>);

impl<T> Known<T> {
    pub fn get(&self) -> Option<Arc<Posted<T>>> {
        self.0.borrow().clone()
    }

    pub fn offer(&self, notice: Posted<T>) {
        self.0.send_if_modified(|known| {
            let is_later = known.as_ref().is_none_or(|known| known.revision < notice.revision);
            is_later.then(|| *known = Some(notice.into())).is_some()
        });
    }

    pub fn subscribe(&self) -> watch::Receiver<Option<Arc<Posted<T>>>> {
        self.0.subscribe()
    }
}

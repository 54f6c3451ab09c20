//! The read API, over an index that follows Redis or one that was built from a file.

mod follow;
mod metrics;
mod request;
mod routes;
mod siblings;
mod state;

use std::sync::Arc;

use api::{REPORT_PATH, TRAFFIC_PATH};
use axum::{Json, Router, extract, routing::get};
use keyspace::{Keyspace, Lookup};
use prometheus_client::registry::Registry;
pub use routes::Routes;
pub use siblings::Siblings;
use suggest::{Blocklist, Index};

use crate::{metrics::Metrics, state::State};

pub struct Server {
    state: Arc<State>,
}

impl Server {
    /// A server that is not ready until it is given an index and a blocklist.
    pub fn new(registry: &mut Registry) -> Self {
        Self { state: Arc::new(State::new(Metrics::new(registry))) }
    }

    /// Answers from an index that never changes.
    pub fn serve_fixed(&self, index: Index, blocklist: Blocklist) {
        index.prepare(&blocklist);
        self.state.set_blocklist(blocklist);
        self.state.metrics.phrases.set(index.len() as i64);
        self.state.serve(1, Lookup::Memory(index.into()));
    }

    /// Keeps the index, the blocklist and the promotions up to date, for ever.
    pub async fn follow(&self, keyspace: Keyspace, pod: String, siblings: &Siblings) {
        follow::run(&self.state, &keyspace, pod, siblings).await;
    }

    /// What shoppers and probes call, beside `others`.
    pub fn routes(&self, allowed_origins: &[String], others: Router) -> impl Routes + use<> {
        routes::routes(self.state.clone(), allowed_origins, others)
    }

    /// What the operator and the other servers call.
    pub fn internal_routes(&self, siblings: &Siblings) -> Router {
        let report = async |extract::State(state): extract::State<Arc<State>>| Json(state.report());
        let traffic = async |extract::State(state): extract::State<Arc<State>>| Json(state.metrics.traffic());
        Router::new()
            .route(REPORT_PATH, get(report))
            .route(TRAFFIC_PATH, get(traffic))
            .with_state(self.state.clone())
            .merge(siblings.routes(self.state.clone()))
    }
}

//! HTTP calls to an index's own pods.

use std::{
    net::{IpAddr, SocketAddr},
    time::Duration,
};

use api::{DIRECTIVE_PATH, Directive, METRICS_PORT, REPORT_PATH, TRAFFIC_PATH, Traffic};
use serde::de::DeserializeOwned;
use tracing::debug;

use super::outcome::directive_trouble;
use crate::{
    names::Component,
    observed::{Pod, Report},
    trouble::Trouble,
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);
const REPORT_TIMEOUT: Duration = Duration::from_secs(4);
const DIRECTIVE_TIMEOUT: Duration = Duration::from_secs(15);

/// A running pod that gives reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Server(IpAddr),
    Aggregator(IpAddr),
}

impl Target {
    pub fn of(pod: &Pod) -> Option<Self> {
        match pod.component {
            Component::Server => pod.address.map(Self::Server),
            Component::Aggregator => pod.address.map(Self::Aggregator),
            Component::Build | Component::Redis => None,
        }
    }
}

pub struct PodClient(reqwest::Client);

impl PodClient {
    pub fn new() -> reqwest::Result<Self> {
        let builder = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
        builder.connect_timeout(CONNECT_TIMEOUT).pool_idle_timeout(Duration::from_secs(5)).build().map(Self)
    }

    pub async fn report(&self, target: Target) -> Option<Report> {
        let report = match target {
            Target::Server(address) => self.get(address, REPORT_PATH, REPORT_TIMEOUT).await.map(Report::Server),
            Target::Aggregator(address) => self.get(address, REPORT_PATH, REPORT_TIMEOUT).await.map(Report::Aggregator),
        };
        report.inspect_err(|error| debug!(?target, ?error, "no report")).ok()
    }

    pub async fn traffic(&self, server: IpAddr, patience: Duration) -> Option<Traffic> {
        let traffic = self.get(server, TRAFFIC_PATH, patience).await;
        traffic.inspect_err(|error| debug!(%server, ?error, "no request counter")).ok()
    }

    pub async fn direct(&self, aggregator: IpAddr, token: &str, directive: &Directive) -> Result<(), Trouble> {
        let request = self.0.post(url(aggregator, DIRECTIVE_PATH)).bearer_auth(token).json(directive);
        let response = request.timeout(DIRECTIVE_TIMEOUT).send().await;
        let response = response.map_err(|error| match error.is_timeout() {
            true => directive_trouble(None, "it timed out"),
            false => directive_trouble(None, &error.to_string()),
        })?;
        let status = response.status();
        if status.is_success() {
            return Ok(());
        }
        Err(directive_trouble(Some(status), &response.text().await.unwrap_or_default()))
    }

    async fn get<T: DeserializeOwned>(&self, address: IpAddr, path: &str, timeout: Duration) -> reqwest::Result<T> {
        self.0.get(url(address, path)).timeout(timeout).send().await?.error_for_status()?.json().await
    }
}

fn url(address: IpAddr, path: &str) -> String {
    format!("http://{}{path}", SocketAddr::new(address, METRICS_PORT))
}

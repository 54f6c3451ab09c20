//! HTTP calls to an index's own pods.

use std::{
    io,
    net::{IpAddr, SocketAddr},
    time::Duration,
};

use api::{DIRECTIVE_PATH, Directive, METRICS_PORT, REPORT_PATH, TRAFFIC_PATH, Traffic};
use hyper::{
    Request, Response,
    body::Bytes,
    header::{AUTHORIZATION, CONTENT_TYPE, HOST},
    http::request::Builder,
};
use serde::de::DeserializeOwned;
use serde_json::json;
use tokio::time::timeout;
use tracing::debug;

use super::{connections::Connections, outcome::directive_trouble};
use crate::{
    names::Component,
    observed::{Pod, Report},
    trouble::Trouble,
};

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

#[derive(Default)]
pub struct PodClient(Connections);

impl PodClient {
    pub fn close_unused(&self) {
        self.0.close_unused();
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
        let request = Request::post(DIRECTIVE_PATH)
            .header(AUTHORIZATION, format!("Bearer {token}"))
            .header(CONTENT_TYPE, "application/json");
        let response = self.call(aggregator, request, json!(directive).to_string(), DIRECTIVE_TIMEOUT).await;
        let response = response.map_err(|error| match error.kind() {
            io::ErrorKind::TimedOut => directive_trouble(None, "it timed out"),
            _ => directive_trouble(None, &error.to_string()),
        })?;
        if response.status().is_success() {
            return Ok(());
        }
        Err(directive_trouble(Some(response.status()), &String::from_utf8_lossy(response.body())))
    }

    async fn get<T: DeserializeOwned>(&self, pod: IpAddr, path: &str, patience: Duration) -> io::Result<T> {
        let response = self.call(pod, Request::get(path), String::new(), patience).await?;
        if !response.status().is_success() {
            return Err(io::Error::other(response.status().to_string()));
        }
        Ok(serde_json::from_slice(response.body())?)
    }

    async fn call(&self, pod: IpAddr, head: Builder, body: String, patience: Duration) -> io::Result<Response<Bytes>> {
        let peer = SocketAddr::new(pod, METRICS_PORT);
        let request = head.header(HOST, peer.to_string()).body(body).map_err(io::Error::other)?;
        timeout(patience, self.0.call(peer, request)).await?
    }
}

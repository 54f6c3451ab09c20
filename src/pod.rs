//! The commands that pods run. Their configuration comes from the environment that the operator sets.

use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener},
    time::Duration,
};

use aggregator::{Aggregator, Database, KafkaAccess, PostgresAccess};
use anyhow::Context;
use api::{AggregatorConfig, BuildConfig, CleanConfig, HTTP_PORT, IndexId, METRICS_PORT, ServerConfig, env};
use axum::{Router, routing::get};
use keyspace::{Keyspace, RedisAccess};
use prometheus_client::registry::Registry;
use serde::de::DeserializeOwned;
use server::{Routes, Server, Siblings};

use crate::http::{self, Shutdown};

/// Kubernetes signals a pod and removes its endpoint at the same time, so requests still arrive for a moment.
const LINGER: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Listeners {
    /// The address of the API and the probes
    #[arg(long, value_name = "ADDR", default_value_t = everywhere(HTTP_PORT))]
    listen: SocketAddr,
    /// The address of the metrics and of the operator's calls
    #[arg(long, value_name = "ADDR", default_value_t = everywhere(METRICS_PORT))]
    metrics_listen: SocketAddr,
}

#[derive(clap::Args)]
pub struct OperatorOptions {
    /// The image of the pods that the operator makes
    #[arg(long, value_name = "REF")]
    image: String,
    /// The image of the Redis that an index gets when it names none
    #[arg(long, value_name = "REF")]
    redis_image: String,
    /// This replica's name in the leader election, which no other may share
    #[arg(long, value_name = "NAME", env = env::POD_NAME)]
    identity: String,
    /// The address of the metrics and the probes
    #[arg(long, value_name = "ADDR", default_value_t = everywhere(METRICS_PORT))]
    metrics_listen: SocketAddr,
}

/// An IPv6 socket takes IPv4 too, but some nodes have no IPv6 at all.
fn everywhere(port: u16) -> SocketAddr {
    let has_ipv6 = TcpListener::bind((Ipv6Addr::UNSPECIFIED, 0)).is_ok();
    SocketAddr::new(if has_ipv6 { IpAddr::V6(Ipv6Addr::UNSPECIFIED) } else { Ipv4Addr::UNSPECIFIED.into() }, port)
}

impl Listeners {
    async fn serve(
        &self,
        api: impl Routes,
        operator: Router,
        registry: Registry,
        end: &Shutdown,
    ) -> anyhow::Result<()> {
        let (public, internal) = (http::bind(self.listen).await?, http::bind(self.metrics_listen).await?);
        let operator = http::with_health(operator.merge(http::metrics_route(registry)));
        tokio::join!(http::serve_balanced(public, api, end), http::serve(internal, operator, end));
        Ok(())
    }
}

pub async fn operator(options: OperatorOptions) -> anyhow::Result<()> {
    let OperatorOptions { image, redis_image, identity, metrics_listen } = options;
    let (mut registry, shutdown) = (http::registry(), Shutdown::on_signal(Duration::ZERO)?);
    let controller =
        operator::run(operator::Options { image, redis_image, identity }, &mut registry, shutdown.begun.cancelled());
    let routes = http::with_health(http::metrics_route(registry).route("/readyz", get("ok")));
    let listener = http::bind(metrics_listen).await?;
    // After a signal the listener ends first, and the controller once it has handed over its lease.
    let served = async {
        http::serve(listener, routes, &shutdown).await;
        Ok(())
    };
    tokio::try_join!(controller, served)?;
    Ok(())
}

pub async fn server(listeners: Listeners) -> anyhow::Result<()> {
    let config: ServerConfig = config()?;
    let (mut registry, shutdown) = (http::registry(), Shutdown::on_signal(LINGER)?);
    let server = Server::new(&mut registry);
    let routes = server.routes(&config.allowed_origins, http::with_health(Router::new()));
    let siblings = Siblings::new(config.siblings, &config.index, &redis_access()?);
    tokio::select! {
        () = server.follow(keyspace(&config.index)?, required(env::POD_NAME)?, &siblings) => Ok(()),
        served = listeners.serve(routes, server.internal_routes(&siblings), registry, &shutdown) => served,
    }
}

pub async fn aggregator(listeners: Listeners) -> anyhow::Result<()> {
    let AggregatorConfig { index, learning, kafka, servers } = config()?;
    let (mut registry, shutdown) = (http::registry(), Shutdown::on_signal(LINGER)?);
    let token = required(env::ADMIN_TOKEN)?;
    let aggregator = Aggregator::new(database(&index)?, keyspace(&index)?, learning, &token, &mut registry)?;
    let kafka = kafka.map(|config| KafkaAccess {
        config,
        password: optional(env::KAFKA_PASSWORD),
        authority: optional(env::KAFKA_CA),
    });
    if let Some(kafka) = kafka {
        // It leaves its group while the listeners linger. What it has not committed by then is read again.
        aggregator.consume(kafka, shutdown.begun.clone());
    }
    let routes = http::with_health(aggregator.routes(servers));
    tokio::select! {
        () = aggregator.run() => Ok(()),
        served = listeners.serve(routes, aggregator.operator_routes(), registry, &shutdown) => served,
    }
}

pub async fn build() -> anyhow::Result<()> {
    let config: BuildConfig = config()?;
    until_signal(aggregator::build(&database(&config.index)?, &keyspace(&config.index)?, &config)).await
}

pub async fn clean() -> anyhow::Result<()> {
    let CleanConfig { index } = config()?;
    let keys = async {
        if optional(env::REDIS_URL).is_some() {
            keyspace(&index)?.delete_index().await?;
        }
        anyhow::Ok(())
    };
    let rows = async {
        if optional(env::POSTGRES_URL).is_some() {
            database(&index)?.delete_index().await?;
        }
        anyhow::Ok(())
    };
    // One store being down is no reason to leave the other's data.
    until_signal(async {
        let (keys, rows) = tokio::join!(keys, rows);
        keys.and(rows)
    })
    .await
}

/// A container's first process ignores signals that it does not handle.
async fn until_signal(work: impl Future<Output = anyhow::Result<()>>) -> anyhow::Result<()> {
    let shutdown = Shutdown::on_signal(Duration::ZERO)?;
    shutdown.begun.run_until_cancelled(work).await.context("stopped by a signal")?
}

fn config<T: DeserializeOwned>() -> anyhow::Result<T> {
    serde_json::from_str(&required(env::CONFIG)?).with_context(|| format!("{} is not valid", env::CONFIG))
}

fn keyspace(index: &IndexId) -> anyhow::Result<Keyspace> {
    Ok(Keyspace::new(index, &redis_access()?)?)
}

fn redis_access() -> anyhow::Result<RedisAccess> {
    let cluster = optional(env::REDIS_CLUSTER).is_some_and(|flag| flag == "true");
    Ok(RedisAccess { url: required(env::REDIS_URL)?, authority: optional(env::REDIS_CA), cluster })
}

fn database(index: &IndexId) -> anyhow::Result<Database> {
    Database::new(index, &PostgresAccess { url: required(env::POSTGRES_URL)?, authority: optional(env::POSTGRES_CA) })
}

fn optional(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

fn required(name: &str) -> anyhow::Result<String> {
    optional(name).with_context(|| format!("the environment variable {name} is not set"))
}

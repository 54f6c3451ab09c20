//! Making a connection from a URL.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use futures::{
    FutureExt,
    future::{BoxFuture, Shared},
};
use redis::{
    AsyncConnectionConfig, Client, ConnectionAddr, ConnectionInfo, IntoConnectionInfo, RedisResult, TlsCertificates,
    aio::MultiplexedConnection, cluster::ClusterClient, cluster_async::ClusterConnection,
    cluster_read_routing::RandomReplicaStrategy,
};

use super::topology::{self, Node};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(5);
/// The primary is asked next, so a replica gets little time.
const REPLICA_TIMEOUT: Duration = Duration::from_millis(250);

pub struct RedisAccess {
    /// For a cluster, one or more with white space between.
    pub url: String,
    /// PEM. Without it, `rediss://` trusts the system's authorities.
    pub authority: Option<String>,
    pub cluster: bool,
}

#[derive(Clone)]
pub enum Link {
    Single(MultiplexedConnection),
    Cluster(ClusterConnection),
}

/// Begun by the first who needs it, and shared by all.
pub type Attempt = Shared<BoxFuture<'static, RedisResult<Link>>>;

pub enum Target {
    Single(Client),
    Cluster(Cluster),
}

pub struct Cluster {
    seeds: Vec<ConnectionInfo>,
    certificates: Option<TlsCertificates>,
    from_replicas: bool,
    /// As the cluster last named them, for when no seed answers.
    nodes: Mutex<Vec<Node>>,
}

impl Target {
    pub fn new(access: &RedisAccess, from_replicas: bool) -> RedisResult<Self> {
        let certificates =
            access.authority.clone().map(|pem| TlsCertificates { client_tls: None, root_cert: Some(pem.into()) });
        if !access.cluster {
            let url = access.url.trim();
            return certificates
                .map_or_else(|| Client::open(url), |it| Client::build_with_tls(url, it))
                .map(Self::Single);
        }
        let seeds =
            access.url.split_whitespace().map(IntoConnectionInfo::into_connection_info).collect::<Result<_, _>>()?;
        let cluster = Cluster { seeds, certificates, from_replicas, nodes: Mutex::default() };
        cluster.client(cluster.seeds.clone())?;
        Ok(Self::Cluster(cluster))
    }

    /// For messages. It holds no credential.
    pub fn address(&self) -> String {
        match self {
            Self::Single(client) => client.get_connection_info().addr().to_string(),
            Self::Cluster(cluster) => cluster.seeds[0].addr().to_string(),
        }
    }

    pub fn attempt(self: Arc<Self>) -> Attempt {
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(CONNECT_TIMEOUT))
            .set_response_timeout(Some(RESPONSE_TIMEOUT));
        let connect = async move {
            match &*self {
                Self::Single(client) => {
                    client.get_multiplexed_async_connection_with_config(&config).await.map(Link::Single)
                }
                Self::Cluster(cluster) => cluster.connect().await.map(Link::Cluster),
            }
        };
        connect.boxed().shared()
    }
}

impl Cluster {
    async fn connect(&self) -> RedisResult<ClusterConnection> {
        let known = self.nodes.lock().expect("a panic ends the process").clone();
        let mut link = match self.client(self.seeds.clone())?.get_async_connection().await {
            Err(_) if !known.is_empty() => {
                self.client(known.into_iter().map(|node| self.seed_at(node)).collect())?.get_async_connection().await?
            }
            link => link?,
        };
        if let Ok(nodes) = topology::nodes(&mut link).await {
            *self.nodes.lock().expect("a panic ends the process") = nodes;
        }
        Ok(link)
    }

    fn client(&self, seeds: Vec<ConnectionInfo>) -> RedisResult<ClusterClient> {
        let mut builder = ClusterClient::builder(seeds)
            .connection_timeout(CONNECT_TIMEOUT)
            .response_timeout(if self.from_replicas { REPLICA_TIMEOUT } else { RESPONSE_TIMEOUT })
            // The default waits over a second for a slot that is moving.
            .min_retry_wait(5)
            .max_retry_wait(200);
        if let Some(certificates) = self.certificates.clone() {
            builder = builder.certs(certificates);
        }
        if self.from_replicas {
            builder = builder.read_routing_strategy(RandomReplicaStrategy);
        }
        builder.build()
    }

    fn seed_at(&self, node: Node) -> ConnectionInfo {
        let mut address = self.seeds[0].addr().clone();
        if let ConnectionAddr::Tcp(host, port) | ConnectionAddr::TcpTls { host, port, .. } = &mut address {
            (*host, *port) = (node.host, node.port);
        }
        self.seeds[0].clone().set_addr(address)
    }
}

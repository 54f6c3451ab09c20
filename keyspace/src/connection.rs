//! One shared connection, to a single Redis or to a cluster, that is replaced after any failure.

use std::{
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use futures::{
    FutureExt, StreamExt, TryStreamExt,
    future::{BoxFuture, Shared},
    stream,
};
use redis::{
    AsyncConnectionConfig, Client, Cmd, FromRedisValue, InfoDict, RedisResult, TlsCertificates, Value,
    aio::MultiplexedConnection, cluster::ClusterClient, cluster_async::ClusterConnection,
    cluster_read_routing::RandomReplicaStrategy,
};
use tokio::{sync::Semaphore, time::sleep};

use crate::{Error, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(5);
/// The primary is asked next, so a replica gets little time.
const REPLICA_TIMEOUT: Duration = Duration::from_millis(250);
const RENEWAL_PAUSE: Duration = Duration::from_secs(1);
/// A pipeline cannot span a cluster's slots. Commands that are in flight together are as quick.
const IN_FLIGHT: usize = 128;

pub struct RedisAccess {
    /// For a cluster, one or more with white space between.
    pub url: String,
    /// PEM. Without it, `rediss://` trusts the system's authorities.
    pub authority: Option<String>,
    pub cluster: bool,
}

impl RedisAccess {
    fn certificates(&self) -> Option<TlsCertificates> {
        self.authority.clone().map(|pem| TlsCertificates { client_tls: None, root_cert: Some(pem.into()) })
    }

    fn single(&self, url: &str) -> RedisResult<Client> {
        self.certificates().map_or_else(|| Client::open(url), |certificates| Client::build_with_tls(url, certificates))
    }

    fn cluster(&self, from_replicas: bool) -> RedisResult<ClusterClient> {
        let mut builder = ClusterClient::builder(self.url.split_whitespace())
            .connection_timeout(CONNECT_TIMEOUT)
            .response_timeout(if from_replicas { REPLICA_TIMEOUT } else { RESPONSE_TIMEOUT })
            // The default waits over a second for a slot that is moving.
            .min_retry_wait(5)
            .max_retry_wait(200);
        if let Some(certificates) = self.certificates() {
            builder = builder.certs(certificates);
        }
        if from_replicas {
            builder = builder.read_routing_strategy(RandomReplicaStrategy);
        }
        builder.build()
    }
}

enum Target {
    Single(Client),
    Cluster(ClusterClient),
}

#[derive(Clone)]
enum Link {
    Single(MultiplexedConnection),
    Cluster(ClusterConnection),
}

/// Begun by the first who needs it, and shared by all.
type Attempt = Shared<BoxFuture<'static, RedisResult<Link>>>;

impl Target {
    fn attempt(self: Arc<Self>) -> Attempt {
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(CONNECT_TIMEOUT))
            .set_response_timeout(Some(RESPONSE_TIMEOUT));
        let connect = async move {
            Ok(match &*self {
                Self::Single(client) => {
                    Link::Single(client.get_multiplexed_async_connection_with_config(&config).await?)
                }
                Self::Cluster(client) => Link::Cluster(client.get_async_connection().await?),
            })
        };
        connect.boxed().shared()
    }
}

/// The crate's own manager keeps a connection that timed out or whose server became a replica. This one does not.
pub struct Connection {
    target: Arc<Target>,
    address: String,
    current: Mutex<Attempt>,
    renewal: Arc<Semaphore>,
}

impl Connection {
    /// To the primary, or to each of a cluster's.
    pub fn new(access: &RedisAccess) -> Result<Arc<Self>> {
        Self::to(access, false).map_err(Error::Access)
    }

    /// One that reads from a shard's replica where there is one. Only a cluster says where its replicas are.
    pub fn to_replicas(access: &RedisAccess) -> Result<Option<Arc<Self>>> {
        access.cluster.then(|| Self::to(access, true)).transpose().map_err(Error::Access)
    }

    fn to(access: &RedisAccess, from_replicas: bool) -> RedisResult<Arc<Self>> {
        let first = access.url.split_whitespace().next().filter(|_| access.cluster).unwrap_or(access.url.trim());
        let first = access.single(first)?;
        let address = first.get_connection_info().addr().to_string();
        let target =
            if access.cluster { Target::Cluster(access.cluster(from_replicas)?) } else { Target::Single(first) };
        let target = Arc::new(target);
        Ok(Arc::new(Self {
            current: target.clone().attempt().into(),
            target,
            address,
            renewal: Semaphore::new(1).into(),
        }))
    }

    pub async fn run<T: FromRedisValue>(self: &Arc<Self>, command: &Cmd) -> Result<T> {
        let attempt = self.current().clone();
        let reply = match attempt.clone().await {
            Ok(Link::Single(mut link)) => command.query_async(&mut link).await.inspect_err(|_| self.replace(&attempt)),
            Ok(Link::Cluster(mut link)) => command.query_async(&mut link).await.inspect_err(|_| self.renew()),
            Err(error) => {
                self.replace(&attempt);
                Err(error)
            }
        };
        reply.map_err(|cause| Error::Redis { address: self.address.clone(), cause })
    }

    /// In any order, with the replies in the order of the commands.
    pub async fn run_all<T: FromRedisValue>(self: &Arc<Self>, commands: Vec<Cmd>) -> Result<Vec<T>> {
        together(commands, |command| async move { self.run(&command).await }).await
    }

    /// A section of `INFO`, from each primary.
    pub async fn info(self: &Arc<Self>, section: &str) -> Result<Vec<InfoDict>> {
        let replies = match self.run(redis::cmd("INFO").arg(section)).await? {
            Value::Map(by_node) => by_node.into_iter().map(|(_, reply)| reply).collect(),
            reply => vec![reply],
        };
        InfoDict::from_redis_values(replies).map_err(|cause| Error::unreadable("INFO", cause))
    }

    fn current(&self) -> MutexGuard<'_, Attempt> {
        self.current.lock().expect("a panic ends the process")
    }

    fn replace(&self, failed: &Attempt) {
        let mut current = self.current();
        if current.ptr_eq(failed) {
            *current = self.target.clone().attempt();
        }
    }

    /// A cluster's connection stays until a new one is made. Its other shards may be well, and it knows nodes that the
    /// URL does not name.
    fn renew(self: &Arc<Self>) {
        let (this, Ok(permit)) = (self.clone(), self.renewal.clone().try_acquire_owned()) else { return };
        tokio::spawn(async move {
            let attempt = this.target.clone().attempt();
            if attempt.clone().await.is_ok() {
                *this.current() = attempt;
            }
            sleep(RENEWAL_PAUSE).await;
            drop(permit);
        });
    }
}

/// Calls for many items at a time, and gives the results in their order.
pub async fn together<I, T, F: Future<Output = Result<T>>>(items: Vec<I>, call: impl FnMut(I) -> F) -> Result<Vec<T>> {
    stream::iter(items).map(call).buffered(IN_FLIGHT).try_collect().await
}

/// Sends the script itself, so that no node of a cluster has to have loaded it.
pub fn eval(script: &str, keys: &[String]) -> Cmd {
    let mut command = redis::cmd("EVAL");
    command.arg(script).arg(keys.len()).arg(keys);
    command
}

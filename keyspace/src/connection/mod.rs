//! One shared connection, to a single Redis or to a cluster, that is replaced after any failure.

mod target;
mod topology;

use std::{
    pin::pin,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use futures::{StreamExt, TryStreamExt, stream};
use redis::{
    Cmd, ErrorKind, FromRedisValue, InfoDict, RedisError, RedisResult, Value,
    cluster_routing::{Route, RoutingInfo, SingleNodeRoutingInfo, SlotAddr},
};
pub use target::RedisAccess;
use target::{Attempt, Link, Target};
use tokio::{
    sync::Semaphore,
    time::{sleep, timeout},
};

use crate::{Error, Result};

/// The crate never looks for the successor of a node that is merely silent, and callers may not wait for its timeout.
const SUSPECT_AFTER: Duration = Duration::from_millis(1500);
const RENEWAL_PAUSE: Duration = Duration::from_secs(1);
/// A pipeline cannot span a cluster's slots. Commands that are in flight together are as quick.
const IN_FLIGHT: usize = 128;

/// The crate's own manager keeps a connection that timed out or whose server became a replica. This one does not.
///
/// No command may name keys of several slots: the crate leaves out those on a node that it could not reach.
pub struct Connection {
    target: Arc<Target>,
    current: Mutex<Attempt>,
    renewal: Arc<Semaphore>,
}

impl Connection {
    /// To the primary, or to each of a cluster's.
    pub fn new(access: &RedisAccess) -> Result<Arc<Self>> {
        Self::to(access, false)
    }

    /// One that reads from a shard's replica where there is one. Only a cluster says where its replicas are.
    pub fn to_replicas(access: &RedisAccess) -> Result<Option<Arc<Self>>> {
        access.cluster.then(|| Self::to(access, true)).transpose()
    }

    fn to(access: &RedisAccess, from_replicas: bool) -> Result<Arc<Self>> {
        let target = Arc::new(Target::new(access, from_replicas).map_err(Error::Access)?);
        Ok(Arc::new(Self { current: target.clone().attempt().into(), target, renewal: Semaphore::new(1).into() }))
    }

    pub async fn run<T: FromRedisValue>(self: &Arc<Self>, command: &Cmd) -> Result<T> {
        self.call(|link| async move {
            match link {
                Link::Single(mut link) => command.query_async(&mut link).await,
                Link::Cluster(mut link) => command.query_async(&mut link).await,
            }
        })
        .await
    }

    /// In any order, with the replies in the order of the commands.
    pub async fn run_all<T: FromRedisValue>(self: &Arc<Self>, commands: Vec<Cmd>) -> Result<Vec<T>> {
        together(commands, |command| async move { self.run(&command).await }).await
    }

    /// A section of `INFO`, from each primary.
    pub async fn info(self: &Arc<Self>, section: &str) -> Result<Vec<InfoDict>> {
        let info = redis::cmd("INFO").arg(section).to_owned();
        self.call(|link| async move {
            let mut link = match link {
                Link::Single(mut link) => return Ok(vec![info.query_async(&mut link).await?]),
                Link::Cluster(link) => link,
            };
            let by_node: Vec<(Value, InfoDict)> = info.query_async(&mut link).await?;
            if by_node.len() != topology::nodes(&mut link).await?.iter().filter(|node| node.is_primary).count() {
                return Err(RedisError::from((ErrorKind::Io, "a primary of the cluster does not answer")));
            }
            Ok(by_node.into_iter().map(|(_, info)| info).collect())
        })
        .await
    }

    /// A slot of each primary of a cluster. A single Redis has none.
    pub async fn shards(self: &Arc<Self>) -> Result<Vec<u16>> {
        self.call(|link| async move {
            let Link::Cluster(mut link) = link else { return Ok(Vec::new()) };
            Ok(topology::nodes(&mut link).await?.iter().filter(|node| node.is_primary).map(|node| node.slot).collect())
        })
        .await
    }

    /// One step of a `SCAN` of the primary that serves `slot`.
    pub async fn scan(self: &Arc<Self>, slot: u16, cursor: u64, pattern: &str) -> Result<(u64, Vec<String>)> {
        let scan = redis::cmd("SCAN").arg(cursor).arg(&["MATCH", pattern, "COUNT", "1000"]).to_owned();
        let primary = RoutingInfo::SingleNode(SingleNodeRoutingInfo::SpecificNode(Route::new(slot, SlotAddr::Master)));
        self.call(|link| async move {
            match link {
                Link::Single(mut link) => scan.query_async(&mut link).await,
                Link::Cluster(mut link) => Ok(redis::from_redis_value(link.route_command(scan, primary).await?)?),
            }
        })
        .await
    }

    async fn call<T, F: Future<Output = RedisResult<T>>>(self: &Arc<Self>, call: impl FnOnce(Link) -> F) -> Result<T> {
        let attempt = self.current().clone();
        let reply = match attempt.clone().await {
            Ok(link @ Link::Single(_)) => call(link).await.inspect_err(|_| self.replace(&attempt)),
            Ok(link @ Link::Cluster(_)) => {
                let mut reply = pin!(call(link));
                match timeout(SUSPECT_AFTER, &mut reply).await {
                    Ok(reply) => reply.inspect_err(|_| self.renew()),
                    Err(_) => {
                        self.renew();
                        reply.await
                    }
                }
            }
            Err(error) => {
                self.replace(&attempt);
                Err(error)
            }
        };
        reply.map_err(|cause| Error::Redis { address: self.target.address(), cause })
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

    /// A cluster's connection stays until a new one is made, since its other shards may be well.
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

//! The Redis layout of an index, read and write. Redis is disposable: everything here can be made again from
//! PostgreSQL, and every reader notices what is missing.

mod background;
mod connection;
mod keys;
mod notices;
mod orphans;
mod pod;
mod replica;
mod sets;
mod versions;

use std::sync::Arc;

use api::{IndexId, VersionId};
pub use background::in_background;
pub use connection::RedisAccess;
pub use notices::{BlockedTerms, Found, Notice, Posted, PromotedPhrases, Route, TrialNotice};
pub use replica::{Answer, Lookup, Question, Replica};
pub use sets::SetReader;
pub use versions::Head;

use crate::{connection::Connection, keys::Keys};

/// One index's keys in one Redis. Clones share a connection.
#[derive(Clone)]
pub struct Keyspace {
    redis: Arc<Connection>,
    replicas: Option<Arc<Connection>>,
    keys: Keys,
}

impl Keyspace {
    /// Checks the URL. The connection is made on first use, and again after any failure.
    pub fn new(index: &IndexId, access: &RedisAccess) -> Result<Self> {
        Ok(Self { redis: Connection::new(access)?, replicas: Connection::to_replicas(access)?, keys: Keys::new(index) })
    }
}

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the Redis URL or its certificate authority is not valid: {0}")]
    Access(redis::RedisError),
    #[error("Redis at {address}: {cause}{}", advice(cause))]
    Redis { address: String, cause: redis::RedisError },
    #[error("Redis has lost keys of version {}", .0.number)]
    Missing(VersionId),
    #[error("a Redis primary has restarted or been replaced, so version {} may have lost changes", .0.number)]
    FailedOver(VersionId),
    #[error("{what} in Redis cannot be read: {cause}")]
    Unreadable { what: String, cause: String },
    #[error("Redis has {free} bytes free under its maxmemory, and the new version needs {needed}")]
    NoRoom { needed: u64, free: u64 },
}

fn advice(cause: &redis::RedisError) -> &'static str {
    let is_from_cluster = matches!(cause.code(), Some("MOVED" | "CROSSSLOT"));
    if is_from_cluster { "; for a Redis Cluster, set spec.redis.cluster to true" } else { "" }
}

impl Error {
    fn unreadable(what: impl ToString, cause: impl ToString) -> Self {
        Self::Unreadable { what: what.to_string(), cause: cause.to_string() }
    }
}

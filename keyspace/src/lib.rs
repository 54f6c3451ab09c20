//! The Redis layout of an index, read and write. Redis is disposable: everything here can be made again from
//! PostgreSQL, and every reader notices what is missing.

mod changes;
mod connection;
mod keys;
mod notices;
mod replica;
mod versions;

use api::{IndexId, VersionId};
pub use changes::Head;
pub use connection::RedisAccess;
pub use notices::{BlockedTerms, Found, Notice, Posted, Route, TrialNotice};
pub use replica::Replica;

use crate::{connection::Connection, keys::Keys};

/// One index's keys in one Redis. Clones share a connection.
#[derive(Clone)]
pub struct Keyspace {
    redis: Connection,
    keys: Keys,
}

impl Keyspace {
    /// Checks the URL. The connection is made on first use, and again after any failure.
    pub fn new(index: &IndexId, access: &RedisAccess) -> Result<Self> {
        Ok(Self { redis: Connection::new(access)?, keys: Keys::new(index) })
    }
}

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the Redis URL or its certificate authority is not valid: {0}")]
    Access(redis::RedisError),
    #[error("Redis at {address}: {cause}")]
    Redis { address: String, cause: redis::RedisError },
    #[error("Redis has lost keys of version {}", .0.number)]
    Missing(VersionId),
    #[error("{what} in Redis cannot be read: {cause}")]
    Unreadable { what: String, cause: String },
    #[error("Redis has {free} bytes free under its maxmemory, and the new version needs {needed}")]
    NoRoom { needed: u64, free: u64 },
}

impl Error {
    fn unreadable(what: impl ToString, cause: impl ToString) -> Self {
        Self::Unreadable { what: what.to_string(), cause: cause.to_string() }
    }
}

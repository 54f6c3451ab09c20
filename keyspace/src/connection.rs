//! One shared connection that is replaced after any failure.

use std::{sync::Arc, time::Duration};

use redis::{
    AsyncConnectionConfig, Client, Cmd, FromRedisValue, RedisResult, ScriptInvocation, TlsCertificates,
    aio::MultiplexedConnection,
};
use tokio::sync::Mutex;

use crate::{Error, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(5);

pub struct RedisAccess {
    pub url: String,
    /// PEM. Without it, `rediss://` trusts the system's authorities.
    pub authority: Option<String>,
}

/// The crate's own manager keeps a connection that timed out or whose server became a replica. This one does not.
#[derive(Clone)]
pub struct Connection {
    client: Client,
    open: Arc<Mutex<Option<MultiplexedConnection>>>,
}

impl Connection {
    pub fn new(access: &RedisAccess) -> Result<Self> {
        let url = access.url.trim();
        let client = match access.authority.clone() {
            Some(pem) => Client::build_with_tls(url, TlsCertificates { client_tls: None, root_cert: Some(pem.into()) }),
            None => Client::open(url),
        };
        Ok(Self { client: client.map_err(Error::Access)?, open: Arc::default() })
    }

    pub async fn run<T: FromRedisValue>(&self, command: &Cmd) -> Result<T> {
        let reply = async { command.query_async(&mut self.get().await?).await }.await;
        self.settle(reply).await
    }

    pub async fn invoke<T: FromRedisValue>(&self, script: &ScriptInvocation<'_>) -> Result<T> {
        let reply = async { script.invoke_async(&mut self.get().await?).await }.await;
        self.settle(reply).await
    }

    fn address(&self) -> String {
        self.client.get_connection_info().addr().to_string()
    }

    async fn get(&self) -> RedisResult<MultiplexedConnection> {
        if let Some(connection) = &*self.open.lock().await {
            return Ok(connection.clone());
        }
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(CONNECT_TIMEOUT))
            .set_response_timeout(Some(RESPONSE_TIMEOUT));
        let connection = self.client.get_multiplexed_async_connection_with_config(&config).await?;
        Ok(self.open.lock().await.insert(connection).clone())
    }

    async fn settle<T>(&self, reply: RedisResult<T>) -> Result<T> {
        if reply.is_err() {
            *self.open.lock().await = None;
        }
        reply.map_err(|cause| Error::Redis { address: self.address(), cause })
    }
}

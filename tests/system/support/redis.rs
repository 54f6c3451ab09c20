//! A Redis for one test, which it may flush, fill, stop and rewind.

use std::{collections::BTreeSet, process::Command};

use redis::FromRedisValue;
use tempfile::TempDir;

use super::{Process, free_port, node_ip, until};

pub struct Redis {
    pub address: String,
    process: Option<Process>,
    folder: TempDir,
}

impl Redis {
    pub async fn start() -> Self {
        let address = format!("{}:{}", node_ip(), free_port());
        let mut redis = Self { address, process: None, folder: TempDir::new().unwrap() };
        redis.restart().await;
        redis
    }

    /// It comes back as of its last `SAVE`, like a replica that was behind when it was promoted.
    pub async fn restart(&mut self) {
        self.stop();
        let (host, port) = self.address.split_once(':').unwrap();
        let options = ["--bind", host, "--port", port, "--protected-mode", "no", "--save", ""];
        self.process = Some(Process::start(Command::new("redis-server").args(options).current_dir(&self.folder)));
        until("Redis", async || self.try_run::<usize>(&["DBSIZE"]).await, Result::is_ok).await.unwrap();
    }

    pub fn stop(&mut self) {
        self.process = None;
    }

    pub fn url(&self) -> String {
        format!("redis://{}", self.address)
    }

    async fn try_run<T: FromRedisValue>(&self, command: &[&str]) -> redis::RedisResult<T> {
        let config = redis::AsyncConnectionConfig::new().set_response_timeout(None).set_connection_timeout(None);
        let mut connection =
            redis::Client::open(self.url())?.get_multiplexed_async_connection_with_config(&config).await?;
        redis::Cmd::new().arg(command).query_async(&mut connection).await
    }

    pub fn signal(&self, name: &str) {
        self.process.as_ref().unwrap().signal(name);
    }

    pub async fn ask<T: FromRedisValue>(&self, command: &[&str]) -> T {
        self.try_run(command).await.unwrap()
    }

    pub async fn run(&self, command: &[&str]) {
        self.ask(command).await
    }

    pub async fn keys(&self, pattern: &str) -> BTreeSet<String> {
        self.ask(&["KEYS", pattern]).await
    }

    /// Deletes the one key that matches, as eviction would.
    pub async fn evict(&self, pattern: &str) {
        let keys = Vec::from_iter(self.keys(pattern).await);
        assert_eq!(keys.len(), 1, "{keys:?}");
        self.run(&["DEL", &keys[0]]).await;
    }

    /// The numbers of the versions that have any key.
    pub async fn versions(&self) -> Vec<u64> {
        let number = |key: String| key.split(':').nth(2)?.strip_prefix('v')?.parse().ok();
        Vec::from_iter(self.keys("*").await.into_iter().filter_map(number).collect::<BTreeSet<u64>>())
    }
}

//! The index that most cluster tests start from.

use super::*;

/// An index `shop` with a database and a Redis of its own.
pub struct Shop {
    pub index: Index,
    pub namespace: Namespace,
    pub postgres: Postgres,
    pub redis: Redis,
}

impl Shop {
    pub const PHRASES: &str =
        "Áo thun nam\t90\nÁo thun cotton\t80\nÁo khoác\t70\nQuần jean\t60\nMua súng\t50\nMua sách\t40\n";

    /// Returns once every server has [`Self::PHRASES`], and has "súng" blocked.
    pub async fn open(mut spec: Value) -> Self {
        let (postgres, redis) = tokio::join!(Postgres::create(), Redis::start());
        let namespace = Namespace::create(&postgres.url(), &redis.url()).await;
        spec["redis"] = own_redis();
        // Otherwise a test that runs at three in the morning meets a rebuild that it did not ask for.
        if spec["rebuild"]["schedule"].is_null() {
            spec["rebuild"]["schedule"] = "".into();
        }
        // Sets leave the blocked phrase out.
        let phrases = if spec["index"]["placement"] == "Redis" { 5 } else { 6 };
        let index = namespace.apply("shop", spec).await;
        index.settled().await;
        let admin = index.admin().await;
        admin.import(Self::PHRASES).await;
        admin.block("súng").await;
        index.until_all_tell("mua s", &["Mua sách"]).await;
        index.until("the count of phrases", |status| status["index"]["phrases"] == phrases).await;
        Self { index, namespace, postgres, redis }
    }

    /// Keeps the next rebuild in this phase, by a lock that the phase needs, until the result is dropped.
    pub async fn hold(&self, phase: &str) -> tokio_postgres::Client {
        let lock = match phase {
            "Building" => "SELECT FROM autocomplete.index FOR UPDATE",
            "Verifying" => "LOCK autocomplete.blocked_term",
            "Switching" => "SELECT FROM autocomplete.control FOR UPDATE",
            _ => "SELECT",
        };
        self.postgres.run(&format!("BEGIN; {lock}")).await
    }

    /// No read went wrong, every write was counted once and is served, and Redis holds one version.
    pub async fn assert_whole(&self, reads: Reads, writes: Writes) {
        let model = writes.finish().await;
        until_eq("the searches counted", async || self.postgres.searches().await, model.searches()).await;
        for replica in self.index.replicas().await {
            model.until_served_to(&replica).await;
        }
        let live = self.index.settled_version().await;
        until_eq("the versions in Redis", async || self.redis.versions().await, [live]).await;
        reads.assert_all_were_right().await;
    }
}

//! Redis placement: a version is a sorted set for each prefix that needs one. Servers read them through a cache.

mod build;
mod cache;
mod edit;
mod fetch;
mod members;
mod reader;

use api::{Revision, VersionId};
pub use reader::SetReader;

use crate::{Error, Keyspace, Result, connection::eval};

/// How many names go in one member of the inventory.
const BATCH: usize = 200;

impl Keyspace {
    /// Differs once any primary has restarted or been replaced.
    pub(crate) async fn history(&self) -> Result<String> {
        let primaries = self.redis.info("replication").await?;
        let mut ids: Vec<String> = primaries.iter().filter_map(|primary| primary.get("master_replid")).collect();
        ids.sort_unstable();
        Ok(ids.join(" "))
    }

    pub(crate) async fn inspect_sets(&self, version: VersionId, history: &str) -> Result<Revision> {
        // One shard may have gone back in time while the others did not, and no key would show it.
        if self.history().await? != history {
            return Err(Error::FailedOver(version));
        }
        // In this order, because a publisher lists new sets before it writes them.
        let sample = self.some_parts(version).await?.ok_or(Error::Missing(version))?;
        let manifest = self.manifest(version).await?;
        if manifest.lost {
            return Err(Error::Missing(version));
        }
        if manifest.pending.is_none() && self.count_parts(version, sample.lines()).await? < sample.lines().count() {
            return self.lose(version).await;
        }
        Ok(manifest.revision)
    }

    /// Records a missing set, since the next sample may not have it.
    async fn lose<T>(&self, version: VersionId) -> Result<T> {
        self.redis.run::<()>(&eval(include_str!("../lua/lose.lua"), &[self.keys.manifest(version)])).await?;
        Err(Error::Missing(version))
    }
}

//! Keys that no inventory lists. A failover leaves some when one shard goes back in time and the others do not.

use api::VersionId;
use redis::Cmd;

use crate::{Error, Keyspace, Result, versions::Contents};

impl Keyspace {
    /// Scans, and so only if the version has been through a failover of a cluster. Older versions that are not listed
    /// go too, since a failover can bring back what was deleted.
    pub(crate) async fn delete_orphans(&self, version: VersionId) -> Result<()> {
        let is_in_doubt = match self.manifest(version).await.map(|manifest| manifest.contents) {
            Ok(Contents::Sets { history, .. }) => history != self.history().await?,
            Ok(Contents::Snapshot { .. }) => false,
            Err(error @ Error::Redis { .. }) => return Err(error),
            Err(_) => true,
        };
        if !is_in_doubt {
            return Ok(());
        }
        let mut kept = self.versions().await?;
        kept.extend(self.routed().await?);
        let is_gone = |owner: VersionId| owner == version || (owner < version && !kept.contains(&owner));
        for slot in self.redis.shards().await? {
            let mut cursor = Some(0);
            while let Some(from) = cursor {
                let (next, keys) = self.redis.scan(slot, from, &self.keys.of_any_version()).await?;
                let orphans = keys.into_iter().filter(|key| self.keys.owner(key).is_some_and(is_gone));
                self.redis.run_all::<()>(orphans.map(Cmd::unlink).collect()).await?;
                cursor = Some(next).filter(|next| *next != 0);
            }
        }
        Ok(())
    }
}

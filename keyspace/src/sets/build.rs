//! Writing all the sets of a new version.

use api::{IndexSettings, Revision, VersionId};
use redis::Cmd;
use suggest::sets::{Layout, Set};

use super::{BATCH, members};
use crate::{Keyspace, Result, versions::Contents};

/// Redis packs a sorted set while it has no more members than this, and none longer than a setting allows.
const MAX_PACKED_MEMBERS: usize = 128;
const DEFAULT_MAX_PACKED_BYTES: usize = 64;

impl Keyspace {
    /// Stores a version that holds every change up to `base`. Readers see nothing until all of it is there.
    pub async fn write_sets(
        &self,
        version: VersionId,
        base: Revision,
        layout: &Layout,
        settings: &IndexSettings,
    ) -> Result<()> {
        let packed = self.max_packed_bytes().await;
        let size = |(name, set)| estimate(&self.keys.part(version, name), &set, packed);
        self.require_room(layout.sets().map(size).sum()).await?;

        let history = self.history().await?;
        let mut sets = layout.sets();
        while sets.len() > 0 {
            let write = |(name, set)| {
                let mut command = Cmd::zadd(self.keys.part(version, name), members::STAMP, base.0);
                members::of(&set).for_each(|member| _ = command.arg(member));
                (name, command)
            };
            let (names, commands): (Vec<_>, _) = sets.by_ref().take(BATCH).map(write).unzip();
            self.list_parts(version, &names).await?;
            self.redis.run_all::<()>(commands).await?;
        }
        let contents = Contents::Sets { settings: settings.clone(), history };
        self.write_manifest(version, base, layout.phrase_count(), &contents).await
    }

    /// Managed services often refuse `CONFIG`.
    async fn max_packed_bytes(&self) -> usize {
        let reply =
            self.redis.run::<Vec<(String, usize)>>(redis::cmd("CONFIG").arg(&["GET", "zset-max-listpack-value"])).await;
        reply.ok().and_then(|settings| Some(settings.first()?.1)).unwrap_or(DEFAULT_MAX_PACKED_BYTES)
    }
}

/// About how much memory Redis takes for a set, its key and its line in the inventory.
fn estimate(key: &str, set: &Set, max_packed_bytes: usize) -> usize {
    let lengths = || set.phrases.iter().map(|it| it.text.len() + 1).chain(set.branches.iter().map(|it| it.len() + 1));
    let count = lengths().count() + 1;
    let is_packed = count <= MAX_PACKED_MEMBERS && lengths().all(|length| length <= max_packed_bytes);
    // A score that is not a whole number is packed as text.
    let fractions = set.phrases.iter().filter(|phrase| phrase.score.fract() != 0.0).count();
    let overhead = if is_packed { 8 * count + 20 * fractions } else { 800 + 100 * count };
    100 + 2 * key.len() + lengths().sum::<usize>() + overhead
}

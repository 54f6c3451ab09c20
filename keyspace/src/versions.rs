//! What the versions of both placements share: a manifest, an inventory, and how they change and end.

use api::{IndexSettings, Revision, VersionId};
use redis::Cmd;
use serde::{Deserialize, Serialize};
use suggest::Family;

use crate::{Error, Keys, Keyspace, Result};

/// The layout that this code writes and reads.
const FORMAT: u32 = 1;
/// What each node needs beyond a version's data, for buffers and for an uneven share.
const SPARE_BYTES: u64 = 2 << 20;

/// The part of a manifest that never changes.
#[derive(Serialize, Deserialize)]
pub(crate) enum Contents {
    /// `base` is the revision that it was read at.
    Snapshot { chunks: usize, base: Revision },
    /// `history` tells whether a primary has been replaced since.
    Sets { settings: IndexSettings, history: String },
}

pub(crate) struct Manifest {
    pub contents: Contents,
    pub revision: Revision,
    /// Only of sets. A snapshot's are counted by whoever loads it.
    pub phrases: u64,
    /// The revision that a publisher is taking the sets to.
    pub pending: Option<Revision>,
    /// A set was found missing.
    pub lost: bool,
}

/// How far a version's changes have got.
#[derive(Clone, Copy, Debug)]
pub struct Head {
    pub revision: Revision,
    /// Families that a new server must apply to the snapshot.
    pub changed: u64,
}

impl Keyspace {
    pub async fn head(&self, version: VersionId) -> Result<Revision> {
        Ok(self.manifest(version).await?.revision)
    }

    /// Adds up to a thousand families, only if the head is still at `from`, and says whether it was. This is what
    /// fences a publisher that was frozen or overtaken.
    pub async fn publish(&self, version: VersionId, from: Revision, to: Revision, families: &[Family]) -> Result<bool> {
        let manifest = self.manifest(version).await?;
        match &manifest.contents {
            Contents::Snapshot { .. } => self.file_changes(version, from, to, families).await,
            Contents::Sets { .. } if manifest.pending.is_some() => self.resume_edits(version).await.map(|()| false),
            Contents::Sets { .. } if manifest.revision != from => Ok(false),
            Contents::Sets { settings, .. } => self.edit_sets(version, from, to, families, settings.match_inside).await,
        }
    }

    /// The version's head, if Redis still has all that was written. Of sets, each call checks a sample.
    pub async fn inspect(&self, version: VersionId) -> Result<Head> {
        match self.manifest(version).await?.contents {
            Contents::Snapshot { chunks, .. } => {
                let names: Vec<_> = (0..chunks).map(Keys::chunk_name).collect();
                if self.count_parts(version, names.iter().map(String::as_str)).await? < chunks {
                    return Err(Error::Missing(version));
                }
                self.changes_head(version).await
            }
            Contents::Sets { history, .. } => {
                Ok(Head { revision: self.inspect_sets(version, &history).await?, changed: 0 })
            }
        }
    }

    /// Every version that may have keys, whole or not.
    pub async fn versions(&self) -> Result<Vec<VersionId>> {
        let names: Vec<String> = self.redis.run(&Cmd::smembers(self.keys.versions())).await?;
        let mut versions: Vec<VersionId> = names.iter().filter_map(|name| name.parse().ok()).collect();
        versions.sort_unstable();
        Ok(versions)
    }

    /// Deletes a few keys at a time, and can be repeated after a failure at any point.
    pub async fn delete_version(&self, version: VersionId) -> Result<()> {
        self.delete_orphans(version).await?;
        self.redis.run::<()>(&Cmd::unlink(&self.keys.changes(version))).await?;
        while let Some(batch) = self.some_parts(version).await? {
            self.redis
                .run_all::<()>(batch.lines().map(|name| Cmd::unlink(self.keys.part(version, name))).collect())
                .await?;
            self.redis.run::<()>(&Cmd::srem(self.keys.inventory(version), batch)).await?;
        }
        self.redis.run(&Cmd::srem(self.keys.versions(), version.to_string())).await
    }

    /// A full Redis may make room by evicting the live version, with no error.
    pub(crate) async fn require_room(&self, bytes: usize) -> Result<()> {
        let primaries = self.redis.info("memory").await?;
        let share = (bytes / primaries.len().max(1)) as u64;
        let needed = share + share / 8 + SPARE_BYTES;
        for memory in primaries {
            let [limit, used] = ["maxmemory", "used_memory"].map(|field| memory.get::<u64>(field).unwrap_or(0));
            let free = limit.saturating_sub(used);
            if limit > 0 && needed > free {
                return Err(Error::NoRoom { needed, free });
            }
        }
        Ok(())
    }

    /// Comes before the parts are written. The version is listed anew each time, so that a writer that outlives its
    /// deletion leaves nothing untracked.
    pub(crate) async fn list_parts(&self, version: VersionId, names: &[&str]) -> Result<()> {
        self.redis.run::<()>(&Cmd::sadd(self.keys.versions(), version.to_string())).await?;
        self.redis.run(&Cmd::sadd(self.keys.inventory(version), names.join("\n"))).await
    }

    /// A batch from the inventory, at random.
    pub(crate) async fn some_parts(&self, version: VersionId) -> Result<Option<String>> {
        self.redis.run(&Cmd::srandmember(self.keys.inventory(version))).await
    }

    pub(crate) async fn count_parts(&self, version: VersionId, names: impl Iterator<Item = &str>) -> Result<usize> {
        let checks = names.map(|name| Cmd::exists(self.keys.part(version, name))).collect();
        Ok(self.redis.run_all::<usize>(checks).await?.iter().sum())
    }

    pub(crate) async fn write_manifest(
        &self,
        version: VersionId,
        base: Revision,
        phrases: usize,
        contents: &Contents,
    ) -> Result<()> {
        let numbers = [("format", FORMAT.into()), ("revision", base.0), ("changed", 0), ("phrases", phrases as i64)];
        let mut write = Cmd::hset_multiple(self.keys.manifest(version), &numbers);
        write.arg("contents").arg(serde_json::to_string(contents).expect("a manifest is plain data"));
        self.redis.run::<()>(&write).await?;
        self.redis.run(&Cmd::sadd(self.keys.versions(), version.to_string())).await
    }

    pub(crate) async fn manifest(&self, version: VersionId) -> Result<Manifest> {
        type Fields = (Option<u32>, Option<String>, Option<i64>, Option<i64>, Option<i64>, bool);
        let fields = ["format", "contents", "revision", "phrases", "pending", "lost"];
        match self.redis.run::<Fields>(&Cmd::hmget(self.keys.manifest(version), &fields)).await? {
            (Some(FORMAT), Some(contents), Some(revision), Some(phrases), pending, lost) => Ok(Manifest {
                contents: serde_json::from_str(&contents).map_err(|cause| Error::unreadable(version, cause))?,
                revision: Revision(revision),
                phrases: phrases.max(0) as u64,
                pending: pending.map(Revision),
                lost,
            }),
            (Some(format), ..) if format != FORMAT => {
                Err(Error::unreadable(version, format!("its format is {format}, not {FORMAT}")))
            }
            _ => Err(Error::Missing(version)),
        }
    }
}

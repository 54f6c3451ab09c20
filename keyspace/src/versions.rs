//! Writing, checking and deleting whole versions.

use api::{Revision, VersionId};
use redis::{Cmd, InfoDict};

use crate::{Error, Head, Keyspace, Result};

/// The layout that this code writes and reads.
const FORMAT: u32 = 1;
/// Leaves room for Redis's header within a 512 KiB allocation.
const CHUNK_BYTES: usize = 512 * 1024 - 64;
const KEYS_PER_DELETE: usize = 16;

pub(crate) struct Manifest {
    pub chunks: usize,
    /// The revision that the snapshot was read at.
    pub base: Revision,
}

impl Keyspace {
    /// Stores a snapshot that holds every change up to `base`. Readers see nothing until all of it is there.
    pub async fn write_version(&self, version: VersionId, base: Revision, snapshot: &[u8]) -> Result<()> {
        self.require_room(snapshot.len() as u64).await?;
        let chunks = snapshot.chunks(CHUNK_BYTES);
        for (position, chunk) in chunks.clone().enumerate() {
            let key = self.keys.chunk(version, position);
            // Listed anew each time, so that a build that outlives its version's deletion leaves nothing untracked.
            self.redis.run::<()>(&Cmd::sadd(self.keys.versions(), version.to_string())).await?;
            self.redis.run::<()>(&Cmd::sadd(self.keys.inventory(version), &key)).await?;
            self.redis.run::<()>(&Cmd::set(key, chunk)).await?;
        }
        let fields = [
            ("format", FORMAT.into()),
            ("chunks", chunks.len() as i64),
            ("base", base.0),
            ("revision", base.0),
            ("changed", 0),
        ];
        self.redis.run::<()>(&Cmd::hset_multiple(self.keys.manifest(version), &fields)).await?;
        self.redis.run(&Cmd::sadd(self.keys.versions(), version.to_string())).await
    }

    /// A full Redis may make room by evicting the live version, with no error.
    async fn require_room(&self, bytes: u64) -> Result<()> {
        let memory: InfoDict = self.redis.run(redis::cmd("INFO").arg("memory")).await?;
        let [limit, used] = ["maxmemory", "used_memory"].map(|field| memory.get::<u64>(field).unwrap_or(0));
        let (needed, free) = (bytes + bytes / 8 + 4 * CHUNK_BYTES as u64, limit.saturating_sub(used));
        if limit > 0 && needed > free {
            return Err(Error::NoRoom { needed, free });
        }
        Ok(())
    }

    pub(crate) async fn manifest(&self, version: VersionId) -> Result<Manifest> {
        match self.redis.run(&Cmd::hmget(self.keys.manifest(version), &["format", "chunks", "base"])).await? {
            (Some(FORMAT), Some(chunks), Some(base)) => Ok(Manifest { chunks, base: Revision(base) }),
            (Some(format), ..) => Err(Error::unreadable(version, format!("its format is {format}, not {FORMAT}"))),
            _ => Err(Error::Missing(version)),
        }
    }

    /// The version's head, if Redis still has every key that a new server would need.
    pub async fn inspect(&self, version: VersionId) -> Result<Head> {
        let manifest = self.manifest(version).await?;
        let chunks: Vec<String> = (0..manifest.chunks).map(|position| self.keys.chunk(version, position)).collect();
        if self.redis.run::<usize>(&Cmd::exists(chunks)).await? < manifest.chunks {
            return Err(Error::Missing(version));
        }
        self.head(version).await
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
        self.redis.run::<()>(&Cmd::unlink(&self.keys.changes(version))).await?;
        let inventory = self.keys.inventory(version);
        loop {
            let keys: Vec<String> =
                self.redis.run(&Cmd::srandmember_multiple(&inventory, KEYS_PER_DELETE as isize)).await?;
            if keys.is_empty() {
                return self.redis.run(&Cmd::srem(self.keys.versions(), version.to_string())).await;
            }
            self.redis.run::<()>(&Cmd::unlink(&keys)).await?;
            self.redis.run::<()>(&Cmd::srem(&inventory, &keys)).await?;
        }
    }
}

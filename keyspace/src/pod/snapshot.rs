//! A snapshot, in chunks.

use std::io::{self, Cursor, Read};

use api::{Revision, VersionId};
use redis::Cmd;
use suggest::Index;
use tokio::{sync::mpsc, task::spawn_blocking};

use crate::{Error, Keys, Keyspace, Result, versions::Contents};

/// Leaves room for Redis's header within a 512 KiB allocation.
const CHUNK_BYTES: usize = 512 * 1024 - 64;

impl Keyspace {
    /// Stores a version that holds every change up to `base`. Readers see nothing until all of it is there.
    pub async fn write_snapshot(&self, version: VersionId, base: Revision, snapshot: &[u8]) -> Result<()> {
        self.require_room(snapshot.len()).await?;
        let chunks = snapshot.chunks(CHUNK_BYTES);
        for (position, chunk) in chunks.clone().enumerate() {
            let name = Keys::chunk_name(position);
            self.list_parts(version, &[&name]).await?;
            self.redis.run::<()>(&Cmd::set(self.keys.part(version, &name), chunk)).await?;
        }
        self.write_manifest(version, base, 0, &Contents::Snapshot { chunks: chunks.len(), base }).await
    }

    /// Streams the snapshot into memory.
    pub(crate) async fn read_snapshot(&self, version: VersionId, chunks: usize) -> Result<Index> {
        let (sender, receiver) = mpsc::channel(4);
        let reading = spawn_blocking(|| Index::read_snapshot(Chunks { receiver, current: Cursor::default() }));
        for name in (0..chunks).map(Keys::chunk_name) {
            let chunk: Option<Vec<u8>> = self.redis.run(&Cmd::get(self.keys.part(version, &name))).await?;
            if sender.send(chunk.ok_or(Error::Missing(version))?).await.is_err() {
                break;
            }
        }
        drop(sender);
        reading.await.expect("a panic ends the process").map_err(|cause| Error::unreadable(version, cause))
    }
}

struct Chunks {
    receiver: mpsc::Receiver<Vec<u8>>,
    current: Cursor<Vec<u8>>,
}

impl Read for Chunks {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.position() == self.current.get_ref().len() as u64 {
            self.current = Cursor::new(self.receiver.blocking_recv().unwrap_or_default());
        }
        self.current.read(buffer)
    }
}

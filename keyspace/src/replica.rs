//! A version held in memory and kept up to date.

use std::{
    io::{self, Cursor, Read},
    sync::Arc,
};

use api::{Revision, VersionId};
use redis::Cmd;
use suggest::{Family, Index};
use tokio::{sync::mpsc, task::spawn_blocking};

use crate::{Error, Keyspace, Result};

/// Bounds what a replica that is far behind holds before it applies it.
const BATCH_BYTES: usize = 4 << 20;

pub struct Replica {
    pub version: VersionId,
    pub index: Arc<Index>,
    /// Every change up to here is in the index.
    pub revision: Revision,
}

impl Replica {
    /// Streams the version's snapshot into memory, without the changes since.
    pub async fn load(keyspace: &Keyspace, version: VersionId) -> Result<Self> {
        let manifest = keyspace.manifest(version).await?;
        let (sender, receiver) = mpsc::channel(4);
        let reading = spawn_blocking(|| Index::read_snapshot(Chunks { receiver, current: Cursor::default() }));
        for position in 0..manifest.chunks {
            let chunk: Option<Vec<u8>> = keyspace.redis.run(&Cmd::get(keyspace.keys.chunk(version, position))).await?;
            if sender.send(chunk.ok_or(Error::Missing(version))?).await.is_err() {
                break;
            }
        }
        drop(sender);
        let index = reading.await.expect("a panic ends the process");
        let index = index.map_err(|cause| Error::unreadable(version, cause))?;
        Ok(Self { version, index: Arc::new(index), revision: manifest.base })
    }

    /// Applies changes until there are no more.
    pub async fn catch_up(&mut self, keyspace: &Keyspace) -> Result<()> {
        while !self.advance(keyspace).await? {}
        Ok(())
    }

    /// Applies one batch of changes, and says whether that was the last.
    pub async fn advance(&mut self, keyspace: &Keyspace) -> Result<bool> {
        let (mut revision, mut batch, mut finished) = (self.revision, Vec::new(), false);
        let mut bytes = 0;
        while !finished && bytes < BATCH_BYTES {
            let (reached, families) = keyspace.changes_after(self.version, revision).await?;
            finished = families.is_empty();
            revision = reached;
            bytes += families.iter().map(text_bytes).sum::<usize>();
            batch.extend(families);
        }
        if !batch.is_empty() {
            let index = self.index.clone();
            spawn_blocking(move || index.apply(batch)).await.expect("a panic ends the process");
        }
        self.revision = revision;
        Ok(finished)
    }
}

fn text_bytes(family: &Family) -> usize {
    family.key.as_str().len() + family.phrases.iter().map(|phrase| phrase.text.len()).sum::<usize>()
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

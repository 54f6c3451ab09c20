//! A version as a reader holds it, whatever its placement.

use std::{sync::Arc, time::Duration};

use api::{Revision, VersionId};
use suggest::{Blocklist, Family, Index, Promotions, Query, Suggestions};

use crate::{Keyspace, Result, SetReader, in_background, versions::Contents};

/// Bounds what a replica that is far behind holds before it applies it.
const BATCH_BYTES: usize = 4 << 20;

/// Where the phrases are. Each carries its settings, so a version's settings and data switch together.
#[derive(Clone)]
pub enum Lookup {
    Memory(Arc<Index>),
    Redis(Arc<SetReader>),
}

#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub query: &'a Query,
    pub limit: usize,
    pub blocklist: &'a Blocklist,
    pub promotions: &'a Promotions,
}

pub struct Answer {
    pub suggestions: Suggestions,
    /// Redis did not give all that was needed in time, so the suggestions may be old or too few.
    pub degraded: bool,
}

impl Lookup {
    pub async fn suggest(&self, question: Question<'_>, patience: Duration) -> Answer {
        let Question { query, limit, blocklist, promotions } = question;
        match self {
            Self::Memory(index) => {
                Answer { suggestions: index.suggest_promoting(query, limit, blocklist, promotions), degraded: false }
            }
            Self::Redis(reader) => reader.suggest(question, patience).await,
        }
    }
}

#[derive(Clone)]
pub struct Replica {
    pub version: VersionId,
    pub lookup: Lookup,
    /// Every change up to here is in the lookup.
    pub revision: Revision,
    pub phrases: u64,
}

impl Replica {
    pub fn of_index(version: VersionId, revision: Revision, index: Index) -> Self {
        Self { version, revision, phrases: index.len() as u64, lookup: Lookup::Memory(index.into()) }
    }

    /// A snapshot comes without the changes since.
    pub async fn load(keyspace: &Keyspace, version: VersionId) -> Result<Self> {
        let manifest = keyspace.manifest(version).await?;
        Ok(match manifest.contents {
            Contents::Snapshot { chunks, base } => {
                Self::of_index(version, base, keyspace.read_snapshot(version, chunks).await?)
            }
            Contents::Sets { settings, .. } => {
                let lookup = Lookup::Redis(SetReader::open(keyspace, version, settings).await?.into());
                Self { version, lookup, revision: manifest.revision, phrases: manifest.phrases }
            }
        })
    }

    /// Applies changes until there are no more.
    pub async fn catch_up(&mut self, keyspace: &Keyspace) -> Result<()> {
        while !self.advance(keyspace).await? {}
        Ok(())
    }

    /// Applies one batch of changes, and says whether that was the last.
    pub async fn advance(&mut self, keyspace: &Keyspace) -> Result<bool> {
        let Lookup::Memory(index) = &self.lookup else {
            let manifest = keyspace.manifest(self.version).await?;
            (self.revision, self.phrases) = (self.revision.max(manifest.revision), manifest.phrases);
            return Ok(true);
        };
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
            let index = index.clone();
            in_background(move || index.apply(batch)).await;
        }
        (self.revision, self.phrases) = (revision, index.len() as u64);
        Ok(finished)
    }
}

fn text_bytes(family: &Family) -> usize {
    family.key.as_str().len() + family.phrases.iter().map(|phrase| phrase.text.len()).sum::<usize>()
}

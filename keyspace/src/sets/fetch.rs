//! Reading sets into the cache, each once however many requests want it.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use api::VersionId;
use foldhash::fast::RandomState;
use futures::{
    FutureExt,
    future::{BoxFuture, Either, Shared, ready},
};
use suggest::sets::{Need, ReadySet};
use tokio::time::Instant;

use super::{
    cache::{Cache, Cached},
    members,
};
use crate::{Error, Keyspace, Result};

const SET_BYTES: usize = 14 << 20;
const BRANCH_BYTES: usize = 14 << 20;
/// Bounds what piles up while Redis does not answer.
const MAX_READS: usize = 2048;
const REFILL: Duration = Duration::from_secs(1);

pub type Found = Cached<Arc<ReadySet>>;
/// By name, and whether with scores.
type Reads = HashMap<(String, bool), Shared<BoxFuture<'static, Option<Found>>>, RandomState>;

pub struct Fetcher {
    keyspace: Keyspace,
    version: VersionId,
    sets: Cache<Arc<ReadySet>>,
    /// Apart and small, so that the way to a set is known long after the phrases along it have made room.
    branches: Cache<Arc<ReadySet>>,
    /// Each outlasts the requests that wait for it, so that a slow Redis still fills the cache.
    reads: Mutex<Reads>,
    /// A set that should be there was not.
    pub lost: AtomicBool,
}

impl Fetcher {
    pub fn new(keyspace: Keyspace, version: VersionId) -> Self {
        let (sets, branches) = (Cache::new(SET_BYTES), Cache::new(BRANCH_BYTES));
        Self { keyspace, version, sets, branches, reads: Mutex::default(), lost: false.into() }
    }

    /// Of any age.
    pub fn cached(&self, name: &str, need: Need) -> Option<Found> {
        match need {
            Need::Way | Need::Branches => self.branches.get(name).or_else(|| self.sets.get(name)),
            Need::Phrases => self.sets.get(name),
            Need::Scores => self.sets.get(name).filter(|found| found.value.has_scores()),
        }
    }

    /// For a set that the publisher is about to refill.
    pub fn expire_soon(&self, name: &str, now: Instant) {
        if self.sets.get(name).is_some_and(|found| found.read_at + REFILL < now) {
            self.sets.remove(name);
        }
    }

    /// Joins the read of this set that is under way, or else begins one.
    pub fn read(self: &Arc<Self>, name: &str, need: Need, now: Instant) -> impl Future<Output = Option<Found>> + use<> {
        let (mut reads, key) = (self.reads(), (name.to_owned(), need == Need::Scores));
        if let Some(read) = reads.get(&key) {
            return Either::Left(read.clone());
        }
        // One may have ended since the caller looked.
        let arrived = self.cached(name, need.max(Need::Phrases)).filter(|found| found.is_fresh(now));
        if arrived.is_some() || reads.len() >= MAX_READS {
            return Either::Right(ready(arrived));
        }
        let (this, own_key) = (self.clone(), key.clone());
        let task = tokio::spawn(async move {
            let found = this.fetch(&own_key.0, own_key.1).await.ok();
            this.reads().remove(&own_key);
            found
        });
        Either::Left(reads.entry(key).or_insert(task.map(|found| found.ok()?).boxed().shared()).clone())
    }

    pub async fn fetch(&self, name: &str, with_scores: bool) -> Result<Found> {
        let Keyspace { redis, replicas, keys } = &self.keyspace;
        let (key, read_at) = (keys.part(self.version, name), Instant::now());
        let mut set = None;
        if let Some(replicas) = replicas {
            set = members::read(replicas, &key, with_scores).await.ok().flatten();
        }
        // A replica may be down, or not have a new set yet.
        if set.is_none() {
            set = members::read(redis, &key, with_scores).await?;
        }
        let Some(set) = set else {
            self.lost.store(true, Ordering::Relaxed);
            return Err(Error::Missing(self.version));
        };
        let keep = |cache: &Cache<_>, set: ReadySet| cache.insert(name, set.bytes(), set.into(), read_at);
        let set = ReadySet::new(&set, with_scores);
        if let Some(branches) = set.only_branches() {
            keep(&self.branches, branches);
        }
        Ok(keep(&self.sets, set))
    }

    fn reads(&self) -> MutexGuard<'_, Reads> {
        self.reads.lock().expect("a panic ends the process")
    }
}

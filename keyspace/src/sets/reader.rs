//! Answering from the sets of one version, with as few reads as may be and without waiting long for any.

use std::{
    cell::RefCell,
    collections::HashMap,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use api::{IndexSettings, VersionId};
use foldhash::fast::RandomState;
use futures::{
    FutureExt,
    future::{BoxFuture, Shared, join_all},
};
use moka::sync::Cache;
use suggest::sets::{self, Need, ReadySet, Shelf};
use tokio::time::{Instant, timeout_at};

use super::members;
use crate::{Answer, Error, Keyspace, Question, Result};

/// An older set is read again, and is used only if that fails.
const FRESH: Duration = Duration::from_secs(30);
const SET_BYTES: u64 = 40 << 20;
const BRANCH_BYTES: u64 = 24 << 20;
/// What the cache itself spends on an entry.
const ENTRY_BYTES: usize = 300;
/// Bounds what piles up while Redis does not answer.
const MAX_READS: usize = 2048;

#[derive(Clone)]
struct Cached {
    set: Arc<ReadySet>,
    read_at: Instant,
}

type Read = Shared<BoxFuture<'static, Option<Arc<ReadySet>>>>;

pub struct SetCache {
    keyspace: Keyspace,
    version: VersionId,
    settings: IndexSettings,
    sets: Cache<String, Cached, RandomState>,
    /// Apart and small, so that the way to a set is known long after the phrases along it have made room.
    branches: Cache<String, Cached, RandomState>,
    /// Each outlasts the requests that wait for it, so that a slow Redis still fills the cache.
    reads: Mutex<HashMap<String, Read, RandomState>>,
    lost: AtomicBool,
}

impl SetCache {
    /// Connects, so that the first request does not have to.
    pub(crate) async fn open(keyspace: &Keyspace, version: VersionId, settings: IndexSettings) -> Result<Self> {
        let cache = |bytes| {
            let weigh = |name: &String, cached: &Cached| (ENTRY_BYTES + name.len() + cached.set.bytes()) as u32;
            Cache::builder().max_capacity(bytes).weigher(weigh).build_with_hasher(RandomState::default())
        };
        let (sets, branches, keyspace) = (cache(SET_BYTES), cache(BRANCH_BYTES), keyspace.clone());
        let cache = Self { keyspace, version, settings, sets, branches, reads: Mutex::default(), lost: false.into() };
        cache.fetch(sets::FIRST).await?;
        Ok(cache)
    }

    /// Whether a set that should be there was not.
    pub fn has_lost(&self) -> bool {
        self.lost.load(Ordering::Relaxed)
    }

    pub(crate) async fn suggest(self: &Arc<Self>, question: Question<'_>, patience: Duration) -> Answer {
        let Question { query, limit, blocklist, promotions } = question;
        let (began, fetched, wanted) = (Instant::now(), HashMap::default(), RefCell::default());
        let mut visit = Visit { cache: self, began, fetched, wanted, degraded: false };
        loop {
            let suggestions = sets::suggest(&visit, &self.settings, query, limit, blocklist, promotions);
            let wanted = visit.wanted.take();
            if wanted.is_empty() || visit.degraded {
                return Answer { suggestions, degraded: visit.degraded };
            }
            let reads = join_all(wanted.iter().map(|name| self.read(name, began)));
            let found = timeout_at(began + patience, reads).await.ok();
            match found.and_then(|found| found.into_iter().collect::<Option<Vec<_>>>()) {
                Some(found) => visit.fetched.extend(wanted.into_iter().zip(found)),
                None => visit.degraded = true,
            }
        }
    }

    /// Joins the read of this set that is under way, or else begins one.
    fn read(self: &Arc<Self>, name: &str, now: Instant) -> impl Future<Output = Option<Arc<ReadySet>>> + use<> {
        let mut reads = self.reads.lock().expect("a panic ends the process");
        let read = if let Some(read) = reads.get(name) {
            Ok(read.clone())
        } else if let Some(cached) = self.sets.get(name).filter(|cached| cached.is_fresh(now)) {
            Err(Some(cached.set))
        } else if reads.len() >= MAX_READS {
            Err(None)
        } else {
            let (cache, owned) = (self.clone(), name.to_owned());
            let task = tokio::spawn(async move {
                let set = cache.fetch(&owned).await.ok();
                cache.reads.lock().expect("a panic ends the process").remove(&owned);
                set
            });
            Ok(reads.entry(name.to_owned()).or_insert(task.map(|set| set.ok()?).boxed().shared()).clone())
        };
        async move {
            match read {
                Ok(read) => read.await,
                Err(known) => known,
            }
        }
    }

    async fn fetch(&self, name: &str) -> Result<Arc<ReadySet>> {
        let Keyspace { redis, replicas, keys } = &self.keyspace;
        let (command, read_at) = (members::read(keys.part(self.version, name)), Instant::now());
        let mut set = None;
        if let Some(replicas) = replicas {
            set = replicas.run(&command).await.ok().and_then(members::parse);
        }
        // A replica may be down, or not have a new set yet.
        if set.is_none() {
            set = members::parse(redis.run(&command).await?);
        }
        self.lost.fetch_or(set.is_none(), Ordering::Relaxed);
        let set = Arc::new(ReadySet::new(&set.ok_or(Error::Missing(self.version))?));
        if let Some(branches) = set.only_branches() {
            self.branches.insert(name.to_owned(), Cached { set: branches.into(), read_at });
        }
        self.sets.insert(name.to_owned(), Cached { set: set.clone(), read_at });
        Ok(set)
    }
}

impl Cached {
    fn is_fresh(&self, now: Instant) -> bool {
        now < self.read_at + FRESH
    }
}

/// One request's view of the cache.
struct Visit<'a> {
    cache: &'a SetCache,
    began: Instant,
    /// Held here as well, because the cache need not keep what it is given.
    fetched: HashMap<String, Arc<ReadySet>, RandomState>,
    wanted: RefCell<Vec<String>>,
    degraded: bool,
}

impl Shelf for Visit<'_> {
    fn get(&self, name: &str, need: Need) -> Option<Arc<ReadySet>> {
        if let Some(set) = self.fetched.get(name) {
            return Some(set.clone());
        }
        let branches = if need == Need::Branches { self.cache.branches.get(name) } else { None };
        let cached = branches.or_else(|| self.cache.sets.get(name));
        if !cached.as_ref().is_some_and(|cached| cached.is_fresh(self.began)) {
            self.wanted.borrow_mut().push(name.to_owned());
        }
        // An old set still shows the way, so that all of it is read again at once.
        Some(cached?.set)
    }

    fn spare(&self, name: &str) -> Option<Arc<ReadySet>> {
        self.degraded.then(|| self.get(name, Need::Phrases))?
    }
}

//! What a server remembers of Redis, within a size. Age never evicts: an old entry is the answer when Redis gives none.

use std::time::Duration;

use quick_cache::{Weighter, sync};
use tokio::time::Instant;

const FRESH: Duration = Duration::from_secs(30);
/// What the cache and the allocator spend on an entry.
const ENTRY_BYTES: usize = 120;

#[derive(Clone)]
pub struct Cached<T> {
    pub value: T,
    /// Of the oldest read that went into it.
    pub read_at: Instant,
    bytes: u32,
}

impl<T> Cached<T> {
    pub fn is_fresh(&self, now: Instant) -> bool {
        now < self.read_at + FRESH
    }
}

pub struct Cache<T>(sync::Cache<Box<str>, Cached<T>, ByBytes>);

impl<T: Clone> Cache<T> {
    pub fn new(bytes: usize) -> Self {
        Self(sync::Cache::with_weighter(bytes / (4 * ENTRY_BYTES), bytes as u64, ByBytes))
    }

    pub fn get(&self, key: &str) -> Option<Cached<T>> {
        self.0.get(key)
    }

    pub fn remove(&self, key: &str) {
        self.0.remove(key);
    }

    pub fn insert(&self, key: &str, bytes: usize, value: T, read_at: Instant) -> Cached<T> {
        let cached = Cached { value, read_at, bytes: (ENTRY_BYTES + key.len() + bytes) as u32 };
        self.0.insert(key.into(), cached.clone());
        cached
    }
}

#[derive(Clone)]
struct ByBytes;

impl<T> Weighter<Box<str>, Cached<T>> for ByBytes {
    fn weight(&self, _: &Box<str>, cached: &Cached<T>) -> u64 {
        cached.bytes.into()
    }
}

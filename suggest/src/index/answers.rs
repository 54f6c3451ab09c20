//! The answers to short queries. Every shopper types them, they are few, and they match the most phrases.

use quick_cache::{Weighter, sync::Cache};

use crate::{Query, Suggestions};

/// From this length on, queries seldom repeat, and looking for them here would cost more than it saves.
const TOO_MANY_LETTERS: usize = 8;
const BYTES: u64 = 16 << 20;
/// What the cache and the allocator spend on an entry, with its key.
const ENTRY_BYTES: usize = 240;

/// Of the phrases, the blocklist and the promotions. An answer is of no use under any others.
pub(super) type Editions = [u64; 3];

/// A query's key, and the limit.
type Key = (String, usize);

pub(super) struct Answers(Cache<Key, (Editions, Suggestions), ByBytes>);

impl Default for Answers {
    fn default() -> Self {
        Self(Cache::with_weighter(BYTES as usize / (2 * ENTRY_BYTES), BYTES, ByBytes))
    }
}

impl Answers {
    pub fn get_or(
        &self,
        query: &Query,
        limit: usize,
        editions: Editions,
        look_up: impl Fn() -> Suggestions,
    ) -> Suggestions {
        if query.is_too_short() || query.has_letters(TOO_MANY_LETTERS) {
            return look_up();
        }
        let key = (query.key(), limit);
        if let Some((_, known)) = self.0.get(&key).filter(|(theirs, _)| *theirs == editions) {
            return known;
        }
        let found = look_up();
        self.0.insert(key, (editions, found.clone()));
        found
    }
}

#[derive(Clone)]
struct ByBytes;

impl Weighter<Key, (Editions, Suggestions)> for ByBytes {
    fn weight(&self, (query, _): &Key, (_, found): &(Editions, Suggestions)) -> u64 {
        (ENTRY_BYTES + query.len() + found.iter().map(str::len).sum::<usize>()) as u64
    }
}

//! The in-memory index.
//!
//! A [`segment`] is an immutable set of phrases, laid out from most to least popular as runs of tokens from its
//! [`vocabulary`]. A position in that layout therefore names a word and ranks its phrase at once. [`suffixes`] sorts
//! the positions by the words that follow, so that the matches of a query are one range, and [`minima`] draws the
//! lowest positions from a range without reading the rest.
//!
//! A change hides the old phrase behind a [`mask`] and puts the new one in a small segment. [`layers`] keeps the
//! segments few. Each batch of changes yields new layers that replace the old at once, so readers never wait.
//! It also outdates the [`answers`] that were kept.

mod answers;
mod any_order;
mod build;
mod interleave;
mod layers;
mod mask;
mod minima;
mod promotions;
mod readings;
mod search;
mod segment;
mod snapshot;
mod sorter;
mod suffixes;
mod typos;
mod vocabulary;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{fmt, io, thread};

use api::IndexSettings;
use arc_swap::ArcSwap;

use self::answers::Answers;
use self::layers::Layers;
pub use self::promotions::Promotions;
use self::search::View;
use self::segment::Segment;
pub use self::snapshot::SnapshotError;
use crate::family::PhraseRef;
use crate::{Blocklist, Family, Query, Suggestions, order};

/// Phrases, ready for lookup. Made by [`Mentions::into_index`](crate::Mentions::into_index) or from a snapshot.
pub struct Index {
    settings: IndexSettings,
    layers: ArcSwap<Layers>,
    /// Held while new layers are derived, so that one writer cannot undo another. Readers never take it.
    writer: Mutex<()>,
    answers: Answers,
}

impl Index {
    pub(crate) fn new(phrases: Vec<PhraseRef>, settings: &IndexSettings) -> Self {
        Self::from_segment(build::segment(phrases, &[], settings.match_inside), settings.clone())
    }

    fn from_segment(segment: Segment, settings: IndexSettings) -> Self {
        Self {
            settings,
            layers: ArcSwap::from_pointee(Layers::new(segment)),
            writer: Mutex::default(),
            answers: Answers::default(),
        }
    }

    /// The best phrases for a query: `limit` of them, and at most ten.
    pub fn suggest(&self, query: &Query, limit: usize, blocklist: &Blocklist) -> Suggestions {
        self.suggest_promoting(query, limit, blocklist, &Promotions::default())
    }

    /// As [`Self::suggest`], after the promoted phrases that match and are not blocked.
    pub fn suggest_promoting(
        &self,
        query: &Query,
        limit: usize,
        blocklist: &Blocklist,
        promotions: &Promotions,
    ) -> Suggestions {
        let layers = self.layers.load();
        let view = View {
            layers: &layers,
            settings: &self.settings,
            prepared: layers.blocklist.edition() == blocklist.edition(),
        };
        let editions = [layers.edition, blocklist.edition(), promotions.edition()];
        self.answers.get_or(query, limit, editions, || order::suggest(&view, query, limit, blocklist, promotions))
    }

    /// Replaces the phrases of each family, all at one instant. Of two families with one key, the later counts.
    ///
    /// Now and then this merges earlier changes. At worst it copies the index, with twice the memory meanwhile.
    pub fn apply(&self, changes: Vec<Family>) {
        self.update(|layers| layers.with_changes(changes, self.settings.match_inside));
    }

    /// Finds ahead of time what `blocklist` hides, now and after any change, so that lookups with it or a clone of it
    /// need not step over blocked phrases one by one. Answers are the same without this call.
    ///
    /// It reads the whole index, so call it off the request path, once for each new blocklist.
    pub fn prepare(&self, blocklist: &Blocklist) {
        self.update(|layers| layers.with_blocklist(blocklist));
    }

    fn update(&self, derive: impl FnOnce(&Layers) -> Layers) {
        let _writing = self.writer.lock().unwrap_or_else(PoisonError::into_inner);
        let old = self.layers.swap(Arc::new(derive(&self.layers.load_full())));
        // Whoever lets go last frees the old layers, which takes milliseconds. That should not fall to a reader.
        let deadline = Instant::now() + Duration::from_millis(50);
        while Arc::strong_count(&old) > 1 && Instant::now() < deadline {
            thread::sleep(Duration::from_micros(50));
        }
    }

    /// How many phrases there are now, blocked ones included.
    pub fn len(&self) -> usize {
        self.layers.load().len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn settings(&self) -> &IndexSettings {
        &self.settings
    }

    /// The index as it is now, to be copied elsewhere.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot { layers: self.layers.load_full(), settings: self.settings.clone() }
    }

    /// Reads what [`Snapshot::write`] wrote, to the end of the input.
    pub fn read_snapshot(input: impl io::Read) -> Result<Index, SnapshotError> {
        snapshot::read(input).map(|(segment, settings)| Self::from_segment(segment, settings))
    }
}

/// An index at one instant, in two parts so that copying it costs neither a merge nor memory.
pub struct Snapshot {
    layers: Arc<Layers>,
    settings: IndexSettings,
}

impl Snapshot {
    /// Writes the settings, and the phrases without [`Self::changes`].
    pub fn write(&self, out: impl io::Write) -> io::Result<()> {
        snapshot::write(&self.layers.base(), &self.settings, out)
    }

    /// What to apply to the written part. An index that has never changed has none. A family may come several times.
    pub fn changes(&self) -> impl Iterator<Item = Family> {
        self.layers.changes_to_base()
    }
}

impl fmt::Debug for Index {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Index").field("len", &self.len()).field("settings", &self.settings).finish_non_exhaustive()
    }
}

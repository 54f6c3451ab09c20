//! Collecting what catalogs, files and searches say.

use std::hash::BuildHasher;

use api::IndexSettings;
use foldhash::quality::RandomState;

use crate::family::{Mention, PhraseRef, merge};
use crate::sets::Layout;
use crate::strings::Strings;
use crate::text::{Letters, tidied};
use crate::{Blocklist, Family, Folded, Index, Origin};

/// Collects mentions of phrases, and merges their spellings. The order of the mentions does not affect the result.
#[derive(Debug, Default)]
pub struct Mentions {
    texts: Strings,
    entries: Vec<Entry>,
    hasher: RandomState,
    letters: Letters,
    folded: String,
}

#[derive(Debug)]
struct Entry {
    /// Of the folded form, which would take as much room as the text.
    hash: u64,
    score: f64,
    text: u32,
    origin: Origin,
}

/// What `max_phrases` kept and left out.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cutoff {
    pub kept: u64,
    pub dropped: u64,
    /// The lowest score kept, if any phrase was dropped; else 0.
    pub floor: f64,
}

impl Mentions {
    /// Text without a word is ignored. A score that is negative or not a number counts as 0.
    pub fn add(&mut self, text: &str, score: f64, origin: Origin) {
        let text = tidied(text);
        self.letters.read(&text);
        self.letters.fold_into(&mut self.folded);
        if !self.folded.is_empty() {
            let text = u32::try_from(self.texts.push(&text)).expect("fewer than 2^32 mentions");
            let score = if score > 0.0 { score.min(f64::MAX) } else { 0.0 };
            self.entries.push(Entry { hash: self.hasher.hash_one(&self.folded), score, text, origin });
        }
    }

    /// An index of the `max_phrases` most popular phrases.
    pub fn into_index(self, settings: &IndexSettings) -> (Index, Cutoff) {
        let (phrases, cutoff) = most_popular(&self.texts, self.entries, settings.max_phrases as usize);
        (Index::new(phrases, settings), cutoff)
    }

    /// The same phrases as sets, less the blocked ones, which would take the room of those that can be shown.
    pub fn into_sets(self, settings: &IndexSettings, blocklist: &Blocklist) -> (Layout, Cutoff) {
        let Self { texts, entries, .. } = self;
        let (phrases, cutoff) = most_popular(&texts, entries, settings.max_phrases as usize);
        let allowed = phrases.into_iter().filter(|phrase| !blocklist.hides(phrase.text, phrase.in_catalog));
        let phrases = allowed.map(PhraseRef::owned).collect();
        drop(texts);
        (Layout::new(phrases, settings.match_inside), cutoff)
    }

    /// The families that have a phrase, by key. Letters with only unproven mentions have none.
    pub fn into_families(self) -> Vec<Family> {
        let mut families = Vec::new();
        for_each_family(&self.texts, self.entries, |phrases| {
            if let Some(first) = phrases.first() {
                let phrases = phrases.iter().map(|phrase| phrase.owned()).collect();
                families.push(Family { key: Folded::new(first.text), phrases });
            }
        });
        families.sort_unstable_by(|a, b| a.key.cmp(&b.key));
        families
    }
}

fn most_popular(texts: &Strings, entries: Vec<Entry>, most: usize) -> (Vec<PhraseRef<'_>>, Cutoff) {
    let mut phrases = Vec::with_capacity(entries.len());
    for_each_family(texts, entries, |family| phrases.extend_from_slice(family));

    let mut cutoff = Cutoff { kept: phrases.len().min(most) as u64, ..Cutoff::default() };
    if phrases.len() > most {
        cutoff.dropped = (phrases.len() - most) as u64;
        phrases.select_nth_unstable_by(most, PhraseRef::by_popularity);
        phrases.truncate(most);
        cutoff.floor = phrases.iter().map(|phrase| phrase.score).fold(f64::MAX, f64::min);
    }
    (phrases, cutoff)
}

fn for_each_family<'a>(texts: &'a Strings, mut entries: Vec<Entry>, mut each: impl FnMut(&[PhraseRef<'a>])) {
    let mention =
        |entry: &Entry| Mention { text: texts.get(entry.text as usize), score: entry.score, origin: entry.origin };
    entries.sort_unstable_by_key(|entry| entry.hash);
    for same_hash in entries.chunk_by(|a, b| a.hash == b.hash) {
        if let [only] = same_hash {
            each(mention(only).phrase().as_slice());
            continue;
        }
        // Nearly always one family, but hashes can collide.
        let mut rest: Vec<Mention> = same_hash.iter().map(mention).collect();
        while let Some(&Mention { text: first, .. }) = rest.first() {
            let key = Folded::new(first);
            let mut family: Vec<_> = rest.extract_if(.., |m| m.text == first || Folded::new(m.text) == key).collect();
            each(&merge(&key, &mut family));
        }
    }
}

//! Which matches the shopper sees, and in what order. Written once, above any [`Source`] of candidates.

use std::fmt;

use api::IndexSettings;
use either::Either;
use smallvec::SmallVec;

use crate::text::Word;
use crate::{Blocklist, Promotions, Query};

pub const MAX_SUGGESTIONS: usize = 10;
/// Typed marks are judged among this many of the most popular matches in each [`Place`].
const WINDOW: usize = 50;
const LETTERS_PER_TYPO: usize = 4;
const MAX_TYPOS: usize = 2;

/// How a phrase may match.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Way {
    AsTyped,
    AnyOrder,
    /// With at most this many.
    Typos(usize),
}

/// Where in a phrase a match starts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Place {
    Start,
    Inside,
}

impl Place {
    pub const BOTH: [Self; 2] = [Self::Start, Self::Inside];
}

/// A phrase that matched. Two are equal if they are the same phrase.
pub(crate) trait Candidate: PartialEq {
    fn words(&self) -> impl Iterator<Item = Word<'_>> + Clone;
    fn in_catalog(&self) -> bool;
    fn write_text(&self, out: &mut String);
}

pub(crate) trait Source {
    type Candidate: Candidate;

    /// If too few in the window carry the marks typed, so many are read in which the last word is whole.
    const WHOLE_WORD_WINDOW: usize;

    fn settings(&self) -> &IndexSettings;

    /// Whether it already leaves out what the blocklist hides.
    fn is_screened(&self) -> bool {
        false
    }

    /// False only if no phrase has this word with these very marks.
    fn may_have(&self, _word: Word) -> bool {
        true
    }

    /// Finds nothing in a way that it does not offer.
    fn search(&self, query: &Query, way: Way) -> impl Matches<Candidate = Self::Candidate>;
}

pub(crate) trait Matches {
    type Candidate;

    /// The phrases that match there, marks aside, each once and most popular first.
    fn at(&mut self, place: Place) -> impl Iterator<Item = Self::Candidate>;
}

/// Phrases to show, best first.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Suggestions {
    joined: String,
    ends: SmallVec<[usize; MAX_SUGGESTIONS]>,
}

impl Suggestions {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        let mut start = 0;
        self.ends.iter().map(move |&end| &self.joined[std::mem::replace(&mut start, end)..end])
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    fn push(&mut self, phrase: &impl Candidate) {
        phrase.write_text(&mut self.joined);
        self.ends.push(self.joined.len());
    }
}

impl<'a> FromIterator<&'a str> for Suggestions {
    fn from_iter<I: IntoIterator<Item = &'a str>>(phrases: I) -> Self {
        let mut suggestions = Self { joined: String::with_capacity(64 * MAX_SUGGESTIONS), ends: SmallVec::new() };
        for phrase in phrases {
            suggestions.joined.push_str(phrase);
            suggestions.ends.push(suggestions.joined.len());
        }
        suggestions
    }
}

impl fmt::Debug for Suggestions {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

/// Answers in the first way that finds anything.
pub(crate) fn suggest(
    source: &impl Source,
    query: &Query,
    limit: usize,
    blocklist: &Blocklist,
    promotions: &Promotions,
) -> Suggestions {
    let limit = limit.min(MAX_SUGGESTIONS);
    if query.is_too_short() || limit == 0 {
        return Suggestions::default();
    }
    let promotions = promotions.source(source.settings());
    let attempt = |query: &Query, way| {
        let promoted = promotions.as_ref().map(|it| pick(it, query, way, limit, blocklist)).unwrap_or_default();
        Some(join(&promoted, &pick(source, query, way, limit, blocklist), limit)).filter(|best| !best.is_empty())
    };
    let mut typos = (1..=MAX_TYPOS).take_while(|typos| query.has_letters(typos * LETTERS_PER_TYPO));
    attempt(query, Way::AsTyped)
        .or_else(|| attempt(&query.with_sign_as_gap()?, Way::AsTyped))
        .or_else(|| attempt(query, Way::AnyOrder))
        .or_else(|| typos.find_map(|typos| attempt(query, Way::Typos(typos))))
        .unwrap_or_default()
}

fn join(promoted: &[impl Candidate], others: &[impl Candidate], limit: usize) -> Suggestions {
    let mut suggestions = Suggestions::default();
    suggestions.joined.reserve(64 * others.len());
    promoted.iter().for_each(|phrase| suggestions.push(phrase));
    let others = others.iter().filter(|other| !promoted.iter().any(|phrase| phrase.words().eq(other.words())));
    others.take(limit - promoted.len()).for_each(|phrase| suggestions.push(phrase));
    suggestions
}

type Picks<C> = SmallVec<[C; MAX_SUGGESTIONS]>;

/// Candidates arrive by place and then by popularity, so it only remains to hold back those without the typed marks.
fn pick<S: Source>(source: &S, query: &Query, way: Way, limit: usize, blocklist: &Blocklist) -> Picks<S::Candidate> {
    let is_allowed = |found: &S::Candidate| source.is_screened() || !blocklist.hides_candidate(found);
    let (mut best, mut held_back) = (Picks::new(), Picks::new());
    let mut matches = source.search(query, way);
    for place in Place::BOTH {
        let window = matches.at(place).filter(is_allowed).take(WINDOW);
        let window = match way {
            Way::Typos(_) => Either::Left(spacing_slips_first(query, place, window)),
            Way::AsTyped | Way::AnyOrder => Either::Right(window),
        };
        let mut read = 0;
        for found in window {
            read += 1;
            if best.contains(&found) || gives_way(&found, best.iter().chain(&held_back)) {
                continue;
            }
            if !query.has_marks() || carries_marks(query, way, place, found.words()) {
                best.push(found);
                if best.len() == limit {
                    return best;
                }
            } else if held_back.len() < limit && !held_back.contains(&found) {
                held_back.push(found);
            }
        }
        // Longer words crowd a short one out of the window: `việt` and `video` leave no room for `ví`.
        let is_spelled = || query.words().all(|typed| !typed.word.has_marks() || source.may_have(typed.word));
        if read == WINDOW && way == Way::AsTyped && query.has_marks() && is_spelled() {
            let finished = query.finished();
            for found in source.search(&finished, way).at(place).filter(is_allowed).take(S::WHOLE_WORD_WINDOW) {
                if carries_marks(&finished, way, place, found.words()) && !best.contains(&found) {
                    best.push(found);
                    if best.len() == limit {
                        return best;
                    }
                }
            }
        }
    }
    held_back.retain(|found| !best.contains(found));
    held_back.truncate(limit - best.len());
    best.extend(held_back);
    best
}

/// Whether this is an unmarked product whose twin has been found. The twin has its score too, and so comes first.
fn gives_way<'a, C: Candidate + 'a>(found: &C, mut earlier: impl Iterator<Item = &'a C>) -> bool {
    let is_twin = |other: &C| other != found && other.words().map(|it| it.folded).eq(found.words().map(|it| it.folded));
    found.in_catalog() && found.words().nth(1).is_some() && !found.words().any(Word::has_marks) && earlier.any(is_twin)
}

/// `iphone15` is one typo from `iphone 5` too, but only `iphone 15` has all that was typed.
fn spacing_slips_first<C: Candidate>(
    query: &Query,
    place: Place,
    window: impl Iterator<Item = C>,
) -> impl Iterator<Item = C> {
    let (slips, others): (Vec<C>, Vec<C>) =
        window.partition(|found| holds_at(place, found.words(), |words| query.leads_unspaced(words)));
    slips.into_iter().chain(others)
}

fn carries_marks<'a>(query: &Query, way: Way, place: Place, words: impl Iterator<Item = Word<'a>> + Clone) -> bool {
    match way {
        Way::AsTyped => holds_at(place, words, |words| query.leads_with_marks(words)),
        Way::AnyOrder | Way::Typos(_) => {
            query.words().all(|typed| !typed.word.has_marks() || words.clone().any(|word| typed.agrees_with(word)))
        }
    }
}

/// Whether `test` holds for the words from the first on, or from some later one on.
fn holds_at<W: Iterator + Clone>(place: Place, mut words: W, test: impl Fn(W) -> bool) -> bool {
    match place {
        Place::Start => test(words),
        Place::Inside => std::iter::from_fn(|| words.next().map(|_| words.clone())).any(test),
    }
}

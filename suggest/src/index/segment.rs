//! An immutable set of phrases.

use std::hint::black_box;
use std::ops::Range;

use super::suffixes::Suffixes;
use super::vocabulary::{Span, Token, Vocabulary};
use crate::Phrase;
use crate::order::{Candidate, Place};
use crate::text::Word;

/// An offset into [`Segment::tokens`]. The lower it is, the more popular the phrase.
pub(super) type Position = u32;

/// Tokens from this one up close a phrase. Their low bits hold the number of its score, and whether it is in the catalog.
pub(super) const END: Token = 1 << 31;
const IN_CATALOG: Token = 1 << 30;
/// Matches the end of any phrase.
pub(super) const ANY_END: Span = END..Token::MAX;

pub(super) fn end_token(score: usize, in_catalog: bool) -> Token {
    assert!(score < IN_CATALOG as usize - 1, "too many phrases for one index");
    END | if in_catalog { IN_CATALOG } else { 0 } | score as Token
}

/// Brings these items into the cache. Loads that do not depend on each other overlap, so all cost little more than one.
pub(super) fn prefetch(items: &[u32], places: impl Iterator<Item = usize>) {
    black_box(places.fold(0, |sum, at| sum ^ items[at]));
}

pub(super) struct Segment {
    pub vocabulary: Vocabulary,
    /// Each phrase's words and then an end token, most popular phrase first.
    pub tokens: Vec<Token>,
    /// Each distinct score, highest first.
    pub scores: Vec<f64>,
    /// By [`Place`]. Those inside are left out if queries may not match there.
    pub suffixes: [Suffixes; 2],
}

impl Segment {
    /// `sorted` has the positions of first words and those of later words, each sorted by the words from there on.
    pub fn new(vocabulary: Vocabulary, tokens: Vec<Token>, scores: Vec<f64>, sorted: [Vec<Position>; 2]) -> Self {
        let suffixes = sorted.map(|positions| Suffixes::new(positions, &tokens, vocabulary.token_count()));
        Self { vocabulary, tokens, scores, suffixes }
    }

    /// Whether these parts refer to nothing outside each other.
    pub fn fits(vocabulary: &Vocabulary, tokens: &[Token], scores: &[f64], sorted: &[Vec<Position>; 2]) -> bool {
        let is_known = |&token: &Token| {
            let (number, count) =
                if token < END { (token, vocabulary.token_count()) } else { (token % IN_CATALOG, scores.len()) };
            (number as usize) < count
        };
        tokens.iter().all(is_known)
            && tokens.last().is_none_or(|&last| last >= END)
            && sorted.iter().flatten().all(|&position| (position as usize) < tokens.len())
    }

    /// How many phrases it holds.
    pub fn len(&self) -> usize {
        self.suffixes(Place::Start).positions.len()
    }

    pub fn suffixes(&self, place: Place) -> &Suffixes {
        &self.suffixes[place as usize]
    }

    /// The suffixes that start with one token from each span.
    pub fn find(&self, place: Place, pattern: &[Span]) -> Range<usize> {
        self.suffixes(place).find(&self.tokens, pattern)
    }

    /// Prepares to read the phrases at these positions, which may reach into the cache lines beside them.
    pub fn prefetch_around(&self, positions: &[Position]) {
        const REACH: usize = 6;
        let ends =
            |&at: &Position| [(at as usize).saturating_sub(REACH), (at as usize + REACH).min(self.tokens.len() - 1)];
        prefetch(&self.tokens, positions.iter().flat_map(ends));
    }

    pub fn phrase_at(&self, start: Position) -> Stored<'_> {
        Stored { segment: self, start }
    }

    pub fn phrase_around(&self, position: Position) -> Stored<'_> {
        let previous_end = self.tokens[..position as usize].iter().rposition(|&token| token >= END);
        self.phrase_at(previous_end.map_or(0, |end| end as Position + 1))
    }

    /// Most popular first.
    pub fn phrases(&self) -> impl Iterator<Item = Stored<'_>> {
        let mut next = 0;
        self.tokens.split_inclusive(|&token| token >= END).map(move |tokens| {
            let start = next;
            next += tokens.len() as Position;
            self.phrase_at(start)
        })
    }

    /// The phrases with exactly these folded words.
    pub fn family(&self, key: &str) -> impl Iterator<Item = Stored<'_>> {
        let words = key.split(' ').map(|word| self.vocabulary.exactly(word));
        let pattern: Option<Vec<Span>> = words.chain([Some(ANY_END)]).collect();
        let found = pattern.map_or(0..0, |pattern| self.find(Place::Start, &pattern));
        self.suffixes(Place::Start).positions[found].iter().map(|&start| self.phrase_at(start))
    }
}

/// A phrase in a segment.
#[derive(Clone, Copy)]
pub(super) struct Stored<'a> {
    pub segment: &'a Segment,
    pub start: Position,
}

impl<'a> Stored<'a> {
    /// Without the end token.
    pub fn tokens(self) -> impl Iterator<Item = Token> + Clone {
        self.segment.tokens[self.start as usize..].iter().copied().take_while(|&token| token < END)
    }

    fn end_token(self) -> Token {
        self.segment.tokens[self.start as usize + self.tokens().count()]
    }

    pub fn score(self) -> f64 {
        self.segment.scores[(self.end_token() % IN_CATALOG) as usize]
    }

    fn pieces(self) -> impl Iterator<Item = &'a str> {
        self.tokens().map(move |token| self.segment.vocabulary.shown(token))
    }

    pub fn owned(self) -> Phrase {
        Phrase { text: self.pieces().collect(), score: self.score(), in_catalog: self.in_catalog() }
    }

    /// In bytes.
    pub fn len(self) -> usize {
        self.pieces().map(str::len).sum()
    }

    pub fn bytes(self) -> impl Iterator<Item = u8> {
        self.pieces().flat_map(str::bytes)
    }
}

impl PartialEq for Stored<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.start == other.start && std::ptr::eq(self.segment, other.segment)
    }
}

impl Candidate for Stored<'_> {
    fn words(&self) -> impl Iterator<Item = Word<'_>> + Clone {
        self.tokens().map(|token| self.segment.vocabulary.word(token))
    }

    fn in_catalog(&self) -> bool {
        self.end_token() & IN_CATALOG != 0
    }

    fn write_text(&self, out: &mut String) {
        self.tokens().for_each(|token| self.segment.vocabulary.write(token, out));
    }
}

//! Positions of words, sorted by the words from there to the end of the phrase.

use std::cmp::Ordering;
use std::ops::Range;

use super::segment::{END, Position, prefetch};
use super::vocabulary::{Span, Token, gallop, partition_point};

/// Every so many suffixes, one has a signpost.
const STRIDE: usize = 16;
const SIGNPOST_WORDS: usize = 4;
const PROBES: usize = 8;

/// A search is bound by trips to memory. The first word takes one, and signposts spare most of those for the next few.
pub(super) struct Suffixes {
    pub positions: Vec<Position>,
    /// For the first token of each word, how many suffixes start with an earlier word.
    before: Vec<u32>,
    /// A copy of the tokens that follow the first.
    signposts: Vec<[Token; SIGNPOST_WORDS]>,
}

impl Suffixes {
    pub fn new(positions: Vec<Position>, tokens: &[Token], token_count: usize) -> Self {
        let first_token = |suffix: usize| tokens[positions[suffix] as usize];
        // The spellings of one word are mixed, so only the count for its first token means anything.
        let mut start = 0;
        let before = (0..=token_count as Token).map(|token| {
            start = gallop(start..positions.len(), |suffix| first_token(suffix) < token);
            start as u32
        });
        let before = before.collect();
        let signpost = |&position: &Position| {
            std::array::from_fn(|word| tokens.get(position as usize + 1 + word).copied().unwrap_or(END))
        };
        let signposts = positions.iter().step_by(STRIDE).map(signpost).collect();
        Self { positions, before, signposts }
    }

    /// The suffixes that start with one token from each span. Only the last span may cover several words.
    pub fn find(&self, tokens: &[Token], pattern: &[Span]) -> Range<usize> {
        self.narrow(tokens, 0..self.positions.len(), 0, pattern)
    }

    /// Prepares for searches that start with these words.
    pub fn prefetch_words<'a>(&self, tokens: &[Token], words: impl Iterator<Item = &'a Span> + Clone) {
        let firsts =
            words.map(|span| self.before[span.start as usize] as usize).filter(|&at| at < self.positions.len());
        prefetch(&self.positions, firsts.clone());
        prefetch(tokens, firsts.map(|at| self.positions[at] as usize));
    }

    /// Of suffixes that share their first `depth` words, those that go on with `pattern`.
    pub fn narrow(&self, tokens: &[Token], within: Range<usize>, depth: usize, pattern: &[Span]) -> Range<usize> {
        let Some((first, rest)) = pattern.split_first() else { return within };
        if depth == 0 {
            let [start, end] = [first.start, first.end].map(|token| self.before[token as usize] as usize);
            return self.narrow(tokens, start..end, 1, rest);
        }
        let at_suffix = |suffix: usize| compare(&tokens[self.positions[suffix] as usize + depth..], pattern);
        let at_signpost = |number: usize| {
            let known = self.signposts[number].get(depth - 1..).unwrap_or_default();
            match compare(known, pattern) {
                Ordering::Equal if known.len() < pattern.len() => at_suffix(number * STRIDE),
                order => order,
            }
        };
        let signposts = within.start.div_ceil(STRIDE)..within.end.div_ceil(STRIDE);
        let mut near = signposts.clone();
        while near.len() > 2 * PROBES {
            let step = near.len() / PROBES;
            let probe = |number: usize| near.start + number * step;
            prefetch(self.signposts.as_flattened(), (1..PROBES).map(|number| probe(number) * SIGNPOST_WORDS));
            let past = partition_point(1..PROBES, |number| at_signpost(probe(number)).is_lt());
            near = probe(past - 1)..if past < PROBES { probe(past) } else { near.end };
        }
        prefetch(self.signposts.as_flattened(), near.clone().step_by(4).map(|number| number * SIGNPOST_WORDS));
        let first_match = partition_point(near, |number| at_signpost(number).is_lt());
        let past_matches = gallop(first_match..signposts.end, |number| at_signpost(number).is_le());

        let [low, high] = [first_match, past_matches].map(|signpost| {
            (signpost * STRIDE).saturating_sub(STRIDE - 1).max(within.start)..(signpost * STRIDE).min(within.end)
        });
        let nearby = self.positions[low.clone()].iter().chain(&self.positions[high.clone()]);
        prefetch(tokens, nearby.map(|&position| position as usize + depth));
        partition_point(low, |at| at_suffix(at).is_lt())..partition_point(high, |at| at_suffix(at).is_le())
    }
}

/// An end token is above every word, so this never reads into the next phrase.
fn compare(tokens: &[Token], pattern: &[Span]) -> Ordering {
    for (&token, span) in tokens.iter().zip(pattern) {
        if !span.contains(&token) {
            return token.cmp(&span.start);
        }
    }
    Ordering::Equal
}

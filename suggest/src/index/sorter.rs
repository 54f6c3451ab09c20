//! Sorting positions by the words from there on, however those are spelled.

use super::segment::{END, Position, prefetch};
use super::vocabulary::{Token, Vocabulary};
use crate::order::Place;

pub(super) struct Sorter<'a> {
    tokens: &'a [Token],
    /// The word of each token.
    words: Vec<u32>,
    /// The word that stands for the end of a phrase.
    end: u32,
    /// How many bits a word takes.
    bits: u32,
}

/// As many words as fit, and below them a position.
type Key = u128;

impl<'a> Sorter<'a> {
    pub fn new(tokens: &'a [Token], vocabulary: &Vocabulary) -> Self {
        let all_words = vocabulary.words();
        let end = all_words.end as u32;
        let words = all_words.flat_map(|word| vocabulary.span(word..word + 1).map(move |_| word as u32)).collect();
        Self { tokens, words, end, bits: (u32::BITS - end.leading_zeros()).max(1) }
    }

    /// Each position in `place`, with its word.
    fn positions(&self, place: Place) -> impl Iterator<Item = (Position, usize)> {
        let mut previous = END;
        self.tokens.iter().enumerate().filter_map(move |(position, &token)| {
            let is_first = std::mem::replace(&mut previous, token) >= END;
            let wanted = token < END && is_first == (place == Place::Start);
            wanted.then(|| (position as Position, self.words[token as usize] as usize))
        })
    }

    /// A counting sort by the first word leaves groups that fit in the cache.
    pub fn sort(&self, place: Place) -> Vec<Position> {
        let mut next = vec![0; self.end as usize];
        self.positions(place).for_each(|(_, word)| next[word] += 1);
        let total = next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        let mut sorted = vec![0; total];
        for (position, word) in self.positions(place) {
            sorted[next[word]] = position;
            next[word] += 1;
        }
        let (mut start, mut keys) = (0, Vec::new());
        for end in next {
            keys.clear();
            keys.extend(sorted[start..end].iter().map(|&position| Key::from(position)));
            self.sort_group(&mut keys, 1);
            sorted[start..end].iter_mut().zip(&keys).for_each(|(position, &key)| *position = key as Position);
            start = end;
        }
        sorted
    }

    /// Sorts positions that share their first `depth` words.
    fn sort_group(&self, keys: &mut [Key], depth: usize) {
        let words_per_key = ((Key::BITS - Position::BITS) / self.bits) as usize;
        let mut groups = vec![(keys, depth)];
        while let Some((keys, depth)) = groups.pop() {
            prefetch(self.tokens, keys.iter().map(|&key| key as Position as usize + depth));
            for key in keys.iter_mut() {
                let position = *key as Position;
                *key = self.pack(position as usize + depth, words_per_key) << Position::BITS | Key::from(position);
            }
            keys.sort_unstable();
            let ties = keys.chunk_by_mut(|a, b| a >> Position::BITS == b >> Position::BITS);
            let goes_on = |key: Key| (key >> Position::BITS) % (1 << self.bits) != Key::from(self.end);
            groups.extend(ties.filter(|tie| tie.len() > 1 && goes_on(tie[0])).map(|tie| (tie, depth + words_per_key)));
        }
    }

    /// `count` words from `start` on, padded with ends.
    fn pack(&self, start: usize, count: usize) -> Key {
        let mut at = start;
        (0..count).fold(0, |packed, _| {
            let token = self.tokens[at];
            at += usize::from(token < END);
            packed << self.bits | Key::from(self.words.get(token as usize).copied().unwrap_or(self.end))
        })
    }
}

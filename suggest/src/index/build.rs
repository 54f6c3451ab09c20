//! Making a segment.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::segment::{END, Position, Segment, end_token};
use super::vocabulary::{Spelling, Token, Vocabulary, spelling};
use crate::family::PhraseRef;
use crate::order::Place;
use crate::strings::{Strings, sort_key};
use crate::text::Words;

pub(super) fn segment(phrases: Vec<PhraseRef>, match_inside: bool) -> Segment {
    let mut ranked: Vec<_> = phrases.into_iter().map(|phrase| (sort_key(phrase.text), phrase)).collect();
    ranked.sort_unstable_by(|(a_key, a), (b_key, b)| {
        b.score.total_cmp(&a.score).then(a_key.cmp(b_key)).then_with(|| a.text.cmp(b.text))
    });

    let mut tokenizer = Tokenizer::default();
    let (mut tokens, mut scores) = (Vec::new(), Vec::with_capacity(ranked.len()));
    for (_, phrase) in ranked {
        let start = tokens.len();
        tokenizer.split(phrase.text, &mut tokens);
        if tokens.len() > start {
            tokens.push(end_token(scores.len(), phrase.in_catalog));
            scores.push(phrase.score);
        }
    }
    assert!(tokens.len() < Position::MAX as usize, "too many words for one index");
    tokens.shrink_to_fit();
    let vocabulary = tokenizer.finish(&mut tokens);

    let sorter = Sorter::new(&tokens, &vocabulary);
    let sorted = [sorter.sort(Place::Start), if match_inside { sorter.sort(Place::Inside) } else { Vec::new() }];
    Segment::new(vocabulary, tokens, scores, sorted)
}

/// Numbers spellings as it meets them.
#[derive(Default)]
struct Tokenizer {
    spellings: Strings,
    known: HashTable<Token>,
    hasher: RandomState,
    words: Words,
}

impl Tokenizer {
    /// Cuts before each word but the first, so that the pieces add up to the text.
    fn split(&mut self, text: &str, tokens: &mut Vec<Token>) {
        let Self { spellings, known, hasher, words } = self;
        words.read(text);
        let mut start = 0;
        let ends = words.letters().words().skip(1).map(|letters| letters[0].source).chain([text.len()]);
        for (word, end) in words.iter().zip(ends) {
            let wanted: Spelling = [word.folded, word.marked, &text[start..end]];
            start = end;
            let hash = |[_, marked, shown]: Spelling| hasher.hash_one((marked, shown));
            let is_wanted = |&token: &Token| spelling(spellings, token)[1..] == wanted[1..];
            let entry = known.entry(hash(wanted), is_wanted, |&token| hash(spelling(spellings, token)));
            let token = entry.or_insert_with(|| (wanted.map(|part| spellings.push(part))[0] / 3) as Token);
            tokens.push(*token.get());
        }
    }

    /// Renumbers the tokens in the order of their spellings.
    fn finish(self, tokens: &mut [Token]) -> Vocabulary {
        let mut order: Vec<Token> = (0..self.known.len() as Token).collect();
        order.sort_by_cached_key(|&token| spelling(&self.spellings, token));
        let (mut sorted, mut renumbered) = (Strings::default(), vec![0; order.len()]);
        for (new, old) in order.into_iter().enumerate() {
            renumbered[old as usize] = new as Token;
            for part in spelling(&self.spellings, old) {
                sorted.push(part);
            }
        }
        for token in tokens.iter_mut().filter(|token| **token < END) {
            *token = renumbered[*token as usize];
        }
        Vocabulary::new(sorted)
    }
}

/// Sorts positions by the words from there on, however those are spelled.
struct Sorter<'a> {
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
    fn new(tokens: &'a [Token], vocabulary: &Vocabulary) -> Self {
        let all_words = vocabulary.words_between(0, END);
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
    fn sort(&self, place: Place) -> Vec<Position> {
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
            // Fetching first lets the trips to memory overlap.
            std::hint::black_box(keys.iter().fold(0, |sum, &key| sum ^ self.tokens[key as Position as usize + depth]));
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

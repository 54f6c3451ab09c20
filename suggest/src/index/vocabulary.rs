//! The words of a segment, and the ways in which each is written.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use smallvec::SmallVec;

use crate::Query;
use crate::query::Typed;
use crate::strings::{Strings, sort_key};
use crate::text::Word;

/// The number of one way to write a word, with the punctuation and space around it: `Áo `, `áo`, `(ao) `.
pub(super) type Token = u32;

/// Tokens are numbered in the order of their folded words. So all the spellings of a word are one span, and so are
/// all the words with a prefix.
pub(super) type Span = Range<Token>;

/// A span for each of several words in a row.
pub(super) type Pattern = SmallVec<[Span; 12]>;

/// A token as strings: folded, marked and as shown.
pub(super) type Spelling<'a> = [&'a str; 3];

pub(super) struct Vocabulary {
    /// The [`Spelling`] of each token.
    spellings: Strings,
    /// The first token of each distinct folded word, and then the number of tokens.
    first_tokens: Vec<Token>,
    /// The [`sort_key`] of each word.
    keys: Vec<u64>,
    /// For each pair of bytes, how many words start with an earlier pair.
    before_pair: Vec<u32>,
    /// The words that their key spells in full, by that key.
    short_words: HashTable<u32>,
    hasher: RandomState,
    /// Each token as shown, padded to [`SLOT`] bytes of which the last is its length. A longer one has [`TOO_LONG`].
    slots: String,
}

const PAIRS: usize = 1 << 16;
const SLOT: usize = 16;
const TOO_LONG: u8 = SLOT as u8;

fn pair(key: u64) -> usize {
    (key >> 48) as usize
}

pub(super) fn spelling(spellings: &Strings, token: Token) -> Spelling<'_> {
    [0, 1, 2].map(|part| spellings.get(3 * token as usize + part))
}

impl Vocabulary {
    /// The spellings must be sorted.
    pub fn new(spellings: Strings) -> Self {
        let count = (spellings.len() / 3) as Token;
        let folded = |token: Token| spellings.get(3 * token as usize);
        let mut first_tokens: Vec<Token> = (0..count).filter(|&t| t == 0 || folded(t) != folded(t - 1)).collect();
        let keys: Vec<_> = first_tokens.iter().map(|&token| sort_key(folded(token))).collect();
        first_tokens.push(count);

        let mut before_pair = Vec::with_capacity(PAIRS + 1);
        for (word, pair) in keys.iter().map(|&key| pair(key)).chain([PAIRS]).enumerate() {
            before_pair.resize(pair + 1, word as u32);
        }
        let (mut short_words, hasher) = (HashTable::with_capacity(keys.len()), RandomState::default());
        let hash = |&word: &u32| hasher.hash_one(keys[word as usize]);
        for word in (0..keys.len() as u32).filter(|&word| keys[word as usize] as u8 == 0) {
            short_words.insert_unique(hash(&word), word, hash);
        }
        let mut slots = String::with_capacity(count as usize * SLOT);
        for [_, _, shown] in (0..count).map(|token| spelling(&spellings, token)) {
            let (text, len) = if shown.len() < SLOT { (shown, shown.len() as u8) } else { ("", TOO_LONG) };
            slots.push_str(text);
            slots.extend(std::iter::repeat_n(char::from(len), SLOT - text.len()));
        }
        Self { spellings, first_tokens, keys, before_pair, short_words, hasher, slots }
    }

    pub fn spellings(&self) -> &Strings {
        &self.spellings
    }

    pub fn token_count(&self) -> usize {
        self.spellings.len() / 3
    }

    #[inline]
    pub fn word(&self, token: Token) -> Word<'_> {
        let first = 3 * token as usize;
        Word { folded: self.spellings.get(first), marked: self.spellings.get(first + 1) }
    }

    pub fn shown(&self, token: Token) -> &str {
        self.spellings.get(3 * token as usize + 2)
    }

    /// Adds [`Self::shown`] to `out`. Copying a whole slot takes one trip to memory, and no branch on its length.
    #[inline]
    pub fn write(&self, token: Token, out: &mut String) {
        let slot = &self.slots[token as usize * SLOT..][..SLOT];
        match slot.as_bytes()[SLOT - 1] {
            TOO_LONG => out.push_str(self.shown(token)),
            len => {
                let end = out.len() + usize::from(len);
                out.push_str(slot);
                out.truncate(end);
            }
        }
    }

    /// The tokens that match each word of a query, unless some word has none.
    pub fn pattern(&self, query: &Query) -> Option<Pattern> {
        query.words().map(|typed| self.matching(typed)).collect()
    }

    /// The tokens that match a word of a query, if there are any.
    pub fn matching(&self, typed: Typed) -> Option<Span> {
        if typed.open { self.with_prefix(typed.word.folded) } else { self.exactly(typed.word.folded) }
    }

    /// Whether some token is this word with these very marks.
    pub fn has_spelling(&self, word: Word) -> bool {
        self.exactly(word.folded).is_some_and(|span| {
            let marked = |token: usize| self.word(token as Token).marked;
            let token = partition_point(span.start as usize..span.end as usize, |token| marked(token) < word.marked);
            token < span.end as usize && marked(token) == word.marked
        })
    }

    pub fn exactly(&self, folded: &str) -> Option<Span> {
        let word = if folded.len() < 8 {
            let key = sort_key(folded);
            *self.short_words.find(self.hasher.hash_one(key), |&word| self.keys[word as usize] == key)? as usize
        } else {
            Some(self.first_from(folded)).filter(|&word| word < self.keys.len() && self.folded(word) == folded)?
        };
        Some(self.span(word..word + 1))
    }

    fn with_prefix(&self, prefix: &str) -> Option<Span> {
        let start = self.first_from(prefix);
        let last_key = sort_key(prefix) | u64::MAX.checked_shr(8 * prefix.len().min(8) as u32).unwrap_or(0);
        let mut end = gallop(start..self.keys.len(), |word| self.keys[word] <= last_key);
        if prefix.len() > 8 {
            end = partition_point(start..end, |word| self.folded(word).starts_with(prefix));
        }
        (start < end).then(|| self.span(start..end))
    }

    /// The first word that does not sort before `folded`.
    fn first_from(&self, folded: &str) -> usize {
        let key = sort_key(folded);
        let near = self.with_pairs(pair(key)..pair(key) + 1);
        let start = near.start + self.keys[near].partition_point(|&other| other < key);
        if folded.len() <= 8 {
            return start;
        }
        gallop(start..self.keys.len(), |word| self.keys[word] == key && self.folded(word) < folded)
    }

    fn with_pairs(&self, pairs: Range<usize>) -> Range<usize> {
        self.before_pair[pairs.start] as usize..self.before_pair[pairs.end] as usize
    }

    pub fn span(&self, words: Range<usize>) -> Span {
        self.first_tokens[words.start]..self.first_tokens[words.end]
    }

    /// The numbers of the distinct folded words.
    pub fn words(&self) -> Range<usize> {
        0..self.keys.len()
    }

    fn folded(&self, word: usize) -> &str {
        self.spellings.get(3 * self.first_tokens[word] as usize)
    }

    /// The character of a word that starts at a byte, unless the word ends there.
    pub fn char_at(&self, word: usize, offset: usize) -> Option<char> {
        match self.byte(word, offset) {
            0 => None,
            byte if byte.is_ascii() => Some(char::from(byte)),
            _ => self.folded(word)[offset..].chars().next(),
        }
    }

    /// A byte of a word, or 0 past its end.
    fn byte(&self, word: usize, offset: usize) -> u8 {
        if offset < 8 {
            (self.keys[word] >> (56 - 8 * offset)) as u8
        } else {
            self.folded(word).as_bytes().get(offset).copied().unwrap_or(0)
        }
    }

    /// Of some words that share their first `offset` bytes, those that go on with `byte`.
    pub fn going_on_with(&self, words: Range<usize>, offset: usize, byte: u8) -> Range<usize> {
        let byte_of = |key: u64| (key >> (56 - 8 * offset)) as u8;
        match offset {
            0 => self.with_pairs(usize::from(byte) << 8..(usize::from(byte) + 1) << 8),
            1 => {
                let pair = pair(self.keys[words.start]) & 0xFF00 | usize::from(byte);
                self.with_pairs(pair..pair + 1)
            }
            2..8 => {
                let keys = &self.keys[words.clone()];
                let skipped =
                    if byte_of(keys[0]) < byte { keys.partition_point(|&key| byte_of(key) < byte) } else { 0 };
                let start = words.start + skipped;
                start..gallop(start..words.end, |word| byte_of(self.keys[word]) == byte)
            }
            _ => {
                let start = partition_point(words.clone(), |word| self.byte(word, offset) < byte);
                start..gallop(start..words.end, |word| self.byte(word, offset) == byte)
            }
        }
    }
}

/// The first number in `range` for which `is_before` fails.
pub(super) fn partition_point(range: Range<usize>, is_before: impl Fn(usize) -> bool) -> usize {
    let Range { mut start, mut end } = range;
    while start < end {
        let middle = start + (end - start) / 2;
        if is_before(middle) {
            start = middle + 1;
        } else {
            end = middle;
        }
    }
    start
}

/// [`partition_point`], for an answer that is likely to be near the start.
pub(super) fn gallop(range: Range<usize>, is_before: impl Fn(usize) -> bool) -> usize {
    let (mut start, mut step) = (range.start, 1);
    while start + step <= range.end && is_before(start + step - 1) {
        start += step;
        step *= 2;
    }
    partition_point(start..(start + step - 1).min(range.end), is_before)
}

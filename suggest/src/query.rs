//! What a shopper has typed so far.

use crate::text::{Word, Words};

const MIN_LETTERS: usize = 2;

/// A query, folded once for lookup, order and highlighting.
#[derive(Clone, Debug)]
pub struct Query {
    words: Words,
    /// Whether the last word may go on.
    open: bool,
}

/// One word of a query.
#[derive(Clone, Copy)]
pub(crate) struct Typed<'a> {
    pub word: Word<'a>,
    /// Whether it may be only the start of a word.
    pub open: bool,
}

impl Query {
    pub fn new(typed: &str) -> Query {
        let words = Words::new(typed);
        Query { open: words.letters().is_open(), words }
    }

    /// Whether it has too few letters to get any suggestion. Hangul counts by keystroke.
    pub fn is_too_short(&self) -> bool {
        !self.has_letters(MIN_LETTERS)
    }

    /// The same only for queries that have the same answers.
    pub fn key(&self) -> String {
        [self.words.joined().marked, if self.open { "" } else { " " }].concat()
    }

    /// Whether the phrase holds these words in a row, with the marks that were typed.
    pub fn agrees_with(&self, phrase: &str) -> bool {
        let words = Words::new(phrase);
        (0..words.len()).any(|start| self.leads_with_marks(words.iter().skip(start)))
    }

    pub(crate) fn has_letters(&self, count: usize) -> bool {
        self.words.letters().all().iter().filter(|letter| letter.is_spacing()).take(count).count() == count
    }

    pub(crate) fn has_marks(&self) -> bool {
        self.words.joined().has_marks()
    }

    pub(crate) fn folded(&self) -> &str {
        self.words.joined().folded
    }

    pub(crate) fn is_open(&self) -> bool {
        self.open
    }

    pub(crate) fn words(&self) -> impl ExactSizeIterator<Item = Typed<'_>> {
        let count = self.words.len();
        (0..count).map(move |number| Typed { word: self.words.get(number), open: self.open && number + 1 == count })
    }

    /// The other reading of `áo+`: that the sign is a separator, and another word will follow.
    pub(crate) fn with_sign_as_gap(&self) -> Option<Query> {
        let unsigned = || Query { words: self.words.without_last_signs(), open: false };
        let other = self.words.letters().ends_in_sign().then(unsigned);
        other.filter(|query| !query.is_too_short())
    }

    /// As if a space had been typed after it.
    pub(crate) fn finished(&self) -> Query {
        Query { words: self.words.clone(), open: false }
    }

    /// Whether `words` start with this query, marks and spaces aside.
    pub(crate) fn leads_unspaced<'a>(&self, words: impl Iterator<Item = Word<'a>>) -> bool {
        let mut typed = self.folded().bytes().filter(|&byte| byte != b' ').peekable();
        for word in words {
            if !word.folded.bytes().all(|byte| typed.next().map_or(self.open, |own| own == byte)) {
                return false;
            }
            if typed.peek().is_none() {
                return true;
            }
        }
        false
    }

    /// Whether `words` start with this query, marks aside.
    pub(crate) fn leads<'a>(&self, mut words: impl Iterator<Item = Word<'a>>) -> bool {
        self.words().all(|typed| words.next().is_some_and(|word| typed.matches(word)))
    }

    /// Whether `words` start with this query and carry the marks typed.
    pub(crate) fn leads_with_marks<'a>(&self, mut words: impl Iterator<Item = Word<'a>>) -> bool {
        self.words().all(|typed| words.next().is_some_and(|word| typed.agrees_with(word)))
    }
}

impl Typed<'_> {
    pub fn matches(self, word: Word) -> bool {
        if self.open { word.folded.starts_with(self.word.folded) } else { word.folded == self.word.folded }
    }

    /// A word typed without marks agrees with any. A half-typed `dâ` may yet become `dầu`; a finished `dâu` will not.
    pub fn agrees_with(self, word: Word) -> bool {
        match (self.word.has_marks(), self.open) {
            (false, _) => self.matches(word),
            (true, true) => self.word.may_become(word),
            (true, false) => word.marked == self.word.marked,
        }
    }
}

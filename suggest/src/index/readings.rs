//! Which words of a vocabulary a stretch of a query may stand for, if it has typos.
//!
//! A typo is a character added, left out, replaced, or swapped with the next. A space counts as a character.

use std::ops::Range;

use super::vocabulary::{Span, Token, Vocabulary};

/// A point in the query where a word may start.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Cursor {
    /// How many characters are accounted for.
    pub at: usize,
    /// The first letter of the word, if it was typed before the space.
    pub carried: Option<char>,
    /// How many typos may still follow.
    pub typos: usize,
}

/// What may be read from one cursor. Both lists are in the order of their tokens.
#[derive(Default)]
pub(super) struct Readings {
    /// Whole words, and where the query goes on after each.
    pub whole: Vec<(Span, Cursor)>,
    /// Words within which the query ends. These do not overlap.
    pub last: Vec<Span>,
}

/// Walks the sorted vocabulary as a trie.
pub(super) struct Reader<'a> {
    pub vocabulary: &'a Vocabulary,
    /// Folded, and with a space at the end if the last word is finished.
    pub typed: Vec<char>,
    /// The last typo is not looked for before this character.
    pub last_typo_from: usize,
    /// How many more steps may be taken.
    pub budget: usize,
}

/// The start of a word.
#[derive(Clone)]
struct Stem {
    /// The words that it may become.
    words: Range<usize>,
    bytes: usize,
}

impl Reader<'_> {
    pub fn read(&mut self, cursor: Cursor) -> Readings {
        let mut found = Readings::default();
        let root = Stem { words: self.vocabulary.words(), bytes: 0 };
        let plain = Cursor { carried: None, ..cursor };
        match cursor.carried {
            Some(first) => self.take(&root, first, plain, &mut found),
            None => self.visit(&root, plain, &mut found),
        }
        // Of two ways to the same point, the one with more typos to spare finds all that the other does.
        let key = |(span, next): &(Span, Cursor)| (span.start, next.at, next.carried);
        found.whole.sort_unstable_by_key(|reading| (key(reading), std::cmp::Reverse(reading.1.typos)));
        found.whole.dedup_by_key(|reading| key(reading));
        unite(&mut found.last);
        found
    }

    fn visit(&mut self, stem: &Stem, cursor: Cursor, found: &mut Readings) {
        let Cursor { at, typos, .. } = cursor;
        let Some(&next) = self.typed.get(at) else {
            // Before its first letter, the word may also be missing.
            let span = if stem.bytes == 0 { 0..Token::MAX } else { self.vocabulary.span(stem.words.clone()) };
            return found.last.push(span);
        };
        self.take(stem, next, Cursor { at: at + 1, ..cursor }, found);
        if typos == 0 || (typos == 1 && at < self.last_typo_from) || self.budget == 0 {
            return;
        }
        let past_typo = |length| Cursor { at: at + length, carried: None, typos: typos - 1 };
        self.visit(stem, past_typo(1), found);
        // Dropping the last character has found all that another edit of it could.
        let Some(&after) = self.typed.get(at + 1) else { return };

        if after == ' ' {
            self.take(stem, ' ', Cursor { carried: Some(next), ..past_typo(2) }, found);
        } else if let Some(longer) = self.extend(stem, after) {
            self.take(&longer, next, past_typo(2), found);
        }

        let replaced_or_left_out = [past_typo(1), past_typo(0)];
        let mut rest = stem.clone();
        while !rest.words.is_empty() {
            match self.vocabulary.char_at(rest.words.start, rest.bytes) {
                Some(other) => {
                    let Some(longer) = self.extend(&rest, other) else { return };
                    for cursor in replaced_or_left_out.into_iter().filter(|_| other != next) {
                        self.visit(&longer, cursor, found);
                    }
                    rest.words.start = longer.words.end;
                }
                None => {
                    for cursor in replaced_or_left_out.into_iter().filter(|_| next != ' ') {
                        self.take(&rest, ' ', cursor, found);
                    }
                    rest.words.start += 1;
                }
            }
        }
    }

    /// Adds `c` to the stem, and goes on from `cursor`.
    fn take(&mut self, stem: &Stem, c: char, cursor: Cursor, found: &mut Readings) {
        let first = stem.words.start;
        if c != ' ' {
            if let Some(longer) = self.extend(stem, c) {
                self.visit(&longer, cursor, found);
            }
        } else if stem.bytes > 0 && self.vocabulary.char_at(first, stem.bytes).is_none() {
            // A word sorts before the longer ones that start with it.
            found.whole.push((self.vocabulary.span(first..first + 1), cursor));
        }
    }

    fn extend(&mut self, stem: &Stem, c: char) -> Option<Stem> {
        self.budget = self.budget.checked_sub(1)?;
        let mut longer = stem.clone();
        for byte in c.encode_utf8(&mut [0; 4]).bytes() {
            longer.words = self.vocabulary.going_on_with(longer.words, longer.bytes, byte);
            longer.bytes += 1;
            if longer.words.is_empty() {
                return None;
            }
        }
        Some(longer)
    }
}

/// Sorts ranges, and joins those that touch.
pub(super) fn unite<T: Ord + Copy>(ranges: &mut Vec<Range<T>>) {
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
}

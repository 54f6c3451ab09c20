//! Which parts of a suggestion match the query.

use std::ops::Range;

use unicode_segmentation::GraphemeCursor;

use crate::Query;
use crate::text::{Letter, Word, Words};

impl Query {
    /// The matched parts of a suggestion as `[start, end]` in UTF-16 units, in order. None splits a grapheme.
    ///
    /// ```
    /// # use autocomplete_suggest::Query;
    /// assert_eq!(Query::new("ao th").highlights("🔥Áo thun"), [[2, 7]]);
    /// assert_eq!(Query::new("sony tai").highlights("Tai nghe Sony"), [[0, 3], [9, 13]]);
    /// ```
    pub fn highlights(&self, suggestion: &str) -> Vec<[u32; 2]> {
        let parsed = Words::new(suggestion);
        let words: Vec<Word> = parsed.iter().collect();
        let letters: Vec<&[Letter]> = parsed.letters().words().collect();
        let bytes = |matched: Matched| {
            let start = letters[matched.first_word][0].source;
            let last = letters[matched.last_word].iter().take(matched.last_letters).map(|letter| letter.source).max();
            start..grapheme_end(suggestion, last.unwrap_or(start))
        };
        let in_sequence = self.in_sequence(&words).or_else(|| self.with_sign_as_gap()?.in_sequence(&words));
        let matches = in_sequence.map_or_else(|| self.word_by_word(&words), |matched| vec![matched]);
        in_utf16(suggestion, matches.into_iter().map(bytes))
    }

    fn in_sequence(&self, words: &[Word]) -> Option<Matched> {
        let last = self.words().last()?;
        let first_word = (0..words.len())
            .find(|&at| self.leads_with_marks(words[at..].iter().copied()))
            .or_else(|| (0..words.len()).find(|&at| self.leads(words[at..].iter().copied())))?;
        let last_word = first_word + self.words().len() - 1;
        Some(Matched { first_word, last_word, last_letters: last.word.folded.chars().count() })
    }

    /// For the fallbacks. A mistyped word is not highlighted.
    fn word_by_word(&self, words: &[Word]) -> Vec<Matched> {
        let mut matched_letters = vec![0; words.len()];
        for typed in self.words() {
            let free = (0..words.len()).filter(|&at| matched_letters[at] == 0 && typed.matches(words[at]));
            if let Some(at) = free.min_by_key(|&at| !typed.agrees_with(words[at])) {
                matched_letters[at] = typed.word.folded.chars().count();
            }
        }
        let matched = matched_letters.into_iter().enumerate().filter(|&(_, letters)| letters > 0);
        matched.map(|(at, last_letters)| Matched { first_word: at, last_word: at, last_letters }).collect()
    }
}

/// A run of words, the last perhaps in part.
struct Matched {
    first_word: usize,
    last_word: usize,
    last_letters: usize,
}

fn grapheme_end(text: &str, within: usize) -> usize {
    GraphemeCursor::new(within, text.len(), true).next_boundary(text, 0).ok().flatten().unwrap_or(text.len())
}

/// Ranges overlap where one character, such as `½`, holds two words.
fn in_utf16(text: &str, ranges: impl Iterator<Item = Range<usize>>) -> Vec<[u32; 2]> {
    let (mut byte, mut unit) = (0, 0);
    let mut advance = |to: usize| {
        let to = to.max(byte);
        unit += text[byte..to].encode_utf16().count() as u32;
        byte = to;
        unit
    };
    ranges.map(|range| [advance(range.start), advance(range.end)]).filter(|[start, end]| start < end).collect()
}

//! Making a segment.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::interleave;
use super::layers::Layer;
use super::segment::{END, Position, Segment, Stored, end_token};
use super::sorter::Sorter;
use super::vocabulary::{Spelling, Token, Vocabulary, spelling};
use crate::family::PhraseRef;
use crate::order::{Candidate, Place};
use crate::strings::{Strings, sort_key};
use crate::text::Words;

/// A segment of the `added` phrases and the current phrases of `layers`.
pub(super) fn segment(added: Vec<PhraseRef>, layers: &[Layer], match_inside: bool) -> Segment {
    let mut added: Vec<_> =
        added.into_iter().map(|phrase| ((phrase.text.len(), sort_key(phrase.text)), phrase)).collect();
    added.sort_unstable_by(|(a_key, a), (b_key, b)| {
        b.score.total_cmp(&a.score).then(a_key.cmp(b_key)).then_with(|| a.text.cmp(b.text))
    });
    let mut added = added.into_iter().map(|(_, phrase)| phrase).peekable();

    let mut builder = Builder::default();
    builder.tokens.reserve(layers.iter().map(|layer| layer.segment.tokens.len()).sum());
    let mut renumbered: Vec<_> =
        layers.iter().map(|layer| vec![None; layer.segment.vocabulary.token_count()]).collect();
    for kept in interleave::by_popularity(layers.iter().map(Layer::phrases)) {
        let precedes = |new: &PhraseRef| {
            kept.score()
                .total_cmp(&new.score)
                .then_with(|| new.text.len().cmp(&kept.len()).then_with(|| new.text.bytes().cmp(kept.bytes())))
                .is_lt()
        };
        while let Some(new) = added.next_if(precedes) {
            builder.add(new);
        }
        let layer = layers.iter().take_while(|layer| !std::ptr::eq(&*layer.segment, kept.segment)).count();
        builder.copy(kept, &mut renumbered[layer]);
    }
    added.for_each(|new| builder.add(new));
    builder.finish(match_inside)
}

/// Takes phrases from the most popular down.
#[derive(Default)]
struct Builder {
    spellings: Spellings,
    tokens: Vec<Token>,
    scores: Vec<f64>,
    words: Words,
}

impl Builder {
    /// Cuts the text before each word but the first, so that the pieces add up to it.
    fn add(&mut self, PhraseRef { text, score, in_catalog }: PhraseRef) {
        self.words.read(text);
        let mut start = 0;
        let ends = self.words.letters().words().skip(1).map(|letters| letters[0].source).chain([text.len()]);
        for (word, end) in self.words.iter().zip(ends) {
            self.tokens.push(self.spellings.token([word.folded, word.marked, &text[start..end]]));
            start = end;
        }
        self.close(score, in_catalog);
    }

    /// `renumbered` remembers what the tokens of the phrase's segment have become.
    fn copy(&mut self, phrase: Stored, renumbered: &mut [Option<Token>]) {
        let old_spellings = phrase.segment.vocabulary.spellings();
        for old in phrase.tokens() {
            let new =
                renumbered[old as usize].get_or_insert_with(|| self.spellings.token(spelling(old_spellings, old)));
            self.tokens.push(*new);
        }
        self.close(phrase.score(), phrase.in_catalog());
    }

    /// A phrase without words leaves no trace.
    fn close(&mut self, score: f64, in_catalog: bool) {
        if self.tokens.last().is_some_and(|&last| last < END) {
            if self.scores.last() != Some(&score) {
                self.scores.push(score);
            }
            self.tokens.push(end_token(self.scores.len() - 1, in_catalog));
        }
    }

    fn finish(self, match_inside: bool) -> Segment {
        let Self { spellings, mut tokens, mut scores, .. } = self;
        assert!(tokens.len() < Position::MAX as usize, "too many words for one index");
        tokens.shrink_to_fit();
        scores.shrink_to_fit();
        let vocabulary = spellings.sort(&mut tokens);
        let sorter = Sorter::new(&tokens, &vocabulary);
        let sorted = [sorter.sort(Place::Start), if match_inside { sorter.sort(Place::Inside) } else { Vec::new() }];
        Segment::new(vocabulary, tokens, scores, sorted)
    }
}

/// Numbers spellings as it meets them.
#[derive(Default)]
struct Spellings {
    strings: Strings,
    known: HashTable<Token>,
    hasher: RandomState,
}

impl Spellings {
    fn token(&mut self, wanted: Spelling) -> Token {
        let Self { strings, known, hasher } = self;
        let hash = |[_, marked, shown]: Spelling| hasher.hash_one((marked, shown));
        let is_wanted = |&token: &Token| spelling(strings, token)[1..] == wanted[1..];
        let entry = known.entry(hash(wanted), is_wanted, |&token| hash(spelling(strings, token)));
        *entry.or_insert_with(|| (wanted.map(|part| strings.push(part))[0] / 3) as Token).get()
    }

    /// Renumbers the tokens in the order of their spellings.
    fn sort(self, tokens: &mut [Token]) -> Vocabulary {
        let mut order: Vec<Token> = (0..self.known.len() as Token).collect();
        order.sort_by_cached_key(|&token| spelling(&self.strings, token));
        let (mut sorted, mut renumbered) = (Strings::default(), vec![0; order.len()]);
        for (new, old) in order.into_iter().enumerate() {
            renumbered[old as usize] = new as Token;
            for part in spelling(&self.strings, old) {
                sorted.push(part);
            }
        }
        for token in tokens.iter_mut().filter(|token| **token < END) {
            *token = renumbered[*token as usize];
        }
        Vocabulary::new(sorted)
    }
}

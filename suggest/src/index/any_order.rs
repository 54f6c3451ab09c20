//! Finding phrases that hold the words of a query in any order.

use std::hint::black_box;

use super::mask::Mask;
use super::segment::{END, Position, Segment, Stored};
use super::vocabulary::{Span, Token};
use crate::order::Place;

/// A longer query is not tried in any order.
const MAX_WORDS: usize = 16;
/// How many of the most popular phrases with the rarest word are read.
const BUDGET: usize = 8_192;
/// Common words are soon found together, so candidates are sorted in growing rounds.
const FIRST_ROUND: usize = 256;

/// Yields a position in each match, most popular first. A phrase may come twice in a row.
pub(super) struct AnyOrder<'a> {
    segment: &'a Segment,
    mask: &'a Mask,
    /// Each span, rarest first, and how many words of the phrase must be in it.
    needs: Vec<(Span, usize)>,
    candidates: Vec<Position>,
    /// How many candidates are in their final order.
    sorted: usize,
    read: usize,
}

impl<'a> AnyOrder<'a> {
    /// Without `match_inside`, the phrase must start with one of the words.
    pub fn new(segment: &'a Segment, mask: &'a Mask, pattern: &[Span], match_inside: bool) -> Option<Self> {
        if !(2..=MAX_WORDS).contains(&pattern.len()) {
            return None;
        }
        let holders = |span: &Span| {
            [Place::Start, Place::Inside]
                .map(|place| &segment.suffixes(place).positions[segment.find(place, std::slice::from_ref(span))])
        };
        // Spans are nested or apart, so counting is enough to give each word of the query a word of its own.
        let within =
            |span: &Span| pattern.iter().filter(|other| span.start <= other.start && other.end <= span.end).count();
        let mut needs: Vec<_> = pattern.iter().map(|span| (span.clone(), within(span))).collect();
        needs.sort_by_cached_key(|(span, _)| {
            (holders(span).map(<[_]>::len).iter().sum::<usize>(), span.start, span.end)
        });
        needs.dedup();
        let leads = if match_inside { &needs[..1] } else { &needs[..] };
        let candidates = leads.iter().flat_map(|(span, _)| holders(span)).collect::<Vec<_>>().concat();
        Some(Self { segment, mask, needs, candidates, sorted: 0, read: 0 })
    }

    fn sort_another_round(&mut self) {
        let rest = &mut self.candidates[self.sorted..];
        let round = (3 * self.sorted).max(FIRST_ROUND).min(BUDGET - self.sorted).min(rest.len());
        if round < rest.len() {
            rest.select_nth_unstable(round);
        }
        rest[..round].sort_unstable();
        // Fetching first lets the trips to memory overlap.
        black_box(rest[..round].iter().fold(0, |sum, &position| sum ^ self.segment.tokens[position as usize]));
        self.sorted += round;
    }

    /// Most candidates fail on the second rarest word, which can be looked for without first finding the phrase.
    fn may_match(&self, position: Position) -> bool {
        let Some((span, _)) = self.needs.get(1) else { return true };
        let (before, after) = self.segment.tokens.split_at(position as usize);
        let stops = |token: &&Token| **token >= END || span.contains(token);
        [after.iter().find(stops), before.iter().rfind(stops)].into_iter().flatten().any(|&token| token < END)
    }

    fn has_every_word(&self, phrase: Stored) -> bool {
        self.needs.iter().all(|(span, count)| phrase.tokens().filter(|token| span.contains(token)).count() >= *count)
    }
}

impl Iterator for AnyOrder<'_> {
    type Item = Position;

    fn next(&mut self) -> Option<Position> {
        while self.read < self.candidates.len().min(BUDGET) {
            if self.read == self.sorted {
                self.sort_another_round();
            }
            let position = self.candidates[self.read];
            self.read += 1;
            if self.may_match(position)
                && self.has_every_word(self.segment.phrase_around(position))
                && self.mask.shows(position)
            {
                return Some(position);
            }
        }
        None
    }
}

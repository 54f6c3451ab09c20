//! Finding phrases that hold the words of a query in any order.

use std::ops::Range;

use super::mask::Mask;
use super::readings::unite;
use super::segment::{END, Position, Segment, Stored};
use super::vocabulary::{Span, Token};
use crate::order::Place;

/// A longer query is not tried in any order.
const MAX_WORDS: usize = 16;
/// How many of the most popular phrases with the rarest word are read.
const BUDGET: usize = 8_192;
/// Common words are soon found together, so they are read in growing rounds.
const ROUNDS: [usize; 3] = [BUDGET / 64, BUDGET / 8, BUDGET];

/// Yields a position in each match, most popular first. A phrase may come twice in a row.
pub(super) struct AnyOrder<'a> {
    segment: &'a Segment,
    mask: &'a Mask,
    /// Each span, rarest first, and how many words of the phrase must be in it.
    needs: Vec<(Span, usize)>,
    /// By [`Place`], the suffixes to read.
    leads: [Vec<Range<usize>>; 2],
    rounds: &'static [usize],
    /// The positions below this one have been read.
    unread: Position,
    /// The last round's matches, least popular first.
    found: Vec<Position>,
}

impl<'a> AnyOrder<'a> {
    /// Without `match_inside`, the phrase must start with one of the words.
    pub fn new(segment: &'a Segment, mask: &'a Mask, pattern: &[Span], match_inside: bool) -> Option<Self> {
        if !(2..=MAX_WORDS).contains(&pattern.len()) {
            return None;
        }
        let holders = |span: &Span| Place::BOTH.map(|place| segment.find(place, std::slice::from_ref(span)));
        // Spans are nested or apart, so counting is enough to give each word of the query a word of its own.
        let within =
            |span: &Span| pattern.iter().filter(|other| span.start <= other.start && other.end <= span.end).count();
        let mut needs: Vec<_> = pattern.iter().map(|span| (span.clone(), within(span))).collect();
        needs.sort_by_cached_key(|(span, _)| {
            (holders(span).iter().map(Range::len).sum::<usize>(), span.start, span.end)
        });
        needs.dedup();
        let rarest = if match_inside { &needs[..1] } else { &needs[..] };
        let mut leads = [0, 1].map(|place| rarest.iter().map(|(span, _)| holders(span)[place].clone()).collect());
        leads.iter_mut().for_each(unite);
        Some(Self { segment, mask, needs, leads, rounds: &ROUNDS, unread: 0, found: Vec::new() })
    }

    fn read_round(&mut self, count: usize) {
        let lowest = |place| self.mask.lowest(self.segment, place, &self.leads[place as usize], count);
        let mut round: Vec<_> = lowest(Place::Start).chain(lowest(Place::Inside)).collect();
        let read = self.unread;
        if round.len() < count {
            self.rounds = &[];
        } else {
            self.unread = *round.select_nth_unstable(count - 1).1 + 1;
            round.truncate(count);
        }
        round.retain(|&position| position >= read);
        for some in round.chunks(64) {
            self.segment.prefetch_around(some);
            for &at in some {
                if self.may_match(at) && self.has_every_word(self.segment.phrase_around(at)) {
                    self.found.push(at);
                }
            }
        }
        self.found.sort_unstable_by(|a, b| b.cmp(a));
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
        while self.found.is_empty() {
            let count = *self.rounds.split_off_first()?;
            self.read_round(count);
        }
        self.found.pop()
    }
}

//! Hiding phrases of a segment without changing it.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::minima::Minima;
use super::segment::{Position, Segment, Stored};
use crate::MAX_SUGGESTIONS;
use crate::order::Place;

/// Each round draws this many times the positions of the last.
const GROWTH: usize = 5;

/// Ranges of suffixes that do not overlap.
pub(super) type Ranges = SmallVec<[Range<usize>; 1]>;

pub(super) struct Mask {
    /// A bit for each position. Empty until something is hidden.
    hidden: Vec<u64>,
    /// By [`Place`]. They leave out what is hidden, so a lookup does not slow down as hidden phrases pile up.
    minima: [Minima; 2],
}

impl Mask {
    pub fn new(segment: &Segment) -> Arc<Self> {
        let minima = segment.suffixes.each_ref().map(|suffixes| Minima::new(&suffixes.positions));
        Arc::new(Self { hidden: Vec::new(), minima })
    }

    /// A mask that also hides `phrases`.
    pub fn hiding(self: &Arc<Self>, segment: &Segment, phrases: &[Stored]) -> Arc<Self> {
        if phrases.is_empty() {
            return Arc::clone(self);
        }
        let mut hidden = self.hidden.clone();
        hidden.resize(segment.tokens.len().div_ceil(64), 0);
        for phrase in phrases {
            for position in (phrase.start as usize..).take(phrase.tokens().count()) {
                hidden[position / 64] |= 1 << (position % 64);
            }
        }
        let minima = std::array::from_fn(|place| {
            self.minima[place].without(&segment.suffixes[place].positions, |position| is_set(&hidden, position))
        });
        Arc::new(Self { hidden, minima })
    }

    pub fn shows(&self, position: Position) -> bool {
        !is_set(&self.hidden, position)
    }

    /// The `count` most popular of the visible positions in some ranges of suffixes, in no order.
    pub fn lowest(
        &self,
        segment: &Segment,
        place: Place,
        ranges: &[Range<usize>],
        count: usize,
    ) -> impl Iterator<Item = Position> {
        self.minima[place as usize].lowest(&segment.suffixes(place).positions, ranges, count, |at| !self.shows(at))
    }

    /// All of them, most popular first.
    pub fn best<'a>(&'a self, segment: &'a Segment, place: Place, ranges: Ranges) -> Best<'a> {
        Best { mask: self, segment, place, ranges, drawn: SmallVec::new(), wanted: 0, given: 0 }
    }
}

pub(super) struct Best<'a> {
    mask: &'a Mask,
    segment: &'a Segment,
    place: Place,
    ranges: Ranges,
    drawn: SmallVec<[Position; MAX_SUGGESTIONS]>,
    /// How many the last round asked for.
    wanted: usize,
    given: usize,
}

impl Best<'_> {
    fn draw_more(&mut self) {
        self.wanted = MAX_SUGGESTIONS.max(self.wanted * GROWTH);
        self.drawn = self.mask.lowest(self.segment, self.place, &self.ranges, self.wanted).collect();
        self.drawn.sort_unstable();
        self.segment.prefetch_around(&self.drawn[self.given..]);
    }
}

impl Iterator for Best<'_> {
    type Item = Position;

    fn next(&mut self) -> Option<Position> {
        if self.given == self.wanted {
            self.draw_more();
        }
        self.drawn.get(self.given).copied().inspect(|_| self.given += 1)
    }
}

fn is_set(bits: &[u64], position: Position) -> bool {
    bits.get(position as usize / 64).is_some_and(|word| word >> (position % 64) & 1 == 1)
}

//! Hiding phrases of a segment without changing it.

use std::ops::Range;
use std::sync::Arc;

use super::minima::Minima;
use super::segment::{Position, Segment, Stored};
use crate::order::Place;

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

    /// The visible positions in some ranges of suffixes, most popular first.
    pub fn best<'a>(
        &'a self,
        segment: &'a Segment,
        place: Place,
        ranges: &[Range<usize>],
    ) -> impl Iterator<Item = Position> + use<'a> {
        let ascending = self.minima[place as usize].ascending(&segment.suffixes(place).positions, ranges);
        ascending.filter(|&position| self.shows(position))
    }
}

fn is_set(bits: &[u64], position: Position) -> bool {
    bits.get(position as usize / 64).is_some_and(|word| word >> (position % 64) & 1 == 1)
}

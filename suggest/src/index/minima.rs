//! Drawing the lowest positions from ranges of suffixes, in time that hardly depends on their size.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::segment::Position;

/// One cache line of positions.
const FANOUT: usize = 16;
const NONE: Position = Position::MAX;

/// A tree over an array of positions. Each node holds the lowest position below it that is not hidden.
#[derive(Clone)]
pub(super) struct Minima {
    /// From the parents of the positions up.
    levels: Vec<Vec<Position>>,
}

impl Minima {
    pub fn new(positions: &[Position]) -> Self {
        Self::above(parents(positions))
    }

    fn above(lowest: Vec<Position>) -> Self {
        let levels = std::iter::successors(Some(lowest), |level| (level.len() > FANOUT).then(|| parents(level)));
        Self { levels: levels.collect() }
    }

    /// The tree after more positions were hidden.
    pub fn without(&self, positions: &[Position], is_hidden: impl Fn(Position) -> bool) -> Self {
        let lowest = self.levels[0].iter().zip(positions.chunks(FANOUT)).map(|(&least, children)| {
            if !is_hidden(least) {
                return least;
            }
            children.iter().copied().filter(|&position| !is_hidden(position)).min().unwrap_or(NONE)
        });
        Self::above(lowest.collect())
    }

    /// The positions in `ranges`, which must not overlap, from the lowest up. A few hidden ones may be among them.
    pub fn ascending<'a>(&'a self, positions: &'a [Position], ranges: &[Range<usize>]) -> Ascending<'a> {
        let mut ascending = Ascending { positions, levels: &self.levels, runs: BinaryHeap::new(), drawn: None };
        for range in ranges {
            ascending.cover(range.clone());
        }
        ascending
    }
}

fn parents(level: &[Position]) -> Vec<Position> {
    level.chunks(FANOUT).map(|children| children.iter().copied().min().unwrap_or(NONE)).collect()
}

/// Neighbouring nodes on one level, and the lowest of their values that has not been drawn.
/// It is packed into one number, which orders runs by that value and keeps the heap fast.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Run(u128);

impl Run {
    /// Level 0 is the positions themselves.
    fn new(least: Position, level: u8, nodes: Range<usize>) -> Self {
        Self(u128::from(least) << 96 | u128::from(level) << 64 | (nodes.start as u128) << 32 | nodes.end as u128)
    }

    fn least(self) -> Position {
        (self.0 >> 96) as Position
    }

    fn level(self) -> u8 {
        (self.0 >> 64) as u8
    }

    fn nodes(self) -> Range<usize> {
        (self.0 >> 32) as u32 as usize..self.0 as u32 as usize
    }
}

pub(super) struct Ascending<'a> {
    positions: &'a [Position],
    levels: &'a [Vec<Position>],
    runs: BinaryHeap<Reverse<Run>>,
    /// The run that gave the last position. It is only followed up if another is asked for.
    drawn: Option<Run>,
}

impl<'a> Ascending<'a> {
    fn level(&self, level: u8) -> &'a [Position] {
        if level == 0 { self.positions } else { &self.levels[usize::from(level) - 1] }
    }

    /// Queues the ragged ends of the range on each level, and leaves the middle to the level above.
    fn cover(&mut self, Range { mut start, mut end }: Range<usize>) {
        if start < end {
            self.runs.reserve(32);
        }
        let mut level = 0;
        while end - start > 2 * FANOUT {
            let (first_parent, past_parents) = (start.div_ceil(FANOUT), end / FANOUT);
            self.queue(level, start..first_parent * FANOUT, 0);
            self.queue(level, past_parents * FANOUT..end, 0);
            (start, end, level) = (first_parent, past_parents, level + 1);
        }
        self.queue(level, start..end, 0);
    }

    /// Queues nodes for their lowest value from `floor` up.
    fn queue(&mut self, level: u8, nodes: Range<usize>, floor: Position) {
        let values = &self.level(level)[nodes.clone()];
        // Values below the floor wrap around to the top, which keeps the loop free of branches.
        let least = |values: &[Position]| values.iter().fold(NONE, |least, value| least.min(value.wrapping_sub(floor)));
        // With the length known, the compiler unrolls the usual case.
        let above_floor = if values.len() == FANOUT { least(&values[..FANOUT]) } else { least(values) };
        if above_floor < NONE - floor {
            self.runs.push(Reverse(Run::new(above_floor + floor, level, nodes)));
        }
    }

    /// Follows a drawn value down to its position, and queues what is left beside it on each level.
    fn follow_up(&mut self, run: Run) {
        let (least, mut nodes) = (run.least(), run.nodes());
        for level in (1..=run.level()).rev() {
            self.queue(level, nodes.clone(), least + 1);
            let holder = nodes.start + self.level(level)[nodes].iter().take_while(|&&value| value != least).count();
            nodes = holder * FANOUT..((holder + 1) * FANOUT).min(self.level(level - 1).len());
        }
        self.queue(0, nodes, least + 1);
    }
}

impl Iterator for Ascending<'_> {
    type Item = Position;

    fn next(&mut self) -> Option<Position> {
        if let Some(run) = self.drawn {
            self.follow_up(run);
        }
        self.drawn = self.runs.pop().map(|Reverse(run)| run);
        self.drawn.map(Run::least)
    }
}

//! Drawing the lowest positions from ranges of suffixes, in time that hardly depends on their size.

use std::ops::Range;

use smallvec::SmallVec;

use super::segment::{Position, prefetch};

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

    /// The `count` lowest positions in `ranges`, which must not overlap, in no order.
    pub fn lowest(
        &self,
        positions: &[Position],
        ranges: &[Range<usize>],
        count: usize,
        is_hidden: impl Fn(Position) -> bool,
    ) -> impl Iterator<Item = Position> {
        let mut nodes = contenders(positions, &self.levels, ranges, count);
        nodes.retain(|node| !is_hidden(node.least()));
        keep_lowest(&mut nodes, count);
        nodes.into_iter().map(Node::least)
    }
}

fn parents(level: &[Position]) -> Vec<Position> {
    level.chunks(FANOUT).map(|children| children.iter().copied().min().unwrap_or(NONE)).collect()
}

/// A node's value, and below it its number on its level.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Node(u64);

impl Node {
    fn least(self) -> Position {
        (self.0 >> 32) as Position
    }

    fn number(self) -> usize {
        self.0 as u32 as usize
    }
}

type Runs = SmallVec<[Range<usize>; 16]>;

/// Some nodes of `level` in `ranges`, the `count` lowest among them.
///
/// Only the `count` lowest parents can have those, and no child above the last such parent is one. Going down a level at
/// a time, rather than a position at a time, lets the trips to memory overlap.
fn contenders(level: &[Position], above: &[Vec<Position>], ranges: &[Range<usize>], count: usize) -> Vec<Node> {
    let (mut runs, mut middles) = (Runs::new(), Runs::new());
    for &Range { start, end } in ranges {
        if end - start > 2 * FANOUT {
            let middle = start.div_ceil(FANOUT)..end / FANOUT;
            runs.extend([start..middle.start * FANOUT, middle.end * FANOUT..end]);
            middles.push(middle);
        } else {
            runs.push(start..end);
        }
    }
    let mut parents = Vec::new();
    if !middles.is_empty() {
        parents = contenders(&above[0], &above[1..], &middles, count);
    }
    let ceiling = keep_lowest(&mut parents, count).map_or(NONE - 1, Node::least);
    prefetch(level, parents.iter().map(|parent| parent.number() * FANOUT));

    let mut nodes = vec![Node(0); runs.iter().map(Range::len).sum::<usize>() + parents.len() * FANOUT];
    let mut found = 0;
    let mut sift = |first: usize, values: &[Position]| {
        // Each is written, and only counted if it is low enough, which keeps the loop free of branches.
        for (&least, number) in values.iter().zip(first as u64..) {
            nodes[found] = Node(u64::from(least) << 32 | number);
            found += usize::from(least <= ceiling);
        }
    };
    for first in parents.iter().map(|parent| parent.number() * FANOUT) {
        sift(first, &level[first..][..FANOUT]);
    }
    runs.into_iter().for_each(|run| sift(run.start, &level[run]));
    nodes.truncate(found);
    nodes
}

/// Returns the highest that it kept, if there were enough.
fn keep_lowest(nodes: &mut Vec<Node>, count: usize) -> Option<Node> {
    let last = (nodes.len() >= count).then(|| *nodes.select_nth_unstable(count - 1).1);
    nodes.truncate(count);
    last
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    /// Enough for three levels above the positions.
    const POSITIONS: usize = 9000;

    proptest! {
        #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn the_lowest_equal_those_of_a_sort(
            positions in Just(Vec::from_iter(0..POSITIONS as Position)).prop_shuffle(),
            cuts in proptest::collection::btree_set(0..=POSITIONS, 2..9),
            hidden_below in 0..POSITIONS as Position,
            count in prop_oneof![1..20_usize, 1..POSITIONS],
        ) {
            let ranges: Vec<_> = Vec::from_iter(cuts).chunks_exact(2).map(|ends| ends[0]..ends[1]).collect();
            let is_hidden = |position| position < hidden_below && position % 50 != 0;
            let minima = Minima::new(&positions).without(&positions, is_hidden);
            let mut found: Vec<_> = minima.lowest(&positions, &ranges, count, is_hidden).collect();
            found.sort();

            let mut expected: Vec<_> = ranges.into_iter().flat_map(|range| positions[range].to_vec()).collect();
            expected.retain(|&position| !is_hidden(position));
            expected.sort();
            expected.truncate(count);
            prop_assert_eq!(found, expected);
        }
    }
}

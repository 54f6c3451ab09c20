//! Reading on past the end of a cut set, when blocks leave too few of its phrases.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::sync::Arc;

use super::ready::{Member, Members};
use super::{Need, ReadySet, Shelf};

/// Bounds the work of one search.
const MAX_SETS: usize = 256;

/// The phrases that were cut off from a set, most popular first. A set's branches are opened only once it is spent.
pub(super) struct Merge<'a, S> {
    shelf: &'a S,
    from: String,
    /// The least popular phrase given so far.
    last: Option<Member>,
    open: BinaryHeap<Open>,
    /// Cut sets that have been read to their end.
    spent: Vec<(String, Arc<ReadySet>)>,
    budget: usize,
}

impl<'a, S: Shelf> Merge<'a, S> {
    pub fn after(shelf: &'a S, name: String) -> Self {
        Self { shelf, from: name, last: None, open: BinaryHeap::new(), spent: Vec::new(), budget: MAX_SETS }
    }

    fn is_ahead(&self, member: &Member) -> bool {
        self.last.as_ref().is_none_or(|last| last.phrase().by_popularity(&member.phrase()).is_lt())
    }

    /// Goes on with a set from its first member that has not been given yet.
    fn resume(&mut self, name: String, mut rest: Members) {
        match rest.find(|member| self.is_ahead(member)) {
            Some(next) => self.open.push(Open { next, rest, name }),
            None if rest.set.is_cut => self.spent.push((name, rest.set)),
            None => {}
        }
    }

    /// Fails if a set cannot be had, but first asks for all the others, so that they are fetched together.
    fn open_branches(&mut self) -> Option<()> {
        let mut is_whole = true;
        while let Some((name, set)) = self.spent.pop() {
            let Some(left) = self.budget.checked_sub(set.branches().count()) else {
                self.shelf.fall_short(&self.from);
                return None;
            };
            self.budget = left;
            for next in set.branches().map(|branch| [name.as_str(), branch].concat()) {
                match self.shelf.get(&next, Need::Scores) {
                    Some(set) => self.resume(next, set.members()),
                    None => is_whole = false,
                }
            }
        }
        is_whole.then_some(())
    }
}

impl<S: Shelf> Iterator for Merge<'_, S> {
    type Item = Member;

    fn next(&mut self) -> Option<Member> {
        if self.last.is_none() {
            let set = self.shelf.get(&self.from, Need::Scores)?;
            self.last = set.clone().members().last();
            self.spent.push((self.from.clone(), set));
        }
        loop {
            self.open_branches()?;
            let Open { next, rest, name } = self.open.pop()?;
            // A phrase that matches twice may be in two sets.
            let is_new = self.is_ahead(&next);
            self.last = Some(next);
            self.resume(name, rest);
            if is_new {
                return self.last.clone();
            }
        }
    }
}

/// A set that is being read. The one with the most popular next member is the greatest.
struct Open {
    next: Member,
    rest: Members,
    name: String,
}

impl Ord for Open {
    fn cmp(&self, other: &Self) -> Ordering {
        other.next.phrase().by_popularity(&self.next.phrase())
    }
}

impl PartialOrd for Open {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Open {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Open {}

//! Where a family is filed: under `p:` by its words, and under `w:` by the words from each later one on.

use crate::Folded;
use crate::order::Place;
use crate::strings::Strings;

/// Follows the last word and its space. The hash after it lets the many phrases that end alike be split too.
const END: char = '.';

pub(super) const fn root(place: Place) -> &'static str {
    match place {
        Place::Start => "p:",
        Place::Inside => "w:",
    }
}

pub(super) fn roots(match_inside: bool) -> impl Iterator<Item = &'static str> {
    [root(Place::Start)].into_iter().chain(match_inside.then_some(root(Place::Inside)))
}

/// The place that a set serves, and the prefix.
pub(super) fn parse(name: &str) -> (Place, &str) {
    let (tag, prefix) = name.split_at(root(Place::Start).len());
    (if tag == root(Place::Start) { Place::Start } else { Place::Inside }, prefix)
}

/// The whole path of each of some phrases or families.
#[derive(Default)]
pub(super) struct Paths(Strings);

/// A point along one of the [`Paths`].
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub owner: u32,
    offset: u32,
}

impl Paths {
    pub fn push(&mut self, key: &Folded) {
        let key = key.as_str();
        self.0.push(&format!("{key} {END}{:08x}", crc32fast::hash(key.as_bytes())));
    }

    /// The paths that lead through a set, each as far as its name, in the order of their owners.
    pub fn through(&self, name: &str) -> Vec<Step> {
        let (place, prefix) = parse(name);
        let mut steps = Vec::new();
        for owner in 0..self.0.len() {
            let path = self.0.get(owner);
            let mut offset = 0;
            for word in path.split_inclusive(' ').take_while(|word| word.ends_with(' ')) {
                if (offset == 0) == (place == Place::Start) && path[offset..].starts_with(prefix) {
                    steps.push(Step { owner: owner as u32, offset: (offset + prefix.len()) as u32 });
                }
                offset += word.len();
            }
        }
        steps
    }

    pub fn rest(&self, step: Step) -> &str {
        &self.0.get(step.owner as usize)[step.offset as usize..]
    }

    /// Groups the steps by their next letter, and keeps their order. Those at the end of their path are left out.
    pub fn fork(&self, steps: Vec<Step>) -> impl Iterator<Item = (char, Vec<Step>)> + use<> {
        let mut groups = foldhash::HashMap::<char, Vec<Step>>::default();
        for step in steps {
            if let Some(next) = self.rest(step).chars().next() {
                groups.entry(next).or_default().push(step);
            }
        }
        let mut groups = Vec::from_iter(groups);
        groups.sort_unstable_by_key(|&(next, _)| next);
        groups.into_iter()
    }

    /// Moves the steps along as much of `branch` as they all go on with, and returns that part. They agree on its
    /// first letter.
    pub fn follow<'a>(&self, steps: &mut [Step], mut branch: &'a str) -> &'a str {
        for &step in steps.iter() {
            if branch.chars().nth(1).is_none() {
                break;
            }
            let agreed = branch.chars().zip(self.rest(step).chars()).take_while(|(a, b)| a == b);
            branch = &branch[..agreed.map(|(letter, _)| letter.len_utf8()).sum()];
        }
        steps.iter_mut().for_each(|step| step.offset += branch.len() as u32);
        branch
    }
}

/// Each owner once.
pub(super) fn owners(steps: &[Step]) -> impl Iterator<Item = usize> {
    steps.chunk_by(|a, b| a.owner == b.owner).map(|same| same[0].owner as usize)
}

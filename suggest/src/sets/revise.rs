//! What a batch of changes does to the sets.

use std::collections::BTreeMap;
use std::iter::zip;
use std::mem::take;
use std::ptr;

use serde::{Deserialize, Serialize};

use super::path::{self, Paths, Step, owners};
use super::{Layout, SET_SIZE, Set};
use crate::order::Place;
use crate::text::Letters;
use crate::{Family, Phrase};

/// How one set changes. What is removed goes first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    pub name: String,
    pub is_new: bool,
    pub removed: Set,
    pub added: Set,
}

/// Works down the changed families' paths, a level at a time: read what is [`wanted`](Self::wanted) and
/// [`supply`](Self::supply) it, until nothing is.
pub struct Reviser<'a> {
    families: &'a [Family],
    paths: Paths,
    wanted: BTreeMap<String, Vec<Step>>,
    /// The sets as they were read, and as they are to be.
    old: BTreeMap<String, Set>,
    new: BTreeMap<String, Set>,
    /// Cut sets that lost members. Only their branches know which phrases come next.
    short: Vec<String>,
    growth: i64,
}

impl<'a> Reviser<'a> {
    /// No two of the families have the same key.
    pub fn new(families: &'a [Family], match_inside: bool) -> Self {
        let mut paths = Paths::default();
        families.iter().for_each(|family| paths.push(&family.key));
        let roots = path::roots(match_inside).map(|root| (root.to_owned(), paths.through(root)));
        let wanted = roots.filter(|(_, steps)| !steps.is_empty()).collect();
        Self { families, paths, wanted, old: BTreeMap::new(), new: BTreeMap::new(), short: Vec::new(), growth: 0 }
    }

    /// The names of the sets to read next.
    pub fn wanted(&self) -> Vec<&str> {
        self.wanted.keys().map(String::as_str).collect()
    }

    /// Takes the wanted sets, in their order.
    pub fn supply(&mut self, sets: Vec<Set>) {
        for ((name, steps), set) in take(&mut self.wanted).into_iter().zip(sets) {
            if steps.is_empty() {
                // Read only to refill its parent.
            } else if set.branches.is_empty() {
                self.replant(&name, &set.phrases, &steps);
            } else {
                let mut phrases = self.replace(&set.phrases, &steps);
                phrases.truncate(SET_SIZE);
                // Whatever was cut off ranks below the old last member, and may rank above a new one that does too.
                let is_full = |last| phrases.get(SET_SIZE - 1).is_some_and(|new| new.by_popularity(last).is_le());
                let is_short = set.is_cut() && !set.phrases.last().is_some_and(is_full);
                let is_same =
                    phrases.len() == set.phrases.len() && zip(&phrases, &set.phrases).all(|(a, b)| ptr::eq(*a, b));
                let branches = self.pass_on(&name, set.branches.clone(), steps, is_short);
                // Most changes are too far down to alter the sets on their way.
                if !is_same || is_short || branches != set.branches {
                    self.new.insert(name.clone(), Set { phrases: phrases.into_iter().cloned().collect(), branches });
                }
            }
            self.old.insert(name, set);
        }
    }

    /// The edits, and by how many phrases the index grows.
    pub fn finish(mut self) -> (Vec<Edit>, i64) {
        // A name sorts before those that it branches into, and those are refilled first.
        self.short.sort_unstable();
        while let Some(name) = self.short.pop() {
            let below = self.new[&name].branches.iter().map(|branch| format!("{name}{branch}"));
            let below = below.map(|name| self.new.get(&name).unwrap_or_else(|| &self.old[&name]));
            let mut best: Vec<&Phrase> = below.flat_map(|set| &set.phrases).collect();
            best.sort_by(|a, b| a.by_popularity(b));
            best.dedup();
            let best = best.into_iter().take(SET_SIZE).cloned().collect();
            self.new.entry(name).or_default().phrases = best;
        }
        let edits = self.new.into_iter().filter_map(|(name, new)| match self.old.get(&name) {
            None => Some(Edit { name, is_new: true, removed: Set::default(), added: new }),
            Some(old) => {
                let (removed, added) = (difference(old, &new), difference(&new, old));
                (removed != added).then_some(Edit { name, is_new: false, removed, added })
            }
        });
        (edits.collect(), self.growth)
    }

    /// `phrases` with the families on these steps as they are now, most popular first.
    fn replace<'b>(&self, phrases: &'b [Phrase], steps: &[Step]) -> Vec<&'b Phrase>
    where
        'a: 'b,
    {
        let families = owners(steps).map(|owner| &self.families[owner]);
        let changed: foldhash::HashMap<_, _> = families.map(|family| (family.key.as_str(), &family.phrases)).collect();
        let (mut letters, mut folded) = (Letters::default(), String::new());
        let kept = phrases.iter().filter(|phrase| {
            letters.read(&phrase.text);
            letters.fold_into(&mut folded);
            !changed.contains_key(folded.trim_start_matches(' '))
        });
        let mut phrases: Vec<_> = kept.chain(changed.values().copied().flatten()).collect();
        phrases.sort_by(|a, b| a.by_popularity(b));
        phrases
    }

    /// Makes or changes a complete set, and splits it if it overflows.
    fn replant(&mut self, name: &str, old: &[Phrase], steps: &[Step]) {
        let phrases: Vec<_> = self.replace(old, steps).into_iter().cloned().collect();
        if path::parse(name).0 == Place::Start {
            self.growth += phrases.len() as i64 - old.len() as i64;
        }
        if phrases.len() <= SET_SIZE {
            self.new.insert(name.to_owned(), Set { phrases, branches: Vec::new() });
        } else {
            self.new.extend(Layout::under([name], phrases).sets().map(|(name, set)| (name.to_owned(), set)));
        }
    }

    /// Sends the steps on along the set's branches, and returns those with any that it lacked.
    fn pass_on(&mut self, name: &str, mut branches: Vec<String>, steps: Vec<Step>, is_short: bool) -> Vec<String> {
        let families = self.families;
        for (letter, mut group) in self.paths.fork(steps) {
            let found = branches.iter().position(|branch| branch.starts_with(letter));
            let branch = found.map(|at| branches[at].clone());
            // A removal that leaves the branches has nothing to remove.
            let follows = |step| branch.as_ref().is_some_and(|branch| self.paths.rest(step).starts_with(branch));
            group.retain(|&step| follows(step) || !families[step.owner as usize].phrases.is_empty());
            if group.is_empty() {
                continue;
            }
            let (Some(at), Some(branch)) = (found, branch) else {
                self.replant(&format!("{name}{letter}"), &[], &group);
                branches.push(letter.into());
                continue;
            };
            let (shared, rest) = branch.split_at(self.paths.follow(&mut group, &branch).len());
            let next = format!("{name}{shared}");
            if rest.is_empty() {
                self.wanted.insert(next, group);
            } else {
                // The paths part midway along the branch, so a set goes in between.
                branches[at] = shared.to_owned();
                let branches = self.pass_on(&next, vec![rest.to_owned()], group, true);
                self.new.insert(next, Set { phrases: Vec::new(), branches });
            }
        }
        if is_short {
            for next in branches.iter().map(|branch| format!("{name}{branch}")) {
                if !self.new.contains_key(&next) {
                    self.wanted.entry(next).or_default();
                }
            }
            self.short.push(name.to_owned());
        }
        branches
    }
}

/// What `a` has and `b` lacks.
fn difference(a: &Set, b: &Set) -> Set {
    let has = |phrase: &Phrase| b.phrases.iter().any(|other| other.score == phrase.score && other == phrase);
    let branches = foldhash::HashSet::from_iter(&b.branches);
    Set {
        phrases: a.phrases.iter().filter(|phrase| !has(phrase)).cloned().collect(),
        branches: a.branches.iter().filter(|branch| !branches.contains(branch)).cloned().collect(),
    }
}

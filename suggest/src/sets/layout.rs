//! Sharing phrases out among sets.

use super::path::{self, Paths, owners};
use super::{SET_SIZE, Set};
use crate::{Folded, Phrase};

/// The sets that some phrases need. Made by [`Mentions::into_sets`](crate::Mentions::into_sets).
pub struct Layout {
    phrases: Vec<Phrase>,
    sets: Vec<Planned>,
}

struct Planned {
    name: String,
    members: Vec<u32>,
    branches: Vec<String>,
}

impl Layout {
    pub(crate) fn new(phrases: Vec<Phrase>, match_inside: bool) -> Self {
        Self::under(path::roots(match_inside), phrases)
    }

    /// The sets with these names, and all that they branch into.
    pub(super) fn under<'a>(names: impl IntoIterator<Item = &'a str>, mut phrases: Vec<Phrase>) -> Self {
        phrases.sort_unstable_by(Phrase::by_popularity);
        let mut paths = Paths::default();
        phrases.iter().for_each(|phrase| paths.push(&Folded::new(&phrase.text)));

        let overflows = |steps: &[_]| owners(steps).nth(SET_SIZE).is_some();
        let mut waiting: Vec<_> = names.into_iter().map(|name| (name.to_owned(), paths.through(name))).collect();
        let mut sets = Vec::new();
        while let Some((name, steps)) = waiting.pop() {
            // One family shares all of its path, so it stays together however large it is.
            let splits = overflows(&steps) && !paths.rest(steps[0]).is_empty();
            let size = if splits { SET_SIZE } else { usize::MAX };
            let members = owners(&steps).take(size).map(|owner| owner as u32).collect();
            let mut branches = Vec::new();
            for (letter, mut group) in splits.then(|| paths.fork(steps)).into_iter().flatten() {
                let rest = paths.rest(group[0]);
                let longest = if overflows(&group) { rest } else { &rest[..letter.len_utf8()] };
                let branch = paths.follow(&mut group, longest);
                waiting.push((format!("{name}{branch}"), group));
                branches.push(branch.to_owned());
            }
            sets.push(Planned { name, members, branches });
        }
        Self { phrases, sets }
    }

    pub fn phrase_count(&self) -> usize {
        self.phrases.len()
    }

    /// Each with its name.
    pub fn sets(&self) -> impl ExactSizeIterator<Item = (&str, Set)> {
        self.sets.iter().map(|Planned { name, members, branches }| {
            let phrases = members.iter().map(|&member| self.phrases[member as usize].clone()).collect();
            (name.as_str(), Set { phrases, branches: branches.clone() })
        })
    }
}

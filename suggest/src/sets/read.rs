//! Sets as a source of candidates.

use std::iter::from_fn;
use std::sync::Arc;

use api::IndexSettings;
use smallvec::SmallVec;

use super::merge::Merge;
use super::ready::Member;
use super::{ReadySet, SET_SIZE, path};
use crate::order::{self, Matches, Place, Source, Way};
use crate::text::Letters;
use crate::{Blocklist, Promotions, Query, Suggestions};

/// How much of a set a lookup needs. Each includes the ones before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// Its branches as they were at any time, since none ever stops leading to its set. Of a set without, its phrases.
    Way,
    /// As they are now.
    Branches,
    Phrases,
    Scores,
}

/// The sets that are at hand. A lookup never waits: its caller fetches what was missing, and runs it again.
pub trait Shelf {
    fn get(&self, name: &str, need: Need) -> Option<Arc<ReadySet>>;

    /// Blocks hide so much of this set that the lookup gave up reading past it.
    fn fall_short(&self, name: &str);

    /// A set with its phrases, to make do with when one further on cannot be had.
    fn spare(&self, name: &str) -> Option<Arc<ReadySet>>;
}

/// As [`Index::suggest_promoting`](crate::Index::suggest_promoting), if the shelf has every set that it is asked for.
/// If not, the answer may lack some matches.
pub fn suggest(
    shelf: &impl Shelf,
    settings: &IndexSettings,
    query: &Query,
    limit: usize,
    blocklist: &Blocklist,
    promotions: &Promotions,
) -> Suggestions {
    order::suggest(&Sets { shelf, settings }, query, limit, blocklist, promotions)
}

struct Sets<'a, S> {
    shelf: &'a S,
    settings: &'a IndexSettings,
}

impl<S: Shelf> Source for Sets<'_, S> {
    type Candidate = Member;

    /// One more phrase would cost a read of every branch.
    const WHOLE_WORD_WINDOW: usize = SET_SIZE;

    fn settings(&self) -> &IndexSettings {
        self.settings
    }

    fn search(&self, query: &Query, way: Way) -> impl Matches<Candidate = Member> {
        let prefix =
            (way == Way::AsTyped).then(|| [" ", query.folded(), if query.is_open() { "" } else { " " }].concat());
        Search { sets: self, spaced_prefix: prefix }
    }
}

struct Search<'a, S> {
    sets: &'a Sets<'a, S>,
    /// With a space before it, as it stands inside a phrase.
    spaced_prefix: Option<String>,
}

impl<S: Shelf> Matches for Search<'_, S> {
    type Candidate = Member;

    fn at(&mut self, place: Place) -> impl Iterator<Item = Member> {
        let Sets { shelf, settings } = *self.sets;
        let spaced = self.spaced_prefix.as_deref().filter(|_| place == Place::Start || settings.match_inside);
        let found = spaced.and_then(|spaced| Some((spaced, find(shelf, place, &spaced[1..])?)));
        found.into_iter().flat_map(move |(spaced, (name, set))| {
            let is_exact = path::parse(&name).1.len() + 1 >= spaced.len();
            let (mut letters, mut folded) = (Letters::default(), String::new());
            let mut matches = move |text: &str| {
                letters.read(text);
                letters.fold_into(&mut folded);
                folded.push(' ');
                if place == Place::Start { folded.starts_with(spaced) } else { folded[1..].contains(spaced) }
            };
            let mut further = (is_exact && set.is_cut).then(|| Merge::after(shelf, name));
            let mut own = set.members();
            from_fn(move || own.next_if(|text| is_exact || matches(text)).or_else(|| further.as_mut()?.next()))
        })
    }
}

/// The set with the longest name that holds the best matches of `prefix`.
fn find(shelf: &impl Shelf, place: Place, prefix: &str) -> Option<(String, Arc<ReadySet>)> {
    let mut name = String::with_capacity(prefix.len() + 8) + path::root(place);
    let (mut rest, mut passed) = (prefix, SmallVec::<[usize; 16]>::new());
    let mut need = Need::Way;
    while let Some(set) = shelf.get(&name, if rest.is_empty() { Need::Phrases } else { need }) {
        if rest.is_empty() || !set.has_branches() {
            return Some((name, set));
        }
        let branch = set.branch_towards(rest);
        // A branch may have been added since, or this one parted beyond the end of the prefix.
        if need == Need::Way && !branch.is_some_and(|branch| rest.starts_with(branch)) {
            need = Need::Branches;
            continue;
        }
        let branch = branch?;
        need = Need::Way;
        passed.push(name.len());
        name.push_str(branch);
        rest = rest.get(branch.len()..).unwrap_or_default();
    }
    passed.iter().rev().find_map(|&end| shelf.spare(&name[..end]).map(|set| (name[..end].to_owned(), set)))
}

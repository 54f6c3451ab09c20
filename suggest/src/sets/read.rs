//! Sets as a source of candidates.

use std::sync::Arc;

use api::IndexSettings;
use smallvec::SmallVec;

use super::merge::Merge;
use super::ready::Member;
use super::{ReadySet, path};
use crate::order::{self, Matches, Place, Source, Way};
use crate::{Blocklist, Promotions, Query, Suggestions};

/// How much of a set a lookup needs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Need {
    /// Its phrases only if it has no branches.
    Branches,
    Phrases,
}

/// The sets that are at hand. A lookup never waits: its caller fetches what was missing, and runs it again.
pub trait Shelf {
    fn get(&self, name: &str, need: Need) -> Option<Arc<ReadySet>>;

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
            let matches = move |member: &Member| match place {
                Place::Start => member.spaced_words().starts_with(&spaced[1..]),
                Place::Inside => member.spaced_words().contains(spaced),
            };
            let own = set.clone().members().filter(move |member| is_exact || matches(member));
            let mut further = (is_exact && set.is_cut).then(|| Merge::after(shelf, name, set));
            own.chain(std::iter::from_fn(move || further.as_mut()?.next()))
        })
    }
}

/// The set with the longest name that holds the best matches of `prefix`.
fn find(shelf: &impl Shelf, place: Place, prefix: &str) -> Option<(String, Arc<ReadySet>)> {
    let mut name = String::with_capacity(prefix.len() + 8) + path::root(place);
    let (mut rest, mut passed) = (prefix, SmallVec::<[usize; 16]>::new());
    while let Some(set) = shelf.get(&name, if rest.is_empty() { Need::Phrases } else { Need::Branches }) {
        if rest.is_empty() || set.branches.is_empty() {
            return Some((name, set));
        }
        let branch = set.branch_towards(rest)?;
        passed.push(name.len());
        name.push_str(branch);
        rest = rest.get(branch.len()..).unwrap_or_default();
    }
    passed.iter().rev().find_map(|&end| shelf.spare(&name[..end]).map(|set| (name[..end].to_owned(), set)))
}

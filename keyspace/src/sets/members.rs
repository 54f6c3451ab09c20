//! A set as the members of a sorted set.
//!
//! | Member | Score |
//! |---|---|
//! | A phrase, with U+0001 after it if it is in the catalog | Its popularity, negated, so Redis's order is the shopper's |
//! | U+0002 and a branch | 1 |
//! | U+0003, which also keeps an empty set in being | The revision that last wrote the set |

use redis::Cmd;
use suggest::{Phrase, sets::Set};

const IN_CATALOG: &str = "\u{1}";
const BRANCH: &str = "\u{2}";
pub const STAMP: &str = "\u{3}";

/// Least popular first, since Redis is quickest to insert at the front. Without the stamp.
pub fn of(set: &Set) -> impl Iterator<Item = (f64, String)> {
    let member = |it: &Phrase| (-it.score, [it.text.as_str(), if it.in_catalog { IN_CATALOG } else { "" }].concat());
    set.branches.iter().map(|branch| (1.0, [BRANCH, branch].concat())).chain(set.phrases.iter().rev().map(member))
}

pub fn read(key: String) -> Cmd {
    Cmd::zrange_withscores(key, 0, -1)
}

/// The reply to [`read`].
pub type Members = Vec<(String, f64)>;

/// Nothing if the key is missing.
pub fn parse(members: Members) -> Option<Set> {
    let mut set = Set { phrases: Vec::with_capacity(members.len().checked_sub(1)?), branches: Vec::new() };
    for (mut text, score) in members {
        if score <= 0.0 {
            let in_catalog = text.ends_with(IN_CATALOG) && text.pop().is_some();
            set.phrases.push(Phrase { text, score: score.abs(), in_catalog });
        } else if let Some(branch) = text.strip_prefix(BRANCH) {
            set.branches.push(branch.to_owned());
        }
    }
    Some(set)
}

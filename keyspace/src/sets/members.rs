//! A set as the members of a sorted set.
//!
//! | Member | Score |
//! |---|---|
//! | A character for a phrase's length, the phrase, and U+0001 if it is in the catalog | Its popularity, negated |
//! | U+0002 and a branch | 1 |
//! | U+0003, which also keeps an empty set in being | The revision that last wrote the set |
//!
//! Redis orders by score and then by bytes, which is thus the shopper's order.

use std::sync::Arc;

use redis::Cmd;
use suggest::{Phrase, sets::Set};

use crate::{Result, connection::Connection};

const IN_CATALOG: &str = "\u{1}";
const BRANCH: char = '\u{2}';
pub const STAMP: &str = "\u{3}";

/// Least popular first, since Redis is quickest to insert at the front. Without the stamp.
pub fn of(set: &Set) -> impl Iterator<Item = (f64, String)> {
    let member = |it: &Phrase| {
        let length = char::from_u32(u32::from(b' ') + it.text.len() as u32).expect("a phrase is a few thousand bytes");
        (-it.score, format!("{length}{}{}", it.text, if it.in_catalog { IN_CATALOG } else { "" }))
    };
    set.branches.iter().map(|branch| (1.0, format!("{BRANCH}{branch}"))).chain(set.phrases.iter().rev().map(member))
}

/// Nothing if the key is missing. Scores double the cost of a read, and without them each is 0.
pub async fn read(redis: &Arc<Connection>, key: &str, with_scores: bool) -> Result<Option<Set>> {
    Ok(match with_scores {
        true => parse(redis.run::<Vec<_>>(&Cmd::zrange_withscores(key, 0, -1)).await?.into_iter()),
        false => parse(redis.run::<Vec<_>>(&Cmd::zrange(key, 0, -1)).await?.into_iter().map(|text| (text, 0.0))),
    })
}

fn parse(members: impl ExactSizeIterator<Item = (String, f64)>) -> Option<Set> {
    let mut set = Set { phrases: Vec::with_capacity(members.len().checked_sub(1)?), branches: Vec::new() };
    for (mut text, score) in members {
        let first = text.drain(..text.ceil_char_boundary(1)).next();
        if first == Some(BRANCH) {
            set.branches.push(text);
        } else if !text.is_empty() {
            let in_catalog = text.ends_with(IN_CATALOG) && text.pop().is_some();
            set.phrases.push(Phrase { text, score: score.abs(), in_catalog });
        }
    }
    Some(set)
}

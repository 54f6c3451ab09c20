//! An index as one set of phrases for each prefix, for a store outside the process.
//!
//! A phrase has a path from its start, and one from each later word. A set holds the 50 most popular phrases with
//! a path that begins with the set's name. A set that has had more also has *branches*, which lead to sets with longer
//! names; the others are complete, so filtering them is exact for a query of any length. A branch runs on for as long
//! as its phrases agree, so a long common start costs one set rather than one for each letter.
//!
//! A [`Layout`] makes the sets, a [`Reviser`] keeps them exact, and [`suggest`] answers from them. Sets are
//! never merged or deleted, so a reader that follows an old branch still finds a right answer.

mod layout;
mod merge;
mod path;
mod read;
mod ready;
mod revise;

use serde::{Deserialize, Serialize};

pub use self::layout::Layout;
pub use self::read::{Need, Shelf, suggest};
pub use self::ready::ReadySet;
pub use self::revise::{Edit, Reviser};
use crate::Phrase;
use crate::order::Place;

/// The name of a set that every index has.
pub const FIRST: &str = path::root(Place::Start);
const SET_SIZE: usize = 50;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Set {
    /// Most popular first.
    pub phrases: Vec<Phrase>,
    /// What the names of the next sets add to this one's. No two start alike.
    pub branches: Vec<String>,
}

impl Set {
    /// Whether its branches may hold phrases that it does not.
    fn is_cut(&self) -> bool {
        !self.branches.is_empty() && self.phrases.len() >= SET_SIZE
    }
}

//! The text rules. Each character becomes [`atom`]s, atoms become [`letters`], and letters become [`words`].
//!
//! Stored keys and snapshots depend on these rules: a change to them needs a new snapshot version and new keys.

mod atom;
mod cut;
mod forms;
mod hangul;
mod letters;
mod tidy;
mod words;

pub use cut::cut_at_word;
pub use forms::{Folded, Identity};
pub(crate) use letters::{Letter, Letters};
pub(crate) use tidy::tidied;
pub use tidy::tidy;
pub(crate) use words::{Word, Words};

//! Turns phrases into suggestions: text rules, merging of spellings, lookup, order, blocked terms and file formats.
//!
//! ```
//! use autocomplete_suggest::{Blocklist, Mentions, Origin, Query};
//!
//! let mut mentions = Mentions::default();
//! mentions.add("Áo thun nam", 40.0, Origin::Catalog);
//! mentions.add("áo thun nam", 50.0, Origin::Listed);
//! mentions.add("Áo thể thao", 70.0, Origin::Listed);
//! let (index, _) = mentions.into_index(&api::IndexSettings::default());
//!
//! let suggestions = index.suggest(&Query::new("ao th"), 10, &Blocklist::default());
//! assert!(suggestions.iter().eq(["Áo thun nam", "Áo thể thao"]));
//! ```
//!
//! | Module | The question that it answers |
//! |---|---|
//! | `text` | Which words does a text hold, and with which marks? |
//! | `mentions`, `family` | Which spellings are one phrase, and how is it shown? |
//! | `index` | Which phrases match, most popular first? |
//! | `sets` | The same, from a set for each prefix that is stored elsewhere |
//! | `order` | Which of those does the shopper see, and in what order? |
//! | `blocklist` | Is this phrase hidden? |
//! | `file` | Which phrases and scores does this file hold? |

mod blocklist;
mod edition;
mod family;
mod file;
mod highlight;
mod index;
mod mentions;
mod order;
mod query;
pub mod sets;
mod strings;
mod text;

pub use blocklist::Blocklist;
pub use family::{Family, Origin, Phrase};
pub use file::{Columns, FileError, Row, read_phrases};
pub use index::{Index, Promotions, Snapshot, SnapshotError};
pub use mentions::{Cutoff, Mentions};
pub use order::{MAX_SUGGESTIONS, Suggestions};
pub use query::Query;
pub use text::{Folded, Identity, cut_at_word, tidy};

/// The most characters that a phrase may have.
pub const MAX_PHRASE_CHARS: usize = 1000;

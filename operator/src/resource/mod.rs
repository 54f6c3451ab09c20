//! The `AutocompleteIndex` resource. Doc comments on fields become `kubectl explain` text.

mod definition;
mod index;
mod sale;
mod spec;
mod status;

pub use definition::definition;
pub use index::*;
pub use sale::*;
pub use spec::*;
pub use status::*;

//! What events mean for suggestions. Nothing here does I/O.

pub mod catalog;
mod count;
mod decay;
mod history;
mod personal;
mod tally;
mod view;

pub use count::Count;
pub use decay::Decay;
pub use history::{History, Pending};
pub use tally::{Ballot, Tallies, Tally};
pub use view::{Stored, View};

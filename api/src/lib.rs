//! Plain types that cross a process boundary: settings, pod configuration, and the messages between the
//! operator and its pods.

mod config;
mod control;
mod ids;
mod kafka;
mod period;
mod report;
mod settings;

pub use config::*;
pub use control::*;
pub use ids::*;
pub use kafka::*;
pub use period::*;
pub use report::*;
pub use settings::*;

//! Pod placement: a version is a snapshot in chunks, and the changes since. Each server holds all of it.

mod changes;
mod snapshot;

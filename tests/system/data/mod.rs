//! The data path as plain processes, which the tests can freeze, cut off and direct in the operator's place.

mod admin;
mod concurrency;
mod kafka;
mod learning;
mod redis_loss;

//! The data path as plain processes, which the tests can freeze, cut off and direct in the operator's place.

mod admin;
mod concurrency;
mod conformance;
mod kafka;
mod learning;
mod promotions;
mod redis_loss;
mod sets;
mod siblings;

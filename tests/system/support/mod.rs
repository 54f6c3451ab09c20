//! What the tests are built from.

mod client;
mod index;
mod kafka;
mod kubectl;
mod postgres;
mod process;
mod proxy;
mod redis;
mod redis_cluster;
mod rules;
mod shop;
mod stack;
mod traffic;
mod wait;

pub use client::*;
pub use index::*;
pub use kafka::*;
pub use kubectl::*;
pub use postgres::*;
pub use process::*;
pub use proxy::*;
pub use redis_cluster::*;
pub use rules::*;
pub use serde_json::{Value, json};
pub use shop::*;
pub use stack::*;
pub use traffic::*;
pub use wait::*;

pub use self::redis::*;

/// The address of one of the test bed's services.
pub fn testbed(service: &str) -> String {
    std::env::var(format!("TESTBED_{service}")).expect("this test needs the test bed: run scripts/test")
}

/// The node's address, which both the tests and the pods reach.
pub fn node_ip() -> String {
    testbed("KAFKA").rsplit_once(':').unwrap().0.to_owned()
}

pub fn unique(prefix: &str) -> String {
    format!("{prefix}{:08x}", rand::random::<u32>())
}

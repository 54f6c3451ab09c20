mod calendar;
mod traffic;

use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::resource::FlashSale;

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() }
}

fn sale(mut fields: Value) -> FlashSale {
    for (name, default) in [("name", json!("sale")), ("duration", json!("1h")), ("replicas", json!(6))] {
        fields.as_object_mut().unwrap().entry(name).or_insert(default);
    }
    serde_json::from_value(fields).unwrap()
}

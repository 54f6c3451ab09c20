//! Tests of the public API.

mod blocking;
mod cases;
mod changes;
mod files;
mod lookup;
mod merging;
mod model;
mod promotions;
mod sets;
mod snapshots;
mod text;

use api::{BlockedTerm, IndexSettings};
use autocomplete_suggest::{Blocklist, Index, Mentions, Origin, Query};
use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn mentions(phrases: &[(&str, f64)]) -> Mentions {
    let mut mentions = Mentions::default();
    for &(text, score) in phrases {
        mentions.add(text, score, Origin::Listed);
    }
    mentions
}

fn index(phrases: &[(&str, f64)]) -> Index {
    mentions(phrases).into_index(&IndexSettings::default()).0
}

fn term(term: &str) -> BlockedTerm {
    BlockedTerm { term: term.into(), ..BlockedTerm::default() }
}

fn answer(index: &Index, query: &str, limit: usize, blocklist: &Blocklist) -> Vec<String> {
    index.suggest(&Query::new(query), limit, blocklist).iter().map(String::from).collect()
}

fn top(index: &Index, query: &str) -> Vec<String> {
    answer(index, query, 10, &Blocklist::default())
}

fn snapshot(index: &Index) -> Vec<u8> {
    let mut bytes = Vec::new();
    index.snapshot().write(&mut bytes).unwrap();
    bytes
}

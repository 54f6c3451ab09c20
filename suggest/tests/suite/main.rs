//! Tests of the public API.

mod cases;

use api::{BlockedTerm, IndexSettings};
use autocomplete_suggest::{Blocklist, Index, Mentions, Origin, Query};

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

fn snapshot(index: &Index) -> Vec<u8> {
    let mut bytes = Vec::new();
    index.write_snapshot(&mut bytes).unwrap();
    bytes
}

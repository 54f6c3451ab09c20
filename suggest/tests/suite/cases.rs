//! The examples of each matching rule, by every path that leads to an index.

use std::collections::BTreeMap;

use api::IndexSettings;
use autocomplete_suggest::{Blocklist, Index};
use serde::Deserialize;

use crate::sets::Store;
use crate::{answer, index, mentions, snapshot, term};

#[derive(Deserialize)]
struct Case {
    rule: String,
    phrases: BTreeMap<String, f64>,
    #[serde(default)]
    blocked: Vec<String>,
    answers: BTreeMap<String, Vec<String>>,
}

#[test]
fn every_rule_holds() {
    for case in serde_json::from_str::<Vec<Case>>(include_str!("matching.json")).unwrap() {
        let phrases: Vec<_> = case.phrases.iter().map(|(text, &score)| (text.as_str(), score)).collect();
        let blocklist = Blocklist::new(&case.blocked.iter().map(|blocked| term(blocked)).collect::<Vec<_>>());

        let built = index(&phrases);
        let loaded = Index::read_snapshot(snapshot(&built).as_slice()).unwrap();
        let grown = index(&[]);
        grown.prepare(&blocklist);
        mentions(&phrases).into_families().into_iter().for_each(|family| grown.apply(vec![family]));

        for (path, index) in [("built", built), ("loaded", loaded), ("grown", grown)] {
            for (query, expected) in &case.answers {
                assert_eq!(&answer(&index, query, 10, &blocklist), expected, "{}: {query:?}, {path}", case.rule);
            }
        }

        let store = Store::new(mentions(&phrases), &IndexSettings::default());
        for (query, expected) in case.answers.iter().filter(|_| !case.rule.ends_with("when nothing else matches")) {
            assert_eq!(&store.answer(query, &blocklist), expected, "{}: {query:?}, sets", case.rule);
        }
    }
}

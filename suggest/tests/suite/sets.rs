//! Sets for each prefix. `model` checks their answers too.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Arc;

use api::IndexSettings;
use autocomplete_suggest::sets::{self, Need, ReadySet, Reviser, Set, Shelf};
use autocomplete_suggest::{Blocklist, Family, Folded, Mentions, Origin, Phrase, Promotions, Query};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::{seeded, term};

pub struct Store {
    sets: BTreeMap<String, Set>,
    /// Sets with branches, as a reader that never forgets them has them.
    first_seen: BTreeMap<String, Set>,
    settings: IndexSettings,
    pub phrases: usize,
    /// Sets with longer names cannot be had.
    reach: usize,
    fell_short: Cell<bool>,
}

impl Store {
    pub fn new(mentions: Mentions, settings: &IndexSettings) -> Self {
        let layout = mentions.into_sets(settings, &Blocklist::default()).0;
        let sets = layout.sets().map(|(name, set)| (name.to_owned(), set)).collect();
        Self {
            sets,
            first_seen: BTreeMap::new(),
            settings: settings.clone(),
            phrases: layout.phrase_count(),
            reach: usize::MAX,
            fell_short: false.into(),
        }
    }

    pub fn apply(&mut self, changes: &[Family]) {
        for (name, set) in self.sets.iter().filter(|(_, set)| !set.branches.is_empty()) {
            self.first_seen.entry(name.clone()).or_insert_with(|| set.clone());
        }
        let latest: BTreeMap<_, _> = changes.iter().map(|family| (&family.key, family.clone())).collect();
        let families = Vec::from_iter(latest.into_values());
        let mut reviser = Reviser::new(&families, self.settings.match_inside);
        while !reviser.wanted().is_empty() {
            reviser.supply(reviser.wanted().into_iter().map(|name| self.sets[name].clone()).collect());
        }
        let (edits, growth) = reviser.finish();
        self.phrases = self.phrases.strict_add_signed(growth as isize);
        for edit in edits {
            assert_eq!(edit.is_new, !self.sets.contains_key(&edit.name), "{}", edit.name);
            let set = self.sets.entry(edit.name).or_default();
            set.phrases.retain(|phrase| !edit.removed.phrases.contains(phrase));
            set.branches.retain(|branch| !edit.removed.branches.contains(branch));
            set.phrases.extend(edit.added.phrases);
            set.branches.extend(edit.added.branches);
            set.phrases.sort_by(|a, b| {
                b.score.total_cmp(&a.score).then((a.text.len(), &a.text).cmp(&(b.text.len(), &b.text)))
            });
        }
    }

    pub fn answer(&self, query: &str, blocklist: &Blocklist) -> Vec<String> {
        let answer = sets::suggest(self, &self.settings, &Query::new(query), 10, blocklist, &Promotions::default());
        answer.iter().map(String::from).collect()
    }
}

impl Shelf for Store {
    fn get(&self, name: &str, need: Need) -> Option<Arc<ReadySet>> {
        let set = ReadySet::new(&self.sets[name], need == Need::Scores);
        let set = self.first_seen.get(name).filter(|_| need == Need::Way).map_or(set, |old| ReadySet::new(old, false));
        (name.len() <= self.reach).then(|| set.only_branches().filter(|_| need <= Need::Branches).unwrap_or(set).into())
    }

    fn fall_short(&self, _: &str) {
        self.fell_short.set(true);
    }

    fn spare(&self, name: &str) -> Option<Arc<ReadySet>> {
        self.get(name, Need::Phrases)
    }
}

/// The later a phrase comes, the more popular it is.
fn store(phrases: &[String]) -> Store {
    let mut mentions = Mentions::default();
    phrases.iter().zip(1..).for_each(|(text, score)| mentions.add(text, score.into(), Origin::Listed));
    Store::new(mentions, &IndexSettings::default())
}

fn numbered(start: &str, count: usize) -> Vec<String> {
    (0..count).map(|number| format!("{start} {number:03}")).collect()
}

fn family(text: &str, score: f64) -> Family {
    let phrase = (score > 0.0).then(|| Phrase { text: text.into(), score, in_catalog: false });
    Family { key: Folded::new(text), phrases: phrase.into_iter().collect() }
}

fn best(phrases: &[String]) -> Vec<String> {
    phrases.iter().rev().take(10).cloned().collect()
}

#[test]
fn a_cut_set_is_refilled_after_deletes_and_lower_scores() {
    let phrases = numbered("máy", 200);
    for score in [0.0, 0.5] {
        let mut store = store(&phrases);
        store.apply(&Vec::from_iter(phrases[140..].iter().map(|text| family(text, score))));
        store.reach = "p:may ".len();
        assert_eq!(store.answer("may", &Blocklist::default()), best(&phrases[..140]));
    }
}

#[test]
fn a_block_that_empties_a_set_does_not_shorten_the_list() {
    let phrases = [numbered("máy giặt", 20), numbered("máy vape", 300)].concat();
    let store = store(&phrases);
    assert_eq!(store.answer("may", &Blocklist::new(&[term("vape")])), best(&phrases[..20]));
    assert!(!store.fell_short.get());
}

#[test]
fn a_lookup_that_gives_up_on_too_many_branches_says_so() {
    let store = store(&Vec::from_iter(('一'..).take(300).map(|letter| format!("電子{letter} vape"))));
    assert!(store.answer("電子", &Blocklist::new(&[term("vape")])).is_empty() && store.fell_short.get());
}

#[test]
fn every_prefix_of_a_long_phrase_finds_it_and_needs_no_set() {
    let start = "điện thoại samsung galaxy chính hãng bảo hành mười hai tháng giao nhanh miễn phí toàn quốc";
    let phrases = numbered(start, 120);
    let store = store(&phrases);
    assert!(store.sets.len() < 20 * start.split(' ').count(), "{}", store.sets.len());
    for (end, _) in start.char_indices().skip(2) {
        assert_eq!(store.answer(&start[..end], &Blocklist::default()), best(&phrases), "{:?}", &start[..end]);
    }
    for phrase in &phrases {
        assert_eq!(store.answer(&format!("{phrase} "), &Blocklist::default()), [phrase.as_str()]);
        assert!(store.answer(&format!("{phrase} x"), &Blocklist::default()).is_empty());
    }
}

#[test]
fn a_reader_with_old_branches_finds_a_phrase_that_parts_from_one() {
    let mut store = store(&numbered("máy giặt", 60));
    store.apply(&[family("máy gắp", 99.0), family("nồi", 1.0)]);
    for (query, first) in [("may g", "máy gắp"), ("may ga", "máy gắp"), ("may gi", "máy giặt 059"), ("no", "nồi")]
    {
        assert_eq!(store.answer(query, &Blocklist::default())[0], first);
    }
}

#[test]
fn phrases_that_end_alike_are_split_too() {
    let phrases = Vec::from_iter((0..2000).map(|number| format!("{number} nam")));
    let store = store(&phrases);
    assert!(store.sets.values().all(|set| set.phrases.len() <= 50));
    assert_eq!(store.answer("nam ", &Blocklist::default()), best(&phrases));
}

#[test]
fn a_family_larger_than_a_set_stays_whole() {
    let marks = || "àáảãạăâầấ".chars();
    let phrases = Vec::from_iter(marks().flat_map(|a| marks().map(move |b| format!("b{a} b{b}"))));
    let mut store = store(&phrases);
    assert_eq!(store.answer("ba ba ", &Blocklist::default()), best(&phrases));
    assert!(store.sets.values().any(|set| set.phrases.len() == phrases.len()));
    store.apply(&[family("ba ba", 0.0)]);
    assert_eq!((store.phrases, store.answer("ba", &Blocklist::default())), (0, Vec::new()));
}

#[test]
fn a_set_further_up_stands_in_for_one_that_cannot_be_had() {
    let phrases = [numbered("áo len", 100), numbered("áo thun", 3)].concat();
    let mut store = store(&phrases);
    store.reach = "p:ao ".len();
    assert_eq!(store.answer("ao th", &Blocklist::default()), best(&phrases[100..]));
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn each_set_holds_the_best_of_its_prefix(
        batches in vec(vec(("(bbbb|bbba|bb|a)( [abя]{1,2}){0,3}", 0..5_u8), 0..300), 1..8),
    ) {
        let (mut store, mut scores) = (store(&[]), BTreeMap::new());
        for batch in batches {
            store.apply(&Vec::from_iter(batch.iter().map(|(text, score)| family(text, (*score).into()))));
            scores.extend(batch);
            let mut ranked = Vec::from_iter(scores.iter().filter(|(_, score)| **score > 0));
            ranked.sort_by_key(|(text, score)| (std::cmp::Reverse(**score), text.len()));
            prop_assert_eq!(store.phrases, ranked.len());
            // Names that go past the last word depend on a hash.
            for (name, set) in store.sets.iter().filter(|(name, _)| !name.contains('.')) {
                let matches = |text: &&String| match name.split_at(2) {
                    ("p:", prefix) => format!("{text} ").starts_with(prefix),
                    (_, "") => text.contains(' '),
                    (_, prefix) => format!("{text} ").contains(&format!(" {prefix}")),
                };
                let mut all = ranked.iter().map(|(text, _)| *text).filter(matches);
                prop_assert!(set.phrases.iter().map(|it| &it.text).eq(all.by_ref().take(50)), "{:?}", name);
                prop_assert!(all.next().is_none() || !set.branches.is_empty(), "{:?} looks complete", name);
            }
        }
    }
}

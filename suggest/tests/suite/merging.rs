//! How mentions become phrases.

use api::IndexSettings;
use autocomplete_suggest::Origin::{Catalog, Listed, Unproven};
use autocomplete_suggest::{Cutoff, Family, Mentions, Origin};
use proptest::prelude::*;

use crate::{mentions, seeded, top};

type Mention = (&'static str, f64, Origin);

fn families(all: &[Mention]) -> Vec<Family> {
    let mut mentions = Mentions::default();
    for &(text, score, origin) in all {
        mentions.add(text, score, origin);
    }
    mentions.into_families()
}

#[track_caller]
fn assert_merges(all: &[Mention], expected: &[(&str, f64)]) {
    let families = families(all);
    let phrases = families.iter().flat_map(|family| &family.phrases);
    assert_eq!(phrases.map(|phrase| (phrase.text.as_str(), phrase.score)).collect::<Vec<_>>(), expected);
}

#[test]
fn the_catalog_spells_a_phrase_and_else_most_people_do() {
    assert_merges(&[("iphone", 90.0, Listed), ("iPhone", 1.0, Catalog)], &[("iPhone", 91.0)]);
    assert_merges(&[("USB", 3.0, Listed), ("usb", 2.0, Listed), ("usb ", 2.0, Listed)], &[("usb", 7.0)]);
}

#[test]
fn unproven_searches_only_add_to_a_score() {
    assert_merges(&[("áo len", 9.0, Unproven), ("Áo len", 9.0, Unproven)], &[]);
    assert_merges(&[("ÁO LEN", 9.0, Unproven), ("áo len", 1.0, Listed)], &[("áo len", 10.0)]);
    assert_merges(&[("ao len", 9.0, Unproven), ("áo len", 1.0, Catalog)], &[("áo len", 1.0)]);
    assert_merges(&[("ao len", 1.0, Listed), ("áo len", 9.0, Unproven)], &[("ao len", 1.0)]);
}

#[test]
fn an_unmarked_phrase_gives_way_to_its_best_twin() {
    assert_merges(&[("ao len", 100.0, Listed), ("áo len", 10.0, Listed)], &[("áo len", 110.0)]);
    assert_merges(&[("ao len", 100.0, Listed), ("áo len", 9.0, Listed)], &[("ao len", 100.0), ("áo len", 9.0)]);
    assert_merges(
        &[("ao len", 100.0, Listed), ("ào len", 2.0, Listed), ("áo len", 1.0, Catalog)],
        &[("áo len", 101.0), ("ào len", 2.0)],
    );
    assert_merges(&[("dao", 1.0, Listed), ("đảo", 9.0, Catalog)], &[("đảo", 9.0), ("dao", 1.0)]);
}

#[test]
fn odd_mentions_are_harmless() {
    assert_merges(&[("🔥", 1.0, Listed), ("", 1.0, Listed)], &[]);
    assert_merges(
        &[("a", f64::MAX, Listed), ("a", f64::MAX, Listed), ("b", f64::NAN, Listed)],
        &[("a", f64::MAX), ("b", 0.0)],
    );
}

#[test]
fn the_most_popular_phrases_are_kept() {
    let phrases = [("ao d", 1.0), ("ao c", 2.0), ("ao b", 2.0), ("ao a", 3.0)];
    let keep = |max_phrases| mentions(&phrases).into_index(&IndexSettings { max_phrases, ..IndexSettings::default() });
    let (index, cutoff) = keep(2);
    assert_eq!(top(&index, "ao"), ["ao a", "ao b"]);
    assert_eq!(cutoff, Cutoff { kept: 2, dropped: 2, floor: 2.0 });
    assert_eq!(keep(4).1, Cutoff { kept: 4, dropped: 0, floor: 0.0 });
}

fn mention() -> impl Strategy<Value = Mention> {
    let text = prop::sample::select(&["hoa ly", "Hoa ly", "hòa ly", "hoà ly", "hoa lý", "hoa", "hóa"]);
    (text, prop::sample::select(&[0.1, 0.2, 0.3, 7.0]), prop::sample::select(&[Catalog, Listed, Unproven]))
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn the_order_of_mentions_does_not_matter(
        (all, shuffled) in prop::collection::vec(mention(), 0..20)
            .prop_flat_map(|all| (Just(all.clone()), Just(all).prop_shuffle())),
    ) {
        prop_assert_eq!(families(&all), families(&shuffled));
    }
}

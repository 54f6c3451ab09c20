//! Applying changes while others read.

use autocomplete_suggest::{Blocklist, Family, Folded, Phrase, Promotions, Query};

use crate::{index, term, top};

fn family(text: &str, score: f64) -> Family {
    Family { key: Folded::new(text), phrases: vec![Phrase { text: text.into(), score, in_catalog: false }] }
}

#[test]
fn a_family_replaces_every_phrase_with_its_key() {
    let index = index(&[("dầu", 3.0), ("dâu", 2.0), ("dầu gội", 1.0)]);
    index.apply(vec![family("dấu", 9.0), family("đậu", 0.5)]);
    assert_eq!(top(&index, "dau"), ["dầu gội", "đậu"]);
    index.apply(vec![Family { key: Folded::new("dau"), phrases: Vec::new() }]);
    assert_eq!((top(&index, "dau"), index.len()), (vec!["dầu gội".to_owned()], 1));
}

#[test]
fn readers_never_see_a_phrase_vanish_or_double() {
    let texts: Vec<String> = (0..9).map(|number| format!("áo {number}")).collect();
    let index = index(&texts.iter().map(|text| (text.as_str(), 1.0)).collect::<Vec<_>>());
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for round in 0..2000 {
                index.apply(vec![family(&texts[round % texts.len()], (round % 7) as f64)]);
            }
        });
        while !writer.is_finished() {
            let mut seen = top(&index, "ao");
            seen.sort();
            assert_eq!(seen, texts);
        }
    });
}

#[test]
fn a_repeated_short_query_follows_each_change_block_promotion_and_limit() {
    let index = index(&[("áo thun", 2.0), ("áo len", 1.0)]);
    let (nothing, thun) = (Blocklist::default(), Blocklist::new(&[term("thun")]));
    let (plain, sale) = (Promotions::default(), Promotions::new(["áo Tết"]));
    let ask = |limit, blocklist, promotions| {
        Vec::from_iter(index.suggest_promoting(&Query::new("ao"), limit, blocklist, promotions).iter()).join(", ")
    };
    assert_eq!(ask(10, &nothing, &plain), "áo thun, áo len");
    assert_eq!(ask(1, &nothing, &plain), "áo thun");
    assert_eq!(ask(10, &thun, &plain), "áo len");
    assert_eq!(ask(10, &thun, &sale), "áo Tết, áo len");
    assert_eq!(ask(10, &nothing, &plain), "áo thun, áo len");
    index.apply(vec![Family { key: Folded::new("áo len"), phrases: Vec::new() }]);
    assert_eq!(ask(10, &nothing, &plain), "áo thun");
}

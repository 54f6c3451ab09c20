//! What a blocked term hides.

use api::BlockedTerm;
use autocomplete_suggest::{Blocklist, Mentions, Origin};

use crate::{answer, index, term};

#[track_caller]
fn assert_blocks(term: BlockedTerm, hidden: &[&str], shown: &[&str]) {
    let blocklist = Blocklist::new(&[term]);
    hidden.iter().for_each(|phrase| assert!(blocklist.hides(phrase, false), "{phrase} is shown"));
    shown.iter().for_each(|phrase| assert!(!blocklist.hides(phrase, false), "{phrase} is hidden"));
}

#[test]
fn a_word_is_blocked_with_its_marks_or_in_a_phrase_with_none() {
    assert_blocks(
        term("súng"),
        &["SÚNG", "mua-súng!", "s\u{200b}úng", "súng+đạn", "mua sung"],
        &["bổ sung", "sừng", "súngx"],
    );
    assert_blocks(term("hoà"), &["hòa bình"], &["hóa học"]);
    assert_blocks(term("🔥"), &[], &["🔥 áo"]);
}

#[test]
fn signs_and_decoration_do_not_disguise_a_word() {
    assert_blocks(term("súng"), &["mua súng+ đạn", "súng+2", "sung#", "mua s̶ú̶n̶g̶", "s̵ú̵n̵g̵"], &["bổ sung+"]);
    assert_blocks(term("vape"), &["mua vape#", "mua v̲a̲p̲e̲"], &["mua vapé"]);
    assert_blocks(term("вейп"), &["в̲е̲й̲п̲"], &[]);
    assert_blocks(term("pháo nổ"), &["mua pháo+ nổ", "pháo nổ++"], &[]);
    assert_blocks(term("c++"), &["sách c++", "c++#", "c++17"], &["vitamin c", "c+", "c#"]);
    assert_blocks(BlockedTerm { except: vec!["s23+".into()], ..term("s23") }, &["ốp s23"], &["ốp s23+"]);

    let (index, blocklist) = (index(&[("mua vape#", 2.0), ("mua sách", 1.0)]), Blocklist::new(&[term("vape")]));
    for _before_and_after_preparing in 0..2 {
        assert_eq!(answer(&index, "mua", 10, &blocklist), ["mua sách"]);
        index.prepare(&blocklist);
    }
}

#[test]
fn the_catalog_is_trusted_to_have_its_marks() {
    let blocklist = Blocklist::new(&[term("súng")]);
    assert!(!blocklist.hides("sung kho", true));
    assert!(blocklist.hides("súng kho", true));
}

#[test]
fn a_product_that_gave_way_to_its_twin_returns_when_the_twin_is_blocked() {
    let mut mentions = Mentions::default();
    mentions.add("Mua sung", 1.0, Origin::Catalog);
    mentions.add("mua súng", 5.0, Origin::Listed);
    let index = mentions.into_index(&api::IndexSettings::default()).0;
    assert_eq!(answer(&index, "mua", 10, &Blocklist::default()), ["mua súng"]);
    assert_eq!(answer(&index, "mua", 10, &Blocklist::new(&[term("súng")])), ["Mua sung"]);
}

#[test]
fn several_words_match_with_only_some_of_their_marks() {
    assert_blocks(term("pháo nổ"), &["bán phao nô", "bán phao no"], &["pháo nở", "pháo hoa nổ", "nổ pháo"]);
}

#[test]
fn any_marks_hides_every_spelling() {
    assert_blocks(BlockedTerm { any_marks: true, ..term("súng") }, &["bổ sung", "sừng"], &["samsung"]);
}

#[test]
fn an_exception_excuses_only_the_occurrence_that_it_surrounds() {
    let except = vec!["súng massage".into(), "hoa súng".into(), "".into()];
    assert_blocks(
        BlockedTerm { except, ..term("súng") },
        &["súng", "súng massage và súng hơi", "hỏa súng", "massage súng"],
        &["mua súng massage", "sung massage", "Hoa Súng tím"],
    );
}

#[test]
fn fallbacks_reveal_nothing_and_a_block_can_be_undone() {
    let index = index(&[("mua súng hơi", 1.0)]);
    let blocklist = Blocklist::new(&[term("súng")]);
    for _before_and_after_preparing in 0..2 {
        for query in ["mua", "hoi mua", "mua snug"] {
            assert!(answer(&index, query, 10, &blocklist).is_empty());
            assert_eq!(answer(&index, query, 10, &Blocklist::default()), ["mua súng hơi"]);
        }
        index.prepare(&blocklist);
    }
}

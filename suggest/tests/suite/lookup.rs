//! Matching and order, beyond the examples in `matching.json`.

use api::IndexSettings;
use autocomplete_suggest::{Folded, Query};

use crate::{index, mentions, top};

#[test]
fn each_phrase_is_found_by_each_of_its_prefixes() {
    let exact = IndexSettings { any_word_order: false, typo_tolerance: false, ..IndexSettings::default() };
    let long = "điện thoại ".repeat(90) + "cũ";
    let phrases = [
        "Nồi chiên (không dầu) 4.5L",
        "áo+quần c++ Levi’s",
        "Donaudampfschiff Donaudampfer",
        "닭갈비 과자",
        "ข้าวผัด バッグ",
        &long,
    ];
    let index = mentions(&phrases.map(|phrase| (phrase, 1.0))).into_index(&exact).0;
    for phrase in phrases {
        for spelling in [phrase, &phrase.to_uppercase(), Folded::new(phrase).as_str()] {
            let prefixes = spelling.char_indices().map(|(at, c)| &spelling[..at + c.len_utf8()]);
            for prefix in prefixes.filter(|prefix| !Query::new(prefix).is_too_short()) {
                assert!(top(&index, prefix).iter().any(|found| found == phrase), "{prefix:?}");
            }
        }
    }
}

#[test]
fn a_query_needs_two_letters() {
    for short in ["", "a", "á", "a ", "++", "🔥🔥", "ㄱ", "バ", "茶"] {
        assert!(Query::new(short).is_too_short(), "{short}");
    }
    for enough in ["ao", "a 1", "c#", "가", "緑茶"] {
        assert!(!Query::new(enough).is_too_short(), "{enough}");
    }
}

#[test]
fn a_finished_word_agrees_only_with_the_same_marks() {
    let index = index(&[("dầu tây", 9.0), ("dâu tây", 1.0)]);
    assert_eq!(top(&index, "dâu"), ["dầu tây", "dâu tây"]);
    assert_eq!(top(&index, "dâu t"), ["dâu tây", "dầu tây"]);
}

#[test]
fn a_typed_tone_settles_the_marks_of_its_letter() {
    assert_eq!(top(&index(&[("bằng lái", 9.0), ("bàn ăn", 1.0)]), "bàn"), ["bàn ăn", "bằng lái"]);
    assert_eq!(top(&index(&[("tiền tệ", 9.0), ("tiếng anh", 1.0)]), "tié"), ["tiếng anh", "tiền tệ"]);
}

#[test]
fn an_unfinished_word_agrees_with_what_it_may_become() {
    // Against a more popular phrase that matches but never agrees.
    let agrees = |typed: &str, word: &str| {
        let rival = format!("{}zz", Folded::new(typed).as_str());
        top(&index(&[(&rival, 9.0), (word, 1.0)]), typed)[0] == word
    };
    for pair in
        ["ướ ước", "hò hoà", "hòa hoàng", "thú thuý", "tú túi", "đâ đầu", "dâ dầu", "tuô tuổi", "dí días", "cré créé"]
    {
        assert!(pair.split_once(' ').is_some_and(|(typed, word)| agrees(typed, word)), "{pair}");
    }
    for pair in ["dầu đầu", "dâ đâu", "tủ tuổi", "thú thuế", "ví viết", "sứ sướng", "thúy thuyết", "tò toàn", "gì giày"]
    {
        assert!(pair.split_once(' ').is_some_and(|(typed, word)| !agrees(typed, word)), "{pair}");
    }
    assert_eq!(top(&index(&[("dá quý", 9.0), ("đá quý", 1.0)]), "đá+"), ["đá quý", "dá quý"]);
}

#[test]
fn longer_words_do_not_crowd_out_a_short_one() {
    let texts: Vec<String> = (0..60)
        .flat_map(|number| [format!("việt {number}"), format!("vị {number}"), format!("xem video {number}")])
        .collect();
    let phrases: Vec<_> =
        texts.iter().map(|text| (text.as_str(), 9.0)).chain([("ví da", 1.0), ("bóp ví", 2.0)]).collect();
    assert_eq!(top(&index(&phrases), "ví")[..3], ["ví da", "bóp ví", "vị 0"]);
    assert_eq!(top(&index(&phrases), "ví ")[..3], ["ví da", "bóp ví", "vị 0"]);
}

#[test]
fn of_equally_popular_phrases_the_shorter_comes_first() {
    let index = index(&["Lang Chánh", "Lang Sơn", "Lang Minh", "Lăng"].map(|name| (name, 1.0)));
    assert_eq!(top(&index, "lang"), ["Lăng", "Lang Minh", "Lang Sơn", "Lang Chánh"]);
}

#[test]
fn a_slip_in_spacing_comes_before_other_typos() {
    let index = index(&[("iphone 5", 500.0), ("iphone 15", 100.0), ("ốp iphone 5", 50.0), ("ốp iphone 15", 10.0)]);
    assert_eq!(top(&index, "iphone15"), ["iphone 15", "iphone 5", "ốp iphone 15", "ốp iphone 5"]);
}

#[test]
fn marks_are_judged_among_fifty_matches() {
    let texts: Vec<String> = (0..49).map(|number| format!("bán {number}")).collect();
    let phrases: Vec<_> = texts.iter().map(|text| (text.as_str(), 2.0)).chain([("bàn học", 1.0)]).collect();
    assert_eq!(top(&index(&phrases), "bàn")[0], "bàn học");
}

#[test]
fn typos_are_allowed_by_length() {
    let index = index(&[("bluetooth speaker", 1.0)]);
    for found in ["bleu", "lbue", "xlue", "bluetoothspe", "blue tooth", "bleutooht s", "blutoth spe", "spaek"] {
        assert_eq!(top(&index, found), ["bluetooth speaker"], "{found}");
    }
    for missed in ["bul", "bleutto", "blxxtxoth"] {
        assert!(top(&index, missed).is_empty(), "{missed}");
    }
}

#[test]
fn settings_turn_features_off() {
    let with = |settings| mentions(&[("áo thun nam", 1.0)]).into_index(&settings).0;
    let all = IndexSettings::default;
    let finds = |settings| {
        let index = with(settings);
        ["thun", "nam ao", "ao thnu"].map(|query| !top(&index, query).is_empty())
    };
    assert_eq!(finds(all()), [true, true, true]);
    assert_eq!(finds(IndexSettings { match_inside: false, ..all() }), [false, true, true]);
    assert_eq!(finds(IndexSettings { any_word_order: false, ..all() }), [true, false, true]);
    assert_eq!(finds(IndexSettings { typo_tolerance: false, ..all() }), [true, true, false]);
}

#[test]
fn words_of_every_length_come_back_whole() {
    for length in 1..40 {
        let word: String =
            "ab".chars().chain("ệx".chars().cycle().take(length / 4)).chain("z".repeat(length % 4).chars()).collect();
        let phrase = format!("{word} {word}");
        assert_eq!(top(&index(&[(&phrase, 1.0)]), &format!("{word} a")), [phrase]);
    }
}

#[test]
fn two_typos_are_found_among_more_pairs_of_near_words_than_could_be_tried() {
    let near = |word: &'static str| {
        (0..word.len()).flat_map(move |at| ('a'..='w').map(move |c| format!("{}{c}{}", &word[..at], &word[at + 1..])))
    };
    let mut phrases: Vec<_> = near("xyzx").flat_map(|a| near("zyxz").map(move |b| format!("{a} {b} other"))).collect();
    phrases.extend(["xyzw zyxw tail end", "rest xyzx zyxz more", "a tail end"].map(String::from));
    let index = index(&phrases.iter().map(|phrase| (phrase.as_str(), 1.0)).collect::<Vec<_>>());
    assert_eq!(top(&index, "xyzx zyxz tail e"), ["xyzw zyxw tail end"]);
}

#[test]
fn words_in_any_order_are_found_in_each_round_of_candidates() {
    let mut phrases: Vec<_> = (0..8000).flat_map(|n| [format!("red {n}"), format!("{n} shirt")]).collect();
    let wanted = [3, 300, 3000, 15_000].map(|rank| {
        phrases[rank] = format!("red {rank} shirt");
        phrases[rank].clone()
    });
    let index = index(
        &phrases.iter().zip(0..).map(|(phrase, rank)| (phrase.as_str(), 1e6 - f64::from(rank))).collect::<Vec<_>>(),
    );
    assert_eq!(top(&index, "shirt red"), wanted);
}

//! Folding, identity, tidying, cutting and highlighting.

use api::IndexSettings;
use autocomplete_suggest::{Blocklist, Folded, Identity, Query, cut_at_word, tidy};
use proptest::prelude::*;
use unicode_normalization::{UnicodeNormalization, is_nfc};
use unicode_segmentation::UnicodeSegmentation;

use crate::sets::Store;
use crate::{answer, index, mentions, seeded, term, top};

#[test]
fn folding() {
    for (text, folded) in [
        ("ĐIỆN thoại Ðồng", "dien thoai dong"),
        ("Straße İSTANBUL ışık", "strasse istanbul isik"),
        ("Łódź Ørsted Œuvre", "lodz orsted oeuvre"),
        ("ｉＰｈｏｎｅ　１７＋", "iphone 17+"),
        ("𝐒𝐚𝐥𝐞 500㎖ 20m²", "sale 500ml 20m2"),
        ("Lego™City®", "lego city"),
        ("L'Oréal Levi’s d´or", "loreal levis dor"),
        ("c++ c# #1 +84 áo+quần", "c++ c# 1 84 ao quan"),
        ("Pro+5G c++17 8GB+128GB 1+1", "pro+ 5g c++ 17 8gb 128gb 1 1"),
        ("so\u{ad}f\u{200b}t\0", "soft"),
        ("1️⃣2️⃣ 👨‍👩‍👧", "1 2"),
        ("ΟΔΟΣ οδός", "οδοσ οδοσ"),
        ("Ёлка мой", "елка мои\u{306}"),
        ("كِتَـاب", "كتاب"),
        ("ข้าว काम", "ข้าว काम"),
        ("과 닭 ㅄ", "ㄱㅗㅏ ㄷㅏㄹㄱ ㅂㅅ"),
        (" -\u{301} 🔥 ", ""),
    ] {
        assert_eq!(Folded::new(text).as_str(), folded, "{text:?}");
    }
}

#[test]
fn every_lone_jamo_folds_to_modern_keys() {
    for jamo in 'ㄱ'..='ㅣ' {
        assert!(Folded::new(&jamo.to_string()).as_str().chars().all(|key| ('ㄱ'..='ㅣ').contains(&key)), "{jamo}");
    }
}

#[test]
fn identity() {
    for (a, b) in
        [("hoà", "HÒA"), ("thuỷ", "thủy"), ("qùa", "quà"), ("tòan", "toàn"), ("t-shirt", "T shirt"), ("İZ", "iz")]
    {
        assert_eq!(Identity::new(a), Identity::new(b));
    }
    for (a, b) in [
        ("dầu", "dâu"),
        ("đá", "dá"),
        ("hòa", "hóa"),
        ("papá", "pápa"),
        ("créé", "crée"),
        ("バ", "ハ"),
        ("s23", "s23+"),
        ("Note 12 Pro+5G", "Note 12 Pro 5G"),
    ] {
        assert_ne!(Identity::new(a), Identity::new(b));
    }
}

#[test]
fn tidying() {
    for (text, tidied) in [
        ("\u{feff} a\u{301}o\t\r\n\u{a0}len\0 ", "áo len"),
        ("a \u{200b} b\u{202e}", "a b"),
        ("a\u{200d}\u{301}\u{fe0f}", "á"),
        ("\u{3164}", ""),
    ] {
        assert_eq!(tidy(text), tidied);
    }
    let england = "🏴\u{e0067}\u{e0062}\u{e0065}\u{e006e}\u{e0067}\u{e007f}";
    for kept in ["👩🏽‍💻 ❤️‍🔥 1️⃣", england, "می\u{200c}خواهم", "क्\u{200d}ष", "葛\u{e0100}", "ｉ™"]
    {
        assert_eq!(tidy(kept), kept);
    }
}

/// Quadratic work would take hours.
#[test]
fn long_runs_of_marks_take_linear_time() {
    let [above, below] = ["\u{301}", "\u{323}"].map(|mark| mark.repeat(100_000));
    let (typed, ordered) = (format!("я{above}{below}"), format!("я{below}{above}"));
    assert!(tidy(&typed) == ordered && Folded::new(&typed).as_str() == ordered);
    assert!(Identity::new(&typed).as_str() == ordered);
    for piece in ["\u{301}\u{200d}\u{323}", "\u{fe0f}\u{338}", "+a", "+", "a+1", "("] {
        let text = format!("a{}", piece.repeat(50_000));
        assert!(!Identity::new(&tidy(&text)).as_str().is_empty() && cut_at_word(&text, 60).len() < 240);
    }
}

#[test]
fn cutting() {
    for (text, max_chars, cut) in [
        ("Áo thun (nam", 12, "Áo thun (nam"),
        ("Áo thun nam", 7, "Áo thun"),
        ("Áo thun nam", 10, "Áo thun"),
        ("Áo thun, nam", 9, "Áo thun"),
        ("Áo thun - nam", 10, "Áo thun"),
        ("Galaxy S23+ + ốp lưng", 14, "Galaxy S23+"),
        ("Màn hình 27\" IPS", 13, "Màn hình 27\""),
        ("PC (i5) mới (RAM [8GB] SSD 1TB)", 27, "PC (i5) mới"),
        ("[Hàng mới về hôm nay] Áo", 13, "[Hàng mới về"),
        ("🔥 ステンレスボトル", 5, "🔥 ステン"),
        ("ข้าวข้าว", 5, "ข้าว"),
        ("A 手机壳手机壳手机壳手机壳", 9, "A 手机壳手机壳手"),
        ("Áo (màu xanh, cổ tròn, tay dài)", 22, "Áo (màu xanh, cổ tròn"),
        ("abc", 0, ""),
    ] {
        assert_eq!(cut_at_word(text, max_chars), cut);
    }
}

#[test]
fn highlighting() {
    let cases: [(&str, &str, &[[u32; 2]]); 10] = [
        ("ao th", "Áo thun", &[[0, 5]]),
        ("ao ", "Áo thun", &[[0, 2]]),
        ("thu", "🔥 Áo thun", &[[6, 9]]),
        ("bàn", "bán bàn", &[[4, 7]]),
        ("levis", "Levi’s 501", &[[0, 6]]),
        ("stras", "Straße", &[[0, 5]]),
        ("갑", "가방끈", &[[0, 2]]),
        ("ao+", "áo+quần", &[[0, 2]]),
        ("ao thn", "Áo thun", &[[0, 2]]),
        ("xyz", "Áo thun", &[]),
    ];
    for (query, suggestion, ranges) in cases {
        assert_eq!(Query::new(query).highlights(suggestion), ranges, "{query:?}");
    }
}

/// Any characters, but mostly those that rules treat specially.
fn awkward_text() -> impl Strategy<Value = String> {
    const AWKWARD: &str = "aeoiİıßđÐ1 \t+#'´-(½ﷺ™↔🏴❤е가ㄱ각กハﾞकα\0\u{301}\u{323}\u{302}\u{307}\u{332}\u{338}\u{345}\u{34f}\u{93c}\u{94d}\
        \u{e38}\u{e48}\u{e33}\u{3099}\u{20e3}\u{200b}\u{200d}\u{fe0f}\u{e0067}\u{1ffd}\u{2000}";
    let awkward = prop::sample::select(AWKWARD.chars().collect::<Vec<_>>());
    prop::collection::vec(prop_oneof![4 => awkward, 1 => any::<char>()], 0..12).prop_map(String::from_iter)
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn forms_are_stable(text in awkward_text()) {
        let (tidied, folded, identity) = (tidy(&text), Folded::new(&text), Identity::new(&text));
        prop_assert!(is_nfc(&tidied) && !tidied.contains(char::is_control) && !tidied.contains("  "));
        prop_assert_eq!(&tidy(&tidied), tidied.trim());
        for same in [tidied, text.nfd().collect()] {
            prop_assert_eq!(&Folded::new(&same), &folded);
            prop_assert_eq!(&Identity::new(&same), &identity);
        }
        prop_assert_eq!(&Folded::new(identity.as_str()), &folded);
        prop_assert_eq!(&Folded::new(folded.as_str()), &folded);
        prop_assert!(!folded.as_str().contains('\0'));
    }

    #[test]
    fn a_cut_is_a_short_prefix(text in awkward_text(), max_chars in 0..12_usize) {
        let cut = cut_at_word(&text, max_chars);
        prop_assert!(text.starts_with(cut) && cut.chars().count() <= max_chars);
    }

    #[test]
    fn any_text_is_safe(phrase in awkward_text(), query in awkward_text()) {
        let index = index(&[(&phrase, 1.0)]);
        answer(&index, &query, 10, &Blocklist::new(&[term(&query)]));
        for query in [&query, &phrase] {
            let bounds = Query::new(query).highlights(&phrase).concat();
            prop_assert!(bounds.is_sorted() && bounds.iter().all(|&at| at as usize <= phrase.encode_utf16().count()));
        }
        if !Query::new(&phrase).is_too_short() {
            prop_assert_eq!(top(&index, &phrase), [tidy(&phrase)]);
        }
    }

    #[test]
    fn a_phrase_is_found_by_each_prefix_with_and_without_marks(phrase in awkward_text()) {
        let mut store = Store::new(mentions(&[(&phrase, 1.0)]), &IndexSettings::default());
        let exact = IndexSettings { any_word_order: false, typo_tolerance: false, ..IndexSettings::default() };
        let (index, shown) = (mentions(&[(&phrase, 1.0)]).into_index(&exact).0, tidy(&phrase));
        store.apply(&mentions(&[(&phrase, 2.0)]).into_families());
        for spelling in [&shown, Folded::new(&phrase).as_str()] {
            let prefixes = spelling.grapheme_indices(true).map(|(at, last)| &spelling[..at + last.len()]);
            for prefix in prefixes.filter(|prefix| !Query::new(&prefix.replace(['+', '#'], "")).is_too_short()) {
                prop_assert_eq!(top(&index, prefix), [shown.as_str()], "{:?}", prefix);
                prop_assert_eq!(store.answer(prefix, &Blocklist::default()), [shown.as_str()], "{:?}", prefix);
            }
        }
    }
}

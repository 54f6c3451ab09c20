//! Promoted phrases.

use api::IndexSettings;
use autocomplete_suggest::{Blocklist, Promotions, Query};

use crate::{mentions, term};

#[test]
fn promoted_phrases_that_match_come_first() {
    let phrases = [("iphone 15", 90.0), ("iphone 17", 5.0), ("ốp lưng iphone", 50.0), ("áo thun", 1.0)];
    let promotions = Promotions::new(["Sạc  iPhone", "iPhone 17", "iPhone Air", "IPHONE 17", "iPhone vape", "🔥"]);
    let blocklist = Blocklist::new(&[term("vape")]);
    let all = ["iPhone 17", "iPhone Air", "Sạc iPhone", "iphone 15", "ốp lưng iphone"];
    for (match_inside, query, limit, expected) in [
        (true, "iph", 10, &all[..]),
        (true, "iph", 4, &all[..4]),
        (true, "iph", 1, &all[..1]),
        (true, "ihpone", 10, &all),
        (false, "iph", 10, &["iPhone 17", "iPhone Air", "iphone 15"]),
        (true, "iphone 15", 10, &["iphone 15"]),
        (true, "iphone a", 10, &["iPhone Air"]),
        (true, "vap", 10, &[]),
        (true, "ao", 10, &["áo thun"]),
        (true, "i", 10, &[]),
    ] {
        let index = mentions(&phrases).into_index(&IndexSettings { match_inside, ..IndexSettings::default() }).0;
        for _ in ["before it is prepared", "after"] {
            let answer = index.suggest_promoting(&Query::new(query), limit, &blocklist, &promotions);
            assert_eq!(Vec::from_iter(answer.iter()), expected, "{query:?}");
            index.prepare(&blocklist);
        }
    }
}

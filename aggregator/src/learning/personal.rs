//! Spots personal data that shoppers paste into a search box.

use std::sync::LazyLock;

use regex::Regex;
use suggest::Folded;

static EMAIL_OR_FOREIGN_PHONE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\w\s?[@＠]\s?\p{L}[\w-]*\s?[.．]\s?\p{L}{2}|\w[@＠]\w+[.．]\p{L}{2}|[+＋]\d(?:[ .()-]{0,2}\d){7}|\b\d{3}(?:\) ?|[.-])\d{3}[.-]\d{4}\b")
        .expect("the pattern is valid")
});
static DIGIT_GROUPS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("[0-9]+(?: [0-9]+)*").expect("the pattern is valid"));

/// Whether a short text holds an e-mail address, a phone number or a card number.
pub fn is_personal(text: &str, folded: &Folded) -> bool {
    // The pattern is slow on text that is not ASCII, and most searches have nothing that it could match.
    let is_suspect = text.contains(|c: char| c.is_numeric() || matches!(c, '@' | '＠'));
    (is_suspect && EMAIL_OR_FOREIGN_PHONE.is_match(text))
        || DIGIT_GROUPS.find_iter(folded.as_str()).any(|run| {
            // Other numbers may stand on either side, as in "size 39 0912 345 678".
            let groups: Vec<&str> = run.as_str().split(' ').collect();
            (1..=groups.len()).flat_map(|size| groups.windows(size)).any(|span| is_phone(span) || is_card(span))
        })
}

fn is_phone(groups: &[&str]) -> bool {
    let digits = groups.concat();
    let national = digits.starts_with('0') && (10..=11).contains(&digits.len());
    let vietnamese =
        digits.trim_start_matches('0').strip_prefix("84").is_some_and(|rest| (9..=10).contains(&rest.len()));
    national || vietnamese || (groups.len() == 1 && (9..=11).contains(&digits.len()))
}

fn is_card(groups: &[&str]) -> bool {
    let digits = groups.concat();
    // One list of shoe sizes in ten passes Luhn's check, but no card is written in pairs.
    let grouped_like_a_card = groups[..groups.len() - 1].iter().all(|group| group.len() >= 4);
    let doubled = |digit: u32| digit * 2 / 10 + digit * 2 % 10;
    let luhn: u32 = (digits.bytes().rev().map(|byte| u32::from(byte - b'0')).enumerate())
        .map(|(place, digit)| if place % 2 == 1 { doubled(digit) } else { digit })
        .sum();
    (15..=19).contains(&digits.len()) && grouped_like_a_card && luhn.is_multiple_of(10)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_addresses_phones_and_cards() {
        for text in [
            "an.nguyen@example.com",
            "gửi cho an @ example.vn",
            "an@163.com",
            "0912345678",
            "sđt0912.345.678",
            "size 39 0912 345 678",
            "(028) 3822 1234",
            "+84 912 345 678",
            "84912345678",
            "+44 20 7946 0958",
            "415-555-0132",
            "(415) 555-0132",
            "０９１２３４５６７８",
            "4111111111111111",
            "thẻ 4111-1111-1111-1111 12/28",
            "3782 822463 10005",
        ] {
            assert!(is_personal(text, &Folded::new(text)), "{text}");
        }
    }

    #[test]
    fn leaves_what_shoppers_search_for() {
        for text in [
            "iphone 17 pro 256 512",
            "galaxy s23+ 256 512 1024",
            "8934563138165",
            "4111111111111112",
            "giày size 36 37 38 39 40 41 42 44",
            "màn hình 2560x1440@144hz",
            "cpu i5 @ 2.5ghz",
            "tủ lạnh dưới 10.000.000",
        ] {
            assert!(!is_personal(text, &Folded::new(text)), "{text}");
        }
    }
}

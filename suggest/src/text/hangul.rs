//! Hangul as the keys of the standard two-set keyboard.
//!
//! While `가방` is typed the screen shows `갑`, so a final consonant must equal an initial one, and a compound must
//! equal its two keys.

/// From U+1100.
const INITIALS: [&str; 19] =
    ["ㄱ", "ㄲ", "ㄴ", "ㄷ", "ㄸ", "ㄹ", "ㅁ", "ㅂ", "ㅃ", "ㅅ", "ㅆ", "ㅇ", "ㅈ", "ㅉ", "ㅊ", "ㅋ", "ㅌ", "ㅍ", "ㅎ"];
/// From U+1161.
#[rustfmt::skip]
const VOWELS: [&str; 21] = [
    "ㅏ", "ㅐ", "ㅑ", "ㅒ", "ㅓ", "ㅔ", "ㅕ", "ㅖ", "ㅗ", "ㅗㅏ", "ㅗㅐ",
    "ㅗㅣ", "ㅛ", "ㅜ", "ㅜㅓ", "ㅜㅔ", "ㅜㅣ", "ㅠ", "ㅡ", "ㅡㅣ", "ㅣ",
];
/// From U+11A8.
#[rustfmt::skip]
const FINALS: [&str; 27] = [
    "ㄱ", "ㄲ", "ㄱㅅ", "ㄴ", "ㄴㅈ", "ㄴㅎ", "ㄷ", "ㄹ", "ㄹㄱ", "ㄹㅁ", "ㄹㅂ", "ㄹㅅ", "ㄹㅌ", "ㄹㅍ",
    "ㄹㅎ", "ㅁ", "ㅂ", "ㅂㅅ", "ㅅ", "ㅆ", "ㅇ", "ㅈ", "ㅊ", "ㅋ", "ㅌ", "ㅍ", "ㅎ",
];

/// The keys that type a conjoining jamo.
pub(super) fn keystrokes(jamo: char) -> Option<&'static str> {
    Some(match jamo as usize {
        code @ 0x1100..=0x1112 => INITIALS[code - 0x1100],
        code @ 0x1161..=0x1175 => VOWELS[code - 0x1161],
        code @ 0x11A8..=0x11C2 => FINALS[code - 0x11A8],
        // A lone `ㅀ` or `ㅄ` decomposes to an archaic initial.
        0x111A => "ㄹㅎ",
        0x1121 => "ㅂㅅ",
        _ => return None,
    })
}

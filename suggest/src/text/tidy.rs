//! The form in which a phrase is shown.

use std::borrow::Cow;
use std::sync::LazyLock;

use icu_properties::props::{
    BinaryProperty, Emoji, EnumeratedProperty, ExtendedPictographic, JoinControl, Script, VariationSelector,
};
use unicode_normalization::char::{canonical_combining_class, is_combining_mark};
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

use super::atom::is_invisible;

/// The display form: NFC, single spaces, trimmed, and no invisible character but those that shape a script or an emoji.
///
/// ```
/// # use autocomplete_suggest::tidy;
/// assert_eq!(tidy("\u{200b} A\u{301}o\u{a0} thun\0\n"), "Áo thun");
/// ```
pub fn tidy(text: &str) -> String {
    tidied(text).into_owned()
}

/// [`tidy`], without a copy of text that is plainly tidy already.
pub(crate) fn tidied(text: &str) -> Cow<'_, str> {
    if is_plainly_tidy(text) {
        return Cow::Borrowed(text);
    }
    // Composing can change what an invisible character follows, and removing one can let two others compose.
    let mut tidy: String = without_clutter(text).nfc().collect();
    loop {
        let again = without_clutter(&tidy);
        if again == tidy {
            return Cow::Owned(tidy);
        }
        tidy = again.nfc().collect();
    }
}

fn is_plainly_tidy(text: &str) -> bool {
    static PLAIN: LazyLock<Vec<bool>> = LazyLock::new(|| ('\0'..'\u{2000}').map(is_plain).collect());
    let plain = PLAIN.as_slice();
    let mut previous = ' ';
    let all_plain = text.chars().all(|c| {
        let doubled = (c == ' ') & (std::mem::replace(&mut previous, c) == ' ');
        !doubled && plain.get(c as usize).copied().unwrap_or_else(|| is_plain(c))
    });
    all_plain && previous != ' '
}

/// Whether tidying leaves `c` alone, whatever stands beside it.
fn is_plain(c: char) -> bool {
    let is_stable = canonical_combining_class(c) == 0 && is_nfc_quick([c].into_iter()) == IsNormalized::Yes;
    is_stable && !is_invisible(c) && (c == ' ' || !c.is_whitespace())
}

fn without_clutter(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    let (mut base, mut previous) = (' ', ' ');
    for c in text.chars().map(|c| if c.is_whitespace() { ' ' } else { c }) {
        let invisible = is_invisible(c);
        if (c == ' ' && previous == ' ') || (invisible && !shapes(c, base, previous)) {
            continue;
        }
        if !invisible && !is_combining_mark(c) {
            base = c;
        }
        previous = c;
        kept.push(c);
    }
    kept.truncate(kept.trim_end().len());
    kept
}

/// Whether an invisible character changes how `base`, the last letter or symbol before it, is drawn.
fn shapes(invisible: char, base: char, previous: char) -> bool {
    const FLAG: char = '🏴';
    const FLAG_TAGS: std::ops::RangeInclusive<char> = '\u{E0020}'..='\u{E007F}';

    let script = Script::for_char(base);
    let is_simple =
        matches!(script, Script::Common | Script::Latin | Script::Greek | Script::Cyrillic | Script::Hangul);
    if JoinControl::for_char(invisible) {
        let is_emoji = !base.is_ascii() && (Emoji::for_char(base) || ExtendedPictographic::for_char(base));
        previous != invisible && (is_emoji || !is_simple)
    } else if VariationSelector::for_char(invisible) {
        previous == base && (Emoji::for_char(base) || !is_simple)
    } else {
        base == FLAG && FLAG_TAGS.contains(&invisible)
    }
}

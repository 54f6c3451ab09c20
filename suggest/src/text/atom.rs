//! What one character means for matching.

use std::ops::Range;
use std::sync::LazyLock;

use icu_casemap::CaseMapper;
use icu_properties::props::{
    BinaryProperty, ChangesWhenCasefolded, DefaultIgnorableCodePoint, EnumeratedProperty, ExtendedPictographic,
    GeneralCategory, GeneralCategoryGroup, Script,
};
use unicode_normalization::char::{decompose_canonical, decompose_compatible};

use super::hangul;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Atom {
    /// A letter or digit whose marks people leave off.
    Loose(char, Marks),
    /// A letter that a mark would turn into another.
    Strict(char),
    Mark(char),
    /// `+` or `#`.
    Sign(char),
    /// Anything that separates words.
    Gap,
}

/// The marks on a loose letter, as a set. The marks of any one script get a bit each.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Marks(u64);

impl Marks {
    pub const NONE: Self = Self(0);
    /// Vietnamese tones: grave, acute, tilde, hook above and dot below.
    const TONES: Self = Self::NONE.with('\u{300}').with('\u{301}').with('\u{303}').with('\u{309}').with('\u{323}');
    pub const STROKE: Self = Self::NONE.with('\u{335}');
    const CHARS: Range<char> = '\u{300}'..'\u{340}';

    pub const fn with(self, mark: char) -> Self {
        Self(self.0 | 1 << (mark as u32 % 64))
    }

    pub fn includes(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub fn has_tone(self) -> bool {
        self.0 & Self::TONES.0 != 0
    }

    /// Removes the tone, and returns it.
    pub fn take_tone(&mut self) -> Self {
        let tone = self.0 & Self::TONES.0;
        self.0 ^= tone;
        Self(tone)
    }

    pub fn extend(&mut self, other: Self) {
        self.0 |= other.0;
    }

    /// One combining character for each mark, in a fixed order.
    pub fn chars(mut self) -> impl Iterator<Item = char> {
        std::iter::from_fn(move || {
            let bit = (self.0 != 0).then(|| self.0.trailing_zeros())?;
            self.0 &= self.0 - 1;
            char::from_u32(Self::CHARS.start as u32 + bit)
        })
    }

    /// Whether [`Self::chars`] can yield `c`.
    pub fn is_written_as(c: char) -> bool {
        Self::CHARS.contains(&c)
    }
}

/// Characters that leave no trace: not in matching, and seldom on screen.
pub(super) fn is_invisible(c: char) -> bool {
    !c.is_whitespace() && (c.is_control() || DefaultIgnorableCodePoint::for_char(c))
}

/// Unicode has no property for what people type as an apostrophe.
fn is_apostrophe(c: char) -> bool {
    matches!(c, '\'' | '’' | '‘' | '`' | '´' | 'ʼ' | 'ʻ')
}

/// Lines and ornaments, as in `v̲a̲p̲e̲`: the general combining marks that are part of no precomposed letter.
fn is_decoration(c: char) -> bool {
    match c as u32 {
        0x300..=0x304 | 0x306..=0x30C | 0x30F | 0x311 | 0x313 | 0x314 | 0x31B => false,
        0x323..=0x328 | 0x32D | 0x32E | 0x330 | 0x331 | 0x342 | 0x345 => false,
        0x300..=0x36F | 0x1AB0..=0x1AFF | 0x1DC0..=0x1DFF | 0x20D0..=0x20FF | 0xFE20..=0xFE2F => {
            GeneralCategory::for_char(c) == GeneralCategory::NonspacingMark
        }
        _ => false,
    }
}

/// The general rule.
pub(super) fn atoms(c: char, emit: &mut impl FnMut(Atom)) {
    decompose_canonical(c, |c| {
        // These two come before compatibility forms, which would turn `™` into letters and `´` into a space.
        if ExtendedPictographic::for_char(c) {
            emit(Atom::Gap);
        } else if !is_apostrophe(c) {
            decompose_compatible(c, |c| fold_case(c, emit));
        }
    });
}

fn fold_case(c: char, emit: &mut impl FnMut(Atom)) {
    if !ChangesWhenCasefolded::for_char(c) || GeneralCategory::for_char(c) == GeneralCategory::NonspacingMark {
        return classify(c, emit);
    }
    for folded in CaseMapper::new().fold_string(c.encode_utf8(&mut [0; 4])).chars() {
        decompose_compatible(folded, |c| classify(c, emit));
    }
}

fn classify(c: char, emit: &mut impl FnMut(Atom)) {
    const ALPHANUMERIC: GeneralCategoryGroup = GeneralCategoryGroup::Letter.union(GeneralCategoryGroup::Number);
    const ARABIC_STRETCH: char = '\u{640}';

    if let Some(keys) = hangul::keystrokes(c) {
        return keys.chars().for_each(|key| emit(Atom::Strict(key)));
    }
    if is_invisible(c) || is_apostrophe(c) || is_decoration(c) || c == ARABIC_STRETCH {
        return;
    }
    if let Some((letters, marks)) = plain_latin(c) {
        return letters.chars().for_each(|letter| emit(Atom::Loose(letter, marks)));
    }
    emit(match GeneralCategory::for_char(c) {
        GeneralCategory::NonspacingMark | GeneralCategory::SpacingMark => Atom::Mark(c),
        category if ALPHANUMERIC.contains(category) && has_optional_marks(c) => Atom::Loose(c, Marks::NONE),
        category if ALPHANUMERIC.contains(category) => Atom::Strict(c),
        _ if matches!(c, '+' | '#') => Atom::Sign(c),
        _ => Atom::Gap,
    });
}

/// Greek capitals drop their accents, Arabic and Hebrew their vowels, and Russian the dots of `ё`.
fn has_optional_marks(letter: char) -> bool {
    let script = Script::for_char(letter);
    matches!(script, Script::Latin | Script::Greek | Script::Arabic | Script::Hebrew | Script::Common) || letter == 'е'
}

/// Latin letters that are typed as plain ones, although Unicode gives them no decomposition.
fn plain_latin(letter: char) -> Option<(&'static str, Marks)> {
    Some(match letter {
        'đ' | 'ð' | 'ɖ' => ("d", Marks::STROKE),
        'ħ' => ("h", Marks::STROKE),
        'ł' => ("l", Marks::STROKE),
        'ø' => ("o", Marks::STROKE),
        'ŧ' => ("t", Marks::STROKE),
        'ı' => ("i", Marks::NONE),
        'æ' => ("ae", Marks::NONE),
        'œ' => ("oe", Marks::NONE),
        _ => return None,
    })
}

/// The general rule's answers for the Latin blocks, wherever the answer is a single atom.
pub(super) struct Shortcuts(Vec<Option<Atom>>);

impl Shortcuts {
    const LOW: Range<usize> = 0..0x250;
    const HIGH: Range<usize> = 0x1E00..0x1F00;

    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Shortcuts> = LazyLock::new(|| {
            let chars = Shortcuts::LOW.chain(Shortcuts::HIGH).filter_map(|code| char::from_u32(code as u32));
            Shortcuts(chars.map(single_atom).collect())
        });
        &SHARED
    }

    pub fn get(&self, c: char) -> Option<Atom> {
        match c as usize {
            code if Self::LOW.contains(&code) => self.0[code],
            code if Self::HIGH.contains(&code) => self.0[code - Self::HIGH.start + Self::LOW.end],
            _ => None,
        }
    }
}

fn single_atom(c: char) -> Option<Atom> {
    let mut all = Vec::new();
    atoms(c, &mut |atom| all.push(atom));
    let (&first, rest) = all.split_first()?;
    rest.iter().try_fold(first, |joined, &next| match (joined, next) {
        (Atom::Loose(letter, marks), Atom::Mark(mark)) => Some(Atom::Loose(letter, add_mark(letter, marks, mark))),
        _ => None,
    })
}

/// The dot of Turkish `İ` is no mark: its lower case is a plain `i`.
pub(super) fn add_mark(letter: char, marks: Marks, mark: char) -> Marks {
    if (letter, mark) == ('i', '\u{307}') { marks } else { marks.with(mark) }
}

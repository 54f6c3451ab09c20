//! A text as the letters that count, each with its marks and its place in the text.

use unicode_normalization::char::canonical_combining_class;

use super::atom::{Atom, Marks, Shortcuts, add_mark, atoms};

pub(super) const SIGNS: [char; 2] = ['+', '#'];

pub(super) fn is_vowel(base: char) -> bool {
    matches!(base, 'a' | 'e' | 'i' | 'o' | 'u' | 'y')
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Letter {
    /// Without case or optional marks. A mark that makes another word is a letter of its own.
    pub base: char,
    pub starts_word: bool,
    /// The byte at which the character that gave this letter starts.
    pub source: usize,
    pub(super) marks: Marks,
}

impl Letter {
    /// Whether this counts toward the length of a query: an accent does not.
    pub fn is_spacing(&self) -> bool {
        self.base.is_ascii() || canonical_combining_class(self.base) == 0
    }
}

/// What the last atom left open.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum After {
    #[default]
    Gap,
    Loose,
    Strict,
    Sign,
}

/// Reusable, so that reading millions of phrases allocates once.
#[derive(Clone, Debug, Default)]
pub(crate) struct Letters {
    letters: Vec<Letter>,
    after: After,
    /// Whether some letter is a mark.
    has_strict_marks: bool,
}

impl Letters {
    pub fn read(&mut self, text: &str) {
        self.letters.clear();
        self.letters.reserve(text.len());
        self.after = After::Gap;
        let shortcuts = Shortcuts::shared();
        for (source, c) in text.char_indices() {
            match shortcuts.get(c) {
                Some(atom) => self.push(atom, source),
                None => atoms(c, &mut |atom| self.push(atom, source)),
            }
        }
        if std::mem::take(&mut self.has_strict_marks) {
            self.order_marks();
        }
    }

    /// Replaces `out` with the folded words, each after a space. It costs less than [`Words`](super::Words).
    pub fn fold_into(&self, out: &mut String) {
        out.clear();
        for letter in self.all() {
            if letter.starts_word {
                out.push(' ');
            }
            out.push(letter.base);
        }
    }

    pub fn all(&self) -> &[Letter] {
        &self.letters
    }

    pub fn words(&self) -> impl Iterator<Item = &[Letter]> {
        self.letters.chunk_by(|_, next| !next.starts_word)
    }

    /// Whether the last word could go on.
    pub fn is_open(&self) -> bool {
        self.after != After::Gap
    }

    pub fn ends_in_sign(&self) -> bool {
        self.after == After::Sign
    }

    #[inline(always)]
    fn push(&mut self, atom: Atom, source: usize) {
        match (atom, self.after) {
            (Atom::Loose(base, marks), _) => self.push_letter(base, marks, source, After::Loose),
            (Atom::Strict(base), _) => self.push_letter(base, Marks::NONE, source, After::Strict),
            (Atom::Gap, _) => self.after = After::Gap,
            (Atom::Sign(_), After::Gap) | (Atom::Mark(_), After::Gap | After::Sign) => {}
            (Atom::Sign(base), _) => {
                self.letters.push(Letter { base, starts_word: false, source, marks: Marks::NONE });
                self.after = After::Sign;
            }
            (Atom::Mark(mark), After::Loose) => {
                if let Some(last) = self.letters.last_mut() {
                    last.marks = add_mark(last.base, last.marks, mark);
                }
            }
            (Atom::Mark(mark), After::Strict) => {
                self.letters.push(Letter { base: mark, starts_word: false, source, marks: Marks::NONE });
                self.has_strict_marks = true;
            }
        }
    }

    #[inline(always)]
    fn push_letter(&mut self, base: char, marks: Marks, source: usize, after: After) {
        if self.after == After::Sign {
            self.settle_signs(base);
        }
        self.letters.push(Letter { base, starts_word: matches!(self.after, After::Gap | After::Sign), source, marks });
        self.after = after;
    }

    /// Signs right before a letter or digit only separate words, as in `áo+quần` and `8GB+128GB`. But between a name and
    /// a number they end the name: `Pro+5G`, `c++17`.
    fn settle_signs(&mut self, next: char) {
        let first = self.letters.iter().rfind(|letter| letter.starts_word);
        if !(next.is_ascii_digit() && first.is_some_and(|first| first.base.is_alphabetic())) {
            self.drop_last_signs();
        }
    }

    /// Puts marks in canonical order, whichever was typed first.
    fn order_marks(&mut self) {
        for run in self.letters.split_mut(Letter::is_spacing) {
            run.sort_by_key(|mark| canonical_combining_class(mark.base));
        }
    }

    /// Reads trailing signs as a separator.
    pub(super) fn drop_last_signs(&mut self) {
        while self.letters.pop_if(|last| SIGNS.contains(&last.base)).is_some() {}
        self.after = After::Gap;
    }

    /// Moves a word's tone to its first vowel, so that `hoà` equals `hòa`, and a half-typed `hò` agrees with both.
    pub(super) fn settle_tones(&mut self) {
        let is_vowel = |letter: &Letter| is_vowel(letter.base);
        for word in self.letters.chunk_by_mut(|_, next| !next.starts_word) {
            let Some(first) = word.iter().position(is_vowel) else { continue };
            let vowels = word[first..].iter().take_while(|letter| is_vowel(letter)).count();
            let mut toned = (first..first + vowels).filter(|&at| word[at].marks.has_tone());
            if let (Some(only), None) = (toned.next(), toned.next()) {
                let tone = word[only].marks.take_tone();
                word[first].marks.extend(tone);
            }
        }
    }
}

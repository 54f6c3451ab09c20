//! A text as words, each with and without its marks.

use smallvec::SmallVec;

use super::Letters;
use super::atom::Marks;
use super::letters::{SIGNS, is_vowel};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Word<'a> {
    pub folded: &'a str,
    /// `folded`, with each letter followed by its optional marks.
    pub marked: &'a str,
}

impl Word<'_> {
    /// Without a trailing `+` or `#`.
    pub fn unsigned(self) -> Self {
        Self { folded: self.folded.trim_end_matches(SIGNS), marked: self.marked.trim_end_matches(SIGNS) }
    }

    /// Whether this is `other`, marks aside, perhaps with more signs after it.
    pub fn has_letters_of(self, other: Word) -> bool {
        self.folded.strip_prefix(other.folded).is_some_and(|rest| rest.chars().all(|c| SIGNS.contains(&c)))
    }

    pub fn has_marks(self) -> bool {
        self.marked.len() != self.folded.len()
    }

    /// Whether this has all, some or none of the marks of `other`, which has the same letters.
    pub fn is_less_marked(self, other: Word) -> bool {
        self.marks().zip(other.marks()).all(|(own, others)| others.includes(own))
    }

    /// Whether typing on can turn this into `other`. A tone is the last mark typed on a letter: `bâ` may become `bầ`,
    /// but `bà` will not. A stroke is the first of a word: who has typed `dầ` does not mean `đầ`.
    pub fn may_become(self, other: Word) -> bool {
        let may_gain = |(own, others): (Marks, Marks)| match own.has_tone() {
            true => own == others,
            false => others.includes(own) && own.includes(Marks::STROKE) == others.includes(Marks::STROKE),
        };
        other.folded.starts_with(self.folded)
            && self.marks().zip(other.marks()).all(may_gain)
            && !self.stops_before_tone_of(other)
    }

    /// Tones are kept on the first vowel, so `tủ` looks like the start of `tuổi`. Vietnamese spelling tells them apart.
    fn stops_before_tone_of(self, other: Word) -> bool {
        let (stem, ahead) = (self.folded.trim_end_matches(is_vowel), &other.folded[self.folded.len()..]);
        if !ahead.starts_with(is_vowel) || !self.marks().skip(stem.chars().count()).any(Marks::has_tone) {
            return false;
        }
        // These vowels only lead up to the one with the tone. `hòa` and `thúy` are written both ways.
        let is_glide = matches!(
            (stem, &self.folded[stem.len()..], ahead.as_bytes()),
            ("g", "i", _) | ("q", "u", _) | (_, "o", [b'a' | b'e', _, ..]) | (_, "u", [b'y', _, ..])
        );
        let marks_ahead = other.marks().skip(self.folded.chars().count());
        let mut vowels_ahead = ahead.chars().take_while(|&c| is_vowel(c)).zip(marks_ahead);
        is_glide || vowels_ahead.any(|(_, marks)| marks != Marks::NONE && !marks.has_tone())
    }

    /// The marks on each letter.
    fn marks(self) -> impl Iterator<Item = Marks> {
        let mut chars = self.marked.chars().peekable();
        std::iter::from_fn(move || {
            chars.next()?;
            Some(std::iter::from_fn(|| chars.next_if(|&c| Marks::is_written_as(c))).fold(Marks::NONE, Marks::with))
        })
    }
}

/// Reusable, like [`Letters`].
#[derive(Clone, Debug, Default)]
pub(crate) struct Words {
    letters: Letters,
    folded: String,
    marked: String,
    /// Where each word ends in `folded` and in `marked`.
    ends: SmallVec<[[usize; 2]; 8]>,
}

impl Words {
    pub fn new(text: &str) -> Self {
        let mut words = Self::default();
        words.read(text);
        words
    }

    pub fn read(&mut self, text: &str) {
        self.letters.read(text);
        if !text.is_ascii() {
            self.letters.settle_tones();
        }
        self.spell();
    }

    /// These words, without the signs at the end of the last.
    pub fn without_last_signs(&self) -> Self {
        let mut words = self.clone();
        words.letters.drop_last_signs();
        words.spell();
        words
    }

    fn spell(&mut self) {
        let Self { letters, folded, marked, ends } = self;
        folded.clear();
        folded.reserve(2 * letters.all().len());
        marked.clear();
        marked.reserve(3 * letters.all().len());
        ends.clear();
        for word in letters.words() {
            if !ends.is_empty() {
                folded.push(' ');
                marked.push(' ');
            }
            for letter in word {
                folded.push(letter.base);
                marked.push(letter.base);
                letter.marks.chars().for_each(|mark| marked.push(mark));
            }
            ends.push([folded.len(), marked.len()]);
        }
    }

    pub fn letters(&self) -> &Letters {
        &self.letters
    }

    /// All the words as one, joined by spaces.
    pub fn joined(&self) -> Word<'_> {
        Word { folded: &self.folded, marked: &self.marked }
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn get(&self, number: usize) -> Word<'_> {
        let start = number.checked_sub(1).map_or([0, 0], |previous| self.ends[previous].map(|end| end + 1));
        let end = self.ends[number];
        Word { folded: &self.folded[start[0]..end[0]], marked: &self.marked[start[1]..end[1]] }
    }

    pub fn iter(&self) -> impl Iterator<Item = Word<'_>> + Clone {
        (0..self.len()).map(|number| self.get(number))
    }
}

//! A text as words, each with and without its marks.

use smallvec::SmallVec;

use super::Letters;
use super::atom::Marks;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Word<'a> {
    pub folded: &'a str,
    /// `folded`, with each letter followed by its optional marks.
    pub marked: &'a str,
}

impl Word<'_> {
    pub fn has_marks(self) -> bool {
        self.marked.len() != self.folded.len()
    }

    /// Whether this is `other`, with all, some or none of its marks.
    pub fn is_less_marked(self, other: Word) -> bool {
        self.folded == other.folded && self.marks().zip(other.marks()).all(|(own, others)| others.includes(own))
    }

    /// Whether typing on can turn this into `other`. A tone is the last mark typed on a letter: `bâ` may become `bầ`,
    /// but `bà` will not.
    pub fn may_become(self, other: Word) -> bool {
        other.folded.starts_with(self.folded)
            && self
                .marks()
                .zip(other.marks())
                .all(|(own, others)| if own.has_tone() { own == others } else { others.includes(own) })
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
        let Self { letters, folded, marked, ends } = self;
        letters.read(text);
        letters.settle_tones();
        folded.clear();
        folded.reserve(text.len());
        marked.clear();
        marked.reserve(2 * text.len());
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

//! Invented words: syllables that look Vietnamese, foreign names and model codes.

use std::iter;

use rand::{
    RngExt,
    distr::{Distribution, weighted::WeightedIndex},
    rngs::StdRng,
    seq::IndexedRandom,
};
use suggest::tidy;

const ONSETS: &[&str] = &[
    "", "b", "c", "ch", "d", "đ", "g", "gi", "h", "kh", "l", "m", "n", "ng", "nh", "ph", "qu", "r", "s", "t", "th",
    "tr", "v", "x",
];
/// The apostrophe follows the vowel that carries the tone.
const RHYMES: &[&str] = &[
    "a'", "a'c", "a'ch", "a'i", "a'm", "a'n", "a'ng", "a'nh", "a'o", "a'p", "a't", "a'u", "a'y", "ă'c", "ă'm", "ă'n",
    "ă'ng", "ă't", "â'm", "â'n", "â'p", "â't", "â'u", "â'y", "e'", "e'm", "e'n", "e'o", "e'p", "ê'", "ê'n", "ê'nh",
    "ê't", "i'", "i'a", "i'ch", "i'm", "i'n", "i'nh", "iê'c", "iê'm", "iê'n", "iê'p", "iê't", "iê'u", "o'", "o'a",
    "oa'i", "oa'n", "o'c", "o'i", "o'n", "o'ng", "ô'", "ô'c", "ô'i", "ô'n", "ô'ng", "ô't", "ơ'", "ơ'i", "ơ'n", "ơ'p",
    "u'", "u'a", "uâ'n", "uâ't", "u'c", "u'i", "u'n", "u'ng", "uô'c", "uô'i", "uyê'n", "ư'", "ư'a", "ư'c", "ư'ng",
    "ươ'c", "ươ'i", "ươ'ng",
];
/// A syllable that ends in a stop takes only the first two.
const TONES: &[&str] = &["\u{301}", "\u{323}", "", "", "\u{300}", "\u{309}", "\u{303}"];

const NAME_CONSONANTS: &[&str] =
    &["b", "c", "d", "f", "g", "j", "k", "l", "m", "n", "p", "pr", "r", "s", "st", "t", "v", "w", "z"];
const NAME_VOWELS: &[&str] = &["a", "e", "i", "o", "u"];
const NAME_ENDINGS: &[&str] = &["", "", "", "n", "r", "s", "x", "ck", "ll"];
/// `A` stands for a letter and `0` for a digit.
const CODE_SHAPES: &[&str] = &["A00", "A000", "AA000", "A0000A", "AA-A000A", "AA-0000", "00AA000AAA", "A0000AA-AA000A"];

/// Words that are drawn by Zipf's law.
pub struct Vocabulary {
    words: Vec<String>,
    ranks: WeightedIndex<f64>,
}

impl Vocabulary {
    pub fn new(size: u32, rng: &mut StdRng, mut make: impl FnMut(&mut StdRng) -> String) -> Self {
        // Mandelbrot's offset keeps the first few words from taking over.
        let ranks = WeightedIndex::new((0..size).map(|rank| 1.0 / f64::from(rank + 20))).expect("there are words");
        Self { words: (0..size).map(|_| make(rng)).collect(), ranks }
    }

    pub fn draw(&self, rng: &mut StdRng) -> &str {
        &self.words[self.ranks.sample(rng)]
    }
}

/// Vietnamese terms, most of which have two syllables.
pub fn terms(rng: &mut StdRng) -> Vocabulary {
    let syllables = Vocabulary::new(8000, rng, syllable);
    Vocabulary::new(50_000, rng, |rng| match rng.random_ratio(1, 3) {
        true => syllables.draw(rng).to_owned(),
        false => [syllables.draw(rng), syllables.draw(rng)].join(" "),
    })
}

fn syllable(rng: &mut StdRng) -> String {
    let (onset, rhyme) = (pick(ONSETS, rng), pick(RHYMES, rng));
    let tone = pick(if rhyme.ends_with(['c', 'p', 't']) || rhyme.ends_with("ch") { &TONES[..2] } else { TONES }, rng);
    tidy(&[onset, &rhyme.replace('\'', tone)].concat())
}

/// Such as `korita`.
pub fn name(rng: &mut StdRng) -> String {
    let (syllables, ending) = (rng.random_range(2..=3), pick(NAME_ENDINGS, rng));
    let parts = iter::repeat_with(|| [pick(NAME_CONSONANTS, rng), pick(NAME_VOWELS, rng)]);
    parts.take(syllables).flatten().chain([ending]).collect()
}

/// Such as `SM-A546E`.
pub fn model_code(rng: &mut StdRng) -> String {
    let shape = pick(CODE_SHAPES, rng);
    let fill = |place| match place {
        'A' => rng.random_range('A'..='Z'),
        '0' => rng.random_range('0'..='9'),
        other => other,
    };
    shape.chars().map(fill).collect()
}

pub fn pick(list: &[&'static str], rng: &mut StdRng) -> &'static str {
    list.choose(rng).expect("no list is empty")
}

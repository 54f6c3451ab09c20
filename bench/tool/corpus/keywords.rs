//! Short searches: some popular *roots*, and a long tail made by adding words to them.

use std::collections::HashMap;

use anyhow::Result;
use rand::{
    RngExt,
    rngs::StdRng,
    seq::{IndexedRandom, SliceRandom},
};
use suggest::Row;

use super::{
    Seen, require_phrases,
    words::{self, Vocabulary},
};

const MOST_ROOTS: usize = 140_000;
const TOP_SCORE: f64 = 5e8;

/// The roots for a corpus of this size. Common words come up first, and so get the high scores.
pub fn invent(size: usize, rng: &mut StdRng) -> Result<Vec<Row>> {
    let (terms, names) = (words::terms(rng), Vocabulary::new(20_000, rng, words::name));
    let (count, mut seen) = (size.min(MOST_ROOTS), Seen::default());
    let mut root = |rank: f64| {
        let mut parts = vec![terms.draw(rng).to_owned()];
        match rng.random_range(0..10) {
            0..3 => {}
            3..7 => parts.push(terms.draw(rng).into()),
            7 => parts.extend([terms.draw(rng).into(), terms.draw(rng).into()]),
            8 => parts.push(names.draw(rng).into()),
            _ => parts = vec![names.draw(rng).into(), words::model_code(rng).replace('-', " ").to_lowercase()],
        }
        // Zipf's law, with a tail that falls away as a real list's does.
        let score = TOP_SCORE / (1.0 + rank / 8.0) * (1.0 - rank / MOST_ROOTS as f64).powi(2);
        Row { text: parts.join(" "), score: score.ceil() }
    };
    (0..count).map(|rank| seen.first_new(|| root(rank as f64))).collect()
}

/// The roots, mixed evenly among as many longer phrases as it takes to reach `size`.
pub fn extend(mut roots: Vec<Row>, size: usize, rng: &mut StdRng) -> Result<impl Iterator<Item = Result<Row>>> {
    let mut seen = Seen::default();
    roots.retain(|root| seen.is_new(&root.text));
    require_phrases(roots.len())?;
    roots.shuffle(rng);
    let (mut unwritten, pairs) = (roots.clone(), Pairs::new(roots));
    Ok((1..=size).rev().map(move |left| match unwritten.len() > rng.random_range(0..left) {
        true => Ok(unwritten.pop().expect("one is left")),
        false => seen.first_new(|| pairs.lengthen_a_root(rng)),
    }))
}

struct Pairs {
    roots: Vec<Row>,
    /// For each word, those that follow it in the roots, as often as they do.
    following: HashMap<String, Vec<String>>,
}

impl Pairs {
    fn new(roots: Vec<Row>) -> Self {
        let mut following = HashMap::<_, Vec<_>>::new();
        for Row { text, .. } in &roots {
            for (word, next) in text.split(' ').zip(text.split(' ').skip(1)) {
                following.entry(word.to_owned()).or_default().push(next.to_owned());
            }
        }
        Self { roots, following }
    }

    fn lengthen_a_root(&self, rng: &mut StdRng) -> Row {
        let root = self.any_root(rng);
        let mut words: Vec<&str> = root.text.split(' ').collect();
        for _ in 0..rng.random_range(1..=4) {
            words.push(self.word_after(words[words.len() - 1], rng));
        }
        Row { text: words.join(" "), score: 1.0 + (root.score * rng.random::<f64>().powi(8) / 50.0).floor() }
    }

    fn word_after(&self, word: &str, rng: &mut StdRng) -> &str {
        match self.following.get(word) {
            Some(words) => words.choose(rng).expect("no list is empty"),
            None => self.any_root(rng).text.split(' ').collect::<Vec<_>>().choose(rng).expect("a text has a word"),
        }
    }

    fn any_root(&self, rng: &mut StdRng) -> &Row {
        self.roots.choose(rng).expect("there are roots")
    }
}

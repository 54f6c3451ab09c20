//! The mistakes that shoppers make.

use rand::{RngExt, rngs::StdRng, seq::SliceRandom};

/// Adds, drops, replaces or swaps one character of a text that has at least two.
pub fn mistype(text: &str, rng: &mut StdRng) -> String {
    let mut typed: Vec<char> = text.chars().collect();
    let (at, letter) = (rng.random_range(0..typed.len()), rng.random_range('a'..='z'));
    match rng.random_range(0..4) {
        0 => typed.insert(at, letter),
        1 => _ = typed.remove(at),
        2 => typed[at] = letter,
        _ => typed.swap(at, at.checked_sub(1).unwrap_or(1)),
    }
    typed.into_iter().collect()
}

pub fn shuffle_words(text: &str, rng: &mut StdRng) -> String {
    let mut words: Vec<_> = text.split_whitespace().collect();
    words.shuffle(rng);
    words.join(" ")
}

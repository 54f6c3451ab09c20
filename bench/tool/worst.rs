//! Looks for the slowest query: starts from kinds that are costly by design, and breeds the slowest of them.

use std::{cmp::Reverse, collections::HashMap, time::Duration};

use rand::{RngExt, rngs::StdRng, seq::IndexedRandom};

use crate::typist::mistype;

const COMMON_WORDS: usize = 40;
const FOUNDERS: usize = 1000;
const GENERATIONS: usize = 12;
const SURVIVORS: usize = 20;
const CHILDREN: usize = 200;
/// The most that the read API takes.
const MAX_CHARS: usize = 1000;

pub fn search(traffic: &[&str], rng: &mut StdRng, time: impl Fn(&str) -> Duration) -> (Duration, String) {
    // The lesser of two, or the machine's own pauses would win.
    let timed = |typed: String| (time(&typed).min(time(&typed)), typed);
    let common = common_words(traffic);
    let long = ["a ", "ầ", "각", "a\u{301}\u{323}", "ﷺ", "ก้", "c++"];
    let long = long.map(|piece| piece.chars().cycle().take(MAX_CHARS).collect());
    let founders = (0..FOUNDERS).map(|_| {
        let words = *[2, 2, 3, 4, 6, 10, 16, 30].choose(rng).expect("not empty");
        (0..words).map(|_| costly_word(&common, rng)).collect::<Vec<_>>().join(" ")
    });
    let mut all: Vec<_> = founders.chain(long).map(timed).collect();
    for _ in 0..GENERATIONS {
        all.sort_by_key(|(took, _)| Reverse(*took));
        all.truncate(SURVIVORS);
        let children: Vec<_> = (0..CHILDREN).map(|child| mutate(&all[child % SURVIVORS].1, &common, rng)).collect();
        all.extend(children.into_iter().map(timed));
    }
    all.into_iter().map(|(took, typed)| (took.min(time(&typed)), typed)).max().expect("not empty")
}

fn common_words<'a>(traffic: &[&'a str]) -> Vec<&'a str> {
    let mut counts = HashMap::<_, usize>::new();
    traffic.iter().flat_map(|typed| typed.split_whitespace()).for_each(|word| *counts.entry(word).or_default() += 1);
    let mut words: Vec<_> = counts.into_iter().map(|(word, count)| (Reverse(count), word)).collect();
    words.sort();
    words.into_iter().take(COMMON_WORDS).map(|(_, word)| word).collect()
}

/// One that many phrases have, or that is one typo from many words.
fn costly_word(common: &[&str], rng: &mut StdRng) -> String {
    let word = common.choose(rng).copied().unwrap_or("a");
    match rng.random_range(0..8) {
        0 => word.chars().take(rng.random_range(1..3)).collect(),
        1 => rng.random_range(0..1000).to_string(),
        _ => word.to_owned(),
    }
}

fn mutate(typed: &str, common: &[&str], rng: &mut StdRng) -> String {
    let mut words: Vec<_> = typed.split(' ').map(str::to_owned).collect();
    let at = rng.random_range(0..words.len());
    match rng.random_range(0..4) {
        0 => words[at] = costly_word(common, rng),
        1 => words.insert(at, costly_word(common, rng)),
        2 if words.len() > 2 => _ = words.remove(at),
        _ => return mistype(&format!("{typed:2}"), rng).chars().take(MAX_CHARS).collect(),
    }
    words.join(" ").chars().take(MAX_CHARS).collect()
}

//! One lookup in process, with the folding of its text. Prints a figure a line, as `label<TAB>value`.

use std::{
    collections::HashSet,
    fs::{self, File},
    hash::{DefaultHasher, Hash, Hasher},
    hint::black_box,
    path::{Path, PathBuf},
    sync::LazyLock,
    time::{Duration, Instant},
};

use api::IndexSettings;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use suggest::{
    Blocklist, Columns, Family, Folded, Index, MAX_SUGGESTIONS, Mentions, Origin, Phrase, Query, Suggestions,
    read_phrases,
};

use crate::{
    latency::summarize,
    typist::{mistype, shuffle_words},
    worst,
};

const PASSES: usize = 3;
const MISTAKEN_QUERIES: usize = 10_000;

type Mistake = fn(&str, &mut StdRng) -> String;
const MISTAKES: [(&str, Mistake); 4] = [
    ("words in another order", shuffle_words),
    ("one typo", mistype),
    ("two typos", |text, rng| mistype(&mistype(text, rng), rng)),
    ("another order and a typo", |text, rng| mistype(&shuffle_words(text, rng), rng)),
];

#[derive(clap::Args)]
pub struct Options {
    phrases: PathBuf,
    hot: PathBuf,
    cold: PathBuf,
}

pub fn run(options: Options) -> anyhow::Result<()> {
    let index = read_index(&options.phrases)?;
    let (hot, cold) = (fs::read_to_string(options.hot)?, fs::read_to_string(options.cold)?);
    let (hot, cold): (Vec<_>, Vec<_>) = (hot.lines().collect(), cold.lines().collect());
    let (mut answers, mut rng) = (DefaultHasher::new(), StdRng::seed_from_u64(1));

    for (name, queries) in [("hot.txt", &hot), ("cold.txt", &cold)] {
        println!("{name}, mean\t{:.2?}", mean(&index, queries));
        queries.iter().for_each(|typed| digest(&ask(&index, typed), &mut answers));
    }
    for (name, mistake) in MISTAKES {
        let long_enough = cold.iter().filter(|typed| typed.trim().chars().count() >= 6);
        let mistaken = long_enough.filter_map(|typed| time_fallback(&index, &mistake(typed, &mut rng)));
        if let Ok(round) = summarize(mistaken.take(MISTAKEN_QUERIES).collect(), Duration::ZERO) {
            println!("{name}, p50 and p99\t{} and {} ms", round["p50"], round["p99"]);
        }
    }
    let (took, typed) = worst::search(&cold, &mut rng, |typed| {
        index.apply(Vec::new());
        time(|| _ = black_box(ask(&index, typed)))
    });
    println!("the worst query found\t{took:.2?}: `{}`", typed.chars().take(110).collect::<String>().replace('|', " "));
    println!("digest of the answers\t{:016x}", answers.finish());

    let changed = rescore(&index, &cold, &mut rng);
    println!("cold.txt after {changed} changes, mean\t{:.2?}", mean(&index, &cold));
    Ok(())
}

fn ask(index: &Index, typed: &str) -> Suggestions {
    static NOTHING: LazyLock<Blocklist> = LazyLock::new(Blocklist::default);
    index.suggest(&Query::new(typed), MAX_SUGGESTIONS, &NOTHING)
}

/// Of the median pass. Each begins with a change, which outdates the answers that the index has kept.
fn mean(index: &Index, queries: &[&str]) -> Duration {
    let mut passes = [(); PASSES].map(|()| {
        index.apply(Vec::new());
        time(|| queries.iter().for_each(|typed| _ = black_box(ask(index, typed))))
    });
    passes.sort();
    passes[PASSES / 2] / queries.len() as u32
}

/// Nothing if the mistake happens to match as typed.
fn time_fallback(index: &Index, typed: &str) -> Option<Duration> {
    let mut found = Suggestions::default();
    let took = time(|| found = ask(index, typed));
    let letters = Query::new(Folded::new(typed).as_str());
    (!found.iter().any(|phrase| letters.agrees_with(phrase))).then_some(took)
}

/// Gives new scores to about one phrase in 40, as a day of learning might.
fn rescore(index: &Index, queries: &[&str], rng: &mut StdRng) -> usize {
    let found = queries.iter().filter_map(|typed| ask(index, typed).iter().next().map(str::to_owned));
    let mut seen = HashSet::new();
    let found = found.filter(|text| seen.insert(text.clone()));
    let family = |text: String| Family {
        key: Folded::new(&text),
        phrases: vec![Phrase { text, score: rng.random_range(1.0..1000.0), in_catalog: false }],
    };
    let changes: Vec<_> = found.take(index.len() / 40).map(family).collect();
    changes.chunks(500).for_each(|batch| index.apply(batch.to_vec()));
    changes.len()
}

fn read_index(path: &Path) -> anyhow::Result<Index> {
    let mut mentions = Mentions::default();
    for row in read_phrases(File::open(path)?, &Columns::default()) {
        let row = row?;
        mentions.add(&row.text, row.score, Origin::Listed);
    }
    Ok(mentions.into_index(&IndexSettings { max_phrases: u32::MAX, ..IndexSettings::default() }).0)
}

fn time(work: impl FnOnce()) -> Duration {
    let started = Instant::now();
    work();
    started.elapsed()
}

/// Tuning must leave this as it is.
fn digest(found: &Suggestions, answers: &mut DefaultHasher) {
    found.len().hash(answers);
    found.iter().for_each(|phrase| phrase.hash(answers));
}

//! One lookup in process, with the folding of its text. Prints a figure a line, as `label<TAB>value`.

use std::{
    fs::{self, File},
    hash::{DefaultHasher, Hash, Hasher},
    hint::black_box,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use api::IndexSettings;
use rand::{SeedableRng, rngs::StdRng};
use suggest::{Blocklist, Columns, Index, MAX_SUGGESTIONS, Mentions, Origin, Query, Suggestions, read_phrases};

use crate::{
    typist::{mistype, shuffle_words},
    worst,
};

const PASSES: usize = 3;
const MISTAKEN_QUERIES: usize = 20_000;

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
    let nothing = Blocklist::default();
    let ask = |typed: &str| index.suggest(&Query::new(typed), MAX_SUGGESTIONS, &nothing);
    let mut answers = DefaultHasher::new();

    for (name, queries) in [("hot.txt", &hot), ("cold.txt", &cold)] {
        let mut passes = [(); PASSES].map(|()| time(|| queries.iter().for_each(|typed| _ = black_box(ask(typed)))));
        passes.sort();
        println!("{name}, mean\t{:.2?}", passes[PASSES / 2] / queries.len() as u32);
        queries.iter().for_each(|typed| digest(&ask(typed), &mut answers));
    }

    let mut rng = StdRng::seed_from_u64(1);
    type Mistake = fn(&str, &mut StdRng) -> String;
    let mistakes: [(&str, Mistake); 4] = [
        ("words in another order", shuffle_words),
        ("one typo", mistype),
        ("two typos", |text, rng| mistype(&mistype(text, rng), rng)),
        ("another order and a typo", |text, rng| mistype(&shuffle_words(text, rng), rng)),
    ];
    for (name, mistake) in mistakes {
        let long_enough = cold.iter().filter(|typed| typed.trim().chars().count() >= 6);
        let mut times = Vec::new();
        for typed in long_enough.map(|typed| mistake(typed, &mut rng)) {
            let mut found = Suggestions::default();
            let took = time(|| found = ask(&typed));
            digest(&found, &mut answers);
            let letters = Query::new(suggest::Folded::new(&typed).as_str());
            if !found.iter().any(|phrase| letters.agrees_with(phrase)) {
                times.push(took);
            }
            if times.len() == MISTAKEN_QUERIES {
                break;
            }
        }
        times.sort();
        if let Some(p99) = times.get(times.len() * 99 / 100) {
            let mean = times.iter().sum::<Duration>() / times.len() as u32;
            println!("{name}, mean and p99\t{mean:.1?}, {p99:.1?}");
        }
    }

    let (took, typed) = worst::search(&cold, &mut rng, |typed| time(|| _ = black_box(ask(typed))));
    println!("the worst query found\t{took:.2?}: `{}`", typed.chars().take(110).collect::<String>().replace('|', " "));
    println!("digest of the answers\t{:016x}", answers.finish());
    Ok(())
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

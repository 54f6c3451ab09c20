//! How often a phrase with one random typo is still suggested.

use std::{fs::File, path::PathBuf};

use api::IndexSettings;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use suggest::{Blocklist, Columns, Folded, Identity, MAX_SUGGESTIONS, Mentions, Origin, Query, Row, read_phrases};

use crate::typist::mistype;

const FEWEST_LETTERS: usize = 8;

#[derive(clap::Args)]
pub struct Options {
    phrases: PathBuf,
    #[arg(default_value_t = 1)]
    seed: u64,
}

pub fn run(Options { phrases, seed }: Options) -> anyhow::Result<()> {
    let (file, mut rng) = (File::open(phrases)?, StdRng::seed_from_u64(seed));
    let rows: Vec<Row> = read_phrases(file, &Columns::default()).collect::<Result<_, _>>()?;
    let [forgiving, exact] = [true, false].map(|forgives| {
        let mut mentions = Mentions::default();
        rows.iter().for_each(|row| mentions.add(&row.text, row.score, Origin::Listed));
        let settings = IndexSettings { any_word_order: forgives, typo_tolerance: forgives, ..IndexSettings::default() };
        mentions.into_index(&settings).0
    });

    let (mut tried, mut found, nothing) = (0_u32, 0_u32, Blocklist::default());
    for Row { text, .. } in
        rows.iter().filter(|row| row.text.chars().filter(|c| c.is_alphabetic()).count() >= FEWEST_LETTERS)
    {
        let (folded, identity) = (Folded::new(text), Identity::new(text));
        let query = Query::new(&mistype(if rng.random() { text } else { folded.as_str() }, &mut rng));
        if exact.suggest(&query, 1, &nothing).is_empty() {
            let told = forgiving.suggest(&query, MAX_SUGGESTIONS, &nothing);
            tried += 1;
            found += u32::from(told.iter().any(|phrase| Identity::new(phrase) == identity));
        }
    }
    println!("{found} of {tried} were among the suggestions: {:.1}%", 100.0 * f64::from(found) / f64::from(tried));
    Ok(())
}

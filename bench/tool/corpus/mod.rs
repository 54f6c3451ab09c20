//! Writes a corpus: `phrases.tsv`, and the traffic files `hot.txt` and `cold.txt`.

mod keywords;
mod products;
mod traffic;
mod words;

use std::{
    collections::HashSet,
    fs::{self, File},
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    io::{BufWriter, Write},
    iter,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use rand::{SeedableRng, rngs::StdRng};
use suggest::{Columns, Row, read_phrases, tidy};
pub use traffic::fold_typed;

/// After this many repeats in a row, a source of phrases counts as spent.
const MOST_TRIES: usize = 10_000;

#[derive(clap::Args)]
pub struct Options {
    folder: PathBuf,
    /// How many phrases to make
    #[arg(long, default_value_t = 2_000_000)]
    size: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    #[arg(long, value_enum, default_value_t = Kind::Keywords)]
    kind: Kind,
    /// Start from the phrases of this file, and make the rest from their word pairs
    #[arg(long, value_name = "FILE", conflicts_with = "kind")]
    extend: Option<PathBuf>,
    /// Take the phrases of this file, and make only the traffic
    #[arg(long, value_name = "FILE", conflicts_with_all = ["kind", "extend", "size"])]
    copy: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// Short searches that look Vietnamese
    Keywords,
    /// Long product names with brands, model codes and sizes
    Products,
}

pub fn run(Options { folder, size, seed, kind, extend, copy }: Options) -> Result<()> {
    let mut rng = StdRng::seed_from_u64(seed);
    let rows: Box<dyn Iterator<Item = Result<Row>>> = match (copy, extend, kind) {
        (Some(file), ..) => Box::new(read(&file)?),
        (_, Some(file), _) => {
            let roots = read(&file)?.take(size).collect::<Result<_>>()?;
            Box::new(keywords::extend(roots, size, &mut rng)?)
        }
        (.., Kind::Keywords) => Box::new(keywords::extend(keywords::invent(size, &mut rng)?, size, &mut rng)?),
        (.., Kind::Products) => Box::new(products::invent(size, &mut rng)),
    };
    let phrases = folder.join("phrases.tsv");
    fs::create_dir_all(&folder)?;
    write_lines(&phrases, rows.map(|row| row.map(|Row { text, score }| format!("{text}\t{score}"))))?;

    for (name, queries) in iter::zip(["hot.txt", "cold.txt"], traffic::hot_and_cold(|| read(&phrases), &mut rng)?) {
        write_lines(&folder.join(name), queries.into_iter().map(Ok))?;
    }
    Ok(())
}

/// The rows of a phrase file in any format, with no tab or line break left in a text.
fn read(path: &Path) -> Result<impl Iterator<Item = Result<Row>> + use<>> {
    let file = File::open(path).with_context(|| format!("cannot open {}", path.display()))?;
    let rows = read_phrases(file, &Columns::default()).map(|row| row.map(|row| Row { text: tidy(&row.text), ..row }));
    Ok(rows.filter(|row| !row.as_ref().is_ok_and(|row| row.text.is_empty())).map(|row| Ok(row?)))
}

/// Renames at the end, because the lines may come from the file that they replace.
fn write_lines(path: &Path, lines: impl Iterator<Item = Result<String>>) -> Result<()> {
    let partial = path.with_extension("partial");
    let mut file = BufWriter::new(File::create(&partial)?);
    for line in lines {
        writeln!(file, "{}", line?)?;
    }
    file.flush()?;
    Ok(fs::rename(partial, path)?)
}

/// The texts made so far. Only their hashes are kept, so that 20 million take little memory.
#[derive(Default)]
struct Seen(HashSet<u64>);

impl Seen {
    fn is_new(&mut self, text: &str) -> bool {
        self.0.insert(BuildHasherDefault::<DefaultHasher>::default().hash_one(text))
    }

    fn first_new(&mut self, make: impl FnMut() -> Row) -> Result<Row> {
        let row = iter::repeat_with(make).take(MOST_TRIES).find(|row| self.is_new(&row.text));
        row.with_context(|| format!("these words make only about {} phrases", self.0.len()))
    }
}

fn require_phrases(count: usize) -> Result<()> {
    ensure!(count > 0, "there are no phrases");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keywords(seed: u64) -> Vec<String> {
        let mut rng = StdRng::seed_from_u64(seed);
        let roots = keywords::invent(100, &mut rng).unwrap();
        keywords::extend(roots, 1000, &mut rng).unwrap().map(|row| row.unwrap().text).collect()
    }

    #[test]
    fn a_seed_decides_the_phrases_and_none_repeats() {
        assert_eq!(keywords(1), keywords(1));
        assert_ne!(keywords(1), keywords(2));
        assert_eq!(HashSet::<String>::from_iter(keywords(1)).len(), 1000);
    }

    #[test]
    fn too_few_words_are_an_error() {
        let (roots, mut rng) = (vec![Row { text: "áo".into(), score: 1.0 }], StdRng::seed_from_u64(1));
        assert!(keywords::extend(roots, 100, &mut rng).unwrap().any(|row| row.is_err()));
    }
}

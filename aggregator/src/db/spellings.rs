//! Rows for the `suggestion` table, as columns that one statement unnests.

use suggest::Folded;

use crate::hash::{self, PhraseKey};

/// Tidy text, as one source has it.
pub struct Spelling<T> {
    pub key: PhraseKey,
    pub folded: Folded,
    pub text: T,
    pub score: f64,
    hash: i64,
}

impl<T: AsRef<str>> Spelling<T> {
    /// Nothing if the text has no word.
    pub fn new(source: &str, text: T, score: f64) -> Option<Self> {
        let (key, folded) = PhraseKey::of(text.as_ref())?;
        Some(Self { key, folded, hash: hash::short(&[source.as_bytes(), text.as_ref().as_bytes()]), text, score })
    }
}

/// `family`, `spelling`, `phrase`, `score`, `text` and `normalized`.
type Columns<'a> = (Vec<i64>, Vec<i64>, Vec<i64>, Vec<f64>, Vec<&'a str>, Vec<&'a str>);

pub fn columns<'a, T: AsRef<str> + 'a>(rows: impl IntoIterator<Item = &'a Spelling<T>>) -> Columns<'a> {
    let cells = |row: &'a Spelling<T>| {
        (row.key.family, row.hash, row.key.phrase, row.score, row.text.as_ref(), row.folded.as_str())
    };
    rows.into_iter().map(cells).collect()
}

//! Rows for the `suggestion` table, as columns that one statement unnests.

use crate::hash::{self, PhraseKey};

#[derive(Default)]
pub struct Spellings {
    pub family: Vec<i64>,
    pub spelling: Vec<i64>,
    pub phrase: Vec<i64>,
    pub score: Vec<f64>,
    pub text: Vec<String>,
    pub normalized: Vec<String>,
}

impl Spellings {
    /// Adds tidy text and returns true, unless it has no word.
    pub fn push(&mut self, text: String, score: f64) -> bool {
        let Some((key, folded)) = PhraseKey::of(&text) else { return false };
        self.family.push(key.family);
        self.spelling.push(hash::text(&text));
        self.phrase.push(key.phrase);
        self.score.push(score);
        self.text.push(text);
        self.normalized.push(folded.as_str().to_owned());
        true
    }
}

//! Keys of fixed size for text of any size. They are stored, so they can never change without a migration.

use suggest::{Folded, Identity};

pub fn key(parts: &[&[u8]]) -> [u8; 16] {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
    }
    *hasher.finalize().as_bytes().first_chunk().expect("a hash has 32 bytes")
}

pub fn short(parts: &[&[u8]]) -> i64 {
    i64::from_le_bytes(*key(parts).first_chunk().expect("a key has 16 bytes"))
}

pub fn text(text: &str) -> i64 {
    short(&[text.as_bytes()])
}

/// Where a phrase's rows are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PhraseKey {
    pub family: i64,
    pub phrase: i64,
}

impl PhraseKey {
    /// The key and the normalized text, unless the text has no word.
    pub fn of(spelling: &str) -> Option<(Self, Folded)> {
        let folded = Folded::new(spelling);
        let key = Self { family: text(folded.as_str()), phrase: text(Identity::new(spelling).as_str()) };
        (!folded.is_empty()).then_some((key, folded))
    }
}

//! How the mentions of the same letters become phrases.

use serde::{Deserialize, Serialize};

use crate::{Folded, Identity};

/// An unmarked phrase gives way to a twin that has at least one part in this many of its score.
const TWIN_RATIO: f64 = 10.0;

/// Who mentions a phrase, most trusted first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Origin {
    /// A product's name, brand or category.
    Catalog,
    /// An import, a file, or a search past its threshold.
    Listed,
    /// Searches under the threshold. They only add to the score of a phrase that another origin vouches for.
    Unproven,
}

/// Every phrase that folds to `key`. It is the unit of change, since one phrase can take the place of another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Family {
    pub key: Folded,
    /// Most popular first. None means that the family is gone.
    pub phrases: Vec<Phrase>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Phrase {
    pub text: String,
    pub score: f64,
    pub in_catalog: bool,
}

/// A [`Phrase`] that borrows its text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PhraseRef<'a> {
    pub text: &'a str,
    pub score: f64,
    pub in_catalog: bool,
}

impl Phrase {
    /// The more popular first. Of equals, the one with fewer bytes, and then by text.
    pub fn by_popularity(&self, other: &Self) -> std::cmp::Ordering {
        self.borrowed().by_popularity(&other.borrowed())
    }

    pub(crate) fn borrowed(&self) -> PhraseRef<'_> {
        PhraseRef { text: &self.text, score: self.score, in_catalog: self.in_catalog }
    }
}

impl PhraseRef<'_> {
    pub fn owned(self) -> Phrase {
        Phrase { text: self.text.to_owned(), score: self.score, in_catalog: self.in_catalog }
    }

    pub fn by_popularity(&self, other: &Self) -> std::cmp::Ordering {
        other
            .score
            .total_cmp(&self.score)
            .then_with(|| (self.text.len(), self.text).cmp(&(other.text.len(), other.text)))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Mention<'a> {
    pub text: &'a str,
    pub score: f64,
    pub origin: Origin,
}

impl<'a> Mention<'a> {
    /// The phrase that this makes on its own.
    pub fn phrase(self) -> Option<PhraseRef<'a>> {
        let Self { text, score, origin } = self;
        (origin != Origin::Unproven).then_some(PhraseRef { text, score, in_catalog: origin == Origin::Catalog })
    }
}

/// Merges mentions that all fold to `key` into phrases, most popular first.
pub(crate) fn merge<'a>(key: &Folded, mentions: &mut [Mention<'a>]) -> Vec<PhraseRef<'a>> {
    // Scores are sorted too, because a sum of floats depends on its order.
    mentions.sort_unstable_by(|a, b| (a.text, a.origin).cmp(&(b.text, b.origin)).then(a.score.total_cmp(&b.score)));
    let mut spellings: Vec<(Identity, Mention)> = mentions
        .chunk_by(|a, b| (a.text, a.origin) == (b.text, b.origin))
        .map(|same| (Identity::new(same[0].text), Mention { score: total(same.iter().map(|m| m.score)), ..same[0] }))
        .collect();
    spellings.sort_by(|(a_identity, a), (b_identity, b)| {
        (a_identity, a.origin).cmp(&(b_identity, b.origin)).then(b.score.total_cmp(&a.score))
    });

    let (mut phrases, mut unmarked) = (Vec::new(), None);
    for same in spellings.chunk_by(|(a, _), (b, _)| a == b) {
        let (identity, shown) = &same[0];
        let phrase = Mention { score: total(same.iter().map(|(_, m)| m.score)), ..*shown }.phrase();
        if identity.as_str() == key.as_str() && key.as_str().contains(' ') {
            unmarked = phrase;
        } else {
            phrases.extend(phrase);
        }
    }
    phrases.sort_by(PhraseRef::by_popularity);
    if let Some(unmarked) = unmarked {
        let twin = phrases.iter_mut().find(|twin| twin.in_catalog || twin.score * TWIN_RATIO >= unmarked.score);
        let gives_way = twin.map(|twin| twin.score = total([twin.score, unmarked.score])).is_some();
        // A product stays behind its twin, to be shown if that is blocked.
        if !gives_way || unmarked.in_catalog {
            phrases.push(unmarked);
        }
        phrases.sort_by(PhraseRef::by_popularity);
    }
    phrases
}

fn total(scores: impl IntoIterator<Item = f64>) -> f64 {
    scores.into_iter().sum::<f64>().min(f64::MAX)
}

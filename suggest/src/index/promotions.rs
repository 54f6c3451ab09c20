//! Phrases that come first wherever they match.

use std::collections::HashSet;

use api::IndexSettings;

use super::build;
use super::layers::Layers;
use super::search::View;
use crate::family::PhraseRef;
use crate::order::Source;
use crate::{Identity, edition, tidy};

/// A small index of its own, so a promoted phrase matches by the same rules as any other, and need not be among them.
#[derive(Default)]
pub struct Promotions {
    layers: Option<Layers>,
    edition: u64,
}

impl Promotions {
    /// The earlier a phrase is listed, the higher it ranks.
    pub fn new<'a>(phrases: impl IntoIterator<Item = &'a str>) -> Self {
        let mut seen = HashSet::new();
        let texts: Vec<String> = phrases.into_iter().map(tidy).filter(|it| seen.insert(Identity::new(it))).collect();
        let ranked =
            texts.iter().rev().zip(0..).map(|(text, rank)| PhraseRef { text, score: rank.into(), in_catalog: false });
        let layers = (!texts.is_empty()).then(|| Layers::new(build::segment(ranked.collect(), &[], true)));
        Self { layers, edition: edition::next() }
    }

    /// Differs from that of any other promotions.
    pub fn edition(&self) -> u64 {
        self.edition
    }

    pub(crate) fn source<'a>(&'a self, settings: &'a IndexSettings) -> Option<impl Source> {
        self.layers.as_ref().map(|layers| View { layers, settings, prepared: false })
    }
}

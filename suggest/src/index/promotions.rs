//! Phrases that come first wherever they match.

use std::collections::HashSet;

use api::IndexSettings;

use super::build;
use super::layers::Layers;
use super::search::View;
use crate::family::PhraseRef;
use crate::order::Source;
use crate::{Identity, tidy};

/// A small index of its own, so a promoted phrase matches by the same rules as any other, and need not be among them.
#[derive(Default)]
pub struct Promotions(Option<Layers>);

impl Promotions {
    /// The earlier a phrase is listed, the higher it ranks.
    pub fn new<'a>(phrases: impl IntoIterator<Item = &'a str>) -> Self {
        let mut seen = HashSet::new();
        let texts: Vec<String> = phrases.into_iter().map(tidy).filter(|it| seen.insert(Identity::new(it))).collect();
        let ranked =
            texts.iter().rev().zip(0..).map(|(text, rank)| PhraseRef { text, score: rank.into(), in_catalog: false });
        Self((!texts.is_empty()).then(|| Layers::new(build::segment(ranked.collect(), &[], true))))
    }

    pub(crate) fn source<'a>(&'a self, settings: &'a IndexSettings) -> Option<impl Source> {
        self.0.as_ref().map(|layers| View { layers, settings, prepared: false })
    }
}

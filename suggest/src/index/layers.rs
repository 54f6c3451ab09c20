//! The segments that make up an index at one instant, and how changes lead to the next.

use std::sync::Arc;

use super::build;
use super::mask::Mask;
use super::segment::{Segment, Stored};
use super::vocabulary::Token;
use crate::family::PhraseRef;
use crate::order::Candidate;
use crate::{Blocklist, Family, Folded, Phrase, edition};

/// Each layer is at least this many times the size of the next. So there are few, and a phrase is seldom merged.
const GROWTH: usize = 8;
/// Less for the largest, since merging that doubles the memory. A rebuild is due before it comes to that.
const GROWTH_OF_LARGEST: usize = 3;
/// A layer with under one part in this many of the phrases is cheaper to merge at each change than to search at each
/// query.
const SLIVER: usize = 512;
/// But merging more than this at each change would hold up the requests that share its core.
const MAX_SLIVER: usize = 256;

#[derive(Clone)]
pub(super) struct Layer {
    pub segment: Arc<Segment>,
    /// Hides the phrases that were replaced or removed.
    pub current: Arc<Mask>,
    /// Hides those, and the ones that [`Layers::blocklist`] hides.
    pub allowed: Arc<Mask>,
    /// How many phrases are current.
    len: usize,
}

impl Layer {
    fn new(segment: Segment) -> Self {
        let mask = Mask::new(&segment);
        Self { len: segment.len(), segment: Arc::new(segment), current: Arc::clone(&mask), allowed: mask }
    }

    /// The current phrases, most popular first.
    pub fn phrases(&self) -> impl Iterator<Item = Stored<'_>> {
        self.segment.phrases().filter(|phrase| self.current.shows(phrase.start))
    }

    fn family(&self, key: &Folded) -> impl Iterator<Item = Stored<'_>> {
        self.segment.family(key.as_str()).filter(|phrase| self.current.shows(phrase.start))
    }

    fn without(&self, gone: &[Stored]) -> Self {
        let current = self.current.hiding(&self.segment, gone);
        let nothing_blocked = Arc::ptr_eq(&self.current, &self.allowed);
        let allowed = if nothing_blocked { Arc::clone(&current) } else { self.allowed.hiding(&self.segment, gone) };
        Self { segment: Arc::clone(&self.segment), current, allowed, len: self.len - gone.len() }
    }

    fn with_blocklist(&self, blocklist: &Blocklist) -> Self {
        let vocabulary = &self.segment.vocabulary;
        let tokens = 0..vocabulary.token_count() as Token;
        let watched: Vec<bool> = tokens.map(|token| blocklist.watches(vocabulary.word(token))).collect();
        let is_blocked =
            |phrase: &Stored| phrase.tokens().any(|token| watched[token as usize]) && blocklist.hides_candidate(phrase);
        let blocked = if watched.contains(&true) { self.phrases().filter(is_blocked).collect() } else { Vec::new() };
        Self { allowed: self.current.hiding(&self.segment, &blocked), ..self.clone() }
    }

    fn is_mostly_gone(&self) -> bool {
        2 * self.len < self.segment.len()
    }
}

pub(super) struct Layers {
    /// Largest first. A phrase is current in one of them only.
    pub all: Vec<Layer>,
    pub blocklist: Blocklist,
    /// The same only for layers with the same phrases.
    pub edition: u64,
}

impl Layers {
    pub fn new(segment: Segment) -> Self {
        Self { all: vec![Layer::new(segment)], blocklist: Blocklist::default(), edition: edition::next() }
    }

    pub fn len(&self) -> usize {
        self.all.iter().map(|layer| layer.len).sum()
    }

    pub fn with_blocklist(&self, blocklist: &Blocklist) -> Self {
        if self.blocklist.edition() == blocklist.edition() {
            return Self { all: self.all.clone(), blocklist: blocklist.clone(), ..*self };
        }
        Self {
            all: self.all.iter().map(|layer| layer.with_blocklist(blocklist)).collect(),
            blocklist: blocklist.clone(),
            ..*self
        }
    }

    pub fn with_changes(&self, mut changes: Vec<Family>, match_inside: bool) -> Self {
        changes.reverse();
        changes.sort_by(|a, b| a.key.cmp(&b.key));
        changes.dedup_by(|earlier, later| earlier.key == later.key);

        let mut gone = vec![Vec::new(); self.all.len()];
        let mut added = Vec::new();
        for family in changes.iter().filter(|family| !family.key.is_empty()) {
            let first_added = added.len();
            added.extend(family.phrases.iter().map(Phrase::borrowed));
            for (layer, gone) in self.all.iter().zip(&mut gone) {
                for old in layer.family(&family.key) {
                    match added[first_added..].iter().position(|new| is_same(old, new)) {
                        Some(unchanged) => drop(added.swap_remove(first_added + unchanged)),
                        None => gone.push(old),
                    }
                }
            }
        }

        let mut all: Vec<Layer> = self.all.iter().zip(&gone).map(|(layer, gone)| layer.without(gone)).collect();
        let merged = all.split_off(layers_to_keep(&all, added.len()));
        if !added.is_empty() || merged.iter().any(|layer| layer.len > 0) {
            all.push(Layer::new(build::segment(added, &merged, match_inside)).with_blocklist(&self.blocklist));
        }
        Self { all, blocklist: self.blocklist.clone(), edition: edition::next() }
    }

    /// The largest segment.
    pub fn base(&self) -> Arc<Segment> {
        self.all.first().map_or_else(|| Arc::new(build::segment(Vec::new(), &[], false)), |it| Arc::clone(&it.segment))
    }

    /// The family of each phrase that has left [`Self::base`] or is not in it.
    pub fn changes_to_base(&self) -> impl Iterator<Item = Family> {
        let gone =
            self.all.iter().take(1).flat_map(|base| base.segment.phrases().filter(|it| !base.current.shows(it.start)));
        gone.chain(self.all.iter().skip(1).flat_map(Layer::phrases)).map(|changed| {
            let key = Folded::new(&changed.owned().text);
            let phrases = self.all.iter().flat_map(|layer| layer.family(&key)).map(Stored::owned).collect();
            Family { key, phrases }
        })
    }
}

fn is_same(old: Stored, new: &PhraseRef) -> bool {
    old.score() == new.score && old.in_catalog() == new.in_catalog && old.bytes().eq(new.text.bytes())
}

/// The layers after these are merged with the added phrases.
fn layers_to_keep(layers: &[Layer], added: usize) -> usize {
    let sliver = layers.first().map_or(0, |largest| largest.len / SLIVER).min(MAX_SLIVER);
    let mut kept = layers.iter().position(Layer::is_mostly_gone).unwrap_or(layers.len());
    let mut merged = added + layers[kept..].iter().map(|layer| layer.len).sum::<usize>();
    let growth = |layer| if layer == 0 { GROWTH_OF_LARGEST } else { GROWTH };
    while merged > 0 && kept > 0 && layers[kept - 1].len < sliver.max(growth(kept - 1) * merged) {
        kept -= 1;
        merged += layers[kept].len;
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    fn family(number: usize, score: Option<f64>) -> Family {
        let text = format!("phrase {number}");
        let key = Folded::new(&text);
        Family { key, phrases: score.map(|score| Phrase { text, score, in_catalog: false }).into_iter().collect() }
    }

    #[test]
    fn memory_and_layers_stay_bounded_under_endless_churn() {
        const ALIVE: usize = 2000;
        const BATCH: usize = 20;
        let mut layers = Layers::new(build::segment(Vec::new(), &[], true));
        for first in (0..10 * ALIVE).step_by(BATCH) {
            let added = (first..first + BATCH).map(|number| family(number, Some(1.0)));
            let rescored = (first.saturating_sub(BATCH)..first).map(|number| family(number, Some(2.0)));
            let removed = (first..first + BATCH).filter_map(|number| Some(family(number.checked_sub(ALIVE)?, None)));
            layers = layers.with_changes(added.chain(rescored).chain(removed).collect(), true);

            assert_eq!(layers.len(), ALIVE.min(first + BATCH));
            assert!(layers.all.iter().map(|layer| layer.segment.len()).sum::<usize>() <= 2 * ALIVE);
            assert!(layers.all.len() <= 6);
        }
    }
}

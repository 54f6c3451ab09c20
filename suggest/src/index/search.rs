//! The index as a source of candidates.

use api::IndexSettings;
use smallvec::SmallVec;

use super::any_order::AnyOrder;
use super::layers::{Layer, Layers};
use super::segment::{Segment, Stored};
use super::vocabulary::Span;
use super::{interleave, typos};
use crate::Query;
use crate::order::{Place, Source, Way};

pub(super) type Pattern = SmallVec<[Span; 12]>;

pub(super) struct Search<'a> {
    pub layers: &'a Layers,
    pub settings: &'a IndexSettings,
    /// Whether to leave out what the blocklist of the layers hides.
    pub prepared: bool,
}

impl<'a> Source for Search<'a> {
    type Candidate = Stored<'a>;

    fn matches(&self, query: &Query, way: Way, place: Place) -> impl Iterator<Item = Stored<'a>> {
        let offered = match way {
            Way::AsTyped => true,
            // Words in any order have no one place, so they are all offered as the first.
            Way::AnyOrder => self.settings.any_word_order && place == Place::Start,
            Way::Typos(_) => self.settings.typo_tolerance,
        };
        let offered = offered && (place == Place::Start || self.settings.match_inside);
        let layers = if offered { self.layers.all.as_slice() } else { &[] };
        interleave::by_popularity(layers.iter().filter_map(move |layer| self.matches_in(layer, query, way, place)))
    }
}

impl<'a> Search<'a> {
    fn matches_in(
        &self,
        layer: &'a Layer,
        query: &Query,
        way: Way,
        place: Place,
    ) -> Option<impl Iterator<Item = Stored<'a>> + use<'a>> {
        let segment = &*layer.segment;
        let mask = if self.prepared { &*layer.allowed } else { &*layer.current };
        let (mut in_ranges, mut in_any_order) = (None, None);
        match way {
            Way::AsTyped => {
                let found = Some(segment.find(place, &pattern(segment, query)?)).filter(|found| !found.is_empty())?;
                in_ranges = Some(mask.best(segment, place, &[found]));
            }
            Way::Typos(typos) => {
                let found = typos::find(segment, place, query, typos, self.settings.match_inside);
                in_ranges = Some(mask.best(segment, place, &found));
            }
            Way::AnyOrder => {
                in_any_order =
                    Some(AnyOrder::new(segment, mask, &pattern(segment, query)?, self.settings.match_inside)?);
            }
        }
        let mut next = move || match (&mut in_ranges, place) {
            (Some(positions), Place::Start) => positions.next().map(|start| segment.phrase_at(start)),
            (Some(positions), Place::Inside) => positions.next().map(|position| segment.phrase_around(position)),
            (None, _) => in_any_order.as_mut()?.next(),
        };
        // The positions of one phrase are neighbours, so a phrase that matches twice comes twice in a row.
        let mut previous = None;
        Some(std::iter::from_fn(move || {
            previous = std::iter::from_fn(&mut next).find(|&phrase| Some(phrase) != previous);
            previous
        }))
    }
}

/// The tokens that each word of the query stands for, unless the segment lacks one of the words.
fn pattern(segment: &Segment, query: &Query) -> Option<Pattern> {
    query.words().map(|typed| segment.vocabulary.matching(typed)).collect()
}

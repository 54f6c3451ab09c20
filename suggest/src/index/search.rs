//! The index as a source of candidates.

use api::IndexSettings;
use either::Either;
use smallvec::{SmallVec, smallvec};

use super::any_order::AnyOrder;
use super::interleave;
use super::layers::{Layer, Layers};
use super::mask::Mask;
use super::segment::{Segment, Stored};
use super::typos::Typos;
use super::vocabulary::Pattern;
use crate::Query;
use crate::order::{Matches, Place, Source, Way};
use crate::text::Word;

pub(super) struct View<'a> {
    pub layers: &'a Layers,
    pub settings: &'a IndexSettings,
    /// Whether to leave out what the blocklist of the layers hides.
    pub prepared: bool,
}

impl<'a> Source for View<'a> {
    type Candidate = Stored<'a>;

    /// `bò` is rare even among `bộ`, `bỏ` and `bố`.
    const WHOLE_WORD_WINDOW: usize = 250;

    fn settings(&self) -> &IndexSettings {
        self.settings
    }

    fn is_screened(&self) -> bool {
        self.prepared
    }

    fn may_have(&self, word: Word) -> bool {
        self.layers.all.iter().any(|layer| layer.segment.vocabulary.has_spelling(word))
    }

    fn search(&self, query: &Query, way: Way) -> impl Matches<Candidate = Stored<'a>> {
        let layers = self.layers.all.iter().filter_map(|layer| self.search_layer(layer, query, way)).collect();
        Search { layers, match_inside: self.settings.match_inside }
    }
}

impl<'a> View<'a> {
    fn search_layer(&self, layer: &'a Layer, query: &Query, way: Way) -> Option<LayerSearch<'a>> {
        let (segment, settings) = (&*layer.segment, self.settings);
        let plan = match way {
            Way::AsTyped => Plan::AsTyped(segment.vocabulary.pattern(query)?),
            Way::AnyOrder if settings.any_word_order => Plan::AnyOrder(segment.vocabulary.pattern(query)?),
            Way::Typos(typos) if settings.typo_tolerance => {
                Plan::Typos(Box::new(Typos::new(segment, query, typos, settings.match_inside)?))
            }
            Way::AnyOrder | Way::Typos(_) => return None,
        };
        Some(LayerSearch { segment, mask: if self.prepared { &layer.allowed } else { &layer.current }, plan })
    }
}

struct Search<'a> {
    layers: SmallVec<[LayerSearch<'a>; 3]>,
    match_inside: bool,
}

impl<'a> Matches for Search<'a> {
    type Candidate = Stored<'a>;

    fn at(&mut self, place: Place) -> impl Iterator<Item = Stored<'a>> {
        let match_inside = self.match_inside;
        interleave::by_popularity(self.layers.iter_mut().filter_map(move |layer| layer.at(place, match_inside)))
    }
}

struct LayerSearch<'a> {
    segment: &'a Segment,
    mask: &'a Mask,
    plan: Plan<'a>,
}

/// The part of a search that both places share.
enum Plan<'a> {
    AsTyped(Pattern),
    AnyOrder(Pattern),
    Typos(Box<Typos<'a>>),
}

impl<'a> LayerSearch<'a> {
    fn at(&mut self, place: Place, match_inside: bool) -> Option<impl Iterator<Item = Stored<'a>> + use<'a>> {
        let Self { segment, mask, .. } = *self;
        let positions = match (&mut self.plan, place) {
            (_, Place::Inside) if !match_inside => return None,
            (Plan::AsTyped(pattern), _) => {
                let found = Some(segment.find(place, pattern)).filter(|found| !found.is_empty())?;
                Either::Left(mask.best(segment, place, smallvec![found]))
            }
            (Plan::Typos(typos), _) => Either::Left(mask.best(segment, place, typos.find(place).into())),
            // Words in any order have no one place, so they are all offered as the first.
            (Plan::AnyOrder(pattern), Place::Start) => {
                Either::Right(AnyOrder::new(segment, mask, pattern, match_inside)?)
            }
            (Plan::AnyOrder(_), Place::Inside) => return None,
        };
        let are_starts = place == Place::Start && positions.is_left();
        let phrases =
            positions.map(move |at| if are_starts { segment.phrase_at(at) } else { segment.phrase_around(at) });
        // The positions of one phrase are neighbours, so a phrase that matches twice comes twice in a row.
        let mut previous = None;
        Some(phrases.filter(move |phrase| previous.replace(phrase.start) != Some(phrase.start)))
    }
}

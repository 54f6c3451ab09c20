//! The parts of the resource's spec that pods act on. Doc comments on fields become `kubectl explain` text.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Period;

/// How phrases are indexed and matched: `spec.index`, with nothing left open.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct IndexSettings {
    /// Where lookups happen.
    pub placement: Placement,
    /// How many of the most popular phrases are kept. Status says when the limit drops some.
    pub max_phrases: u32,
    /// Whether a query may match from a later word: "thun" finds "Áo thun".
    pub match_inside: bool,
    /// Whether words are tried in any order when nothing else matches.
    pub any_word_order: bool,
    /// Whether typos are forgiven when nothing else matches: "ao thn" finds "Áo thun".
    pub typo_tolerance: bool,
}

impl Default for IndexSettings {
    fn default() -> Self {
        Self {
            placement: Placement::Pod,
            max_phrases: 5_000_000,
            match_inside: true,
            any_word_order: true,
            typo_tolerance: true,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Placement {
    Pod,
    Redis,
}

/// What products contribute to the suggestions. A change starts a rebuild.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct CatalogSettings {
    /// Which of a product's fields are suggested.
    #[schemars(length(max = 3))]
    pub suggest: Vec<CatalogField>,
    /// Product names with more characters than this are cut at a word.
    #[schemars(range(min = 10, max = 1000))]
    pub max_name_length: u16,
    /// Names, brands and categories that are not worth suggesting, such as OEM.
    #[schemars(length(max = 500), inner(length(min = 1, max = 100)))]
    pub ignore: Vec<String>,
}

impl Default for CatalogSettings {
    fn default() -> Self {
        Self {
            suggest: vec![CatalogField::Name, CatalogField::Brand, CatalogField::Category],
            max_name_length: 60,
            ignore: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum CatalogField {
    Name,
    Brand,
    Category,
}

/// How searches become suggestions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct LearningSettings {
    /// How many different users must make a search before it is suggested.
    #[schemars(range(min = 1, max = 1000))]
    pub min_searchers: u16,
    /// The time in which a search loses half its worth. A change starts a rebuild.
    pub half_life: Period,
    /// How long events from Kafka are gathered before they are committed.
    pub flush_interval: Period,
}

impl Default for LearningSettings {
    fn default() -> Self {
        Self { min_searchers: 5, half_life: Period::from_secs(14 * 86_400), flush_interval: Period::from_secs(5) }
    }
}

/// A word or phrase that hides every suggestion that holds it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BlockedTerm {
    /// The words to hide. They match as whole words, with the same marks.
    #[schemars(length(min = 1, max = 200))]
    pub term: String,
    /// Hide the words whatever marks they carry.
    #[serde(default)]
    pub any_marks: bool,
    /// Longer phrases in which the term is harmless.
    #[serde(default)]
    #[schemars(length(max = 100), inner(length(min = 1, max = 200)))]
    pub except: Vec<String>,
}

/// A query that a new version must answer well before it goes live.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Check {
    /// What a shopper types.
    #[schemars(length(min = 1, max = 200))]
    pub query: String,
    /// A phrase that must be among the ten suggestions.
    #[schemars(length(min = 1, max = 200))]
    pub expect: String,
}

/// Everything that decides what a version holds. A version keeps its recipe for life.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Recipe {
    pub index: IndexSettings,
    pub catalog: CatalogSettings,
    pub half_life: Period,
}

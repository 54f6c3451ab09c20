//! How phrases are indexed, as users write it.

use api::{IndexSettings, Placement};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How phrases are indexed and matched. A change starts a rebuild.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct IndexSpec {
    /// Where lookups happen. With Pod, each server holds the whole index in memory. With Redis, servers stay small and
    /// read each prefix's best phrases from Redis.
    pub placement: Placement,
    /// How many of the most popular phrases are kept. Status says when the limit drops some.
    #[schemars(range(min = 1, max = 100_000_000))]
    pub max_phrases: u32,
    /// Whether a query may match from a later word: "thun" finds "Áo thun".
    pub match_inside: bool,
    // The API server would store a default, which would then stand in the way of a change of placement.
    /// Whether words are tried in any order when nothing else matches. If absent, on with placement Pod. Redis cannot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub any_word_order: Option<bool>,
    /// Whether typos are forgiven when nothing else matches: "ao thn" finds "Áo thun". If absent, on with placement Pod.
    /// Redis cannot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub typo_tolerance: Option<bool>,
}

impl Default for IndexSpec {
    fn default() -> Self {
        let IndexSettings { placement, max_phrases, match_inside, .. } = IndexSettings::default();
        Self { placement, max_phrases, match_inside, any_word_order: None, typo_tolerance: None }
    }
}

impl IndexSpec {
    pub fn settings(&self) -> IndexSettings {
        let is_on = |wish: Option<bool>| self.placement == Placement::Pod && wish != Some(false);
        IndexSettings {
            placement: self.placement,
            max_phrases: self.max_phrases,
            match_inside: self.match_inside,
            any_word_order: is_on(self.any_word_order),
            typo_tolerance: is_on(self.typo_tolerance),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_is_absent_follows_the_placement() {
        let settings = |spec| serde_json::from_value::<IndexSpec>(spec).unwrap().settings();
        assert_eq!(settings(json!({})), IndexSettings::default());
        assert_eq!(settings(json!({"anyWordOrder": true, "typoTolerance": true})), IndexSettings::default());
        for (spec, expected) in
            [(json!({"typoTolerance": false}), (true, false)), (json!({"placement": "Redis"}), (false, false))]
        {
            let settings = settings(spec);
            assert_eq!((settings.any_word_order, settings.typo_tolerance), expected);
        }
    }
}

//! How one version sees the stored rows. The build and the publisher share it, so they cannot disagree.

use std::collections::HashSet;

use api::{CatalogField, Period, Recipe};
use suggest::{Identity, Mentions, Origin};

use super::{Count, catalog::Source};
use crate::{clock::Time, hash};

pub enum Stored<'a> {
    Suggestion { source: &'a str, phrase: i64, text: &'a str, score: f64 },
    Search { text: &'a str, count: Count, learned: bool },
}

pub struct View {
    import_prefix: String,
    catalog_sources: Vec<String>,
    ignored: HashSet<i64>,
    /// Searches are scored as of this moment.
    reference: Time,
    half_life: Period,
}

impl View {
    pub fn new(recipe: &Recipe, reference: Time) -> Self {
        let catalog = &recipe.catalog;
        let source = |field: &CatalogField| match field {
            CatalogField::Name => Source::Name(catalog.max_name_length),
            CatalogField::Brand => Source::Brand,
            CatalogField::Category => Source::Category,
        };
        Self {
            import_prefix: Source::Import("").to_string(),
            catalog_sources: catalog.suggest.iter().map(|field| source(field).to_string()).collect(),
            ignored: catalog.ignore.iter().map(|text| hash::text(Identity::new(text).as_str())).collect(),
            reference,
            half_life: recipe.half_life,
        }
    }

    pub fn mention(&self, row: Stored<'_>, mentions: &mut Mentions) {
        match row {
            Stored::Suggestion { source, text, score, .. } if source.starts_with(&self.import_prefix) => {
                mentions.add(text, score, Origin::Listed);
            }
            Stored::Suggestion { source, phrase, text, score } => {
                if self.catalog_sources.iter().any(|wanted| wanted == source) && !self.ignored.contains(&phrase) {
                    // Adding and taking away fractions can leave a hair below zero.
                    mentions.add(text, score.max(0.0), Origin::Catalog);
                }
            }
            Stored::Search { text, count, learned } => {
                let origin = if learned { Origin::Listed } else { Origin::Unproven };
                mentions.add(text, count.worth(self.reference, self.half_life), origin);
            }
        }
    }
}

//! How one version sees the stored rows. The build and the publisher share it, so they cannot disagree.

use std::collections::HashSet;

use api::{CatalogField, CatalogSettings};
use suggest::{Identity, Mentions, Origin};

use super::{Count, Decay, catalog::Source};
use crate::{clock::Time, hash};

pub enum Stored<'a> {
    Suggestion { source: &'a str, phrase: i64, text: &'a str, score: f64 },
    Search { text: &'a str, count: Count, learned: bool },
}

impl Stored<'_> {
    pub fn text(&self) -> &str {
        let (Self::Suggestion { text, .. } | Self::Search { text, .. }) = self;
        text
    }
}

pub struct View {
    import_prefix: String,
    catalog_sources: Vec<String>,
    ignored: HashSet<i64>,
    /// Searches are scored as of this moment.
    reference: Time,
    decay: Decay,
}

impl View {
    pub fn new(catalog: &CatalogSettings, reference: Time, decay: Decay) -> Self {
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
            decay,
        }
    }

    /// Nothing if the catalog settings leave the row out.
    pub fn weigh(&self, row: &Stored<'_>) -> Option<(f64, Origin)> {
        match *row {
            Stored::Suggestion { source, score, .. } if source.starts_with(&self.import_prefix) => {
                Some((score, Origin::Listed))
            }
            Stored::Suggestion { source, phrase, score, .. } => {
                let counts =
                    self.catalog_sources.iter().any(|wanted| wanted == source) && !self.ignored.contains(&phrase);
                // Adding and taking away fractions can leave a hair below zero.
                counts.then_some((score.max(0.0), Origin::Catalog))
            }
            Stored::Search { count, learned, .. } => Some((
                count.worth(self.reference, &self.decay),
                if learned { Origin::Listed } else { Origin::Unproven },
            )),
        }
    }

    pub fn mention(&self, row: Stored<'_>, mentions: &mut Mentions) {
        if let Some((score, origin)) = self.weigh(&row) {
            mentions.add(row.text(), score, origin);
        }
    }
}

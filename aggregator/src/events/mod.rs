//! Reading events, from Kafka or HTTP, into a batch that is committed as one.

mod json;
mod product;
mod search;

use std::collections::HashMap;

use api::{LearningSettings, ProductFields, SearchFields};
pub use product::Product;
pub use search::Search;
use serde::Deserialize;

use crate::{clock::Time, learning::Tallies};

/// A batch is committed early once it holds about this much. Each commit writes the popular phrases, the brands and
/// the categories again, so a larger batch costs PostgreSQL less for each event.
const FULL_BYTES: usize = 48 << 20;
/// What a product costs in memory beside its text.
const PRODUCT_BYTES: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Search,
    Product,
}

impl Kind {
    pub const ALL: [Self; 2] = [Self::Search, Self::Product];

    pub fn name(self) -> &'static str {
        match self {
            Self::Search => "search",
            Self::Product => "product",
        }
    }
}

/// Why a record is skipped. It never quotes the record, which may hold personal data.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(String);

#[derive(Clone, Default)]
pub struct Fields {
    pub search: SearchFields,
    pub product: ProductFields,
}

pub struct Record<'a> {
    pub key: Option<&'a [u8]>,
    pub value: Option<&'a [u8]>,
    pub at: Time,
}

#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub accepted: u64,
    pub skipped: u64,
}

pub struct Batch {
    pub searches: Tallies,
    /// The last word on each id. `None` removes the product.
    pub products: HashMap<String, Option<Product>>,
    /// By [`Kind`].
    pub counts: [Counts; 2],
    product_bytes: usize,
}

impl Batch {
    pub fn new(learning: &LearningSettings) -> Self {
        let searches = Tallies::new(learning.half_life);
        Self { searches, products: HashMap::new(), counts: Default::default(), product_bytes: 0 }
    }

    pub fn add(&mut self, kind: Kind, record: &Record<'_>, fields: &Fields) -> Result<(), Malformed> {
        let added = match kind {
            Kind::Search => search::parse(record.value, &fields.search).map(|it| self.searches.add(&it, record.at)),
            Kind::Product => product::parse(record.key, record.value, &fields.product).map(|(id, product)| {
                self.product_bytes += PRODUCT_BYTES + id.len() + product.as_ref().map_or(0, Product::text_bytes);
                self.products.insert(id, product);
            }),
        };
        let counts = &mut self.counts[kind as usize];
        *(if added.is_ok() { &mut counts.accepted } else { &mut counts.skipped }) += 1;
        added
    }

    /// How many different queries and products it holds.
    pub fn different(&self) -> usize {
        self.searches.queries() + self.products.len()
    }

    pub fn is_full(&self) -> bool {
        self.searches.bytes() + self.product_bytes >= FULL_BYTES
    }
}

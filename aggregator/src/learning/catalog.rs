//! What products add to the suggestions, and take away when they change.

use std::fmt;

use foldhash::HashMap;
use suggest::cut_at_word;

use crate::events::Product;

/// Who put a row in the `suggestion` table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source<'a> {
    Import(&'a str),
    /// Names are stored once for each length that a version cuts them to.
    Name(u16),
    Brand,
    Category,
}

impl fmt::Display for Source<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Import(name) => write!(f, "import:{name}"),
            Self::Name(length) => write!(f, "name:{length}"),
            Self::Brand => f.write_str("brand"),
            Self::Category => f.write_str("category"),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Delta {
    pub products: i64,
    pub weight: f64,
}

#[derive(Default)]
pub struct Deltas<'a>(HashMap<(Source<'static>, &'a str), Delta>);

impl<'a> Deltas<'a> {
    /// One product's change, with its name cut to each of `lengths`.
    pub fn replace(&mut self, old: Option<&'a Product>, new: Option<&'a Product>, lengths: &[u16]) {
        for (product, sign) in [(old, -1), (new, 1)] {
            let Some(product) = product else { continue };
            self.add(Source::Brand, &product.brand, product, sign);
            self.add(Source::Category, &product.category, product, sign);
            for &length in lengths {
                self.add_name(product, length, sign);
            }
        }
    }

    pub fn add_name(&mut self, product: &'a Product, length: u16, sign: i8) {
        self.add(Source::Name(length), cut_at_word(&product.name, length.into()), product, sign);
    }

    fn add(&mut self, source: Source<'static>, text: &'a str, product: &Product, sign: i8) {
        let delta = self.0.entry((source, text)).or_default();
        delta.products += i64::from(sign);
        delta.weight += f64::from(sign) * product.weight;
    }

    pub fn changes(self) -> impl Iterator<Item = (Source<'static>, &'a str, Delta)> {
        let matters = |((_, text), delta): &((_, &str), Delta)| !text.is_empty() && *delta != Delta::default();
        self.0.into_iter().filter(matters).map(|((source, text), delta)| (source, text, delta))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rename_changes_only_the_names_that_differ() {
        let old = Product { name: "Áo thun nam đen".into(), brand: "Yody".into(), category: "".into(), weight: 2.0 };
        let new = Product { name: "Áo thun nam trắng".into(), ..old.clone() };
        let mut deltas = Deltas::default();
        deltas.replace(Some(&old), Some(&new), &[12, 60]);
        let mut changes: Vec<_> = deltas.changes().collect();
        changes.sort_by_key(|(.., delta)| delta.products);
        assert_eq!(
            changes,
            [
                (Source::Name(60), "Áo thun nam đen", Delta { products: -1, weight: -2.0 }),
                (Source::Name(60), "Áo thun nam trắng", Delta { products: 1, weight: 2.0 }),
            ]
        );
    }
}

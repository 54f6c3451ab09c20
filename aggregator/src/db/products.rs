//! Products, and the suggestions that they stand behind. Every write here holds the index's lock.

use std::collections::HashMap;

use anyhow::Result;
use deadpool_postgres::Transaction;
use tokio_postgres::Row;

use super::{Database, for_each_key, spellings::Spellings};
use crate::{events::Product, hash, learning::catalog::Deltas};

impl Database {
    pub(super) async fn write_products(
        &self,
        tx: &Transaction<'_>,
        products: &[(String, Option<Product>)],
    ) -> Result<()> {
        let mut events: Vec<_> = products.iter().map(|(id, new)| (hash::key(&[id.as_bytes()]), id, new)).collect();
        events.sort_unstable_by_key(|(key, ..)| *key);
        let keys: Vec<_> = events.iter().map(|(key, ..)| *key).collect();
        let sql = for_each_key(
            "SELECT key, name, brand, category, weight FROM autocomplete.product WHERE index_id = $1 AND key",
        );
        let stored: HashMap<_, _> = tx.query_typed(&sql, params![self.id, keys]).await?.iter().map(product).collect();
        let lengths = self.name_lengths(tx).await?;

        let (mut deltas, mut written, mut deleted) = (Deltas::default(), Vec::new(), Vec::new());
        for (key, id, new) in events {
            let old = stored.get(&key[..]);
            if old == new.as_ref() {
                continue;
            }
            let derived = lengths.iter().filter(|it| key[..] <= it.derived_through[..]).map(|it| it.length);
            deltas.replace(old, new.as_ref(), &derived.collect::<Vec<_>>());
            match new {
                Some(new) => written.push((key, id, new)),
                None => deleted.push(key),
            }
        }

        let (keys, ids, names, brands, categories, weights): (Vec<_>, Vec<_>, Vec<_>, Vec<_>, Vec<_>, Vec<_>) =
            written.into_iter().map(|(key, id, p)| (key, id, &p.name, &p.brand, &p.category, p.weight)).collect();
        let sql = "INSERT INTO autocomplete.product (index_id, key, id, name, brand, category, weight)
                   SELECT $1, unnest($2), unnest($3), unnest($4), unnest($5), unnest($6), unnest($7)
                   ON CONFLICT (index_id, key) DO UPDATE
                   SET name = excluded.name, brand = excluded.brand, category = excluded.category, weight = excluded.weight";
        tx.execute_typed(sql, params![self.id, keys, ids, names, brands, categories, weights]).await?;
        tx.execute_typed(&delete_each("product", "key"), params![self.id, deleted]).await?;
        let changed = self.write_deltas(tx, deltas).await?;
        self.log(tx, changed.iter().map(String::as_str).collect()).await
    }

    /// Returns the families that changed.
    pub(super) async fn write_deltas(&self, tx: &Transaction<'_>, deltas: Deltas<'_>) -> Result<Vec<String>> {
        let (mut rows, mut sources, mut products, mut shrunk) = (Spellings::default(), vec![], vec![], vec![]);
        for (source, text, delta) in deltas.changes() {
            if rows.push(text.to_owned(), delta.weight) {
                sources.push(source.to_string());
                products.push(delta.products);
                shrunk.extend(rows.family.last().copied().filter(|_| delta.products < 0));
            }
        }
        let sql = "INSERT INTO autocomplete.suggestion AS s (index_id, family, spelling, phrase, score, text, normalized, source, products)
                   SELECT $1, unnest($2), unnest($3), unnest($4), unnest($5), unnest($6), unnest($7), unnest($8), unnest($9)
                   ON CONFLICT (index_id, family, spelling, source)
                   DO UPDATE SET score = s.score + excluded.score, products = s.products + excluded.products";
        let Spellings { family, spelling, phrase, score, text, normalized } = rows;
        tx.execute_typed(sql, params![self.id, family, spelling, phrase, score, text, normalized, sources, products])
            .await?;
        tx.execute_typed(&delete_each("suggestion", "products <= 0 AND family"), params![self.id, shrunk]).await?;
        Ok(normalized)
    }
}

fn delete_each(table: &str, matching: &str) -> String {
    let rows = for_each_key(&format!("SELECT ctid FROM autocomplete.{table} WHERE index_id = $1 AND {matching}"));
    format!("DELETE FROM autocomplete.{table} WHERE ctid = ANY(ARRAY({rows}))")
}

pub(super) fn product(row: &Row) -> (Vec<u8>, Product) {
    (row.get(0), Product { name: row.get(1), brand: row.get(2), category: row.get(3), weight: row.get(4) })
}

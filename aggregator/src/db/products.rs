//! Products, and the suggestions that they stand behind. Every write here holds the index's lock.

use std::collections::HashMap;

use anyhow::{Context, Result};
use deadpool_postgres::Transaction;
use tokio_postgres::Row;

use super::{Database, begin, spellings::Spellings};
use crate::{
    events::Product,
    hash,
    learning::catalog::{Deltas, Source},
};

/// Sorts after every product's key.
const ALL_DERIVED: [u8; 17] = [0xff; 17];
const DERIVED_AT_ONCE: i64 = 10_000;

impl Database {
    pub(super) async fn write_products(
        &self,
        tx: &Transaction<'_>,
        products: &[(String, Option<Product>)],
    ) -> Result<()> {
        let mut events: Vec<_> = products.iter().map(|(id, new)| (hash::key(&[id.as_bytes()]), id, new)).collect();
        events.sort_unstable_by_key(|(key, ..)| *key);
        let keys: Vec<_> = events.iter().map(|(key, ..)| *key).collect();
        let sql =
            "SELECT key, name, brand, category, weight FROM autocomplete.product WHERE index_id = $1 AND key = ANY($2)";
        let stored: HashMap<_, _> = tx.query_typed(sql, params![self.id, keys]).await?.iter().map(product).collect();
        let sql = "SELECT length, derived_through FROM autocomplete.name_length WHERE index_id = $1";
        let lengths = tx.query_typed(sql, params![self.id]).await?;

        let (mut deltas, mut written, mut deleted) = (Deltas::default(), Vec::new(), Vec::new());
        for (key, id, new) in events {
            let old = stored.get(&key[..]);
            if old == new.as_ref() {
                continue;
            }
            let derived =
                lengths.iter().filter(|row| key[..] <= *row.get::<_, &[u8]>(1)).map(|row| row.get::<_, i32>(0) as u16);
            deltas.replace(old, new.as_ref(), &derived.collect::<Vec<_>>());
            match new {
                Some(new) => written.push((key, id, new)),
                None => deleted.push(key),
            }
        }

        let (keys, ids, names, brands, categories, weights): (Vec<_>, Vec<_>, Vec<_>, Vec<_>, Vec<_>, Vec<_>) =
            written.into_iter().map(|(key, id, p)| (key, id, &p.name, &p.brand, &p.category, p.weight)).collect();
        let sql = "WITH gone AS (DELETE FROM autocomplete.product WHERE index_id = $1 AND key = ANY($2))
                   INSERT INTO autocomplete.product (index_id, key, id, name, brand, category, weight)
                   SELECT $1, unnest($3), unnest($4), unnest($5), unnest($6), unnest($7), unnest($8)
                   ON CONFLICT (index_id, key) DO UPDATE
                   SET name = excluded.name, brand = excluded.brand, category = excluded.category, weight = excluded.weight";
        tx.execute_typed(sql, params![self.id, deleted, keys, ids, names, brands, categories, weights]).await?;
        let changed = self.write_deltas(tx, deltas).await?;
        self.log(tx, changed.iter().map(String::as_str).collect()).await
    }

    /// Returns the families that changed.
    async fn write_deltas(&self, tx: &Transaction<'_>, deltas: Deltas<'_>) -> Result<Vec<String>> {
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
        let sql = "DELETE FROM autocomplete.suggestion WHERE index_id = $1 AND family = ANY($2) AND products <= 0";
        tx.execute_typed(sql, params![self.id, shrunk]).await?;
        Ok(normalized)
    }

    /// Gives every product a suggestion with its name cut to `length`. It works in short steps that can be resumed,
    /// and products that change meanwhile are kept right on both sides of its place.
    pub(crate) async fn derive_names(&self, length: u16) -> Result<()> {
        let (mut client, stored_length) = (self.client().await?, i32::from(length));
        loop {
            let tx = begin(&mut client).await?;
            self.lock(&tx).await?;
            let sql = "SELECT derived_through FROM autocomplete.name_length WHERE index_id = $1 AND length = $2";
            let place = tx.query_typed_opt(sql, params![self.id, stored_length]).await?;
            let place: Vec<u8> = place.map(|row| row.get(0)).unwrap_or_default();
            if place == ALL_DERIVED {
                return Ok(tx.commit().await?);
            }
            // Sorting what is left at each step, as stale statistics would suggest, would be quadratic.
            tx.batch_execute("SET LOCAL enable_sort = off").await?;
            let sql = "SELECT key, name, brand, category, weight FROM autocomplete.product
                       WHERE index_id = $1 AND key > $2 ORDER BY key LIMIT $3";
            let rows = tx.query_typed(sql, params![self.id, place, DERIVED_AT_ONCE]).await?;
            let products: Vec<_> = rows.iter().map(product).collect();
            let mut deltas = Deltas::default();
            products.iter().for_each(|(_, product)| deltas.add_name(product, length, 1));
            // Not logged: no version that uses this length has been read yet.
            self.write_deltas(&tx, deltas).await?;
            let place = products.get(DERIVED_AT_ONCE as usize - 1).map_or(&ALL_DERIVED[..], |(key, _)| key);
            let sql = "INSERT INTO autocomplete.name_length VALUES ($1, $2, $3)
                       ON CONFLICT (index_id, length) DO UPDATE SET derived_through = $3";
            tx.execute_typed(sql, params![self.id, stored_length, place]).await?;
            tx.commit().await?;
        }
    }

    /// Drops the names of each length that no version uses any more.
    pub(crate) async fn drop_unused_names(&self) -> Result<()> {
        let mut client = self.client().await?;
        let tx = begin(&mut client).await?;
        self.lock(&tx).await?;
        let versions = self.versions_in(tx.client()).await?;
        let used: Vec<i32> = versions.iter().map(|it| it.details.recipe.catalog.max_name_length.into()).collect();
        let sql = "DELETE FROM autocomplete.name_length WHERE index_id = $1 AND length <> ALL($2) RETURNING length";
        for unused in tx.query_typed(sql, params![self.id, used]).await? {
            let source = Source::Name(unused.get::<_, i32>(0).try_into().context("a name length")?).to_string();
            let sql = "DELETE FROM autocomplete.suggestion WHERE index_id = $1 AND source = $2";
            tx.execute_typed(sql, params![self.id, source]).await?;
        }
        Ok(tx.commit().await?)
    }
}

fn product(row: &Row) -> (Vec<u8>, Product) {
    (row.get(0), Product { name: row.get(1), brand: row.get(2), category: row.get(3), weight: row.get(4) })
}

//! Products, and the suggestions that they stand behind. Every write here holds the index's lock.

use std::collections::HashMap;

use anyhow::Result;
use deadpool_postgres::Transaction;
use tokio::task::block_in_place;
use tokio_postgres::Row;

use super::{
    Database, ROWS_AT_ONCE, for_each_key,
    spellings::{self, Spelling},
};
use crate::{events::Product, hash, learning::catalog::Deltas};

/// A hash of the id. With its length byte it fills two words, where a 16th byte would make the index a fifth larger.
type Key = [u8; 15];

const INSERT: &str = "INSERT INTO autocomplete.product (index_id, key, id, name, brand, category, weight)
                      SELECT $1, unnest($2), unnest($3), unnest($4), unnest($5), unnest($6), unnest($7)";
const OR_UPDATE: &str = "ON CONFLICT (index_id, key) DO UPDATE
    SET name = excluded.name, brand = excluded.brand, category = excluded.category, weight = excluded.weight";

impl Database {
    /// Both tables are written in the order of their indexes, so a page is visited once however large the batch is.
    pub(super) async fn write_products(
        &self,
        tx: &Transaction<'_>,
        products: &HashMap<String, Option<Product>>,
    ) -> Result<()> {
        let mut events: Vec<_> = products.iter().map(|(id, new)| (key(id), id.as_str(), new.as_ref())).collect();
        events.sort_unstable_by_key(|(key, ..)| *key);
        let mut before = Vec::with_capacity(events.len());
        for events in events.chunks(ROWS_AT_ONCE) {
            before.extend(self.replace_products(tx, events).await?);
        }

        let lengths = self.name_lengths(tx).await?;
        let changes = events.into_iter().zip(&before);
        let mut deltas = Deltas::default();
        compute(tx, changes, |((key, _, new), old)| {
            if old.as_ref() != new {
                let derived = lengths.iter().filter(|it| key[..] <= it.derived_through[..]).map(|it| it.length);
                deltas.replace(old.as_ref(), new, &derived.collect::<Vec<_>>());
            }
        })
        .await?;
        let rows = delta_rows(tx, deltas).await?;
        self.write_deltas(tx, &rows).await?;
        self.log(tx, rows.iter().map(|row| &row.spelling.folded)).await
    }

    /// Returns what each product was before.
    async fn replace_products(
        &self,
        tx: &Transaction<'_>,
        events: &[(Key, &str, Option<&Product>)],
    ) -> Result<Vec<Option<Product>>> {
        let keys: Vec<_> = events.iter().map(|(key, ..)| *key).collect();
        let sql = for_each_key(
            "SELECT key, name, brand, category, weight FROM autocomplete.product WHERE index_id = $1 AND key",
        );
        let mut stored: HashMap<_, _> =
            tx.query_typed(&sql, params![self.id, keys]).await?.iter().map(product).collect();
        let before: Vec<_> = keys.iter().map(|key| stored.remove(&key[..])).collect();

        let (mut added, mut changed, mut deleted) = (Vec::new(), Vec::new(), Vec::new());
        for (&(key, id, new), old) in events.iter().zip(&before) {
            match (old, new) {
                (None, Some(new)) => added.push((key, id, new)),
                (Some(old), Some(new)) if old != new => changed.push((key, id, new)),
                (Some(_), None) => deleted.push(key),
                _ => {}
            }
        }
        // An insert that is ready for a conflict searches the index twice.
        for (rows, on_conflict) in [(added, ""), (changed, OR_UPDATE)].into_iter().filter(|(rows, _)| !rows.is_empty())
        {
            let (keys, ids, names, brands, categories, weights): (Vec<_>, Vec<_>, Vec<_>, Vec<_>, Vec<_>, Vec<_>) =
                rows.into_iter().map(|(key, id, p)| (key, id, &p.name, &p.brand, &p.category, p.weight)).collect();
            let values = params![self.id, keys, ids, names, brands, categories, weights];
            tx.execute_typed(&format!("{INSERT} {on_conflict}"), values).await?;
        }
        tx.execute_typed(&delete_each("product", "key"), params![self.id, deleted]).await?;
        Ok(before)
    }

    pub(super) async fn write_deltas(&self, tx: &Transaction<'_>, rows: &[DeltaRow<'_>]) -> Result<()> {
        for rows in rows.chunks(ROWS_AT_ONCE) {
            let sql = "INSERT INTO autocomplete.suggestion AS s (index_id, family, spelling, phrase, score, text, normalized, source, products)
                       SELECT $1, unnest($2), unnest($3), unnest($4), unnest($5), unnest($6), unnest($7), unnest($8), unnest($9)
                       ON CONFLICT (index_id, family, spelling)
                       DO UPDATE SET score = s.score + excluded.score, products = s.products + excluded.products";
            let (family, spelling, phrase, score, text, normalized) =
                spellings::columns(rows.iter().map(|it| &it.spelling));
            let (sources, products): (Vec<_>, Vec<_>) = rows.iter().map(|it| (&it.source, it.products)).unzip();
            let values = params![self.id, family, spelling, phrase, score, text, normalized, sources, products];
            tx.execute_typed(sql, values).await?;
            let shrunk: Vec<_> = rows.iter().filter(|it| it.products < 0).map(|it| it.spelling.key.family).collect();
            tx.execute_typed(&delete_each("suggestion", "products <= 0 AND family"), params![self.id, shrunk]).await?;
        }
        Ok(())
    }
}

/// What to add to a row of the `suggestion` table.
pub(super) struct DeltaRow<'a> {
    spelling: Spelling<&'a str>,
    source: String,
    products: i64,
}

/// The text rules take a while over a large batch. They must neither hold up other tasks nor, on a pod that is short of
/// CPU, leave the transaction idle until PostgreSQL ends it.
async fn compute<T>(tx: &Transaction<'_>, items: impl Iterator<Item = T>, mut each: impl FnMut(T)) -> Result<()> {
    let mut items = items.peekable();
    loop {
        block_in_place(|| items.by_ref().take(ROWS_AT_ONCE).for_each(&mut each));
        if items.peek().is_none() {
            return Ok(());
        }
        tx.batch_execute("SELECT").await?;
    }
}

pub(super) async fn delta_rows<'a>(tx: &Transaction<'_>, deltas: Deltas<'a>) -> Result<Vec<DeltaRow<'a>>> {
    let (changes, mut rows) = (Vec::from_iter(deltas.changes()), Vec::new());
    compute(tx, changes.into_iter(), |(source, text, delta)| {
        let source = source.to_string();
        let spelling = Spelling::new(&source, text, delta.weight);
        rows.extend(spelling.map(|spelling| DeltaRow { spelling, source, products: delta.products }));
    })
    .await?;
    rows.sort_unstable_by_key(|row| row.spelling.key.family);
    Ok(rows)
}

fn key(id: &str) -> Key {
    *hash::key(&[id.as_bytes()]).first_chunk().expect("a key has 16 bytes")
}

fn delete_each(table: &str, matching: &str) -> String {
    let rows = for_each_key(&format!("SELECT ctid FROM autocomplete.{table} WHERE index_id = $1 AND {matching}"));
    format!("DELETE FROM autocomplete.{table} WHERE ctid = ANY(ARRAY({rows}))")
}

pub(super) fn product(row: &Row) -> (Vec<u8>, Product) {
    (row.get(0), Product { name: row.get(1), brand: row.get(2), category: row.get(3), weight: row.get(4) })
}

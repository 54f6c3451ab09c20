//! Product names, stored once for each length that a version cuts them to. Both adding and dropping a length go in
//! short steps under the index's lock, so events keep flowing and either can be resumed.

use anyhow::Result;
use deadpool_postgres::{Client, Transaction};

use super::{
    Database, begin,
    products::{delta_rows, product},
};
use crate::learning::catalog::{Deltas, Source};

/// Sorts after every product's key.
const ALL_DERIVED: [u8; 17] = [0xff; 17];
/// Sorts before every key, so no write keeps these names up any more. Some may be left.
const BEING_DROPPED: [u8; 0] = [];
const DERIVED_AT_ONCE: usize = 10_000;

/// A length, and the key of the last product that has its name stored at that length.
pub struct NameLength {
    pub length: u16,
    pub derived_through: Vec<u8>,
}

impl Database {
    pub(super) async fn name_lengths(&self, tx: &Transaction<'_>) -> Result<Vec<NameLength>> {
        let sql = "SELECT length, derived_through FROM autocomplete.name_length WHERE index_id = $1";
        let rows = tx.query_typed(sql, params![self.id]).await?;
        Ok(rows
            .iter()
            .map(|row| NameLength { length: row.get::<_, i32>(0) as u16, derived_through: row.get(1) })
            .collect())
    }

    async fn lock_place(&self, tx: &Transaction<'_>, length: u16) -> Result<Option<Vec<u8>>> {
        self.lock(tx).await?;
        Ok(self.name_lengths(tx).await?.into_iter().find(|it| it.length == length).map(|it| it.derived_through))
    }

    async fn set_place(&self, tx: &Transaction<'_>, length: u16, place: &[u8]) -> Result<()> {
        let sql = "INSERT INTO autocomplete.name_length VALUES ($1, $2, $3)
                   ON CONFLICT (index_id, length) DO UPDATE SET derived_through = $3";
        tx.execute_typed(sql, params![self.id, i32::from(length), place]).await?;
        Ok(())
    }

    /// Gives every product a suggestion with its name cut to `length`.
    pub(crate) async fn derive_names(&self, length: u16) -> Result<()> {
        let mut client = self.client().await?;
        self.finish_dropping(&mut client, length).await?;
        loop {
            let tx = begin(&mut client).await?;
            let place = self.lock_place(&tx, length).await?.unwrap_or_default();
            if place == ALL_DERIVED {
                return Ok(tx.commit().await?);
            }
            // Sorting what is left at each step, as stale statistics would suggest, would be quadratic.
            tx.batch_execute("SET LOCAL enable_sort = off").await?;
            let sql = "SELECT key, name, brand, category, weight FROM autocomplete.product
                       WHERE index_id = $1 AND key > $2 ORDER BY key LIMIT $3";
            let rows = tx.query_typed(sql, params![self.id, place, DERIVED_AT_ONCE as i64]).await?;
            let products: Vec<_> = rows.iter().map(product).collect();
            let mut deltas = Deltas::default();
            products.iter().for_each(|(_, product)| deltas.add_name(product, length, 1));
            // Not logged: no version that uses this length has been read yet.
            self.write_deltas(&tx, &delta_rows(&tx, deltas).await?).await?;
            let place = products.get(DERIVED_AT_ONCE - 1).map_or(&ALL_DERIVED[..], |(key, _)| key);
            self.set_place(&tx, length, place).await?;
            tx.commit().await?;
        }
    }

    /// Drops the names of each length that no version uses any more.
    pub(crate) async fn drop_unused_names(&self) -> Result<()> {
        let mut client = self.client().await?;
        let tx = begin(&mut client).await?;
        self.lock(&tx).await?;
        let versions = self.versions_in(tx.client()).await?;
        let mut unused: Vec<u16> = self.name_lengths(&tx).await?.iter().map(|it| it.length).collect();
        unused.retain(|length| versions.iter().all(|it| it.details.recipe.catalog.max_name_length != *length));
        for &length in &unused {
            self.set_place(&tx, length, &BEING_DROPPED).await?;
        }
        tx.commit().await?;
        for length in unused {
            self.finish_dropping(&mut client, length).await?;
        }
        Ok(())
    }

    /// Does nothing unless the length is being dropped.
    async fn finish_dropping(&self, client: &mut Client, length: u16) -> Result<()> {
        // Families are hashes, so their first byte splits the rows evenly.
        for slice in i8::MIN..=i8::MAX {
            let tx = begin(client).await?;
            if self.lock_place(&tx, length).await?.is_none_or(|place| place != BEING_DROPPED) {
                break;
            }
            let (first, source) = (i64::from(slice) << 56, Source::Name(length).to_string());
            let sql =
                "DELETE FROM autocomplete.suggestion WHERE index_id = $1 AND family BETWEEN $2 AND $3 AND source = $4";
            tx.execute_typed(sql, params![self.id, first, first | ((1 << 56) - 1), source]).await?;
            if slice == i8::MAX {
                let sql = "DELETE FROM autocomplete.name_length WHERE index_id = $1 AND length = $2";
                tx.execute_typed(sql, params![self.id, i32::from(length)]).await?;
            }
            tx.commit().await?;
        }
        Ok(())
    }
}

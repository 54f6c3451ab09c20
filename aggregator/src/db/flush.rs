//! Committing events together with the proof that they were not committed before.

use anyhow::Result;
use api::LearningSettings;
use deadpool_postgres::Transaction;

use super::{Database, Move, begin};
use crate::{
    clock::{self, Time},
    events::Batch,
};

/// Bounds the memory of one statement, here and in the database.
const ROWS_AT_ONCE: usize = 10_000;
const KEY_LIFETIME: Time = 24.0 * 3600.0;

pub enum Fence<'a> {
    None,
    Offsets(&'a [Move]),
    /// Hashes of an `Idempotency-Key` and of the body that came with it.
    Request {
        key: [u8; 16],
        body: [u8; 16],
    },
}

#[derive(Debug, PartialEq)]
pub enum Flushed {
    Committed,
    /// The same request was committed earlier.
    Repeated,
    /// Another consumer has moved an offset, or the key was used with another body.
    Conflict,
}

impl Database {
    pub(crate) async fn flush(&self, batch: Batch, fence: Fence<'_>, learning: &LearningSettings) -> Result<Flushed> {
        let mut client = self.client().await?;
        let tx = begin(&mut client).await?;
        let salt = self.lock(&tx).await?;
        let flushed = match fence {
            Fence::None => Flushed::Committed,
            Fence::Offsets(moves) => self.move_offsets(&tx, moves).await?,
            Fence::Request { key, body } => self.claim_key(&tx, key, body).await?,
        };
        if flushed != Flushed::Committed {
            return Ok(flushed);
        }
        // Products first: they may vouch for this batch's searches.
        let products: Vec<_> = batch.products.into_iter().collect();
        for products in products.chunks(ROWS_AT_ONCE) {
            self.write_products(&tx, products).await?;
        }
        for tallies in batch.searches.into_sorted().chunks(ROWS_AT_ONCE) {
            self.write_searches(&tx, tallies, &salt, learning).await?;
        }
        tx.commit().await?;
        Ok(flushed)
    }

    async fn claim_key(&self, tx: &Transaction<'_>, key: [u8; 16], body: [u8; 16]) -> Result<Flushed> {
        let sql = "SELECT body = $3 FROM autocomplete.idempotency_key WHERE index_id = $1 AND key = $2";
        if let Some(earlier) = tx.query_typed_opt(sql, params![self.id, key, body]).await? {
            return Ok(if earlier.get(0) { Flushed::Repeated } else { Flushed::Conflict });
        }
        let expires_at = clock::now() + KEY_LIFETIME;
        let sql = "INSERT INTO autocomplete.idempotency_key VALUES ($1, $2, $3, $4)";
        tx.execute_typed(sql, params![self.id, key, body, expires_at]).await?;
        Ok(Flushed::Committed)
    }

    pub(crate) async fn expire_keys(&self, now: Time) -> Result<()> {
        let sql = "DELETE FROM autocomplete.idempotency_key WHERE index_id = $1 AND expires_at < $2";
        self.client().await?.execute_typed(sql, params![self.id, now]).await?;
        Ok(())
    }
}

//! Committing events together with the proof that they were not committed before.

use std::collections::HashMap;

use anyhow::Result;
use api::LearningSettings;
use deadpool_postgres::Transaction;

use super::{Database, Move, ROWS_AT_ONCE, begin, for_each_key};
use crate::{
    clock::{self, Time},
    events::Batch,
};

const KEY_LIFETIME: Time = 24.0 * 3600.0;

pub enum Fence<'a> {
    Offsets(&'a [Move]),
    Keys(&'a [Claim]),
}

/// Hashes of an `Idempotency-Key` and of the body that came with it.
#[derive(Clone, Copy)]
pub struct Claim {
    pub key: [u8; 16],
    pub body: [u8; 16],
}

impl Database {
    /// Commits and returns true, unless another aggregator has moved one of the offsets or taken one of the keys.
    pub(crate) async fn flush(&self, batch: Batch, fence: Fence<'_>, learning: &LearningSettings) -> Result<bool> {
        let mut client = self.client().await?;
        let tx = begin(&mut client).await?;
        let salt = self.lock(&tx).await?;
        let is_first = match fence {
            Fence::Offsets(moves) => self.move_offsets(&tx, moves).await?,
            Fence::Keys(claims) => claims.is_empty() || self.claim_keys(&tx, claims).await?,
        };
        if !is_first {
            return Ok(false);
        }
        // Products first: they may vouch for this batch's searches.
        if !batch.products.is_empty() {
            self.write_products(&tx, &batch.products).await?;
        }
        for tallies in batch.searches.into_sorted().chunks(ROWS_AT_ONCE) {
            self.write_searches(&tx, tallies, &salt, learning).await?;
        }
        tx.commit().await?;
        Ok(true)
    }

    async fn claim_keys(&self, tx: &Transaction<'_>, claims: &[Claim]) -> Result<bool> {
        let (keys, bodies): (Vec<_>, Vec<_>) = claims.iter().map(|claim| (claim.key, claim.body)).unzip();
        let sql =
            "INSERT INTO autocomplete.idempotency_key SELECT $1, unnest($2), unnest($3), $4 ON CONFLICT DO NOTHING";
        let claimed = tx.execute_typed(sql, params![self.id, keys, bodies, clock::now() + KEY_LIFETIME]).await?;
        Ok(claimed == claims.len() as u64)
    }

    /// The body's hash for each of these keys that has been used.
    pub(crate) async fn used_keys(&self, keys: Vec<[u8; 16]>) -> Result<HashMap<[u8; 16], [u8; 16]>> {
        if keys.is_empty() {
            return Ok(HashMap::new());
        }
        let sql = for_each_key("SELECT key, body FROM autocomplete.idempotency_key WHERE index_id = $1 AND key");
        let rows = self.client().await?.query_typed(&sql, params![self.id, keys]).await?;
        rows.iter().map(|row| Ok((row.get::<_, &[u8]>(0).try_into()?, row.get::<_, &[u8]>(1).try_into()?))).collect()
    }

    pub(crate) async fn expire_keys(&self, now: Time) -> Result<()> {
        let sql = "DELETE FROM autocomplete.idempotency_key WHERE index_id = $1 AND expires_at < $2";
        self.client().await?.execute_typed(sql, params![self.id, now]).await?;
        Ok(())
    }
}

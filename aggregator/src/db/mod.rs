//! PostgreSQL, which is the truth. Statements are unnamed and locks end with their transaction, so everything here
//! works through PgBouncer in transaction mode.

#[macro_use]
mod params;

mod blocklist;
mod changes;
mod connect;
mod control;
mod decay;
mod flush;
mod import;
mod mentions;
mod names;
mod offsets;
mod products;
mod promotions;
mod schema;
mod searches;
mod spellings;
mod sweep;
mod versions;

use anyhow::{Context, Result, anyhow};
use api::IndexId;
pub use connect::PostgresAccess;

use deadpool_postgres::{Client, Pool, PoolError, Transaction};
pub use flush::{Claim, Fence};
pub use import::{ImportChunk, Imported};
pub use offsets::{LastRecord, Move, Partition, Position};
pub use promotions::MAX_PROMOTIONS;
pub use versions::{Details, Version};

use crate::hash;

/// One index's rows in one database.
#[derive(Clone)]
pub struct Database {
    pool: Pool,
    address: String,
    index: IndexId,
    id: i64,
}

/// What came of taking back a block or a promotion.
pub enum Removal {
    Done,
    Absent,
    InSpec,
}

impl Database {
    /// Checks the URL. Connections are made when they are needed.
    pub fn new(index: &IndexId, access: &PostgresAccess) -> Result<Self> {
        let (pool, address) = connect::pool(access)?;
        Ok(Self { pool, address, index: index.clone(), id: hash::text(&index.to_string()) })
    }

    async fn client(&self) -> Result<Client> {
        let client = self.pool.get().await.map_err(|error| match error {
            PoolError::Backend(error) => anyhow!(error),
            _ => anyhow!("no answer in time"),
        });
        client.with_context(|| format!("PostgreSQL at {}", self.address))
    }

    /// Takes the lock that puts the index's writes in order, and returns its salt.
    async fn lock(&self, tx: &Transaction<'_>) -> Result<Vec<u8>> {
        let sql = "SELECT salt FROM autocomplete.index WHERE id = $1 FOR UPDATE";
        Ok(tx.query_typed_opt(sql, params![self.id]).await?.context(UNPREPARED)?.get(0))
    }
}

/// Bounds the memory of one statement, here and in the database.
const ROWS_AT_ONCE: usize = 10_000;
const UNPREPARED: &str = "the database has no row for this index";

/// Runs `select`, which must end in the column to match, once for each of the keys in `$2`. With `= ANY`, the planner
/// reads all of an index's rows whenever its statistics have not seen that index yet. Keys are taken in order, so
/// neighbours find their page of the B-tree still in memory.
fn for_each_key(select: &str) -> String {
    format!(
        "SELECT found.* FROM (SELECT DISTINCT unnest($2) ORDER BY 1) AS keys (wanted), LATERAL ({select} = wanted OFFSET 0) AS found"
    )
}

async fn begin(client: &mut Client) -> Result<Transaction<'_>> {
    let tx = client.transaction().await?;
    // The timeout frees the locks of a frozen process. A snapshot for each statement is what lets a transaction
    // that waited for a lock see its predecessor's writes, whatever the server's default.
    tx.batch_execute(
        "SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
         SET LOCAL idle_in_transaction_session_timeout = '15s';
         SET LOCAL jit = off",
    )
    .await?;
    Ok(tx)
}

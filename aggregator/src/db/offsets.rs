//! How far each Kafka partition has been counted. The consumer group's own offsets are only a copy.

use std::collections::HashMap;

use anyhow::Result;
use api::ProductFields;
use deadpool_postgres::Transaction;
use serde::{Deserialize, Serialize};
use tokio_postgres::types::Json;

use super::Database;
use crate::clock::{self, Time};

/// How long status mentions a gap.
const GAP_SHOWN: Time = 3600.0;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Partition {
    pub topic: String,
    pub number: i32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Position {
    pub next: i64,
    pub last: Option<LastRecord>,
}

/// The last record counted. Markers of transactions may lie between it and the next.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LastRecord {
    pub offset: i64,
    pub fingerprint: i64,
    /// In milliseconds, and not after it was read.
    pub written_at: i64,
}

/// A compare-and-set.
pub struct Move {
    pub partition: Partition,
    pub from: Position,
    pub to: Position,
    /// What was lost, if the move jumps.
    pub gap: Option<String>,
}

impl Database {
    pub(crate) async fn positions(&self) -> Result<HashMap<Partition, Position>> {
        let sql =
            "SELECT topic, partition, next_offset, last_record FROM autocomplete.kafka_offset WHERE index_id = $1";
        let rows = self.client().await?.query_typed(sql, params![self.id]).await?;
        let entry = |row: &tokio_postgres::Row| {
            let position = Position { next: row.get(2), last: row.get::<_, Option<Json<_>>>(3).map(|last| last.0) };
            (Partition { topic: row.get(0), number: row.get(1) }, position)
        };
        Ok(rows.iter().map(entry).collect())
    }

    /// Sets where partitions start, unless that has been set.
    pub(crate) async fn start_partitions(&self, topic: &str, starts: &[(i32, i64)]) -> Result<()> {
        let (numbers, offsets): (Vec<i32>, Vec<i64>) = starts.iter().copied().unzip();
        let sql = "INSERT INTO autocomplete.kafka_offset (index_id, topic, partition, next_offset)
                   SELECT $1, $2, unnest($3), unnest($4) ORDER BY 3 ON CONFLICT DO NOTHING";
        self.client().await?.execute_typed(sql, params![self.id, topic, numbers, offsets]).await?;
        Ok(())
    }

    /// Goes back to `low` and returns true, unless the partition was last read with these fields.
    pub(crate) async fn rewind_if_remapped(
        &self,
        partition: &Partition,
        fields: &ProductFields,
        low: i64,
    ) -> Result<bool> {
        let sql = "UPDATE autocomplete.kafka_offset SET fields = $4, next_offset = $5, last_record = NULL
                   WHERE index_id = $1 AND topic = $2 AND partition = $3 AND fields::jsonb IS DISTINCT FROM $4::jsonb";
        let values = params![self.id, partition.topic, partition.number, Json(fields), low];
        Ok(self.client().await?.execute_typed(sql, values).await? == 1)
    }

    pub(super) async fn move_offsets(&self, tx: &Transaction<'_>, moves: &[Move]) -> Result<bool> {
        let sql = "UPDATE autocomplete.kafka_offset
                   SET next_offset = $6, last_record = $7, gap = coalesce($8, gap), gap_at = coalesce($9, gap_at)
                   WHERE index_id = $1 AND topic = $2 AND partition = $3
                   AND next_offset = $4 AND last_record::jsonb IS NOT DISTINCT FROM $5::jsonb";
        for Move { partition: Partition { topic, number }, from, to, gap } in moves {
            let (was, last, gap_at) = (from.last.map(Json), to.last.map(Json), gap.as_ref().map(|_| clock::now()));
            let values = params![self.id, topic, number, from.next, was, to.next, last, gap, gap_at];
            if tx.execute_typed(sql, values).await? == 0 {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(crate) async fn recent_gap(&self, now: Time) -> Result<Option<String>> {
        let sql = "SELECT gap FROM autocomplete.kafka_offset WHERE index_id = $1 AND gap_at > $2 ORDER BY gap_at DESC LIMIT 1";
        let gap = self.client().await?.query_typed_opt(sql, params![self.id, now - GAP_SHOWN]).await?;
        Ok(gap.map(|row| row.get(0)))
    }
}

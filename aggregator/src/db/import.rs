//! A phrase file, staged as it arrives and merged all at once.

use anyhow::Result;
use serde::Serialize;
use suggest::Row;
use tokio::sync::mpsc;

use super::{
    Database, begin,
    spellings::{self, Spelling},
};
use crate::{hash, learning::catalog::Source};

pub struct ImportChunk {
    source: String,
    spellings: Vec<Spelling<String>>,
    bytes: usize,
}

impl ImportChunk {
    pub fn new(name: &str) -> Self {
        Self { source: Source::Import(name).to_string(), spellings: Vec::new(), bytes: 0 }
    }

    pub fn push(&mut self, row: Row) {
        self.bytes += 100 + 2 * row.text.len();
        self.spellings.extend(Spelling::new(&self.source, row.text, row.score));
    }

    pub fn is_full(&self) -> bool {
        self.bytes >= 2 << 20
    }
}

#[derive(Default, Serialize)]
pub struct Imported {
    /// Rows of the file that hold a phrase.
    pub rows: u64,
    /// Spellings that are new to the source or have a new score.
    pub changed: u64,
    pub removed: u64,
}

impl Database {
    /// Commits only after `None` has marked the end of the file. If the sender just goes, nothing is imported.
    pub(crate) async fn import(
        &self,
        name: &str,
        replace: bool,
        mut chunks: mpsc::Receiver<Option<ImportChunk>>,
    ) -> Result<Option<Imported>> {
        let mut client = self.client().await?;
        let tx = begin(&mut client).await?;
        // No lock is held yet, so the upload may take its time.
        tx.batch_execute(
            "SET LOCAL idle_in_transaction_session_timeout = '10min';
             CREATE TEMPORARY TABLE staged (
                 family bigint, spelling bigint, phrase bigint, score float8, text text COLLATE \"C\", normalized text COLLATE \"C\"
             ) ON COMMIT DROP;
             CREATE TEMPORARY TABLE touched (family text) ON COMMIT DROP",
        )
        .await?;
        let mut imported = Imported::default();
        loop {
            let Some(next) = chunks.recv().await else { return Ok(None) };
            let Some(chunk) = next else { break };
            let sql =
                "INSERT INTO staged SELECT unnest($1), unnest($2), unnest($3), unnest($4), unnest($5), unnest($6)";
            let (family, spelling, phrase, score, text, normalized) = spellings::columns(&chunk.spellings);
            imported.rows += tx.execute_typed(sql, params![family, spelling, phrase, score, text, normalized]).await?;
        }

        // A source that statistics have not seen looks tiny, and a nested loop over it would take hours.
        // The merge grows with the file, so a timeout that suits the database's other users must not end it.
        tx.batch_execute(
            "SET LOCAL idle_in_transaction_session_timeout = '15s';
             SET LOCAL statement_timeout = 0;
             SET LOCAL work_mem = '64MB';
             SET LOCAL enable_nestloop = off;
             ANALYZE staged (family, spelling)",
        )
        .await?;
        // Nobody else writes this source's rows, so events keep flowing until the log is appended to.
        let source = Source::Import(name).to_string();
        let lock = hash::short(&[&self.id.to_le_bytes(), source.as_bytes()]);
        tx.execute_typed("SELECT pg_advisory_xact_lock($1)", params![lock]).await?;
        if replace {
            let sql = "WITH gone AS (
                           DELETE FROM autocomplete.suggestion AS s WHERE index_id = $1 AND source = $2
                           AND NOT EXISTS (SELECT FROM staged WHERE family = s.family AND spelling = s.spelling)
                           RETURNING normalized
                       )
                       INSERT INTO touched TABLE gone";
            imported.removed = tx.execute_typed(sql, params![self.id, source]).await?;
        }
        let sql = "WITH written AS (
                       INSERT INTO autocomplete.suggestion AS s (index_id, source, family, spelling, phrase, score, text, normalized)
                       SELECT $1, $2, family, spelling, min(phrase), sum(score), min(text), min(normalized)
                       FROM staged GROUP BY family, spelling ORDER BY family, spelling
                       ON CONFLICT (index_id, family, spelling)
                       DO UPDATE SET score = excluded.score WHERE s.score <> excluded.score
                       RETURNING normalized
                   )
                   INSERT INTO touched TABLE written";
        imported.changed = tx.execute_typed(sql, params![self.id, source]).await?;
        self.log_table(&tx, "touched").await?;
        tx.commit().await?;
        Ok(Some(imported))
    }
}

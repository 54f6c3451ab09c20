//! Finding the phrases that hold a term.
//!
//! Sets leave blocked phrases out, so the families that a change of the blocklist touches must be published again.

use std::{pin::pin, time::Duration};

use anyhow::{Context, Result};
use api::{BlockedTerm, Placement};
use futures::TryStreamExt;
use suggest::{Blocklist, Folded};

use super::{Database, UNPREPARED, begin};

/// For more terms than this, matching in the database is slower than reading every row.
const MOST_PATTERNS: usize = 16;
const LOGGED_AT_ONCE: usize = 50_000;

impl Database {
    /// Logs every family that holds a term which was blocked, changed or unblocked since the last sweep. It needs no
    /// lock: a phrase that it does not see yet is logged by its own write, after the terms changed.
    pub(crate) async fn sweep_blocks(&self) -> Result<()> {
        let sql = "SELECT unswept, sweeps FROM autocomplete.control WHERE index_id = $1";
        let row = self.client().await?.query_typed_opt(sql, params![self.id]).await?.context(UNPREPARED)?;
        let (terms, sweeps): (Vec<String>, i64) = (row.get(0), row.get(1));
        let swept = terms.len() as i32;
        if terms.is_empty() {
            return Ok(());
        }
        // A build that has no row yet reads the blocklist later.
        if self.versions().await?.iter().any(|version| version.details.recipe.index.placement == Placement::Redis) {
            for families in self.families_holding(terms, None).await?.chunks(LOGGED_AT_ONCE) {
                let mut client = self.client().await?;
                let tx = begin(&mut client).await?;
                self.log(&tx, families).await?;
                tx.commit().await?;
            }
        }
        let sql = "UPDATE autocomplete.control SET unswept = unswept[$3 + 1:], sweeps = sweeps + 1
                   WHERE index_id = $1 AND sweeps = $2";
        self.client().await?.execute_typed(sql, params![self.id, sweeps, swept]).await?;
        Ok(())
    }

    /// Whatever the marks.
    pub(crate) async fn families_holding(&self, terms: Vec<String>, patience: Option<Duration>) -> Result<Vec<Folded>> {
        let patterns = if terms.len() <= MOST_PATTERNS {
            terms.iter().map(|term| pattern(term)).collect()
        } else {
            vec!["%".to_owned()]
        };
        let widest = |term| BlockedTerm { term, any_marks: true, except: Vec::new() };
        let terms = Blocklist::new(&terms.into_iter().map(widest).collect::<Vec<_>>());
        let mut client = self.client().await?;
        let tx = begin(&mut client).await?;
        tx.batch_execute(&format!("SET LOCAL statement_timeout = {}", patience.unwrap_or_default().as_millis()))
            .await?;
        let sql = "SELECT normalized FROM autocomplete.suggestion WHERE index_id = $1 AND normalized LIKE ANY ($2)
                   UNION ALL SELECT normalized FROM autocomplete.search
                   WHERE index_id = $1 AND normalized LIKE ANY ($2) AND expires_at IS NULL";
        let mut rows = pin!(tx.query_typed_raw(sql, params![self.id, patterns].clone()).await?);
        let mut families = Vec::new();
        while let Some(row) = rows.try_next().await? {
            families.extend(
                Some(row.get(0))
                    .filter(|text: &&str| terms.hides(text, false))
                    .map(|key| Folded::from_stored(key.into())),
            );
        }
        families.sort_unstable();
        families.dedup();
        Ok(families)
    }
}

/// Folded text has none of the characters that `LIKE` treats specially. A word may have signs after it.
fn pattern(term: &str) -> String {
    format!("%{}%", Folded::new(term).as_str().replace(' ', "% "))
}

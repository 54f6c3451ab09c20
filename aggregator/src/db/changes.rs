//! The log that tells the publisher which families changed.

use std::time::Duration;

use anyhow::{Context, Result};
use api::Revision;
use deadpool_postgres::Transaction;
use suggest::Folded;

use super::{Database, ROWS_AT_ONCE, UNPREPARED, begin};

/// The most families in one revision, and so in one write to Redis.
const PAGE: i64 = 500;
/// Redis placement stores a phrase once for each of its words, so a family counts once more for each this much of its
/// length squared.
const LENGTH_SQUARED: i64 = 20_000;
/// A version that falls further behind than this is rebuilt.
const KEPT: Duration = Duration::from_secs(30 * 60);

pub struct Page {
    pub revision: Revision,
    pub families: Vec<Folded>,
}

/// Logs the families that `rows` selects, a page to a revision. It takes the index's lock if the caller has not.
fn append_sql(rows: &str) -> String {
    format!(
        "WITH page AS MATERIALIZED (
             SELECT position / {PAGE} AS number, least(sum(size), {PAGE}) AS size, array_agg(family) AS families
             FROM (SELECT family, size, sum(size) OVER (ROWS UNBOUNDED PRECEDING) - size AS position
                   FROM {rows} AS changed (family),
                   LATERAL (SELECT octet_length(family)::bigint) AS measured (bytes),
                   LATERAL (SELECT least(1 + bytes * bytes / {LENGTH_SQUARED}, {PAGE})::integer) AS sized (size)
             ) AS numbered
             GROUP BY 1
         ), counter AS (
             UPDATE autocomplete.index SET revision = autocomplete.revision_after(revision) + (SELECT count(*) FROM page)
             WHERE id = $1 AND EXISTS (SELECT FROM page) RETURNING revision
         )
         INSERT INTO autocomplete.change SELECT $1, revision - number, size, families FROM page, counter"
    )
}

impl Database {
    pub(super) async fn log(&self, tx: &Transaction<'_>, families: impl IntoIterator<Item = &Folded>) -> Result<()> {
        let families: Vec<_> = families.into_iter().map(Folded::as_str).collect();
        for families in families.chunks(ROWS_AT_ONCE) {
            tx.execute_typed(&append_sql("unnest($2)"), params![self.id, families.to_vec()]).await?;
        }
        Ok(())
    }

    pub(super) async fn log_table(&self, tx: &Transaction<'_>, table: &'static str) -> Result<()> {
        tx.execute_typed(&append_sql(table), params![self.id]).await?;
        Ok(())
    }

    /// Marks the present in the log. Whatever is read afterwards holds every change up to the mark.
    pub(crate) async fn mark(&self) -> Result<Revision> {
        let mut client = self.client().await?;
        let tx = begin(&mut client).await?;
        let sql = "WITH counter AS (
                       UPDATE autocomplete.index SET revision = autocomplete.revision_after(revision)
                       WHERE id = $1 RETURNING revision
                   )
                   INSERT INTO autocomplete.change SELECT $1, revision, 0, '{}' FROM counter RETURNING revision";
        let revision = tx.query_typed_opt(sql, params![self.id]).await?.context(UNPREPARED)?.get(0);
        tx.commit().await?;
        Ok(Revision(revision))
    }

    pub(crate) async fn latest_revision(&self) -> Result<Revision> {
        // With `max`, the planner reads the whole log whenever its statistics have not seen this index yet.
        let sql = "SELECT revision FROM autocomplete.change WHERE index_id = $1 ORDER BY revision DESC LIMIT 1";
        Ok(Revision(self.client().await?.query_typed_opt(sql, params![self.id]).await?.map_or(0, |row| row.get(0))))
    }

    /// Whether the log leads on from `revision`. It does not once that has been pruned, or if it came from a history
    /// that a restore undid.
    pub(crate) async fn continues(&self, revision: Revision) -> Result<bool> {
        let sql = "SELECT FROM autocomplete.change WHERE index_id = $1 AND revision = $2";
        Ok(self.client().await?.query_typed_opt(sql, params![self.id, revision.0]).await?.is_some())
    }

    /// About how many families have been logged since `revision`.
    pub(crate) async fn backlog(&self, revision: Revision) -> Result<u64> {
        let sql = "SELECT coalesce(sum(size), 0) FROM autocomplete.change WHERE index_id = $1 AND revision > $2";
        Ok(self.client().await?.query_typed_one(sql, params![self.id, revision.0]).await?.get::<_, i64>(0) as u64)
    }

    /// The revisions after `from` and up to `upto`, joined into at most a page, if the log leads on from `from`.
    pub(crate) async fn page(&self, from: Revision, upto: Revision) -> Result<Option<Page>> {
        let sql = "SELECT revision, families
                   FROM (SELECT revision, families, sum(size) OVER (ORDER BY revision) AS total FROM autocomplete.change
                         WHERE index_id = $1 AND revision > $2 AND revision <= $3 ORDER BY revision LIMIT 100) AS next
                   WHERE total <= $4 AND EXISTS (SELECT FROM autocomplete.change WHERE index_id = $1 AND revision = $2)
                   ORDER BY revision";
        let rows = self.client().await?.query_typed(sql, params![self.id, from.0, upto.0, PAGE]).await?;
        let mut families: Vec<_> =
            rows.iter().flat_map(|row| row.get::<_, Vec<String>>(1)).map(Folded::from_stored).collect();
        families.sort_unstable();
        families.dedup();
        Ok(rows.last().map(|last| Page { revision: Revision(last.get(0)), families }))
    }

    /// Forgets old revisions, except the last of them, where the head of an index that was idle still stands.
    pub(crate) async fn prune_log(&self) -> Result<()> {
        let sql = "DELETE FROM autocomplete.change WHERE index_id = $1 AND revision < (
                       SELECT max(revision) FROM autocomplete.change
                       WHERE index_id = $1 AND revision < (SELECT autocomplete.revision_after(0) - $2)
                   )";
        self.client().await?.execute_typed(sql, params![self.id, KEPT.as_micros() as i64]).await?;
        Ok(())
    }
}

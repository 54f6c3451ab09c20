//! Blocked terms, from the spec and from the admin API. Every write holds the control row's lock.

use std::collections::HashSet;

use anyhow::{Context, Result};
use api::{BlockedTerm, Revision, SpecStamp};
use deadpool_postgres::Transaction;
use keyspace::{BlockedTerms, Posted};
use suggest::{Identity, tidy};
use tokio_postgres::{Client, types::Json};

use super::{Database, Removal, UNPREPARED, begin};
use crate::hash;

/// Spellings of one term are one entry.
fn key(term: &str) -> i64 {
    hash::text(Identity::new(term).as_str())
}

impl Database {
    pub(crate) async fn blocklist(&self) -> Result<Posted<BlockedTerms>> {
        self.blocklist_in(&*self.client().await?).await
    }

    async fn blocklist_in(&self, client: &Client) -> Result<Posted<BlockedTerms>> {
        let sql = "SELECT blocklist_revision, spec_terms,
                          (SELECT coalesce(json_agg(term), '[]') FROM autocomplete.blocked_term WHERE index_id = $1)
                   FROM autocomplete.control WHERE index_id = $1";
        let row = client.query_typed_opt(sql, params![self.id]).await?.context(UNPREPARED)?;
        let terms = |column| row.try_get::<_, Json<_>>(column).map(|terms| terms.0);
        Ok(Posted { revision: Revision(row.get(0)), value: BlockedTerms { spec: terms(1)?, api: terms(2)? } })
    }

    pub(crate) async fn set_spec_terms(&self, spec: &SpecStamp, terms: &[BlockedTerm]) -> Result<()> {
        let mut client = self.client().await?;
        let tx = begin(&mut client).await?;
        let stored = self.lock_control(&tx).await?.spec;
        if stored.as_ref().is_some_and(|stored| stored.uid == spec.uid && stored.generation >= spec.generation) {
            return Ok(());
        }
        // Most edits, such as scaling, leave the terms as they are, and servers need not hear of those.
        let old = self.blocklist_in(tx.client()).await?.value.spec;
        let is_news = stored.is_none() || old != terms;
        let (old, new) = (HashSet::<&BlockedTerm>::from_iter(&old), HashSet::from_iter(terms));
        let changed = old.symmetric_difference(&new).map(|blocked| tidy(&blocked.term)).collect();
        let sql = "UPDATE autocomplete.control SET spec = $2, spec_terms = $3 WHERE index_id = $1";
        tx.execute_typed(sql, params![self.id, Json(spec), Json(terms)]).await?;
        if is_news { self.commit_blocklist(tx, Revision::default(), changed).await } else { Ok(tx.commit().await?) }
    }

    pub(crate) async fn block(&self, term: &BlockedTerm) -> Result<()> {
        let mut client = self.client().await?;
        let tx = begin(&mut client).await?;
        self.lock_control(&tx).await?;
        let sql = "INSERT INTO autocomplete.blocked_term VALUES ($1, $2, $3)
                   ON CONFLICT (index_id, phrase) DO UPDATE SET term = $3";
        tx.execute_typed(sql, params![self.id, key(&term.term), Json(term)]).await?;
        self.commit_blocklist(tx, Revision::default(), vec![term.term.clone()]).await
    }

    pub(crate) async fn unblock(&self, term: &str) -> Result<Removal> {
        let mut client = self.client().await?;
        let tx = begin(&mut client).await?;
        self.lock_control(&tx).await?;
        let key_of_term = key(term);
        if self.blocklist_in(tx.client()).await?.value.spec.iter().any(|blocked| key(&blocked.term) == key_of_term) {
            return Ok(Removal::InSpec);
        }
        let sql = "DELETE FROM autocomplete.blocked_term WHERE index_id = $1 AND phrase = $2";
        if tx.execute_typed(sql, params![self.id, key_of_term]).await? == 0 {
            return Ok(Removal::Absent);
        }
        self.commit_blocklist(tx, Revision::default(), vec![term.to_owned()]).await?;
        Ok(Removal::Done)
    }

    /// Takes back the terms of a blocklist that this database never cleared, as after a restore from a backup.
    pub(crate) async fn adopt_terms(&self, found: &Posted<BlockedTerms>) -> Result<()> {
        let mut client = self.client().await?;
        let tx = begin(&mut client).await?;
        if self.lock_control(&tx).await?.blocklist_cleared >= found.revision {
            return Ok(());
        }
        let (keys, terms): (Vec<_>, Vec<_>) = found.value.api.iter().map(|it| (key(&it.term), Json(it))).unzip();
        // The spec's terms are forgotten with their stamp, so that the operator sends today's before any is posted.
        let sql = "WITH adopted AS (
                       INSERT INTO autocomplete.blocked_term SELECT $1, unnest($2), unnest($3) ON CONFLICT DO NOTHING
                   )
                   UPDATE autocomplete.control SET blocklist_cleared = $4, spec = NULL WHERE index_id = $1";
        tx.execute_typed(sql, params![self.id, keys, terms, found.revision.0]).await?;
        self.commit_blocklist(tx, found.revision, found.value.api.iter().map(|it| it.term.clone()).collect()).await
    }

    /// Records that this revision may appear in Redis.
    pub(crate) async fn clear_blocklist(&self, revision: Revision) -> Result<()> {
        let sql =
            "UPDATE autocomplete.control SET blocklist_cleared = $2 WHERE index_id = $1 AND blocklist_cleared < $2";
        self.client().await?.execute_typed(sql, params![self.id, revision.0]).await?;
        Ok(())
    }

    async fn commit_blocklist(&self, tx: Transaction<'_>, after: Revision, changed: Vec<String>) -> Result<()> {
        let sql = "UPDATE autocomplete.control
                   SET blocklist_revision = autocomplete.revision_after(greatest(blocklist_revision, $2)), unswept = unswept || $3
                   WHERE index_id = $1";
        tx.execute_typed(sql, params![self.id, after.0, changed]).await?;
        Ok(tx.commit().await?)
    }
}

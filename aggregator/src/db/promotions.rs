//! Promoted phrases, from the spec's sales and from the admin API. They are few, so they live in the control row.

use anyhow::{Context, Result};
use api::{Promotion, Revision};
use keyspace::{Posted, PromotedPhrases};
use suggest::Identity;
use tokio_postgres::{Client, types::Json};

use super::{Database, Removal, UNPREPARED, begin};

/// Through the admin API.
pub const MAX_PROMOTIONS: usize = 1000;

impl Database {
    pub(crate) async fn promotions(&self) -> Result<Posted<PromotedPhrases>> {
        self.promotions_in(&*self.client().await?, "").await
    }

    async fn promotions_in(&self, client: &Client, locking: &str) -> Result<Posted<PromotedPhrases>> {
        let sql =
            format!("SELECT promotions_revision, promotions FROM autocomplete.control WHERE index_id = $1 {locking}");
        let row = client.query_typed_opt(&sql, params![self.id]).await?.context(UNPREPARED)?;
        Ok(Posted { revision: Revision(row.get(0)), value: row.try_get::<_, Json<_>>(1)?.0 })
    }

    pub(crate) async fn set_spec_promotions(&self, promotions: Vec<Promotion>) -> Result<()> {
        self.edit_promotions(Revision::default(), |promoted| promoted.spec = promotions).await
    }

    /// Puts the phrase ahead of those promoted earlier. Returns false if there are too many.
    pub(crate) async fn promote(&self, promotion: &Promotion, now: i64) -> Result<bool> {
        let is_same = same_phrase(&promotion.phrase);
        self.edit_promotions(Revision::default(), |PromotedPhrases { api, .. }| {
            api.retain(|old| !is_same(old) && !old.has_ended(now));
            (api.len() < MAX_PROMOTIONS).then(|| api.insert(0, promotion.clone())).is_some()
        })
        .await
    }

    pub(crate) async fn demote(&self, phrase: &str) -> Result<Removal> {
        let is_same = same_phrase(phrase);
        self.edit_promotions(Revision::default(), |PromotedPhrases { spec, api }| {
            match api.extract_if(.., |old| is_same(old)).next() {
                Some(_) => Removal::Done,
                None if spec.iter().any(&is_same) => Removal::InSpec,
                None => Removal::Absent,
            }
        })
        .await
    }

    /// Makes these promotions win over some that Redis has from before a restore.
    pub(crate) async fn renew_promotions(&self, after: Revision) -> Result<()> {
        self.edit_promotions(after, |_| ()).await
    }

    async fn edit_promotions<T>(&self, after: Revision, edit: impl FnOnce(&mut PromotedPhrases) -> T) -> Result<T> {
        let mut client = self.client().await?;
        let tx = begin(&mut client).await?;
        let Posted { revision, mut value } = self.promotions_in(tx.client(), "FOR UPDATE").await?;
        let outcome = edit(&mut value);
        let sql =
            "UPDATE autocomplete.control SET promotions = $2, promotions_revision = autocomplete.revision_after($3)
                   WHERE index_id = $1";
        tx.execute_typed(sql, params![self.id, Json(&value), revision.max(after).0]).await?;
        tx.commit().await?;
        Ok(outcome)
    }
}

fn same_phrase(phrase: &str) -> impl Fn(&Promotion) -> bool + use<> {
    let identity = Identity::new(phrase);
    move |promotion| Identity::new(&promotion.phrase) == identity
}

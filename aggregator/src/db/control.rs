//! Which version is live, and which is on trial.

use anyhow::{Context, Result};
use api::{Revision, SpecStamp, Trial, VersionId};
use deadpool_postgres::Transaction;
use keyspace::{Posted, Route, TrialNotice};
use tokio_postgres::{Client, types::Json};

use super::{Database, UNPREPARED, begin};

pub struct Control {
    pub spec: Option<SpecStamp>,
    pub blocklist_revision: Revision,
    pub blocklist_cleared: Revision,
    pub promotions_revision: Revision,
    pub route: Option<Posted<Route>>,
    pub trial: Posted<TrialNotice>,
}

impl Control {
    pub fn active(&self) -> Option<VersionId> {
        self.route.as_ref().map(|route| route.value.0)
    }
}

impl Database {
    pub(crate) async fn control(&self) -> Result<Control> {
        self.control_in(&*self.client().await?, "").await
    }

    pub(super) async fn lock_control(&self, tx: &Transaction<'_>) -> Result<Control> {
        self.control_in(tx.client(), "FOR UPDATE").await
    }

    async fn control_in(&self, client: &Client, locking: &str) -> Result<Control> {
        let sql = format!(
            "SELECT spec, blocklist_revision, blocklist_cleared, active, route_revision, trial, trial_revision,
                    promotions_revision
             FROM autocomplete.control WHERE index_id = $1 {locking}"
        );
        let row = client.query_typed_opt(&sql, params![self.id]).await?.context(UNPREPARED)?;
        let active = row.get::<_, Option<&str>>(3).map(str::parse).transpose()?;
        let trial = row.try_get::<_, Option<Json<Trial>>>(5)?.map(|trial| trial.0);
        Ok(Control {
            spec: row.try_get::<_, Option<Json<SpecStamp>>>(0)?.map(|spec| spec.0),
            blocklist_revision: Revision(row.get(1)),
            blocklist_cleared: Revision(row.get(2)),
            promotions_revision: Revision(row.get(7)),
            route: active.map(|active| Posted { revision: Revision(row.get(4)), value: Route(active) }),
            trial: Posted { revision: Revision(row.get(6)), value: TrialNotice(trial) },
        })
    }

    pub(crate) async fn set_trial(&self, trial: Option<&Trial>) -> Result<()> {
        self.set_trial_in(&*self.client().await?, trial).await
    }

    async fn set_trial_in(&self, client: &Client, trial: Option<&Trial>) -> Result<()> {
        let sql =
            "UPDATE autocomplete.control SET trial = $2, trial_revision = autocomplete.revision_after(trial_revision)
                   WHERE index_id = $1";
        client.execute_typed(sql, params![self.id, trial.map(Json)]).await?;
        Ok(())
    }

    /// Makes the version live, if it is verified and newer than the live one.
    pub(crate) async fn activate(&self, version: VersionId) -> Result<()> {
        let mut client = self.client().await?;
        let tx = begin(&mut client).await?;
        let is_newer = self.lock_control(&tx).await?.active().is_none_or(|active| active.number < version.number);
        if is_newer && self.versions_in(tx.client()).await?.iter().any(|it| it.id == version && it.is_verified()) {
            let sql = "UPDATE autocomplete.control SET active = $2, route_revision = autocomplete.revision_after(route_revision)
                       WHERE index_id = $1";
            tx.execute_typed(sql, params![self.id, version.to_string()]).await?;
            self.set_trial_in(tx.client(), None).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Forgets the version and returns true, unless it is live.
    pub(crate) async fn retire(&self, version: VersionId) -> Result<bool> {
        let mut client = self.client().await?;
        let tx = begin(&mut client).await?;
        let control = self.lock_control(&tx).await?;
        if control.active() == Some(version) {
            return Ok(false);
        }
        if control.trial.value.0.is_some_and(|trial| trial.version == version) {
            self.set_trial_in(tx.client(), None).await?;
        }
        let sql = "DELETE FROM autocomplete.version WHERE index_id = $1 AND number = $2 AND nonce = $3";
        tx.execute_typed(sql, params![self.id, i64::from(version.number), i64::from(version.nonce)]).await?;
        tx.commit().await?;
        Ok(true)
    }
}

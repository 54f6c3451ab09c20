//! The versions that have been built or are being built.

use anyhow::{Result, ensure};
use api::{Recipe, VersionId, VersionState};
use serde::{Deserialize, Serialize};
use tokio_postgres::{Client, types::Json};

use super::Database;
use crate::clock::Time;

pub struct Version {
    pub id: VersionId,
    pub details: Details,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Details {
    pub state: VersionState,
    pub recipe: Recipe,
    pub trigger: String,
    /// Also the moment that its searches are scored against.
    pub started_at: Time,
    pub phrases: u64,
    pub dropped: u64,
    /// The score that a phrase needs to get in, when `maxPhrases` has dropped some.
    pub floor: f64,
}

impl Version {
    pub fn is_verified(&self) -> bool {
        self.details.state == VersionState::Verified
    }
}

impl Database {
    /// The newest first.
    pub(crate) async fn versions(&self) -> Result<Vec<Version>> {
        self.versions_in(&*self.client().await?).await
    }

    pub(crate) async fn live_version(&self) -> Result<Option<Version>> {
        let active = self.control().await?.active();
        Ok(self.versions().await?.into_iter().find(|version| Some(version.id) == active))
    }

    pub(super) async fn versions_in(&self, client: &Client) -> Result<Vec<Version>> {
        let sql = "SELECT number, nonce, details FROM autocomplete.version WHERE index_id = $1 ORDER BY number DESC";
        let version = |row: &tokio_postgres::Row| {
            let id = VersionId { number: row.get::<_, i64>(0) as u32, nonce: row.get::<_, i64>(1) as u32 };
            Ok(Version { id, details: row.try_get::<_, Json<_>>(2)?.0 })
        };
        client.query_typed(sql, params![self.id]).await?.iter().map(version).collect()
    }

    /// Takes the version's number over from an unfinished attempt. Returns false if an attempt has finished.
    pub(crate) async fn begin_version(&self, version: &Version) -> Result<bool> {
        let sql = "INSERT INTO autocomplete.version AS v VALUES ($1, $2, $3, $4, $5)
                   ON CONFLICT (index_id, number) DO UPDATE SET nonce = $3, details = $4 WHERE NOT v.finished";
        self.write_version(sql, version).await
    }

    pub(crate) async fn update_version(&self, version: &Version) -> Result<()> {
        let sql = "UPDATE autocomplete.version SET details = $4, finished = $5
                   WHERE index_id = $1 AND number = $2 AND nonce = $3";
        ensure!(self.write_version(sql, version).await?, "the version was retired, or another attempt took it over");
        Ok(())
    }

    async fn write_version(&self, sql: &str, Version { id, details }: &Version) -> Result<bool> {
        let finished = matches!(details.state, VersionState::Verified | VersionState::Failed(_));
        let values = params![self.id, i64::from(id.number), i64::from(id.nonce), Json(details), finished];
        Ok(self.client().await?.execute_typed(sql, values).await? == 1)
    }
}

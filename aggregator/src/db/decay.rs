//! The half-lives that the index has had.

use anyhow::{Context, Result};
use api::Period;
use tokio_postgres::{Client, types::Json};

use super::{Database, UNPREPARED, Version, begin};
use crate::{
    clock,
    learning::{Decay, View},
};

impl Database {
    /// `first` stands in until one has been recorded.
    pub(super) async fn decay_in(&self, client: &Client, first: Period) -> Result<Decay> {
        Ok(self.recorded_decay(client).await?.unwrap_or_else(|| Decay::steady(first)))
    }

    async fn recorded_decay(&self, client: &Client) -> Result<Option<Decay>> {
        let sql = "SELECT decay FROM autocomplete.index WHERE id = $1";
        let row = client.query_typed_opt(sql, params![self.id]).await?.context(UNPREPARED)?;
        Ok(row.try_get::<_, Option<Json<_>>>(0)?.map(|decay| decay.0))
    }

    pub(crate) async fn record_half_life(&self, half_life: Period) -> Result<()> {
        let mut client = self.client().await?;
        let tx = begin(&mut client).await?;
        let old = self.recorded_decay(tx.client()).await?;
        let new = old.clone().map_or_else(|| Decay::steady(half_life), |old| old.then(half_life, clock::now()));
        if old.as_ref() != Some(&new) {
            tx.execute_typed("UPDATE autocomplete.index SET decay = $2 WHERE id = $1", params![self.id, Json(&new)])
                .await?;
        }
        Ok(tx.commit().await?)
    }

    pub(crate) async fn view(&self, Version { details, .. }: &Version) -> Result<View> {
        let decay = self.decay_in(&*self.client().await?, details.recipe.half_life).await?;
        Ok(View::new(&details.recipe.catalog, details.started_at, decay))
    }
}

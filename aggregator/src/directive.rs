//! Carries out what the operator asks.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use api::{Directive, VersionId};
use tokio::time::timeout;
use tracing::info;

use crate::Shared;

/// A version with many sets takes longer to delete than the operator should wait.
const DELETION_WAIT: Duration = Duration::from_secs(1);

pub async fn carry_out(shared: &Arc<Shared>, directive: Directive) -> Result<()> {
    let Shared { db, keyspace, .. } = &**shared;
    match directive {
        Directive::Blocklist { spec, terms } => db.set_spec_terms(&spec, &terms).await?,
        Directive::Promotions(promotions) => db.set_spec_promotions(promotions).await?,
        Directive::Trial(trial) => db.set_trial(trial.as_ref()).await?,
        Directive::Activate(version) => db.activate(version).await?,
        Directive::Retire(version) => {
            // If the keys outlast the row, the next report lists them as a stray.
            if keyspace.routed().await? != Some(version)
                && db.retire(version).await?
                && let Ok(ended) = timeout(DELETION_WAIT, tokio::spawn(delete_keys(shared.clone(), version))).await
            {
                ended??;
            }
        }
    }
    shared.notices_changed.notify_one();
    Ok(())
}

async fn delete_keys(shared: Arc<Shared>, version: VersionId) -> Result<()> {
    let deleting = || shared.deleting.lock().expect("a panic ends the process");
    if !deleting().insert(version) {
        return Ok(());
    }
    let deleted = shared.keyspace.delete_version(version).await;
    deleting().remove(&version);
    Ok(deleted.inspect(|()| info!(%version, "deleted"))?)
}

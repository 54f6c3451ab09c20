//! Carries out what the operator asks.

use anyhow::Result;
use api::Directive;
use tracing::info;

use crate::Shared;

pub async fn carry_out(shared: &Shared, directive: Directive) -> Result<()> {
    let Shared { db, keyspace, .. } = shared;
    match directive {
        Directive::Blocklist { spec, terms } => db.set_spec_terms(&spec, &terms).await?,
        Directive::Trial(trial) => db.set_trial(trial.as_ref()).await?,
        Directive::Activate(version) => db.activate(version).await?,
        Directive::Retire(version) => {
            // If the keys outlast the row, the next report lists them as a stray.
            if keyspace.routed().await? != Some(version) && db.retire(version).await? {
                keyspace.delete_version(version).await?;
                info!(%version, "deleted");
            }
        }
    }
    shared.notices_changed.notify_one();
    Ok(())
}

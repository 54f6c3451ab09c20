//! Posts the blocklist, the live version and the trial whenever Redis has older ones, or none.

use anyhow::Result;
use keyspace::{BlockedTerms, Keyspace, Notice, Posted};
use tracing::warn;

use crate::Shared;

pub async fn post(Shared { db, keyspace, .. }: &Shared) -> Result<()> {
    // Redis is read first, so that what another aggregator has just posted is already cleared in what is read next.
    let posted = keyspace.notice_revision::<BlockedTerms>().await?;
    let control = db.control().await?;
    if posted > control.blocklist_cleared {
        if let Some(found) = keyspace.notice_after(control.blocklist_cleared).await? {
            warn!("Redis has a blocklist that PostgreSQL does not know; keeping its terms");
            db.adopt_terms(&found).await?;
        }
    } else if posted < control.blocklist_revision && control.spec.is_some() {
        let blocklist = db.blocklist().await?;
        db.clear_blocklist(blocklist.revision).await?;
        keyspace.post(&blocklist).await?;
    }
    // The route before the end of its trial, so that the server on trial keeps what it has loaded.
    if let Some(route) = &control.route {
        post_if_later(keyspace, route).await?;
    }
    post_if_later(keyspace, &control.trial).await
}

async fn post_if_later<T: Notice>(keyspace: &Keyspace, notice: &Posted<T>) -> Result<()> {
    if keyspace.notice_revision::<T>().await? < notice.revision {
        keyspace.post(notice).await?;
    }
    Ok(())
}

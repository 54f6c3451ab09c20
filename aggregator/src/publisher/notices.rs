//! Posts the blocklist, the promotions, the live version and the trial whenever Redis has older ones, doubtful ones, or none.

use anyhow::Result;
use api::Revision;
use keyspace::{BlockedTerms, Found, Keyspace, Notice, Posted, PromotedPhrases};
use tracing::warn;

use crate::Shared;

pub async fn post(Shared { db, keyspace, .. }: &Shared) -> Result<()> {
    // Redis is read first, so that what another aggregator has just posted is already cleared in what is read next.
    let posted = stamp::<BlockedTerms>(keyspace).await?;
    let promoted = stamp::<PromotedPhrases>(keyspace).await?;
    let control = db.control().await?;
    if posted.revision > control.blocklist_cleared {
        if let Some(found) = keyspace.notice(control.blocklist_cleared).await?.news {
            warn!("Redis has a blocklist that PostgreSQL does not know; keeping its terms");
            db.adopt_terms(&found).await?;
        }
    } else if is_due(&posted, control.blocklist_revision) && control.spec.is_some() {
        let blocklist = db.blocklist().await?;
        if blocklist.revision > control.blocklist_cleared {
            db.clear_blocklist(blocklist.revision).await?;
        }
        keyspace.post(&blocklist).await?;
    }
    if promoted.revision > control.promotions_revision {
        db.renew_promotions(promoted.revision).await?;
    } else if is_due(&promoted, control.promotions_revision) {
        keyspace.post(&db.promotions().await?).await?;
    }
    // The route before the end of its trial, so that the server on trial keeps what it has loaded.
    if let Some(route) = &control.route {
        post_if_due(keyspace, route).await?;
    }
    post_if_due(keyspace, &control.trial).await
}

/// Without the value.
async fn stamp<T: Notice>(keyspace: &Keyspace) -> keyspace::Result<Found<T>> {
    keyspace.notice(Revision(i64::MAX)).await
}

fn is_due<T>(found: &Found<T>, revision: Revision) -> bool {
    found.revision < revision || (found.revision == revision && !found.is_fresh)
}

async fn post_if_due<T: Notice>(keyspace: &Keyspace, notice: &Posted<T>) -> Result<()> {
    if is_due(&stamp::<T>(keyspace).await?, notice.revision) {
        keyspace.post(notice).await?;
    }
    Ok(())
}

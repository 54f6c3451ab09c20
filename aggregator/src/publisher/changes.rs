//! Brings each version in Redis up to date with the change log.

use std::collections::BTreeMap;

use anyhow::Result;
use api::{Placement, Revision};
use suggest::{Blocklist, Family, Folded, Phrase};

use crate::{Shared, db::Version};

/// So that one version's backlog does not starve another.
const PAGES_PER_TURN: usize = 20;

#[derive(PartialEq)]
pub enum Progress {
    Level,
    Behind,
}

pub async fn publish(shared: &Shared) -> Result<Progress> {
    // Newest first and all to one revision: a server leaves a version only for one that is at least as far on.
    let upto = shared.db.latest_revision().await?;
    let mut progress = Progress::Level;
    for version in shared.db.versions().await?.iter().filter(|version| version.is_verified()) {
        match publish_to(shared, version, upto).await {
            Ok(Progress::Level) => {}
            Ok(Progress::Behind) => progress = Progress::Behind,
            // The report calls this damage, and a rebuild follows.
            Err(error) if matches!(error.downcast_ref(), Some(keyspace::Error::Missing(_))) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(progress)
}

async fn publish_to(
    Shared { db, keyspace, metrics, .. }: &Shared,
    version: &Version,
    upto: Revision,
) -> Result<Progress> {
    let mut head = keyspace.head(version.id).await?;
    if head >= upto {
        return Ok(Progress::Level);
    }
    let view = db.view(version).await?;
    // Read after `upto`, so it is as new as any sweep up to there. A server's own index keeps what is blocked.
    let left_out = match version.details.recipe.index.placement {
        Placement::Pod => Blocklist::default(),
        Placement::Redis => db.blocklist().await?.value.compile(),
    };
    let belongs = |it: &Phrase| it.score >= version.details.floor && !left_out.hides(&it.text, it.in_catalog);
    for _ in 0..PAGES_PER_TURN {
        let Some(page) = db.page(head, upto).await? else { return Ok(Progress::Level) };
        let found = db.mentions_of(&page.families, &view).await?.into_families();
        let families = complete(page.families, found, belongs);
        if !keyspace.publish(version.id, head, page.revision, &families).await? {
            // Another aggregator is at it.
            return Ok(Progress::Level);
        }
        metrics.published.inc_by(families.len() as u64);
        head = page.revision;
    }
    Ok(Progress::Behind)
}

/// A family for each changed key. One that is empty removes its phrases.
fn complete(changed: Vec<Folded>, found: Vec<Family>, belongs: impl Fn(&Phrase) -> bool) -> Vec<Family> {
    let mut found: BTreeMap<_, _> = found.into_iter().map(|family| (family.key, family.phrases)).collect();
    let family = |key| {
        let mut phrases = found.remove(&key).unwrap_or_default();
        phrases.retain(&belongs);
        Family { key, phrases }
    };
    changed.into_iter().map(family).collect()
}

//! The build Job: the one way that a whole version is made.

use anyhow::Result;
use api::{BuildConfig, Check, VersionId, VersionState};
use keyspace::{Keyspace, Replica};
use suggest::{Blocklist, Identity, Index, Query};
use tracing::{info, warn};

use crate::{
    Database, clock,
    db::{Details, Version},
    off_thread,
};

/// Builds and verifies a version, and records the verdict. An error means that trying again may help.
pub async fn build(db: &Database, keyspace: &Keyspace, config: &BuildConfig) -> Result<()> {
    let details = Details {
        state: VersionState::Building,
        recipe: config.recipe.clone(),
        trigger: config.trigger.clone(),
        started_at: clock::now(),
        phrases: 0,
        dropped: 0,
        floor: 0.0,
    };
    let mut version = Version { id: VersionId { number: config.version, nonce: rand::random() }, details };
    db.prepare().await?;
    if !db.begin_version(&version).await? {
        info!(version = config.version, "an earlier attempt has finished");
        return Ok(());
    }
    let refusal = match write(db, keyspace, &mut version).await {
        Ok(()) => verify(db, keyspace, version.id, config).await?,
        Err(error) if matches!(error.downcast_ref(), Some(keyspace::Error::NoRoom { .. })) => Some(error.to_string()),
        Err(error) => return Err(error),
    };
    match &refusal {
        Some(reason) => warn!(version = %version.id, reason, "refused"),
        None => info!(version = %version.id, phrases = version.details.phrases, "verified"),
    }
    version.details.state = refusal.map_or(VersionState::Verified, VersionState::Failed);
    db.update_version(&version).await
}

async fn write(db: &Database, keyspace: &Keyspace, version: &mut Version) -> Result<()> {
    db.derive_names(version.details.recipe.catalog.max_name_length).await?;
    let base = db.mark().await?;
    let mentions = db.all_mentions(&version.view()).await?;
    info!("read PostgreSQL");
    let settings = version.details.recipe.index.clone();
    let (snapshot, phrases, cutoff) = off_thread(move || {
        let ((index, cutoff), mut snapshot) = (mentions.into_index(&settings), Vec::new());
        index.write_snapshot(&mut snapshot).map(|()| (snapshot, index.len() as u64, cutoff))
    })
    .await?;
    info!(phrases, bytes = snapshot.len(), "built the snapshot");
    keyspace.write_version(version.id, base, &snapshot).await?;

    let details = &mut version.details;
    (details.phrases, details.dropped, details.floor) = (phrases, cutoff.dropped, cutoff.floor);
    details.state = VersionState::Verifying;
    db.update_version(version).await
}

/// Reads the version back as a server would, checksum included, and returns why it must not go live.
async fn verify(db: &Database, keyspace: &Keyspace, id: VersionId, config: &BuildConfig) -> Result<Option<String>> {
    let replica = Replica::load(keyspace, id).await?;
    let blocklist = db.blocklist().await?.value.compile();
    Ok(judge(&replica.index, &blocklist, config.live_phrases, config.min_phrase_percent, &config.checks))
}

fn judge(index: &Index, blocklist: &Blocklist, live_phrases: u64, percent: u8, checks: &[Check]) -> Option<String> {
    let phrases = index.len() as u64;
    if phrases * 100 < live_phrases * u64::from(percent) {
        return Some(format!(
            "it has {phrases} phrases, under {percent}% of the live version's {live_phrases}; \
             if that is intended, lower rebuild.minPhrasePercent"
        ));
    }
    checks.iter().find_map(|Check { query, expect }| {
        let answer = index.suggest(&Query::new(query), 10, blocklist);
        let found = answer.iter().any(|phrase| Identity::new(phrase) == Identity::new(expect));
        (!found).then(|| format!("a check failed: {query:?} does not suggest {expect:?}"))
    })
}

#[cfg(test)]
mod tests {
    use api::{BlockedTerm, IndexSettings};
    use suggest::{Mentions, Origin};

    use super::*;

    #[test]
    fn refuses_a_shrunken_version_or_a_failed_check() {
        let mut mentions = Mentions::default();
        for phrase in ["Áo thun", "Áo len", "Mũ", "Vape"] {
            mentions.add(phrase, 1.0, Origin::Listed);
        }
        let index = mentions.into_index(&IndexSettings::default()).0;
        let blocklist = Blocklist::new(&[BlockedTerm { term: "vape".into(), ..BlockedTerm::default() }]);
        for (live, percent, (query, expect), refusal) in [
            (5, 80, ("ao th", "áo thun"), None),
            (6, 80, ("ao th", "Áo thun"), Some("it has 4 phrases, under 80% of the live version's 6")),
            (600, 0, ("ao th", "Áo thun"), None),
            (4, 80, ("ao th", "Áo len"), Some("a check failed")),
            (4, 80, ("vap", "Vape"), Some("a check failed")),
        ] {
            let checks = [Check { query: query.into(), expect: expect.into() }];
            let verdict = judge(&index, &blocklist, live, percent, &checks);
            assert_eq!(verdict.as_deref().map(|reason| &reason[..refusal.unwrap_or_default().len()]), refusal);
        }
    }
}

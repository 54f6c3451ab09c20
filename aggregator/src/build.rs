//! The build Job: the one way that a whole version is made.

use std::time::Duration;

use anyhow::{Result, ensure};
use api::{BuildConfig, Check, Placement, VersionId, VersionState};
use keyspace::{Keyspace, Lookup, Question, Replica};
use suggest::{Blocklist, Identity, MAX_SUGGESTIONS, Promotions, Query};
use tracing::{info, warn};

use crate::{
    Database, clock,
    db::{Details, Version},
    off_thread,
};

const CHECK_PATIENCE: Duration = Duration::from_secs(30);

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
        Ok(()) => verify(db, keyspace, &version, config).await?,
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
    let mentions = db.all_mentions(&db.view(version).await?).await?;
    info!("read PostgreSQL");
    let settings = version.details.recipe.index.clone();
    let cutoff = match settings.placement {
        Placement::Pod => {
            let (snapshot, cutoff) = off_thread(move || {
                let ((index, cutoff), mut snapshot) = (mentions.into_index(&settings), Vec::new());
                index.snapshot().write(&mut snapshot).map(|()| (snapshot, cutoff))
            })
            .await?;
            info!(phrases = cutoff.kept, bytes = snapshot.len(), "built the snapshot");
            keyspace.write_snapshot(version.id, base, &snapshot).await?;
            cutoff
        }
        Placement::Redis => {
            let blocklist = db.blocklist().await?.value.compile();
            let (layout, cutoff) = off_thread(move || mentions.into_sets(&settings, &blocklist)).await;
            info!(phrases = cutoff.kept, sets = layout.sets().len(), "laid out the sets");
            keyspace.write_sets(version.id, base, &layout, &version.details.recipe.index).await?;
            cutoff
        }
    };

    let details = &mut version.details;
    (details.phrases, details.dropped, details.floor) = (cutoff.kept, cutoff.dropped, cutoff.floor);
    details.state = VersionState::Verifying;
    db.update_version(version).await
}

/// Reads the version back as a server would, and returns why it must not go live.
async fn verify(db: &Database, keyspace: &Keyspace, version: &Version, config: &BuildConfig) -> Result<Option<String>> {
    keyspace.inspect(version.id).await?;
    if let Some(refusal) = judge_size(version.details.phrases, config.live_phrases, config.min_phrase_percent) {
        return Ok(Some(refusal));
    }
    let replica = Replica::load(keyspace, version.id).await?;
    judge_answers(&replica.lookup, &db.blocklist().await?.value.compile(), &config.checks).await
}

fn judge_size(phrases: u64, live_phrases: u64, percent: u8) -> Option<String> {
    (phrases * 100 < live_phrases * u64::from(percent)).then(|| {
        format!(
            "it has {phrases} phrases, under {percent}% of the live version's {live_phrases}; \
             if that is intended, lower rebuild.minPhrasePercent"
        )
    })
}

async fn judge_answers(lookup: &Lookup, blocklist: &Blocklist, checks: &[Check]) -> Result<Option<String>> {
    for Check { query, expect } in checks {
        let question = Question {
            query: &Query::new(query),
            limit: MAX_SUGGESTIONS,
            blocklist,
            promotions: &Promotions::default(),
        };
        let answer = lookup.suggest(question, CHECK_PATIENCE).await;
        ensure!(!answer.degraded, "Redis did not give the sets for the check of {query:?}");
        if !answer.suggestions.iter().any(|phrase| Identity::new(phrase) == Identity::new(expect)) {
            return Ok(Some(format!("a check failed: {query:?} does not suggest {expect:?}")));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use api::{BlockedTerm, IndexSettings};
    use suggest::{Mentions, Origin};

    use super::*;

    #[test]
    fn refuses_a_shrunken_version() {
        assert_eq!((judge_size(4, 5, 80), judge_size(4, 600, 0)), (None, None));
        assert!(judge_size(4, 6, 80).unwrap().starts_with("it has 4 phrases, under 80% of the live version's 6"));
    }

    #[tokio::test]
    async fn refuses_a_version_that_fails_a_check() {
        let mut mentions = Mentions::default();
        for phrase in ["Áo thun", "Áo len", "Mũ", "Vape"] {
            mentions.add(phrase, 1.0, Origin::Listed);
        }
        let lookup = Lookup::Memory(mentions.into_index(&IndexSettings::default()).0.into());
        let blocklist = Blocklist::new(&[BlockedTerm { term: "vape".into(), ..BlockedTerm::default() }]);
        for (query, expect, passes) in [("ao th", "áo thun", true), ("ao th", "Áo len", false), ("vap", "Vape", false)]
        {
            let checks = [Check { query: query.into(), expect: expect.into() }];
            assert_eq!(judge_answers(&lookup, &blocklist, &checks).await.unwrap().is_none(), passes, "{expect}");
        }
    }
}

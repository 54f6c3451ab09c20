//! What the operator needs to know about PostgreSQL, Redis and Kafka.

use std::time::Duration;

use api::{AggregatorReport, Placement, Problem, Reason, StoreReport, VersionReport};
use tokio::time::{Instant, timeout_at};

use crate::{
    Shared,
    clock::{self, Time},
    db::{Details, Version},
};

/// For the whole report.
const PATIENCE: Duration = Duration::from_millis(2500);
/// Fewer changes than this never slow a server's start by much.
const MIN_WORN_CHANGES: u64 = 200_000;

pub async fn report(shared: &Shared) -> AggregatorReport {
    let by = Deadline(Instant::now() + PATIENCE);
    let (store, gap) = tokio::join!(store(shared, by), by.postgres(shared.db.recent_gap(clock::now())));
    let gap = gap.map(|gap| gap.map(|message| Problem { reason: Reason::KafkaGap, message })).unwrap_or_else(Some);
    // Of each reason the first is kept. Until the tables exist, why they cannot be made says more than their absence.
    let mut problems = shared.faults.problems();
    problems.extend(gap.into_iter().chain(store.as_ref().err().cloned()));
    problems.sort_by_key(|problem| problem.reason);
    problems.dedup_by_key(|problem| problem.reason);
    AggregatorReport { store: store.ok(), problems }
}

async fn store(shared: &Shared, by: Deadline) -> Result<StoreReport, Problem> {
    let Shared { db, keyspace, .. } = shared;
    // A build writes its row before its keys. Reading in the other order never takes it for a stray.
    let (mut strays, routed) = by.redis(async { Ok((keyspace.versions().await?, keyspace.routed().await?)) }).await?;
    let read = async { Ok((db.control().await?, db.versions().await?, db.promotions().await?.value.spec)) };
    let (control, stored, promotions) = by.postgres(read).await?;
    strays.retain(|stray| stored.iter().all(|version| version.id != *stray));
    let mut versions = Vec::new();
    for version in stored {
        versions.push(describe(shared, version, by).await?);
    }
    let active = control.active();
    Ok(StoreReport { spec: control.spec, promotions, active, routed, trial: control.trial.value.0, versions, strays })
}

async fn describe(
    Shared { db, keyspace, .. }: &Shared,
    version: Version,
    by: Deadline,
) -> Result<VersionReport, Problem> {
    let (mut damage, mut wear) = (None, None);
    if version.is_verified() {
        let inspection = async {
            match keyspace.inspect(version.id).await {
                Err(error @ keyspace::Error::Redis { .. }) => Err(error.into()),
                found => Ok(found),
            }
        };
        match by.redis(inspection).await? {
            Err(error) => damage = Some(error.to_string()),
            Ok(head) if by.postgres(db.continues(head.revision)).await? => {
                // Sets do not wear, but a rebuild is the quicker way through a large import.
                let changed = match version.details.recipe.index.placement {
                    Placement::Pod => head.changed,
                    Placement::Redis => by.postgres(db.backlog(head.revision)).await?,
                };
                wear = worn(&version.details, changed, clock::now()).map(String::from);
            }
            Ok(_) => damage = Some("PostgreSQL was restored, or Redis fell too far behind it".into()),
        }
    }
    let Details { state, recipe, trigger, started_at, phrases, dropped, .. } = version.details;
    let started_at = started_at as i64;
    Ok(VersionReport { id: version.id, state, recipe, trigger, started_at, phrases, dropped, damage, wear })
}

fn worn(version: &Details, changed: u64, now: Time) -> Option<&'static str> {
    if changed > MIN_WORN_CHANGES.max(version.phrases / 4) {
        Some("many phrases have changed since the last build")
    } else if now - version.started_at > version.recipe.half_life.duration().as_secs_f64() {
        // By now a new search outweighs an imported point twice over.
        Some("searches were last scored over a half-life ago")
    } else {
        None
    }
}

#[derive(Clone, Copy)]
struct Deadline(Instant);

impl Deadline {
    async fn postgres<T>(self, call: impl Future<Output = anyhow::Result<T>>) -> Result<T, Problem> {
        self.ask("PostgreSQL", Reason::PostgresUnavailable, call).await
    }

    async fn redis<T>(self, call: impl Future<Output = anyhow::Result<T>>) -> Result<T, Problem> {
        self.ask("Redis", Reason::RedisUnavailable, call).await
    }

    async fn ask<T>(
        self,
        service: &str,
        reason: Reason,
        call: impl Future<Output = anyhow::Result<T>>,
    ) -> Result<T, Problem> {
        let message = match timeout_at(self.0, call).await {
            Ok(Ok(answer)) => return Ok(answer),
            Ok(Err(error)) if error.to_string().starts_with(service) => format!("{error:#}"),
            Ok(Err(error)) => format!("{service}: {error:#}"),
            Err(_) => format!("{service} does not answer"),
        };
        Err(Problem { reason, message })
    }
}

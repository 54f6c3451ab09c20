//! The live version's changes, and the version to load next.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use api::{Problem, Reason, ServerReport, VersionId};
use keyspace::{Error, Keyspace, Lookup, Notice, Posted, Replica, Route, TrialNotice};
use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;
use tracing::warn;

use super::{POLL, RETRY_LOAD, news};
use crate::state::State;

/// `is_stranded` tells whether Redis has no version on its way.
pub async fn follow(state: &State, keyspace: &Keyspace, pod: String, is_stranded: &AtomicBool) {
    let mut versions = Versions { state, keyspace, pod, route: None, trial: None, live: None, next: None };
    let mut last_error = None;
    loop {
        let error = versions.step().await.err().map(|error| error.to_string());
        if let Some(error) = error.as_ref().filter(|_| error != last_error) {
            warn!(error, "cannot follow Redis; answers stay as they are");
        }
        is_stranded.store(!versions.expects_version(error.is_none()), Ordering::Relaxed);
        match &versions.live {
            Some(live) => state.live.store(Some(Arc::new(live.clone()))),
            // A sibling may have given one.
            None => versions.live = state.live.load().as_deref().cloned(),
        }
        state.set_report(versions.report(error.clone()));
        last_error = error;
        sleep(POLL).await;
    }
}

struct Versions<'a> {
    state: &'a State,
    keyspace: &'a Keyspace,
    pod: String,
    route: Option<Posted<Route>>,
    trial: Option<Posted<TrialNotice>>,
    live: Option<Replica>,
    next: Option<Next>,
}

/// The version that is not served yet.
struct Next {
    version: VersionId,
    stage: Stage,
    /// It has been at least as far on as the live version.
    caught_up: bool,
    /// Why its last load failed.
    failure: Option<Error>,
}

enum Stage {
    Loading(AbortOnDropHandle<keyspace::Result<Replica>>),
    Loaded(Replica),
}

impl Versions<'_> {
    async fn step(&mut self) -> keyspace::Result<()> {
        // A switch posts the route and then ends the trial. Reading in the other order never sees neither.
        refresh(self.keyspace, &mut self.trial).await?;
        refresh(self.keyspace, &mut self.route).await?;
        // A live version that can no longer be followed must not keep out its replacement.
        let followed = match &mut self.live {
            Some(live) => advance(self.keyspace, live).await,
            None => Ok(()),
        };
        let wanted = self.wanted();
        if self.next.as_ref().map(|next| next.version) != wanted {
            self.next = wanted.map(|version| Next {
                version,
                stage: load(self.keyspace, version, Duration::ZERO),
                caught_up: false,
                failure: None,
            });
        }
        self.prepare_next().await.and(followed)
    }

    fn expects_version(&self, redis_answers: bool) -> bool {
        self.next.as_ref().is_some_and(|next| match next.stage {
            Stage::Loading(_) => next.failure.is_none(),
            Stage::Loaded(_) => redis_answers,
        })
    }

    fn routed(&self) -> Option<VersionId> {
        self.route.as_ref().map(|route| route.value.0)
    }

    fn wanted(&self) -> Option<VersionId> {
        let live = self.live.as_ref().map(|live| live.version);
        let trial = self.trial.as_ref().and_then(|notice| notice.value.0.as_ref());
        let on_trial = trial.filter(|trial| trial.pod == self.pod).map(|trial| trial.version);
        // A trial comes first: after Redis lost data, the routed version may be one that can never load.
        [on_trial.filter(|trial| Some(*trial) >= self.routed()), self.routed()]
            .into_iter()
            .flatten()
            .find(|version| Some(*version) != live)
    }

    async fn prepare_next(&mut self) -> keyspace::Result<()> {
        let routed = self.routed();
        let Some(next) = &mut self.next else { return Ok(()) };
        if let Stage::Loading(task) = &mut next.stage
            && task.is_finished()
        {
            next.stage = match task.await.expect("a panic ends the process") {
                Ok(replica) => {
                    next.failure = None;
                    Stage::Loaded(replica)
                }
                Err(error) => {
                    if next.failure.as_ref().map(Error::to_string) != Some(error.to_string()) {
                        warn!(%error, version = %next.version, "cannot load the version");
                    }
                    next.failure = Some(error);
                    load(self.keyspace, next.version, RETRY_LOAD)
                }
            };
        }
        let Stage::Loaded(replica) = &mut next.stage else { return Ok(()) };
        advance(self.keyspace, replica).await?;
        let level = self.live.as_ref().is_none_or(|live| live.revision <= replica.revision);
        next.caught_up |= level;
        if level
            && routed == Some(next.version)
            && let Some(Next { stage: Stage::Loaded(replica), .. }) = self.next.take()
        {
            self.state.go_live(&replica);
            self.live = Some(replica);
        }
        Ok(())
    }

    fn report(&self, redis_error: Option<String>) -> ServerReport {
        let failure = self.next.as_ref().and_then(|next| next.failure.as_ref());
        let unreadable = failure.filter(|it| matches!(it, Error::Unreadable { .. })).map(Error::to_string);
        let has_lost = |live: &Replica| matches!(&live.lookup, Lookup::Redis(reader) if reader.has_lost());
        let problems = [(Reason::RedisUnavailable, redis_error), (Reason::VersionUnreadable, unreadable)];
        ServerReport {
            serving: self.live.as_ref().map(|live| live.version),
            phrases: self.live.as_ref().map_or(0, |live| live.phrases),
            lost: self.live.as_ref().filter(|live| has_lost(live)).map(|live| live.version),
            tried: self.next.as_ref().filter(|next| next.caught_up).map(|next| next.version),
            problems: problems
                .into_iter()
                .filter_map(|(reason, text)| Some(Problem { reason, message: text? }))
                .collect(),
        }
    }
}

async fn refresh<T: Notice>(keyspace: &Keyspace, known: &mut Option<Posted<T>>) -> keyspace::Result<()> {
    if let Some(later) = news(keyspace, known.as_ref()).await? {
        *known = Some(later);
    }
    Ok(())
}

/// Lost keys are no fault of this server: the aggregator notices them too, and a rebuild follows.
async fn advance(keyspace: &Keyspace, replica: &mut Replica) -> keyspace::Result<()> {
    match replica.advance(keyspace).await {
        Ok(_) | Err(Error::Missing(_)) => Ok(()),
        Err(error) => Err(error),
    }
}

fn load(keyspace: &Keyspace, version: VersionId, delay: Duration) -> Stage {
    let keyspace = keyspace.clone();
    Stage::Loading(AbortOnDropHandle::new(tokio::spawn(async move {
        sleep(delay).await;
        let mut replica = Replica::load(&keyspace, version).await?;
        replica.catch_up(&keyspace).await?;
        Ok(replica)
    })))
}

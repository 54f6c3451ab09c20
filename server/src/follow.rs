//! Follows Redis: the blocklist, the live version's changes, and the version to load next. Whatever Redis does,
//! the server keeps what it has and never steps back.

use std::{sync::Arc, time::Duration};

use api::{Problem, Reason, Revision, ServerReport, VersionId};
use keyspace::{BlockedTerms, Error, Keyspace, Notice, Posted, Replica, Route, TrialNotice};
use tokio::{task::spawn_blocking, time::sleep};
use tokio_util::task::AbortOnDropHandle;
use tracing::{info, warn};

use crate::state::State;

const POLL: Duration = Duration::from_millis(100);
const RETRY_LOAD: Duration = Duration::from_secs(2);

pub async fn run(state: &State, keyspace: Keyspace, pod: String) {
    let versions = Versions { state, keyspace: &keyspace, pod, route: None, trial: None, live: None, next: None };
    // Apart, so that a block never waits behind a load or a large batch of changes.
    tokio::join!(follow_blocklist(state, &keyspace), versions.follow(), prepare_blocks(state));
}

async fn follow_blocklist(state: &State, keyspace: &Keyspace) {
    let mut known = Revision::default();
    loop {
        match keyspace.notice_after::<BlockedTerms>(known).await {
            Ok(Some(Posted { revision, value })) => {
                state.set_blocklist(spawn_blocking(move || value.compile()).await.expect("a panic ends the process"));
                known = revision;
            }
            // The other loop reports a Redis that does not answer.
            Ok(None) | Err(Error::Redis { .. }) => {}
            Err(error) => {
                warn!(%error, "cannot read the blocklist");
                sleep(RETRY_LOAD).await;
            }
        }
        sleep(POLL).await;
    }
}

/// A block is in force as soon as it arrives. This only spares lookups from stepping over what it hides.
async fn prepare_blocks(state: &State) {
    let mut prepared = None;
    loop {
        if let (Some(served), Some(blocklist)) = (state.served.load_full(), state.blocklist.load_full())
            && !prepared.as_ref().is_some_and(|(a, b)| Arc::ptr_eq(a, &served) && Arc::ptr_eq(b, &blocklist))
        {
            prepared = Some((served.clone(), blocklist.clone()));
            spawn_blocking(move || served.index.prepare(&blocklist)).await.expect("a panic ends the process");
        }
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
    async fn follow(mut self) {
        let mut last_error = None;
        loop {
            let error = self.step().await.err().map(|error| error.to_string());
            if let Some(error) = error.as_ref().filter(|_| error != last_error) {
                warn!(error, "cannot follow Redis; answers stay as they are");
            }
            self.state.set_report(self.report(error.clone()));
            last_error = error;
            sleep(POLL).await;
        }
    }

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
        if level && routed == Some(next.version) {
            self.switch();
        }
        Ok(())
    }

    fn switch(&mut self) {
        let Some(Next { stage: Stage::Loaded(replica), .. }) = self.next.take() else { return };
        info!(version = %replica.version, phrases = replica.index.len(), "serving");
        self.state.set_index(replica.version.number, replica.index.clone());
        self.live = Some(replica);
    }

    fn report(&self, redis_error: Option<String>) -> ServerReport {
        let failure = self.next.as_ref().and_then(|next| next.failure.as_ref());
        let unreadable = failure.filter(|it| matches!(it, Error::Unreadable { .. })).map(Error::to_string);
        let problems = [(Reason::RedisUnavailable, redis_error), (Reason::VersionUnreadable, unreadable)];
        ServerReport {
            serving: self.live.as_ref().map(|live| live.version),
            phrases: self.live.as_ref().map_or(0, |live| live.index.len() as u64),
            tried: self.next.as_ref().filter(|next| next.caught_up).map(|next| next.version),
            problems: problems
                .into_iter()
                .filter_map(|(reason, text)| Some(Problem { reason, message: text? }))
                .collect(),
        }
    }
}

async fn refresh<T: Notice>(keyspace: &Keyspace, known: &mut Option<Posted<T>>) -> keyspace::Result<()> {
    let revision = known.as_ref().map(|notice| notice.revision).unwrap_or_default();
    if let Some(later) = keyspace.notice_after(revision).await? {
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

//! The transitions between phases.

use api::{BuildConfig, Trial, VersionId, VersionReport, VersionState};
use jiff::{SignedDuration, Timestamp};

use super::{
    Request, World,
    cause::{backoff, describe},
    failure::Failure,
    trial::TRIAL_TIMEOUT,
};
use crate::{
    observed::JobState,
    resource::{Cause, Phase, RebuildStatus},
    trouble::shorten,
};

/// How long a server that does not switch may hold up routine rebuilds.
const STRAGGLER_WAIT: SignedDuration = SignedDuration::from_mins(10);

pub enum Order {
    Build(BuildConfig),
    Try(Trial),
    Activate(VersionId),
}

pub type Transition = (RebuildStatus, Option<Order>);

pub struct Machine<'a> {
    pub status: &'a RebuildStatus,
    pub request: &'a Request,
    pub world: &'a World,
    pub now: Timestamp,
}

impl Machine<'_> {
    pub fn advance(&self) -> Transition {
        if self.world.store.is_none() {
            return self.in_the_dark();
        }
        let Some(version) = self.status.version.filter(|_| self.status.phase.is_under_way()) else {
            return self.decide();
        };
        match self.world.live() {
            Some(live) if live.id.number == version => self.finish(live),
            Some(live) if live.id.number > version => self.decide(),
            _ if self.spec_changed() => self.decide(),
            _ if self.request.hold.is_some() => self.stay(),
            _ => self.follow(version),
        }
    }

    pub fn wake(&self, next: &RebuildStatus) -> Option<Timestamp> {
        let trial_ends = next.trial_started_at.map(|start| start + TRIAL_TIMEOUT);
        let straggling_ends = (next.phase == Phase::Switching).then(|| next.since + STRAGGLER_WAIT);
        let deadlines = [next.retry_at, trial_ends, straggling_ends, self.next_scheduled()];
        deadlines.into_iter().flatten().filter(|&time| time > self.now).min()
    }

    /// Without a report nothing is decided, but status must not claim that a new spec is done with.
    fn in_the_dark(&self) -> Transition {
        let must_wait = match self.status.phase {
            Phase::Waiting => true,
            Phase::Succeeded => !self.world.recorded_as_asked,
            Phase::Failed => self.spec_changed(),
            Phase::Building | Phase::Verifying | Phase::Switching => false,
        };
        if must_wait {
            let retry_at = self.status.retry_at.filter(|_| !self.spec_changed());
            return self.wait(None, retry_at, "waiting for an aggregator that reaches PostgreSQL and Redis".into());
        }
        // An outage does not count against the canary.
        (RebuildStatus { trial_started_at: None, ..self.status.clone() }, None)
    }

    /// With no candidate to follow: rest, or begin a rebuild.
    fn decide(&self) -> Transition {
        let Some(cause) = self.cause() else { return self.rest() };
        let cause = match (self.lacks_room(), self.needs_repair()) {
            (true, true) => Cause::Repair,
            (true, false) => return self.await_room(cause),
            // What waits for a sale must not keep a repair waiting behind it.
            (false, true) if self.request.sale.is_some() => Cause::Repair,
            (false, _) => cause,
        };
        match self.status.phase {
            Phase::Succeeded => self.begin(cause, self.earliest_repeat(cause)),
            _ if self.spec_changed() => self.begin(cause, None),
            // The spec's recipe has just failed, so the live one is rebuilt to keep changes flowing.
            Phase::Failed if self.needs_repair() && self.status.cause != Some(Cause::Repair) => {
                self.begin(Cause::Repair, None)
            }
            Phase::Failed if self.status.retry_at > Some(self.now) => self.stay(),
            Phase::Waiting => self.begin(cause, self.status.retry_at.max(self.earliest_repair_in_sale(cause))),
            _ => self.begin(cause, self.earliest_repeat(cause)),
        }
    }

    fn rest(&self) -> Transition {
        match self.world.live() {
            Some(live) if (self.status.phase, self.status.version) != (Phase::Succeeded, Some(live.id.number)) => {
                let message = format!("version {} is live and matches the spec", live.id.number);
                (RebuildStatus { cause: None, started_at: None, ..self.succeed(live, message) }, None)
            }
            _ => self.stay(),
        }
    }

    fn begin(&self, cause: Cause, not_before: Option<Timestamp>) -> Transition {
        let not_before = not_before.filter(|&time| time > self.now);
        let sale = self.request.sale.as_ref().filter(|_| self.waits_for_sale(cause));
        let sale = sale.map(|(name, end)| format!("rebuilds wait until flash sale {name} ends at {end}"));
        let obstacle = self
            .request
            .hold
            .or(sale.as_deref())
            .or((!self.world.blocklist_stored).then_some("the blocklist is not stored yet"))
            .or(not_before.map(|_| "the last build was moments ago"));
        if let Some(obstacle) = obstacle {
            return self.wait(Some(cause), not_before, format!("{}, but {obstacle}", describe(cause)));
        }
        let version = self.highest_version().saturating_add(1);
        let config = self.build_config(version, Some(cause));
        let status = RebuildStatus {
            version: Some(version),
            highest_version: version,
            trigger: config.trigger.clone(),
            started_at: Some(self.now),
            since: self.now,
            ..self.afresh(Phase::Building, Some(cause), format!("building version {version}: {}", describe(cause)))
        };
        (status, Some(Order::Build(config)))
    }

    /// Follows a candidate that is not live yet.
    fn follow(&self, version: u32) -> Transition {
        let candidate = self.world.version(version);
        let verifying = || self.enter(Phase::Verifying, format!("verifying version {version}"));
        match candidate.map(|candidate| (candidate, &candidate.state)) {
            Some((_, VersionState::Failed(reason))) => return self.fail(version, Failure::Refused, reason),
            Some((VersionReport { damage: Some(damage), .. }, VersionState::Verified)) => {
                return self.build_again(version, damage);
            }
            // Even a quick build shows each phase.
            Some((_, VersionState::Verifying | VersionState::Verified)) if self.status.phase == Phase::Building => {
                return (verifying(), None);
            }
            Some((candidate, VersionState::Verified)) => return self.switch(candidate.id),
            _ if self.status.phase == Phase::Switching => return self.build_again(version, "PostgreSQL lost it"),
            _ => {}
        }
        match self.world.jobs.get(&version) {
            None => (self.status.clone(), Some(Order::Build(self.build_config(version, self.status.cause)))),
            Some(JobState::Running) => self.stay(),
            Some(JobState::Failed(reason)) => self.fail(version, Failure::Job, reason),
            Some(JobState::Interrupted) => self.build_again(version, "its pods were evicted or deleted"),
            Some(JobState::Complete) => self.build_again(version, "its Job ended without a verdict"),
        }
    }

    /// Waits for the servers to follow a version that is live. This is never undone, only overtaken.
    fn finish(&self, live: &VersionReport) -> Transition {
        let mut servers = self.world.servers.iter().filter(|server| server.current && server.running);
        if self.world.routed() == Some(live.id) && servers.all(|server| server.serving() == Some(live.id)) {
            let message = format!("version {} went live with {} phrases", live.id.number, live.phrases);
            return (self.succeed(live, message), None);
        }
        let overtaken = self.spec_changed() || self.needs_repair() || self.now >= self.status.since + STRAGGLER_WAIT;
        if overtaken && self.cause().is_some() {
            return self.decide();
        }
        (self.enter(Phase::Switching, format!("servers are switching to version {}", live.id.number)), None)
    }

    fn succeed(&self, live: &VersionReport, message: String) -> RebuildStatus {
        let is_as_asked = (&live.recipe, &live.trigger) == (&self.request.recipe, &self.request.trigger);
        RebuildStatus {
            out_of_memory_at: self.status.out_of_memory_at.filter(|_| !is_as_asked),
            version: Some(live.id.number),
            trigger: live.trigger.clone(),
            failures: 0,
            ..self.enter(Phase::Succeeded, message)
        }
    }

    /// Gives up a candidate that was lost through no fault of the build. The first loss costs no time.
    fn build_again(&self, version: u32, reason: &str) -> Transition {
        let failures = self.status.failures;
        let retry_at = (failures > 0).then(|| self.now + backoff(failures, true));
        let (status, _) = self.wait(self.status.cause, retry_at, format!("version {version} was lost: {reason}"));
        (RebuildStatus { failures: failures.saturating_add(1), ..status }, None)
    }

    fn wait(&self, cause: Option<Cause>, retry_at: Option<Timestamp>, message: String) -> Transition {
        (RebuildStatus { retry_at, ..self.afresh(Phase::Waiting, cause, message) }, None)
    }

    fn stay(&self) -> Transition {
        (self.status.clone(), None)
    }

    /// The same rebuild in another phase.
    pub(super) fn enter(&self, phase: Phase, message: String) -> RebuildStatus {
        let is_new = phase != self.status.phase || self.status.digest.is_empty();
        RebuildStatus {
            phase,
            message: shorten(message),
            since: if is_new { self.now } else { self.status.since },
            canary: None,
            trial_started_at: None,
            refused: false,
            retry_at: None,
            highest_version: self.highest_version(),
            ..self.status.clone()
        }
    }

    /// A new rebuild, for the spec as it is now.
    pub(super) fn afresh(&self, phase: Phase, cause: Option<Cause>, message: String) -> RebuildStatus {
        RebuildStatus {
            version: None,
            trigger: self.request.trigger.clone(),
            cause,
            started_at: None,
            failures: if self.spec_changed() { 0 } else { self.status.failures },
            out_of_memory_at: self.status.out_of_memory_at.filter(|_| self.lacks_room()),
            digest: self.request.digest.clone(),
            ..self.enter(phase, message)
        }
    }

    pub(super) fn spec_changed(&self) -> bool {
        self.status.digest != self.request.digest
    }

    fn highest_version(&self) -> u32 {
        self.status.highest_version.max(self.world.highest_version())
    }
}

//! One server loads a verified version first, so that a version that does not fit takes down no more than that one.

use api::{Reason, Trial, VersionId};
use jiff::SignedDuration;

use super::{
    Server,
    machine::{Machine, Order, Transition},
};
use crate::resource::{Phase, RebuildStatus};

pub const TRIAL_TIMEOUT: SignedDuration = SignedDuration::from_mins(3);
/// How long to wait for a rollout to bring up a server that can be the canary.
pub const CANARY_WAIT: SignedDuration = SignedDuration::from_mins(1);

impl Machine<'_> {
    pub(super) fn switch(&self, version: VersionId) -> Transition {
        let mut current = self.world.servers.iter().filter(|server| server.current);
        let chosen = current.clone().find(|server| Some(&server.pod) == self.status.canary.as_ref());
        match chosen.or_else(|| current.find(|server| server.ready && server.serving().is_some())) {
            Some(canary) => self.try_on(canary, version),
            None => self.without_canary(version),
        }
    }

    fn try_on(&self, canary: &Server, version: VersionId) -> Transition {
        let (pod, number) = (&canary.pod, version.number);
        let trial = Trial { version, pod: pod.clone() };
        let is_stored = self.world.store.as_ref().is_some_and(|store| store.trial.as_ref() == Some(&trial));
        let status = RebuildStatus {
            canary: Some(pod.clone()),
            trial_started_at: self.status.trial_started_at.or(is_stored.then_some(self.now)),
            ..self.enter(Phase::Switching, format!("trying version {number} on pod {pod}"))
        };
        if !is_stored {
            return (status, Some(Order::Try(trial)));
        }
        let mut problems = canary.report.iter().flat_map(|report| &report.problems);
        let unreadable =
            problems.find(|it| it.reason == Reason::VersionUnreadable && it.message.contains(&version.to_string()));
        if canary.oom_killed_at >= Some(status.since) {
            self.fail(number, &format!("pod {pod} ran out of memory loading it beside the live version"))
        } else if canary.report.as_ref().is_some_and(|report| report.tried == Some(version)) {
            (status, Some(Order::Activate(version)))
        } else if let Some(problem) = unreadable {
            self.fail(number, &format!("pod {pod} could not load it: {}", problem.message))
        } else if status.trial_started_at.is_some_and(|start| self.now >= start + TRIAL_TIMEOUT) {
            self.fail(number, &format!("pod {pod} did not load it within {TRIAL_TIMEOUT:#}"))
        } else {
            (status, None)
        }
    }

    /// Servers that answer from a sound version are worth waiting for. With a damaged one, no new server can start.
    fn without_canary(&self, version: VersionId) -> Transition {
        let is_answering = self.world.servers.iter().any(|server| server.ready);
        let is_sound = self.world.live().is_some_and(|live| live.damage.is_none());
        let waiting = self.enter(Phase::Switching, format!("waiting for a server to try version {}", version.number));
        if is_answering && is_sound && self.now < waiting.since + CANARY_WAIT {
            return (waiting, None);
        }
        let status = self.enter(Phase::Switching, format!("servers are switching to version {}", version.number));
        (status, Some(Order::Activate(version)))
    }
}

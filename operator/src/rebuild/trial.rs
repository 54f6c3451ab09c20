//! One server loads a verified version first, so that a version that does not fit takes down no more than that one.

use api::{Placement, Reason, Trial, VersionId};
use jiff::SignedDuration;

use super::{
    Server,
    failure::Failure,
    machine::{Machine, Order, Transition},
};
use crate::resource::{Phase, RebuildStatus};

pub const TRIAL_TIMEOUT: SignedDuration = SignedDuration::from_mins(3);

impl Machine<'_> {
    pub(super) fn switch(&self, version: VersionId) -> Transition {
        let mut current = self.world.servers.iter().filter(|server| server.current);
        let chosen = current.clone().find(|server| Some(&server.pod) == self.status.canary.as_ref());
        let fit = current.find(|server| server.ready && server.serving().is_some());
        match chosen.or(fit.filter(|_| self.outdated_server().is_none())) {
            Some(canary) => self.try_on(canary, version),
            None => self.without_canary(version),
        }
    }

    fn try_on(&self, canary: &Server, version: VersionId) -> Transition {
        let (pod, number) = (&canary.pod, version.number);
        let trial = Trial { version, pod: pod.clone() };
        let is_stored = self.world.store.as_ref().is_some_and(|store| store.trial.as_ref() == Some(&trial));
        let started_at = self.status.trial_started_at.filter(|_| self.status.canary.as_ref() == Some(pod));
        let status = RebuildStatus {
            canary: Some(pod.clone()),
            trial_started_at: started_at.or(is_stored.then_some(self.now)),
            ..self.enter(Phase::Switching, format!("trying version {number} on pod {pod}"))
        };
        if !is_stored {
            return (status, Some(Order::Try(trial)));
        }
        let mut problems = canary.report.iter().flat_map(|report| &report.problems);
        let unreadable =
            problems.find(|it| it.reason == Reason::VersionUnreadable && it.message.contains(&version.to_string()));
        if canary.oom_killed_at >= Some(status.since) {
            self.fail(
                number,
                Failure::OutOfMemory,
                &format!("pod {pod} ran out of memory loading it beside the live version"),
            )
        } else if canary.report.as_ref().is_some_and(|report| report.tried == Some(version)) {
            match self.outdated_server() {
                Some(server) => (RebuildStatus { message: awaiting_rollout(server, number), ..status }, None),
                None => (status, Some(Order::Activate(version))),
            }
        } else if let Some(problem) = unreadable {
            self.fail(number, Failure::Refused, &format!("pod {pod} could not load it: {}", problem.message))
        } else if status.trial_started_at.is_some_and(|start| self.now >= start + TRIAL_TIMEOUT) {
            self.fail(number, Failure::Refused, &format!("pod {pod} did not load it within {TRIAL_TIMEOUT:#}"))
        } else {
            (status, None)
        }
    }

    fn without_canary(&self, version: VersionId) -> Transition {
        let number = version.number;
        let (message, order) = match (self.outdated_server(), self.servers_at_stake().next()) {
            (Some(server), _) => (awaiting_rollout(server, number), None),
            (None, Some(_)) => (format!("waiting for a server to try version {number}"), None),
            (None, None) => (format!("servers are switching to version {number}"), Some(Order::Activate(version))),
        };
        (self.enter(Phase::Switching, message), order)
    }

    /// A trial says nothing about a server of another template, which may have less memory.
    fn outdated_server(&self) -> Option<&Server> {
        self.servers_at_stake().find(|server| !server.current)
    }

    /// The servers that are worth waiting for. Without a sound live version, as after a change of Redis or PostgreSQL,
    /// there are none: no new server may be able to start until the switch.
    fn servers_at_stake(&self) -> impl Iterator<Item = &Server> {
        let is_sound = !self.world.database_changed() && self.world.live().is_some_and(|live| live.damage.is_none());
        // Sets need no room beside a snapshot, and the new template may have none for the snapshot itself.
        let leaves_pods = self.request.recipe.index.placement == Placement::Redis
            && self.world.live().is_some_and(|live| live.recipe.index.placement == Placement::Pod);
        let matters = move |server: &&Server| server.ready && server.staying && (server.current || !leaves_pods);
        self.world.servers.iter().filter(move |server| is_sound && matters(server))
    }
}

fn awaiting_rollout(server: &Server, version: u32) -> String {
    format!("version {version} waits for the rollout to replace pod {}, where it may not fit", server.pod)
}

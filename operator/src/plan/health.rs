//! Finds what is wrong with an index, and what it is still working towards.

use jiff::SignedDuration;
use k8s_openapi::api::apps::v1::DeploymentCondition;
use kube::ResourceExt;

use super::{
    Planner,
    conditions::{Assessment, Progress, RECONCILING, is_true},
};
use crate::{
    children::Obstacle,
    names::Component::{self, Aggregator, Build, Redis, Server},
    observed::JobState,
    rebuild::World,
    resource::{Cause, Phase, Status},
    trouble::{Reason, Trouble},
};

/// A Job that cannot create its pod says so only in events.
const POD_CREATION_WAIT: SignedDuration = SignedDuration::from_secs(30);

impl Planner<'_> {
    pub(super) fn assess(&self, facts: &Status, world: &World) -> Assessment {
        let (mut stalls, mut faults) = (self.spec_troubles(), self.faults(facts, world));
        let (of_children, of_directives): (Vec<_>, Vec<_>) =
            self.observed.refusals.iter().cloned().partition(|it| it.reason != Reason::DirectiveRefused);
        stalls.extend(of_children);
        faults.extend(of_directives);
        stalls.extend([Server, Aggregator].into_iter().filter_map(|component| self.stuck_rollout(component)));
        if let Some(failed) = facts.rebuild.as_ref().filter(|rebuild| rebuild.phase == Phase::Failed) {
            let troubles = if self.is_as_asked(facts) { &mut faults } else { &mut stalls };
            troubles.insert(0, Reason::RebuildFailed.because(&failed.message));
        }
        Assessment {
            progress: self.progress(facts, faults.is_empty()),
            stalls,
            faults,
            answering: self.observed.staying(Server).any(|pod| pod.ready),
            paused: self.index.spec.paused,
            summary: summary(facts),
        }
    }

    fn spec_troubles(&self) -> Vec<Trouble> {
        let templates = [Aggregator, Server, Build].into_iter().map(|component| self.children.template(component));
        let obstacles = templates.filter_map(|template| match template {
            Err(Obstacle::Trouble(trouble)) => Some(trouble),
            _ => None,
        });
        let schedule = self.schedule().and_then(Result::err);
        obstacles.chain(schedule.map(|why| Reason::InvalidSpec.because(format!("spec.rebuild: {why}")))).collect()
    }

    /// Causes come before their effects.
    fn faults(&self, facts: &Status, world: &World) -> Vec<Trouble> {
        let mut faults = self.pod_troubles(Redis);
        for pod in [Aggregator, Server].into_iter().flat_map(|component| self.current(component)) {
            faults.extend(pod.problems().iter().map(|it| Reason::Reported(it.reason).because(&it.message)));
        }
        faults.extend([Aggregator, Server].into_iter().flat_map(|component| self.pod_troubles(component)));
        faults.extend(self.build_trouble(facts));
        if facts.index.is_some() && self.observed.staying(Aggregator).all(|pod| pod.report.is_none()) {
            faults.push(Reason::AggregatorUnavailable.because("no aggregator answers the operator"));
        }
        if let Some((number, damage)) = world.live().and_then(|live| Some((live.id.number, live.damage.as_ref()?))) {
            faults.push(Reason::VersionDamaged.because(format!("changes do not reach version {number}: {damage}")));
        }
        faults
    }

    fn pod_troubles(&self, component: Component) -> Vec<Trouble> {
        let not_created = self.deployment_condition(component, "ReplicaFailure").filter(|it| it.status == "True");
        let not_created = not_created.and_then(|it| it.message).map(|why| Reason::PodCannotStart.because(why));
        self.observed.staying(component).filter_map(|pod| pod.trouble.clone()).chain(not_created).collect()
    }

    fn build_trouble(&self, facts: &Status) -> Option<Trouble> {
        let rebuild = facts.rebuild.as_ref().filter(|it| matches!(it.phase, Phase::Building | Phase::Verifying))?;
        let job = self.observed.job(&self.index.build_job_name(rebuild.version?))?;
        let has_had_pod = job.status.as_ref().is_some_and(|it| it.active.or(it.failed).or(it.succeeded).is_some());
        let is_late = self.now > job.creation_timestamp()?.0 + POD_CREATION_WAIT;
        if !has_had_pod && is_late && self.observed.job_state(job) == JobState::Running {
            return Some(Reason::PodCannotStart.because(format!("Job {} has no pod; see its events", job.name_any())));
        }
        self.observed.pods_of(job).find_map(|pod| pod.trouble.clone())
    }

    fn stuck_rollout(&self, component: Component) -> Option<Trouble> {
        let progressing = self.deployment_condition(component, "Progressing")?;
        let is_stuck = progressing.reason.as_deref() == Some("ProgressDeadlineExceeded") && self.is_rolling(component);
        // With no new pod yet, the condition is about an earlier template.
        let message = format!("Deployment {} is not making progress", self.index.name_of(component));
        (is_stuck && !self.current(component).is_empty()).then(|| Reason::RolloutStuck.because(message))
    }

    fn deployment_condition(&self, component: Component, name: &str) -> Option<DeploymentCondition> {
        let conditions = self.observed.deployment(self.index, component)?.status?.conditions?;
        conditions.into_iter().find(|condition| condition.type_ == name)
    }

    fn is_rolling(&self, component: Component) -> bool {
        self.observed.staying(component).count() > self.current(component).len()
    }

    /// What stands between the spec and the world. Scaling, and rebuilds that nobody asked for, do not.
    fn progress(&self, facts: &Status, is_faultless: bool) -> Option<Progress> {
        let rebuild = facts.rebuild.as_ref()?;
        let is_requested = rebuild.phase.is_under_way() && rebuild.cause.is_some_and(Cause::is_requested);
        if is_requested || !self.is_as_asked(facts) {
            return Some(Progress::new(
                if facts.index.is_some() { "Rebuilding" } else { "Starting" },
                &rebuild.message,
            ));
        }
        if let Some(component) = [Server, Aggregator].into_iter().find(|&component| self.is_rolling(component)) {
            return Some(Progress::new("RollingOut", format!("replacing the {} pods", component.name())));
        }
        let ready = self.current(Server).into_iter().filter(|pod| pod.ready).count();
        let wanted = usize::try_from(self.wanted_servers().0).unwrap_or_default();
        // Work that is under way ends when all servers are up, unless something is known to keep them down.
        let awaits_all = is_true(&self.previous.conditions, RECONCILING) && is_faultless;
        (ready == 0 || (awaits_all && ready < wanted))
            .then(|| Progress::new("WaitingForServers", format!("{ready} of {wanted} servers are ready")))
    }
}

fn summary(facts: &Status) -> String {
    let Some(index) = &facts.index else { return String::new() };
    let mut notes = vec![format!("serving version {}", index.active_version)];
    if index.dropped_phrases > 0 {
        notes.push(format!("maxPhrases left out {} phrases", index.dropped_phrases));
    }
    notes.extend(facts.rebuild.iter().filter(|it| it.phase != Phase::Succeeded).map(|it| it.message.clone()));
    notes.join("; ")
}

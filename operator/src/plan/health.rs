//! Finds what is wrong with an index, and what it is still working towards.

use api::METRICS_PORT;
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::apps::v1::DeploymentCondition;
use kube::ResourceExt;

use super::{
    Planner,
    conditions::{Assessment, Progress, RECONCILING, is_true},
};
use crate::{
    children::{Obstacle, template_digest},
    digest::digest,
    names::Component::{self, Aggregator, Build, Redis, Server},
    observed::{JobState, Pod},
    rebuild::World,
    resource::{Cause, Phase, ScaleCause, Status},
    trouble::{Reason, Trouble},
};

/// A Job that cannot create its pod says so only in events.
const POD_CREATION_WAIT: SignedDuration = SignedDuration::from_secs(30);
/// One missed report is no fault.
const SILENCE_WAIT: SignedDuration = SignedDuration::from_secs(10);
/// Stalled fails a sync at once, so what the operator retries must fail for a while first.
const CHILD_FAILURE_WAIT: SignedDuration = SignedDuration::from_mins(2);
const JOB_FAILURES_TO_STALL: u32 = 3;

impl Planner<'_> {
    pub(super) fn assess(&self, facts: &Status, world: &World) -> Assessment {
        let (mut stalls, mut faults) = (self.spec_troubles(), self.faults(facts, world));
        let (lasting, passing): (Vec<_>, Vec<_>) =
            self.observed.refusals.iter().cloned().partition(|it| self.is_lasting(it));
        stalls.extend(lasting);
        faults.extend(passing);
        stalls.extend([Redis, Server, Aggregator].into_iter().filter_map(|component| self.stuck_rollout(component)));
        if let Some(failed) = facts.rebuild.as_ref().filter(|rebuild| rebuild.phase == Phase::Failed) {
            let is_lasting = failed.refused || failed.failures >= JOB_FAILURES_TO_STALL;
            let troubles = if is_lasting && !self.is_as_asked(facts) { &mut stalls } else { &mut faults };
            troubles.insert(0, Reason::RebuildFailed.because(&failed.message));
        }
        Assessment {
            progress: self.progress(facts, faults.is_empty()),
            stalls,
            faults,
            answering: self.is_answering(),
            paused: self.index.spec.paused,
            summary: summary(facts),
        }
    }

    fn is_lasting(&self, refusal: &Trouble) -> bool {
        match refusal.reason {
            Reason::DirectiveRefused | Reason::DirectiveFailed => false,
            Reason::ChildFailed => self.observed.failing_since.is_some_and(|it| self.now >= it + CHILD_FAILURE_WAIT),
            _ => true,
        }
    }

    fn spec_troubles(&self) -> Vec<Trouble> {
        let templates = [Aggregator, Server, Build].into_iter().map(|component| self.children.template(component));
        let obstacles = templates.filter_map(|template| match template {
            Err(Obstacle::Trouble(trouble)) => Some(trouble),
            _ => None,
        });
        let schedule = self.schedule().and_then(Result::err);
        let schedule = schedule.map(|why| format!("spec.rebuild: {why}"));
        let sales = self.calendar.invalid.iter().map(|(sale, why)| format!("flash sale {}: {why}", sale.name));
        obstacles.chain(schedule.into_iter().chain(sales).map(|why| Reason::InvalidSpec.because(why))).collect()
    }

    /// Causes come before their effects.
    fn faults(&self, facts: &Status, world: &World) -> Vec<Trouble> {
        let mut faults = self.pod_troubles(Redis);
        for pod in self.witnesses().into_iter().chain(self.current(Server)) {
            faults.extend(pod.problems().iter().map(|it| Reason::Reported(it.reason).because(&it.message)));
        }
        faults.extend([Aggregator, Server].into_iter().flat_map(|component| self.pod_troubles(component)));
        faults.extend(self.build_trouble(facts));
        faults.extend(self.silences().filter(|&(_, due)| due <= self.now).map(|(pod, _)| {
            let why = format!("pod {} is ready but gives the operator no report on port {METRICS_PORT}", pod.name);
            Reason::PodSilent.because(format!("{why}; a NetworkPolicy may be in the way"))
        }));
        if facts.index.is_some() && self.observed.staying(Aggregator).all(|pod| pod.report.is_none() && !pod.ready) {
            faults.push(Reason::AggregatorUnavailable.because("no aggregator answers the operator"));
        }
        if self.index.spec.paused && facts.index.is_some() && !self.has_token() {
            let why = format!("Secret {} has no token, so blocked terms cannot be stored", self.index.admin_name());
            faults.push(Reason::TokenMissing.because(format!("{why}; unpause the index to get a new one")));
        }
        if let Some((number, damage)) = world.live().and_then(|live| Some((live.id.number, live.damage.as_ref()?))) {
            faults.push(Reason::VersionDamaged.because(format!("changes do not reach version {number}: {damage}")));
        }
        faults
    }

    /// When a pod's silence next becomes a fault.
    pub(super) fn next_silence(&self) -> Option<Timestamp> {
        self.silences().map(|(_, due)| due).filter(|&due| due > self.now).min()
    }

    fn silences(&self) -> impl Iterator<Item = (&Pod, Timestamp)> {
        let pods = self.observed.staying(Aggregator).chain(self.observed.staying(Server));
        pods.filter_map(|pod| Some((pod, pod.silent_since? + SILENCE_WAIT)))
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
        progressing.reason.filter(|reason| reason == "ProgressDeadlineExceeded")?;
        // Until the Deployment's controller has seen the current template, the condition is about an earlier one.
        let deployment = self.observed.deployment(self.index, component)?;
        let is_seen = deployment.status?.observed_generation >= deployment.metadata.generation
            && template_digest(&deployment.spec?.template) == self.current_template(component);
        // On a first deploy, pods that run may only be waiting for a long build or for a store.
        let pods = self.current(component);
        let all_run = !pods.is_empty() && pods.iter().all(|pod| pod.address.is_some() && pod.trouble.is_none());
        let message = format!("Deployment {} is not making progress", self.index.name_of(component));
        (is_seen && (self.is_rolling(component) || !all_run)).then(|| Reason::RolloutStuck.because(message))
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
        // Until a new Secret exists, the old pods pass for current.
        let is_pending = |component| self.children.template(component) == Err(Obstacle::SecretPending);
        if !self.index.spec.paused && [Server, Aggregator].into_iter().any(is_pending) {
            return Some(Progress::new("RollingOut", "making a Secret that the pods read"));
        }
        if facts.blocklist_digest != Some(digest(&self.index.spec.blocklist)) {
            return Some(Progress::new("StoringBlocklist", "storing the spec's blocked terms"));
        }
        let ready = self.current(Server).into_iter().filter(|pod| pod.ready).count();
        let wanted = usize::try_from(self.wanted_servers()).unwrap_or_default();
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
    let scaled = facts.server.iter().filter(|server| server.cause != ScaleCause::Floor);
    notes.extend(scaled.map(|server| format!("{} servers for {}", server.desired_replicas, server.reason)));
    notes.extend(facts.rebuild.iter().filter(|it| it.phase != Phase::Succeeded).map(|it| it.message.clone()));
    notes.join("; ")
}

//! Cleaning up after a deleted index: stop the writers, remove the data, let go. It ends in time whatever fails.

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::batch::v1::Job;
use kube::ResourceExt;

use super::{
    Deletion, Event, Plan, Planner,
    conditions::{Assessment, Progress},
};
use crate::{
    children::{Manifest, Obstacle, Stores},
    names::{CLEANS_ANNOTATION, Component, INDEX_LABEL, Kind},
    observed::{Holder, JobState},
    resource::{DeletionPolicy, Status},
};

const WRITERS_WAIT: SignedDuration = SignedDuration::from_secs(20);
const TOTAL_WAIT: SignedDuration = SignedDuration::from_secs(55);
const POLL: SignedDuration = SignedDuration::from_secs(2);

enum Stage {
    StopWriters,
    RemoveOldJob(Option<Deletion>),
    StartJob(Manifest),
    AwaitJob,
    /// With what is left behind, and why.
    Done(Vec<String>),
}

impl Planner<'_> {
    pub(super) fn clean_up(&self) -> Plan {
        // Not the time of deletion, which may be long past if the operator was down.
        let started = self.previous.cleanup_started_at.unwrap_or(self.now);
        let progress = Progress::new("Deleting", "stopping the index's writers and removing its data");
        let facts = Status { cleanup_started_at: Some(started), ..self.previous.clone() };
        let assessment = Assessment { progress: Some(progress), answering: self.is_answering(), ..Default::default() };
        let mut plan = self.report(facts, &assessment);
        plan.wake = Some(self.now + POLL);
        if !self.is_orphaned() {
            plan.delete = self.build_jobs(|_| true);
            plan.delete.extend(self.deletion_of(&Kind::Deployment.named(self.index.name_of(Component::Aggregator))));
        }

        match self.stage(started) {
            Stage::StopWriters | Stage::AwaitJob => {}
            Stage::RemoveOldJob(deletion) => plan.delete.extend(deletion),
            Stage::StartJob(job) => plan.apply.push(job),
            Stage::Done(left) => {
                plan.release = true;
                plan.events.push(self.farewell(&left));
                // A Job that did not succeed stays for its log, or to finish, until its TTL.
                let done = self.clean_job().filter(|job| self.observed.job_state(job) == JobState::Complete);
                plan.delete.extend(done.and_then(|job| Deletion::of(Kind::Job, &job.metadata)));
            }
        }
        plan
    }

    fn stage(&self, started: Timestamp) -> Stage {
        let (stores, mut left) = self.stores_to_clean();
        let Some(data) = describe(stores) else { return Stage::Done(left) };
        let is_late = self.now >= started + TOTAL_WAIT;
        let failure = match self.clean_job().map(|job| (job, self.observed.job_state(job))) {
            Some((_, JobState::Complete)) => return Stage::Done(left),
            Some((_, JobState::Failed(reason))) => reason,
            Some((_, JobState::Interrupted)) => "the clean Job's pods were evicted or deleted".into(),
            Some((_, JobState::Running)) if !is_late => return Stage::AwaitJob,
            Some((job, JobState::Running)) => {
                let fault = self.observed.pods_of(job).find_map(|pod| pod.trouble.clone());
                fault.map_or_else(|| format!("Job {} has not finished", job.name_any()), |fault| fault.message)
            }
            None => match self.observed.refusals.first() {
                Some(refusal) if is_late || !refusal.reason.may_pass() => refusal.message.clone(),
                _ if is_late => "the clean Job could not be started in time".into(),
                _ => match self.children.clean_job(stores) {
                    Ok(job) => return self.prepare(job, started),
                    Err(obstacle) => explain(obstacle),
                },
            },
        };
        left.push(format!("{data}: {failure}"));
        Stage::Done(left)
    }

    fn prepare(&self, job: Manifest, started: Timestamp) -> Stage {
        let mut writers =
            self.observed.pods.iter().filter(|pod| matches!(pod.component, Component::Aggregator | Component::Build));
        match self.observed.job(&job.id.name) {
            Some(old) if old.annotations().contains_key(CLEANS_ANNOTATION) => {
                Stage::RemoveOldJob(Deletion::of(Kind::Job, &old.metadata))
            }
            _ if self.now < started + WRITERS_WAIT && writers.any(|pod| !pod.finished) => Stage::StopWriters,
            _ => Stage::StartJob(job),
        }
    }

    /// The stores that can be cleaned, and what is said of those that should be and cannot.
    fn stores_to_clean(&self) -> (Stores, Vec<String>) {
        let mut left = Vec::new();
        let mut can_clean = |stores| {
            let obstacle = match self.is_orphaned() {
                true => Some("the index's pods were orphaned and still use them".into()),
                false => self.children.missing_credential(stores).map(explain),
            };
            left.extend(describe(stores).zip(obstacle.as_ref()).map(|(data, why)| format!("{data}: {why}")));
            obstacle.is_none()
        };
        let spec = &self.index.spec;
        let redis = spec.redis.is_some() && can_clean(Stores { redis: true, postgres: false });
        let postgres =
            spec.deletion_policy == DeletionPolicy::Delete && can_clean(Stores { redis: false, postgres: true });
        (Stores { redis, postgres }, left)
    }

    /// As after `kubectl delete --cascade=orphan`.
    fn is_orphaned(&self) -> bool {
        let id = Kind::Deployment.named(self.index.name_of(Component::Aggregator));
        let label = self.observed.objects.get(&id).and_then(|object| object.labels().get(INDEX_LABEL));
        let has_finalizer = self.index.finalizers().iter().any(|finalizer| finalizer == "orphan");
        has_finalizer || (self.holder_of(&id) == Some(Holder::Other) && label == self.index.metadata.name.as_ref())
    }

    fn clean_job(&self) -> Option<&Job> {
        let job = self.observed.job(&self.index.clean_job_name())?;
        (job.annotations().get(CLEANS_ANNOTATION) == self.index.metadata.uid.as_ref()).then_some(job)
    }

    fn farewell(&self, left: &[String]) -> Event {
        match self.index.spec.deletion_policy {
            _ if !left.is_empty() => Event::data_left(&left.join("; ")),
            DeletionPolicy::Retain => {
                Event::normal("CleanedUp", "the Redis keys are gone; the PostgreSQL data is kept")
            }
            DeletionPolicy::Delete => Event::normal("CleanedUp", "the Redis keys and the PostgreSQL data are gone"),
        }
    }
}

fn describe(stores: Stores) -> Option<&'static str> {
    match (stores.redis, stores.postgres) {
        (true, true) => Some("the Redis keys and the PostgreSQL rows"),
        (true, false) => Some("the Redis keys"),
        (false, true) => Some("the PostgreSQL rows"),
        (false, false) => None,
    }
}

fn explain(obstacle: Obstacle) -> String {
    match obstacle {
        Obstacle::Trouble(trouble) => trouble.message,
        Obstacle::SecretPending => "a Secret is gone".into(),
    }
}

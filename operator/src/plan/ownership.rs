//! Which names an index may take, and which of its children it no longer needs.

use kube::ResourceExt;

use super::{Deletion, Planner, conditions::Progress};
use crate::{
    children::template_digest,
    names::{CLEANS_ANNOTATION, Component, Kind, ObjectId},
    observed::{Holder, JobState, holder},
    trouble::{Reason, Trouble},
};

pub enum Claim {
    Granted,
    Pending(Progress),
    Refused(Trouble),
}

impl Planner<'_> {
    /// All or nothing, so that two indexes whose names collide do not each end up with half.
    pub(super) fn claim_names(&self) -> Claim {
        let held_by = |who| self.index.wanted_children().find(|id| self.holder_of(id) == Some(who));
        if let Some(id) = held_by(Holder::Other) {
            let message = format!("{id} exists and does not belong to this index; remove it or rename the index");
            return Claim::Refused(Reason::NameTaken.because(message));
        }
        // A clean Job that still runs would delete the new index's data.
        let cleaner = self.observed.job(&self.index.clean_job_name()).filter(|job| {
            job.annotations().contains_key(CLEANS_ANNOTATION) && self.observed.job_state(job) == JobState::Running
        });
        match held_by(Holder::Predecessor).or(cleaner.map(|job| Kind::Job.named(job.name_any()))) {
            Some(id) => Claim::Pending(Progress::new("Starting", format!("waiting for {id} of a deleted index to go"))),
            None => Claim::Granted,
        }
    }

    /// The disposable Redis, once the spec names another and neither a pod nor a Deployment reads the old one.
    pub(super) fn unused_redis(&self) -> Vec<Deletion> {
        let name = self.index.name_of(Component::Redis);
        let is_wanted = self.index.spec.redis.is_none() || self.index.spec.secret_keys().any(|key| key.name == name);
        let mut clients = self.observed.pods.iter().filter(|pod| pod.component != Component::Redis);
        let is_read = clients.any(|pod| !pod.is_gone(self.now) && pod.secrets.contains(&name));
        let is_outdated = |component| {
            let live = self.observed.deployment(self.index, component).and_then(|deployment| deployment.spec);
            live.is_some_and(|live| template_digest(&live.template) != self.wanted_template(component))
        };
        if is_wanted || is_read || [Component::Server, Component::Aggregator].into_iter().any(is_outdated) {
            return Vec::new();
        }
        self.index.redis_children().iter().filter_map(|id| self.deletion_of(id)).collect()
    }

    pub(super) fn build_jobs(&self, is_unwanted: impl Fn(u32) -> bool) -> Vec<Deletion> {
        let ours = self.observed.jobs.iter().filter(|job| holder(self.index, &job.metadata) == Holder::This);
        ours.filter(|job| self.index.version_built_by(&job.name_any()).is_some_and(&is_unwanted))
            .filter_map(|job| Deletion::of(Kind::Job, &job.metadata))
            .collect()
    }

    /// Nothing unless the object is this index's.
    pub(super) fn deletion_of(&self, id: &ObjectId) -> Option<Deletion> {
        let object = self.observed.objects.get(id).filter(|_| self.holder_of(id) == Some(Holder::This))?;
        Deletion::of(id.kind, &object.metadata)
    }

    pub(super) fn holder_of(&self, id: &ObjectId) -> Option<Holder> {
        self.observed.objects.get(id).map(|object| holder(self.index, &object.metadata))
    }
}

//! Decides what to do about an index. Nothing here talks to the cluster or reads a clock.

mod conditions;
mod curation;
mod deletion;
mod events;
mod health;
mod inputs;
mod ownership;
mod servers;
mod status;
#[cfg(test)]
mod tests;

use std::net::IpAddr;

use api::Directive;
use jiff::Timestamp;
use k8s_openapi::api::core::v1::PodTemplateSpec;
use kube::api::ObjectMeta;

use self::{conditions::Assessment, ownership::Claim};
pub use self::{conditions::is_ready, events::Event};
use crate::{
    children::{Children, Images, Manifest, stores_digest, template_digest},
    names::{Component, Kind, ObjectId},
    observed::{Observed, Pod},
    rebuild,
    resource::{AutocompleteIndex, Status},
    scaling::{Calendar, Scaling},
    trouble::Reason,
};

/// The status is stored first. If that fails, nothing else is done.
#[derive(Default)]
pub struct Plan {
    pub status: Status,
    pub events: Vec<Event>,
    /// Each with the address of the aggregator to send it to.
    pub directives: Vec<(IpAddr, Directive)>,
    /// The servers' Deployment's new number of replicas.
    pub scale: Option<i32>,
    pub apply: Vec<Manifest>,
    pub delete: Vec<Deletion>,
    /// Whether to remove the finalizer.
    pub release: bool,
    /// The next deadline, at which to plan again even if nothing changes.
    pub wake: Option<Timestamp>,
    /// Tells whether a later load calls for another plan.
    pub scaling: Option<Scaling>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Deletion {
    pub id: ObjectId,
    /// Spares an object that has taken the name since.
    pub uid: Option<String>,
}

impl Deletion {
    /// Nothing if the object is already on its way out.
    fn of(kind: Kind, object: &ObjectMeta) -> Option<Self> {
        let id = kind.named(object.name.clone()?);
        object.deletion_timestamp.is_none().then(|| Self { id, uid: object.uid.clone() })
    }
}

pub fn plan(index: &AutocompleteIndex, observed: &Observed, images: &Images, now: Timestamp) -> Plan {
    let planner = Planner::new(index, observed, images, now);
    if index.metadata.deletion_timestamp.is_some() {
        return planner.clean_up();
    }
    let mut plan = match planner.claim_names() {
        Claim::Granted => planner.run(),
        Claim::Pending(progress) => planner.stand_by(Assessment { progress: Some(progress), ..Default::default() }),
        Claim::Refused(trouble) => planner.stand_by(Assessment { stalls: vec![trouble], ..Default::default() }),
    };
    planner.add_scaling(&mut plan);
    plan
}

/// Adds servers if more are needed, and does nothing else. It needs no pod's report, so no slow pod delays it.
pub fn plan_growth(index: &AutocompleteIndex, observed: &Observed, images: &Images, now: Timestamp) -> Option<Plan> {
    Planner::new(index, observed, images, now).growth().filter(|_| index.metadata.deletion_timestamp.is_none())
}

/// For a resource that cannot be decoded, such as one written for a newer operator.
pub fn plan_unreadable(metadata: &ObjectMeta, previous: Status, error: &str, now: Timestamp) -> Plan {
    let generation = metadata.generation.unwrap_or_default();
    let trouble = Reason::InvalidSpec.because(format!("the operator cannot read this resource: {error}"));
    let answering = previous.server.as_ref().is_some_and(|server| server.ready_replicas > 0);
    let assessment = Assessment { stalls: vec![trouble], answering, ..Default::default() };
    let conditions = assessment.conditions(&previous.conditions, generation, now);
    let status = Status { observed_generation: generation, conditions, ..previous.clone() };
    let release = metadata.deletion_timestamp.is_some();
    let events = match release {
        true => vec![Event::data_left("all of the index's data, because the resource cannot be read")],
        false => events::between(&previous, &status),
    };
    Plan { status, events, release, ..Default::default() }
}

struct Planner<'a> {
    index: &'a AutocompleteIndex,
    observed: &'a Observed,
    children: Children<'a>,
    previous: Status,
    calendar: Calendar<'a>,
    now: Timestamp,
}

impl<'a> Planner<'a> {
    fn new(index: &'a AutocompleteIndex, observed: &'a Observed, images: &'a Images, now: Timestamp) -> Self {
        let (children, calendar) = (Children { index, observed, images }, Calendar::at(&index.spec.flash_sales, now));
        Self { index, observed, children, previous: index.status.clone().unwrap_or_default(), calendar, now }
    }

    fn run(&self) -> Plan {
        let world = self.world();
        let step = rebuild::step(&self.previous.rebuild.clone().unwrap_or_default(), &self.request(), &world, self.now);
        let facts = self.facts(&world, step.status.clone());
        let assessment = self.assess(&facts, &world);
        let mut plan = self.report(facts, &assessment);

        plan.wake = step.wake.into_iter().chain(self.next_silence()).min();
        plan.directives.extend(self.curation_directives());
        if let Some(address) = self.informant().and_then(|pod| self.directable(pod)) {
            plan.directives.extend(step.directives.into_iter().map(|directive| (address, directive)));
        }
        if !self.index.spec.paused {
            plan.apply = self.children.manifests(self.wanted_servers());
            plan.apply.extend(step.start_job.and_then(|config| self.children.build_job(&config).ok()));
            plan.delete = self.unused_redis();
            plan.delete.extend(self.build_jobs(|version| step.remove_jobs.contains(&version)));
        }
        plan
    }

    /// Says why the index cannot have its names, and takes none of them. Servers that it already has still scale.
    fn stand_by(&self, assessment: Assessment) -> Plan {
        let server = self.observed.deployment(self.index, Component::Server).map(|_| self.server_status());
        let facts = Status { server, flash_sales: self.sales_status(), ..self.previous.clone() };
        let mut plan = self.report(facts, &Assessment { answering: self.is_answering(), ..assessment });
        plan.directives.extend(self.curation_directives());
        plan
    }

    /// A plan that only writes status.
    fn report(&self, facts: Status, assessment: &Assessment) -> Plan {
        let generation = self.index.stamp().generation;
        let conditions = assessment.conditions(&self.previous.conditions, generation, self.now);
        let status = Status { observed_generation: generation, conditions, ..facts };
        Plan { events: events::between(&self.previous, &status), status, ..Default::default() }
    }

    /// Where to send an aggregator's directives, if there is a token to send with them.
    fn directable(&self, aggregator: &Pod) -> Option<IpAddr> {
        aggregator.address.filter(|_| self.has_token())
    }

    fn has_token(&self) -> bool {
        self.observed.secret_value(&self.index.admin_token()).is_some()
    }

    fn is_answering(&self) -> bool {
        self.observed.staying(Component::Server).any(|pod| pod.ready)
    }

    /// The aggregator whose report the rebuild goes by.
    fn informant(&self) -> Option<&Pod> {
        self.witnesses().into_iter().find(|pod| pod.store().is_some())
    }

    /// The aggregators that look at the spec's PostgreSQL and Redis. Those of an old template count, or a stuck rollout
    /// would stop repairs, but they come last: they may have an old token.
    fn witnesses(&self) -> Vec<&Pod> {
        let Some(template) = self.template_in_force(Component::Aggregator) else { return Vec::new() };
        let (stores, current) = (stores_digest(&template), template_digest(&template));
        let mut pods: Vec<_> = self.observed.staying(Component::Aggregator).filter(|it| it.stores == stores).collect();
        pods.sort_by_key(|pod| pod.template != current);
        pods
    }

    /// The component's pods that are made from its current template and are not stopping.
    fn current(&self, component: Component) -> Vec<&Pod> {
        let template = self.current_template(component);
        self.observed.staying(component).filter(|pod| pod.template == template).collect()
    }

    fn current_template(&self, component: Component) -> Option<String> {
        template_digest(&self.template_in_force(component)?)
    }

    /// The template that the Deployment has once this plan is carried out.
    fn template_in_force(&self, component: Component) -> Option<PodTemplateSpec> {
        let wanted = self.children.template(component).ok().filter(|_| !self.index.spec.paused);
        wanted.or_else(|| Some(self.observed.deployment(self.index, component)?.spec?.template))
    }

    fn wanted_template(&self, component: Component) -> Option<String> {
        template_digest(&self.children.template(component).ok()?)
    }
}

//! Gives the replica decision its inputs, and carries it into status and the Deployment.

use super::{Plan, Planner, events};
use crate::{
    names::Component::Server,
    resource::{FlashSaleStatus, ScaleCause, ServerStatus, Status},
    scaling::{Decision, Need, Scaling},
};

impl Planner<'_> {
    pub(super) fn wanted_servers(&self) -> i32 {
        self.decision().need.replicas
    }

    pub(super) fn server_status(&self) -> ServerStatus {
        let count = |pods: usize| i32::try_from(pods).unwrap_or(i32::MAX);
        let labels = self.index.selector_labels(Server);
        let decision = self.decision();
        ServerStatus {
            replicas: count(self.observed.staying(Server).count()),
            ready_replicas: count(self.observed.staying(Server).filter(|pod| pod.ready).count()),
            reason: self.scaling().explain(&decision),
            desired_replicas: decision.need.replicas,
            cause: decision.need.cause,
            flash_sale: decision.need.sale,
            selector: labels.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(","),
        }
    }

    pub(super) fn sales_status(&self) -> Vec<FlashSaleStatus> {
        let windows = self.calendar.windows.iter();
        windows.map(|it| FlashSaleStatus { name: it.sale.name.clone(), start: it.start, end: it.end }).collect()
    }

    /// Apart from the Deployment's manifest, so that servers scale even while that cannot be written.
    pub(super) fn add_scaling(&self, plan: &mut Plan) {
        let need = self.decision().need;
        let differs = self.deployed_servers().is_some_and(|deployed| deployed != need.replicas);
        plan.scale = (differs && !self.index.spec.paused).then_some(need.replicas);
        plan.scaling = Some(self.scaling().after(need));
        plan.wake = plan.wake.into_iter().chain(self.calendar.next_boundary()).min();
    }

    /// A plan that only adds servers, if more are needed. It leaves the rest of status as it was.
    pub(super) fn growth(&self) -> Option<Plan> {
        let recorded = self.previous.server.as_ref()?.desired_replicas;
        if self.index.spec.paused || self.wanted_servers() <= recorded.max(self.deployed_servers()?) {
            return None;
        }
        let status = Status { server: Some(self.server_status()), ..self.previous.clone() };
        let events = events::between(&self.previous, &status);
        let mut plan = Plan { status, events, ..Default::default() };
        self.add_scaling(&mut plan);
        Some(plan)
    }

    fn decision(&self) -> Decision {
        self.scaling().decide(self.observed.load)
    }

    fn scaling(&self) -> Scaling {
        let pods = self.witnesses().into_iter().chain(self.current(Server));
        let mut scaling = Scaling::new(&self.index.spec.server, &self.calendar);
        scaling.current = self.current_need();
        scaling.is_paused = self.index.spec.paused;
        scaling.is_redis_down =
            pods.flat_map(|pod| pod.problems()).any(|it| it.reason == api::Reason::RedisUnavailable);
        scaling.is_answering = self.is_answering();
        scaling
    }

    /// From status, because an edit to the Deployment is drift, unless the index is paused.
    fn current_need(&self) -> Option<Need> {
        let (recorded, deployed) = (self.previous.server.as_ref().map(Need::recorded_in), self.deployed_servers());
        match (recorded, deployed) {
            (Some(recorded), Some(replicas)) if self.index.spec.paused => Some(Need { replicas, ..recorded }),
            (Some(recorded), _) => Some(recorded),
            (None, deployed) => deployed.map(|replicas| Need::new(replicas, ScaleCause::Floor)),
        }
    }

    fn deployed_servers(&self) -> Option<i32> {
        self.observed.deployment(self.index, Server)?.spec?.replicas
    }
}

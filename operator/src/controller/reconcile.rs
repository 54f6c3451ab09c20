//! One pass over one index: observe, plan, record, apply.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use api::IndexId;
use jiff::Timestamp;
use kube::{
    Api,
    api::{ApiResource, DynamicObject},
    runtime::controller::Action,
};
use tracing::debug;

use super::{
    Context,
    outcome::{FOLLOW_UP, next_pass},
    record::has_finalizer,
    resync,
    watches::Watched,
};
use crate::{
    names::Kind,
    observed::Observed,
    plan::{Plan, is_ready, plan, plan_growth, plan_unreadable},
    resource::{AutocompleteIndex, Status},
};

const TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Kubernetes(#[from] kube::Error),
    #[error("it took more than {TIMEOUT:?}")]
    TimedOut,
}

pub struct Pass<'a> {
    pub context: &'a Context,
    pub id: IndexId,
}

pub async fn reconcile(watched: Arc<Watched>, context: Arc<Context>) -> Result<Action, Failure> {
    let pass = Pass { context: &context, id: watched.id() };
    context.turns.take(&context.memory, &pass.id, || pass.run_in_time()).await
}

impl Pass<'_> {
    async fn run_in_time(&self) -> Result<Action, Failure> {
        let started = Instant::now();
        let outcome = match tokio::time::timeout(TIMEOUT, self.run()).await {
            Ok(Err(Failure::Kubernetes(kube::Error::Api(status)))) if status.is_conflict() => {
                debug!(message = status.message, "an object changed meanwhile");
                Ok(Action::requeue(FOLLOW_UP))
            }
            Ok(outcome) => outcome,
            Err(_) => Err(Failure::TimedOut),
        };
        self.context.metrics.reconciled(outcome.is_ok(), started.elapsed());
        outcome
    }

    async fn run(&self) -> Result<Action, Failure> {
        let stored = self.indexes().get_opt(&self.id.name).await?;
        let Some(stored) = stored.filter(|it| it.metadata.deletion_timestamp.is_none() || has_finalizer(it)) else {
            self.context.forget(&self.id);
            return Ok(Action::await_change());
        };
        if !has_finalizer(&stored) {
            self.set_finalizer(&stored, true).await?;
            return Ok(Action::await_change());
        }
        let previous: Status = serde_json::from_value(stored.data["status"].clone()).unwrap_or_default();
        let index: AutocompleteIndex = match serde_json::from_value(serde_json::json!(stored)) {
            Ok(index) => index,
            Err(error) => return self.report_unreadable(&stored, &previous, &error).await,
        };

        // A pass may stop anywhere, as in a crash. So when more servers are needed, it drops what may be slow.
        let hurry = self.context.memory.update(&self.id, |notes| notes.traffic.begin_pass());
        let mut observed = self.observe(&index).await?;
        if let Some(plan) = plan_growth(&index, &observed, &self.context.images, now()) {
            self.adopt(&stored, &previous, &observed, &plan).await?;
            // If this is refused, the next pass meets the same refusal and reports it.
            self.apply(&index, &observed, &plan).await?;
            return Ok(Action::requeue(Duration::ZERO));
        }
        let is_deleted = index.metadata.deletion_timestamp.is_some();
        if !is_deleted && hurry.run_until_cancelled(self.add_reports(&mut observed.pods)).await.is_none() {
            return Ok(Action::requeue(Duration::ZERO));
        }
        let now = now();
        let plan = plan(&index, &observed, &self.context.images, now);
        self.adopt(&stored, &previous, &observed, &plan).await?;
        let Some(refusals) = hurry.run_until_cancelled(self.apply(&index, &observed, &plan)).await.transpose()? else {
            return Ok(Action::requeue(Duration::ZERO));
        };

        let until = |wake: Timestamp| Duration::try_from(wake.duration_since(Timestamp::now())).unwrap_or_default();
        let planned = plan.wake.map(until);
        let wait =
            next_pass(planned.unwrap_or(Duration::MAX), !plan.directives.is_empty(), &observed.refusals, &refusals);
        self.context.memory.update(&self.id, |notes| {
            notes.note_refusals(index.stamp(), refusals, now);
            notes.ticket.urge_after(planned);
        });
        Ok(Action::requeue(wait))
    }

    /// Stores the plan's status, and then tells the metrics and the pollers of it.
    async fn adopt(
        &self,
        stored: &DynamicObject,
        previous: &Status,
        observed: &Observed,
        plan: &Plan,
    ) -> Result<(), Failure> {
        self.record(stored, previous, plan).await?;
        self.context.metrics.set_ready(&self.id, is_ready(&plan.status));
        self.context.metrics.set_servers(&self.id, plan.status.server.as_ref());
        self.context.memory.update(&self.id, |notes| {
            notes.traffic.note_plan(plan.scaling.clone(), observed.load);
            notes.resync_at = Some(Instant::now() + resync::period(is_ready(&plan.status)));
        });
        Ok(())
    }

    async fn report_unreadable(
        &self,
        stored: &DynamicObject,
        previous: &Status,
        error: &serde_json::Error,
    ) -> Result<Action, Failure> {
        let plan = plan_unreadable(&stored.metadata, previous.clone(), &error.to_string(), now());
        self.record(stored, previous, &plan).await?;
        self.context.forget(&self.id);
        self.context.metrics.set_ready(&self.id, false);
        Ok(Action::requeue(resync::PERIOD))
    }

    pub fn indexes(&self) -> Api<DynamicObject> {
        self.api(&ApiResource::erase::<AutocompleteIndex>(&()))
    }

    pub fn objects(&self, kind: Kind) -> Api<DynamicObject> {
        self.api(&kind.resource())
    }

    fn api(&self, resource: &ApiResource) -> Api<DynamicObject> {
        Api::namespaced_with(self.context.client.clone(), &self.id.namespace, resource)
    }
}

/// In whole seconds, as status stores it.
pub fn now() -> Timestamp {
    let now = Timestamp::now();
    Timestamp::from_second(now.as_second()).unwrap_or(now)
}

//! Writes to the resource itself: its status, its finalizer and its events. Never its spec.

use jiff::Timestamp;
use k8s_openapi::{api::events::v1 as events, apimachinery::pkg::apis::meta::v1::MicroTime};
use kube::{
    Api, Resource, ResourceExt,
    api::{ApiResource, DynamicObject, ObjectMeta, Patch, PatchParams, PostParams},
};
use serde_json::json;
use tracing::{info, warn};

use super::reconcile::Pass;
use crate::{
    names::{FINALIZER, OPERATOR},
    plan::{Event, Plan},
    resource::{AutocompleteIndex, Status},
};

pub fn has_finalizer(index: &DynamicObject) -> bool {
    index.finalizers().iter().any(|finalizer| finalizer == FINALIZER)
}

impl Pass<'_> {
    /// Fails if the resource has changed since it was read, so that a stale plan is not acted on.
    pub async fn record(&self, stored: &DynamicObject, previous: &Status, plan: &Plan) -> Result<(), kube::Error> {
        if plan.release {
            self.set_finalizer(stored, false).await?;
        } else if plan.status != *previous {
            let patch = json!({
                "apiVersion": AutocompleteIndex::api_version(&()),
                "kind": AutocompleteIndex::kind(&()),
                "metadata": {"name": self.id.name, "resourceVersion": stored.resource_version()},
                "status": plan.status,
            });
            self.context.metrics.wrote("status");
            let params = PatchParams::apply(OPERATOR).force();
            self.indexes().patch_status(&self.id.name, &params, &Patch::Apply(patch)).await?;
        }
        for event in &plan.events {
            self.publish(stored, event).await;
        }
        Ok(())
    }

    pub async fn set_finalizer(&self, stored: &DynamicObject, wanted: bool) -> Result<(), kube::Error> {
        let others = stored.finalizers().iter().map(String::as_str).filter(|&finalizer| finalizer != FINALIZER);
        let finalizers: Vec<_> = others.chain(wanted.then_some(FINALIZER)).collect();
        let patch = json!({"metadata": {"resourceVersion": stored.resource_version(), "finalizers": finalizers}});
        let params = PatchParams { field_manager: Some(OPERATOR.into()), ..Default::default() };
        self.context.metrics.wrote("finalizer");
        self.indexes().patch(&self.id.name, &params, &Patch::Merge(patch)).await.map(drop)
    }

    /// Also logs the event, because a terminating namespace takes none. kube's recorder is not used, since it merges
    /// events of one reason and keeps only the first note.
    async fn publish(&self, stored: &DynamicObject, Event { is_warning, reason, note }: &Event) {
        match is_warning {
            true => warn!(index = %self.id, reason, "{note}"),
            false => info!(index = %self.id, reason, "{note}"),
        }
        let now = Timestamp::now();
        let name = format!("{}.{:x}", self.id.name, now.as_nanosecond());
        let event = events::Event {
            metadata: ObjectMeta { name: Some(name), ..Default::default() },
            regarding: Some(stored.object_ref(&ApiResource::erase::<AutocompleteIndex>(&()))),
            type_: Some(if *is_warning { "Warning" } else { "Normal" }.into()),
            reason: Some(reason.clone()),
            note: Some(note.clone()),
            action: Some("Reconcile".into()),
            event_time: Some(MicroTime(now)),
            reporting_controller: Some(OPERATOR.into()),
            reporting_instance: Some(OPERATOR.into()),
            ..Default::default()
        };
        self.context.metrics.wrote("event");
        self.context.metrics.published(reason);
        let events = Api::namespaced(self.context.client.clone(), &self.id.namespace);
        if let Err(error) = events.create(&PostParams::default(), &event).await {
            warn!(index = %self.id, reason, %error, "cannot publish an event");
        }
    }
}

//! Carries out a plan.

use std::time::{Duration, Instant};

use kube::{
    ResourceExt,
    api::{DeleteParams, DynamicObject, Patch, PatchParams, PostParams, Preconditions},
};
use serde_json::json;
use tracing::info;

use super::{memory::Applied, outcome::child_trouble, reconcile::Pass};
use crate::{
    children::Manifest,
    digest::digest,
    names::{Component, Kind, OPERATOR},
    observed::Observed,
    plan::{Deletion, Plan},
    resource::AutocompleteIndex,
    trouble::Trouble,
};

/// No directive begins later than this, so that slow ones do not time the pass out.
const DIRECTIVE_WINDOW: Duration = Duration::from_secs(8);

impl Pass<'_> {
    /// Returns what was refused or failed, for the next status. Children and directives do not hold each other up.
    pub async fn apply(
        &self,
        index: &AutocompleteIndex,
        observed: &Observed,
        plan: &Plan,
    ) -> Result<Vec<Trouble>, kube::Error> {
        let (children, directives) =
            futures::join!(self.change_children(index, observed, plan), self.send_directives(index, observed, plan));
        Ok(children?.into_iter().chain(directives).collect())
    }

    /// Returns the first trouble. The plan has no directive while there is no token.
    async fn send_directives(&self, index: &AutocompleteIndex, observed: &Observed, plan: &Plan) -> Option<Trouble> {
        let token = observed.secret_value(&index.admin_token())?;
        let (started, mut trouble) = (Instant::now(), None);
        for (address, directive) in &plan.directives {
            let sent = self.context.pods.direct(*address, String::from_utf8_lossy(&token).trim(), directive).await;
            trouble = trouble.or(sent.err());
            if started.elapsed() > DIRECTIVE_WINDOW {
                break;
            }
        }
        trouble
    }

    async fn change_children(
        &self,
        index: &AutocompleteIndex,
        observed: &Observed,
        plan: &Plan,
    ) -> Result<Vec<Trouble>, kube::Error> {
        let mut refusals = Vec::new();
        let servers = Kind::Deployment.named(index.name_of(Component::Server));
        if let Some((replicas, live)) = plan.scale.zip(observed.objects.get(&servers))
            && let Err(error) = self.scale(live, replicas).await
        {
            refusals.push(child_trouble(&servers, error)?);
        }
        for deletion in &plan.delete {
            self.delete(deletion).await?;
        }
        for manifest in &plan.apply {
            let id = &manifest.id;
            let written = match id.kind {
                Kind::Job => self.create(manifest).await,
                _ => self.converge(manifest, observed.objects.get(id)).await,
            };
            if let Err(error) = written {
                refusals.push(child_trouble(id, error)?);
            }
        }
        Ok(refusals)
    }

    async fn scale(&self, deployment: &DynamicObject, replicas: i32) -> Result<(), kube::Error> {
        let patch = Patch::Merge(json!({"metadata": {"uid": deployment.uid()}, "spec": {"replicas": replicas}}));
        let params = PatchParams { field_manager: Some(OPERATOR.into()), ..Default::default() };
        self.context.metrics.wrote("scale");
        self.objects(Kind::Deployment).patch(&deployment.name_any(), &params, &patch).await.map(drop)
    }

    /// Applies a child, unless neither it nor its manifest has changed since the last time.
    async fn converge(&self, manifest: &Manifest, live: Option<&DynamicObject>) -> Result<(), kube::Error> {
        let Manifest { id, body } = manifest;
        let record = |live| Applied { manifest: digest(body), result: fingerprint(live) };
        let last = self.context.memory.update(&self.id, |notes| notes.applied.get(id).cloned());
        if live.is_some() && live.map(record) == last {
            return Ok(());
        }
        // With a manager for each index, and force only on what is ours, the loser of a race for a name is refused.
        let mut params = PatchParams::apply(&format!("{OPERATOR}/{}", self.id.name));
        let mut body = body.clone();
        if let Some(live) = live {
            params = params.force();
            body["metadata"]["uid"] = json!(live.uid());
            if id.kind == Kind::Secret {
                // The manifest repeats the value that was read, and must not undo a rotation since.
                body["metadata"]["resourceVersion"] = json!(live.resource_version());
            }
        }
        let (objects, patch) = (self.objects(id.kind), Patch::Apply(body));
        let apply = || {
            self.context.metrics.wrote("apply");
            objects.patch(&id.name, &params, &patch)
        };
        let result = match (apply().await, live) {
            (Err(kube::Error::Api(status)), Some(live)) if status.code == 422 && id.kind != Kind::Secret => {
                self.reset_spec(manifest, live).await?;
                apply().await?
            }
            (result, _) => result?,
        };
        if live.map(fingerprint) != Some(fingerprint(&result)) {
            info!(index = %self.id, "applied {id}");
        }
        let applied = Applied { manifest: digest(&manifest.body), result: fingerprint(&result) };
        self.context.memory.update(&self.id, |notes| notes.applied.insert(id.clone(), applied));
        Ok(())
    }

    async fn create(&self, Manifest { id, body }: &Manifest) -> Result<(), kube::Error> {
        let object = serde_json::from_value(body.clone()).map_err(kube::Error::SerdeError)?;
        let params = PostParams { field_manager: Some(OPERATOR.into()), ..Default::default() };
        self.context.metrics.wrote("create");
        self.objects(id.kind).create(&params, &object).await?;
        info!(index = %self.id, "created {id}");
        Ok(())
    }

    async fn delete(&self, Deletion { id, uid }: &Deletion) -> Result<(), kube::Error> {
        // A Job's default is to orphan its pods.
        let params =
            DeleteParams::background().preconditions(Preconditions { uid: uid.clone(), resource_version: None });
        self.context.metrics.wrote("delete");
        match self.objects(id.kind).delete(&id.name, &params).await {
            Ok(_) => info!(index = %self.id, "deleted {id}"),
            Err(kube::Error::Api(status)) if status.is_not_found() => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

/// Covers all that a manifest sets, and nothing that changes by itself.
fn fingerprint(object: &DynamicObject) -> String {
    digest(&(object.uid(), object.labels(), object.owner_references(), &object.data["spec"], &object.data["data"]))
}

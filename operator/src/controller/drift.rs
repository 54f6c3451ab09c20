//! Undoes edits that server-side apply cannot.
//!
//! Apply merges lists by key. After someone changes a port's number, or gives a variable a plain value, the merge has
//! both theirs and ours, and is invalid. A JSON merge patch replaces lists whole.

use kube::{
    ResourceExt,
    api::{DynamicObject, Patch, PatchParams},
};
use serde_json::{Value, json};

use super::reconcile::Pass;
use crate::children::Manifest;

const MANAGER: &str = "autocomplete-operator-reset";

impl Pass<'_> {
    pub async fn reset_spec(&self, manifest: &Manifest, live: &DynamicObject) -> Result<(), kube::Error> {
        let params = PatchParams { field_manager: Some(MANAGER.into()), ..Default::default() };
        let patch = async |body| {
            self.context.metrics.wrote("patch");
            self.objects(manifest.id.kind).patch(&manifest.id.name, &params, &Patch::Merge(body)).await
        };
        let reset = patch(json!({"metadata": {"uid": live.uid()}, "spec": manifest.body["spec"]})).await?;
        patch(disown(&reset)).await.map(drop)
    }
}

/// A field with a second manager would stay when a later manifest drops it.
fn disown(object: &DynamicObject) -> Value {
    let others: Vec<_> = object.managed_fields().iter().filter(|it| it.manager.as_deref() != Some(MANAGER)).collect();
    json!({"metadata": {"uid": object.uid(), "managedFields": others}})
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reset_keeps_no_claim_on_what_it_wrote() {
        let object = |managers| json!({"metadata": {"uid": "u", "managedFields": managers}});
        let reset = object(json!([{"manager": "kubectl"}, {"manager": MANAGER}]));
        assert_eq!(disown(&serde_json::from_value(reset).unwrap()), object(json!([{"manager": "kubectl"}])));
    }
}

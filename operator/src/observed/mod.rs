//! Everything that a plan is made from, as plain data.

mod job;
mod pod;

use std::collections::BTreeMap;

use jiff::Timestamp;
use k8s_openapi::api::{apps::v1::Deployment, batch::v1::Job, core::v1::Secret};
use kube::{
    Resource, ResourceExt,
    api::{DynamicObject, ObjectMeta},
};
use serde::de::DeserializeOwned;

pub use self::{
    job::JobState,
    pod::{Pod, Report},
};
use crate::{
    names::{Component, Kind, ObjectId},
    resource::{AutocompleteIndex, SecretKey},
    scaling::Load,
    trouble::Trouble,
};

/// It holds credentials, and so is not `Debug`.
#[derive(Clone, Default)]
pub struct Observed {
    /// Whatever has the name of a child or of a Secret in the spec, no matter whose it is.
    pub objects: BTreeMap<ObjectId, DynamicObject>,
    /// Jobs with the index's label.
    pub jobs: Vec<Job>,
    /// Pods with the index's label, by name.
    pub pods: Vec<Pod>,
    pub load: Load,
    /// What was refused or failed the last time that this generation's plan was carried out.
    pub refusals: Vec<Trouble>,
    /// Since when every pass has failed to write some child.
    pub failing_since: Option<Timestamp>,
    /// Randomness for the passwords that do not exist yet.
    pub entropy: [u8; 32],
}

impl Observed {
    pub fn deployment(&self, index: &AutocompleteIndex, component: Component) -> Option<Deployment> {
        let deployment: Deployment = self.parse(&Kind::Deployment.named(index.name_of(component)))?;
        (holder(index, &deployment.metadata) == Holder::This).then_some(deployment)
    }

    pub fn secret(&self, name: &str) -> Option<Secret> {
        self.parse(&Kind::Secret.named(name))
    }

    /// An empty value counts as none.
    pub fn secret_value(&self, key: &SecretKey) -> Option<Vec<u8>> {
        Some(self.secret(&key.name)?.data?.remove(&key.key)?.0).filter(|value| !value.is_empty())
    }

    pub fn job(&self, name: &str) -> Option<&Job> {
        self.jobs.iter().find(|job| job.name_any() == name)
    }

    /// The component's pods that run or are about to, and have not been told to stop.
    pub fn staying(&self, component: Component) -> impl Iterator<Item = &Pod> {
        self.pods.iter().filter(move |pod| pod.component == component && pod.is_staying())
    }

    fn parse<K: Resource + DeserializeOwned>(&self, id: &ObjectId) -> Option<K> {
        self.objects.get(id)?.clone().try_parse().ok()
    }
}

/// Whose an object is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    This,
    /// A deleted index of the same name. The garbage collector is about to remove the object.
    Predecessor,
    Other,
}

pub fn holder(index: &AutocompleteIndex, object: &ObjectMeta) -> Holder {
    match object.owner_references.iter().flatten().find(|owner| owner.controller == Some(true)) {
        Some(owner) if Some(&owner.uid) == index.metadata.uid.as_ref() => Holder::This,
        Some(owner) if owner.kind == AutocompleteIndex::kind(&()) && owner.name == index.name_any() => {
            Holder::Predecessor
        }
        _ => Holder::Other,
    }
}

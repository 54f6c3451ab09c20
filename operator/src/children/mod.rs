//! The objects that an index is made of. Nothing here talks to the cluster.

mod aggregator;
mod environment;
mod jobs;
mod overlay;
mod pod;
mod redis;
mod server;
#[cfg(test)]
mod tests;

use k8s_openapi::{
    ByteString,
    api::{
        apps::v1::{Deployment, DeploymentSpec, DeploymentStrategy, RollingUpdateDeployment},
        core::v1::{PodTemplateSpec, Secret, Service, ServicePort, ServiceSpec},
    },
    apimachinery::pkg::{apis::meta::v1::LabelSelector, util::intstr::IntOrString},
};
use kube::{Resource, api::ObjectMeta};
use serde::Serialize;
use serde_json::{Value, json};

pub use self::{
    jobs::Stores,
    pod::{stores_digest, template_digest},
};
use crate::{
    names::{Component, Kind, ObjectId},
    observed::Observed,
    resource::{AutocompleteIndex, SecretKey},
    trouble::Trouble,
};

#[derive(Clone, Debug)]
pub struct Images {
    pub autocomplete: String,
    pub redis: String,
}

/// An object as it should be. It may hold credentials, and so is not `Debug`.
#[derive(Clone)]
pub struct Manifest {
    pub id: ObjectId,
    pub body: Value,
}

impl Manifest {
    fn new(kind: Kind, object: impl Resource + Serialize) -> Self {
        Self { id: kind.named(object.meta().name.clone().unwrap_or_default()), body: json!(object) }
    }
}

/// Why a pod template cannot be written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// It reads one of the index's own Secrets, which is about to be made.
    SecretPending,
    Trouble(Trouble),
}

pub type Template = Result<PodTemplateSpec, Obstacle>;

/// Writes one index's children.
#[derive(Clone, Copy)]
pub struct Children<'a> {
    pub index: &'a AutocompleteIndex,
    pub observed: &'a Observed,
    pub images: &'a Images,
}

impl Children<'_> {
    /// Every lasting child that can be written now. A Deployment whose template cannot is left as it is.
    pub fn manifests(&self, server_replicas: i32) -> Vec<Manifest> {
        let redis = self.index.spec.redis.is_none().then(|| self.redis());
        redis.into_iter().flatten().chain(self.aggregator()).chain(self.server(server_replicas)).collect()
    }

    pub fn template(&self, component: Component) -> Template {
        match component {
            Component::Server => self.server_template(),
            Component::Aggregator => self.aggregator_template(),
            Component::Build => self.build_template(Vec::new()),
            Component::Redis => self.redis_template(),
        }
    }

    fn metadata(&self, name: String, component: Component) -> ObjectMeta {
        let mut owner = self.index.controller_owner_ref(&());
        if let Some(owner) = &mut owner {
            owner.block_owner_deletion = Some(true);
        }
        ObjectMeta {
            name: Some(name),
            namespace: self.index.metadata.namespace.clone(),
            labels: Some(self.index.labels_of(component)),
            owner_references: Some(owner.into_iter().collect()),
            ..Default::default()
        }
    }

    fn selector(&self, component: Component) -> LabelSelector {
        LabelSelector { match_labels: Some(self.index.selector_labels(component)), ..Default::default() }
    }

    fn deployment(&self, component: Component, replicas: i32, strategy: DeploymentStrategy) -> Option<Manifest> {
        let spec = DeploymentSpec {
            replicas: Some(replicas),
            selector: self.selector(component),
            strategy: Some(strategy),
            revision_history_limit: Some(2),
            template: self.template(component).ok()?,
            ..Default::default()
        };
        let metadata = self.metadata(self.index.name_of(component), component);
        Some(Manifest::new(Kind::Deployment, Deployment { metadata, spec: Some(spec), status: None }))
    }

    fn service(&self, name: String, component: Component, port_name: &str, port: i32) -> Manifest {
        let port = ServicePort {
            name: Some(port_name.into()),
            port,
            protocol: Some("TCP".into()),
            target_port: Some(IntOrString::String(port_name.into())),
            ..Default::default()
        };
        let selector = Some(self.index.selector_labels(component));
        let spec = ServiceSpec { selector, ports: Some(vec![port]), ..Default::default() };
        let metadata = self.metadata(name, component);
        Manifest::new(Kind::Service, Service { metadata, spec: Some(spec), status: None })
    }

    fn secret(&self, name: String, component: Component, values: Vec<(String, Vec<u8>)>) -> Manifest {
        let data = Some(values.into_iter().map(|(key, value)| (key, ByteString(value))).collect());
        Manifest::new(Kind::Secret, Secret { metadata: self.metadata(name, component), data, ..Default::default() })
    }

    /// The stored password, so that users can rotate it, or else a new one.
    fn password(&self, key: &SecretKey) -> Vec<u8> {
        let generate = || blake3::keyed_hash(&self.observed.entropy, key.name.as_bytes()).to_hex().as_bytes().to_vec();
        self.observed.secret_value(key).unwrap_or_else(generate)
    }
}

/// Stops an old pod only once a new one is ready.
fn surge_first() -> DeploymentStrategy {
    DeploymentStrategy {
        type_: Some("RollingUpdate".into()),
        rolling_update: Some(RollingUpdateDeployment {
            max_unavailable: Some(IntOrString::Int(0)),
            max_surge: Some(IntOrString::String("25%".into())),
        }),
    }
}

//! The names and labels of an index's children.

use std::{collections::BTreeMap, fmt};

use k8s_openapi::api::{
    apps::v1::Deployment,
    batch::v1::Job,
    core::v1::{Secret, Service},
    policy::v1::PodDisruptionBudget,
};
use kube::{ResourceExt, api::ApiResource};

use crate::resource::{AutocompleteIndex, SecretKey};

pub const OPERATOR: &str = "autocomplete-operator";
pub const FINALIZER: &str = "autocomplete-operator.io/cleanup";
pub const INDEX_LABEL: &str = "autocomplete-operator.io/index";
pub const COMPONENT_LABEL: &str = "app.kubernetes.io/component";
/// On pods: a digest of the template that they were made from.
pub const TEMPLATE_ANNOTATION: &str = "autocomplete-operator.io/template";
/// On pods: a digest of the Secret values that they read, so that rotation replaces them.
pub const SECRETS_ANNOTATION: &str = "autocomplete-operator.io/secrets";
/// On aggregators: the same for PostgreSQL and Redis alone, which tells whose reports are about the spec's stores.
pub const STORES_ANNOTATION: &str = "autocomplete-operator.io/stores";
/// On the clean Job, which has no owner: the uid of the resource that it cleans up after.
pub const CLEANS_ANNOTATION: &str = "autocomplete-operator.io/cleans";

/// A Job's name becomes a label value on its pods, and so has 63 characters at most.
pub const MAX_NAME_LENGTH: usize = 63 - "-build-4294967295".len();

/// A kind of pod. Its name is also its label value and its container's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Component {
    Server,
    Aggregator,
    Build,
    Redis,
}

impl Component {
    pub fn name(self) -> &'static str {
        match self {
            Self::Server => "server",
            Self::Aggregator => "aggregator",
            Self::Build => "build",
            Self::Redis => "redis",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        [Self::Server, Self::Aggregator, Self::Build, Self::Redis].into_iter().find(|it| it.name() == name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Secret,
    Service,
    Deployment,
    PodDisruptionBudget,
    Job,
}

impl Kind {
    pub fn named(self, name: impl Into<String>) -> ObjectId {
        ObjectId { kind: self, name: name.into() }
    }

    pub fn resource(self) -> ApiResource {
        match self {
            Self::Secret => ApiResource::erase::<Secret>(&()),
            Self::Service => ApiResource::erase::<Service>(&()),
            Self::Deployment => ApiResource::erase::<Deployment>(&()),
            Self::PodDisruptionBudget => ApiResource::erase::<PodDisruptionBudget>(&()),
            Self::Job => ApiResource::erase::<Job>(&()),
        }
    }
}

/// An object in the index's namespace.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ObjectId {
    pub kind: Kind,
    pub name: String,
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {}", self.kind, self.name)
    }
}

impl AutocompleteIndex {
    pub fn name_of(&self, component: Component) -> String {
        format!("{}-{}", self.name_any(), component.name())
    }

    pub fn admin_name(&self) -> String {
        format!("{}-admin", self.name_any())
    }

    /// The name by which pods reach one of the index's Services.
    pub fn host_of(&self, service: &str) -> String {
        format!("{service}.{}.svc", self.id().namespace)
    }

    /// Of the read API.
    pub fn url(&self) -> String {
        format!("http://{}", self.host_of(&self.id().name))
    }

    pub fn admin_token(&self) -> SecretKey {
        SecretKey { name: self.admin_name(), key: "token".into() }
    }

    pub fn clean_job_name(&self) -> String {
        format!("{}-clean", self.name_any())
    }

    pub fn build_job_name(&self, version: u32) -> String {
        format!("{}-{version}", self.name_of(Component::Build))
    }

    pub fn version_built_by(&self, job_name: &str) -> Option<u32> {
        job_name.strip_prefix(&self.name_of(Component::Build))?.strip_prefix('-')?.parse().ok()
    }

    /// The children that every index has.
    pub fn core_children(&self) -> [ObjectId; 7] {
        [
            Kind::Service.named(self.name_any()),
            Kind::Service.named(self.name_of(Component::Server)),
            Kind::Deployment.named(self.name_of(Component::Server)),
            Kind::PodDisruptionBudget.named(self.name_of(Component::Server)),
            Kind::Secret.named(self.admin_name()),
            Kind::Service.named(self.admin_name()),
            Kind::Deployment.named(self.name_of(Component::Aggregator)),
        ]
    }

    /// The children that make up the disposable Redis.
    pub fn redis_children(&self) -> [ObjectId; 3] {
        [Kind::Deployment, Kind::Service, Kind::Secret].map(|kind| kind.named(self.name_of(Component::Redis)))
    }

    /// The children that the spec calls for, Jobs aside.
    pub fn wanted_children(&self) -> impl Iterator<Item = ObjectId> {
        let redis = self.spec.redis.is_none().then(|| self.redis_children());
        self.core_children().into_iter().chain(redis.into_iter().flatten())
    }

    /// A Deployment's selector cannot be edited, so these must never change.
    pub fn selector_labels(&self, component: Component) -> BTreeMap<String, String> {
        [(INDEX_LABEL.into(), self.name_any()), (COMPONENT_LABEL.into(), component.name().into())].into()
    }

    /// Nothing is copied from the resource: Argo CD would take a child with its tracking label for its own.
    pub fn labels_of(&self, component: Component) -> BTreeMap<String, String> {
        let mut labels = self.selector_labels(component);
        labels.insert("app.kubernetes.io/name".into(), "autocomplete".into());
        labels.insert("app.kubernetes.io/managed-by".into(), OPERATOR.into());
        labels
    }
}

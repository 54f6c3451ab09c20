//! What users ask for.

use std::collections::BTreeMap;

use api::{
    BlockedTerm, CatalogSettings, Check, IndexId, LearningSettings, Period, ProductTopic, Recipe, SearchTopic,
    SpecStamp,
};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kube::{CustomResource, ResourceExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{FlashSale, IndexSpec, Status};

/// The service that is wanted. Only postgres is required.
#[derive(Clone, Debug, CustomResource, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "autocomplete-operator.io",
    version = "v1alpha1",
    kind = "AutocompleteIndex",
    plural = "autocompleteindexes",
    shortname = "aci",
    namespaced,
    status = "Status",
    doc = "A search suggestion service that learns from a shop's catalog and searches.",
    scale(
        spec_replicas_path = ".spec.server.replicas",
        status_replicas_path = ".status.server.replicas",
        label_selector_path = ".status.server.selector"
    )
)]
#[serde(rename_all = "camelCase")]
pub struct Spec {
    /// The PostgreSQL database that holds the phrases. Many indexes can share one.
    pub postgres: Connection,
    /// The Redis that carries the index to the servers. If absent, the operator runs a disposable one.
    pub redis: Option<RedisSpec>,
    /// The Kafka topics to learn from. If absent, events arrive over HTTP only.
    pub kafka: Option<KafkaSpec>,
    #[serde(default)]
    pub index: IndexSpec,
    #[serde(default)]
    pub catalog: CatalogSettings,
    #[serde(default)]
    pub learning: LearningSettings,
    /// Terms that are never suggested. They add to those blocked through the admin API.
    #[serde(default)]
    #[schemars(length(max = 10_000))]
    pub blocklist: Vec<BlockedTerm>,
    #[serde(default)]
    pub rebuild: RebuildSpec,
    #[serde(default)]
    pub server: ServerSpec,
    #[serde(default)]
    pub aggregator: AggregatorSpec,
    /// Planned rushes of traffic. Where they overlap, the one with more replicas counts.
    #[serde(default)]
    #[schemars(length(max = 100), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub flash_sales: Vec<FlashSale>,
    /// The image of the servers, aggregators and Jobs. If empty, the operator's own.
    #[serde(default)]
    #[schemars(length(max = 512))]
    pub image: String,
    /// Stops rebuilds, scaling and changes to children. Status, blocked terms and promotions stay current.
    #[serde(default)]
    pub paused: bool,
    /// Whether deleting the resource keeps its PostgreSQL data (Retain) or drops it (Delete). Redis keys go either way.
    #[serde(default)]
    pub deletion_policy: DeletionPolicy,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Connection {
    /// The connection URL, with its password.
    pub url_secret_ref: SecretKey,
    /// The certificate authority to trust, in PEM.
    pub ca_secret_ref: Option<SecretKey>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RedisSpec {
    #[serde(flatten)]
    pub connection: Connection,
    /// Whether it is a Redis Cluster. The Secret may then hold the URLs of several nodes, separated by white space.
    #[serde(default)]
    pub cluster: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SecretKey {
    /// A Secret in the same namespace.
    #[schemars(length(max = 253), regex(pattern = r"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"))]
    pub name: String,
    /// The key in that Secret.
    #[schemars(length(max = 253), regex(pattern = r"^[-._a-zA-Z0-9]+$"))]
    pub key: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KafkaSpec {
    /// The brokers to ask first, each as host:port.
    #[schemars(length(min = 1, max = 50), inner(length(min = 1, max = 300)))]
    pub brokers: Vec<String>,
    /// The consumer group. If absent, autocomplete.NAMESPACE.NAME.
    #[schemars(length(min = 1, max = 249))]
    pub group_id: Option<String>,
    /// librdkafka properties, such as security.protocol and sasl.username.
    #[serde(default)]
    #[schemars(extend("maxProperties" = 100))]
    pub config: BTreeMap<String, String>,
    /// The SASL password.
    pub password_secret_ref: Option<SecretKey>,
    /// The certificate authority to trust, in PEM.
    pub ca_secret_ref: Option<SecretKey>,
    #[serde(default)]
    pub search: SearchTopic,
    #[serde(default)]
    pub product: ProductTopic,
}

/// When a new version of the index is built, and what it must pass to go live.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct RebuildSpec {
    /// Any new value starts a rebuild.
    #[schemars(length(max = 200))]
    pub trigger: String,
    /// When to rebuild, as five cron fields. An empty schedule turns it off.
    #[schemars(length(max = 200))]
    pub schedule: String,
    /// The schedule's time zone, such as Asia/Ho_Chi_Minh.
    #[schemars(length(min = 1, max = 64))]
    pub time_zone: String,
    /// A new version fails with fewer than this share of the live version's phrases. Lower it to accept a shrink.
    #[schemars(range(max = 100))]
    pub min_phrase_percent: u8,
    /// Queries that a new version must answer before it replaces the live one.
    #[schemars(length(max = 100))]
    pub checks: Vec<Check>,
    #[serde(flatten)]
    pub pod: PodOverrides,
}

impl Default for RebuildSpec {
    fn default() -> Self {
        Self {
            trigger: String::new(),
            schedule: "0 3 * * *".into(),
            time_zone: "UTC".into(),
            min_phrase_percent: 80,
            checks: Vec::new(),
            pod: PodOverrides::default(),
        }
    }
}

/// The pods that answer shoppers.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ServerSpec {
    /// The fewest servers that run. The scale subresource points here.
    #[schemars(range(min = 1, max = 1000))]
    pub replicas: i32,
    /// The most servers that traffic can call for. It caps neither replicas nor a flash sale.
    #[schemars(range(min = 1, max = 1000))]
    pub max_replicas: i32,
    /// What one server should carry at most. Servers are added to keep each near 80% of it. 0 turns that off.
    #[schemars(range(max = 10_000_000))]
    pub requests_per_second_per_replica: u32,
    /// How long traffic must stay lower before the servers that it called for are removed.
    pub scale_down_after: Period,
    /// The origins whose pages may call the read API (CORS), such as https://shop.example.
    #[schemars(length(max = 100), inner(length(min = 1, max = 300)))]
    pub allowed_origins: Vec<String>,
    #[serde(flatten)]
    pub pod: PodOverrides,
}

impl Default for ServerSpec {
    fn default() -> Self {
        Self {
            replicas: 2,
            max_replicas: 20,
            requests_per_second_per_replica: 5000,
            scale_down_after: Period::from_secs(300),
            allowed_origins: Vec::new(),
            pod: PodOverrides::default(),
        }
    }
}

/// The pods that take in events and serve the admin API.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AggregatorSpec {
    /// How many aggregators run.
    #[schemars(range(min = 1, max = 100))]
    pub replicas: i32,
    #[serde(flatten)]
    pub pod: PodOverrides,
}

impl Default for AggregatorSpec {
    fn default() -> Self {
        Self { replicas: 1, pod: PodOverrides::default() }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct PodOverrides {
    /// The container's compute resources. CPU or memory with neither a request nor a limit gets a small request.
    pub resources: Resources,
    /// A pod template that is merged over the generated one, containers by name. It cannot change selector labels.
    #[schemars(extend("x-kubernetes-preserve-unknown-fields" = true))]
    pub pod_template: Map<String, Value>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Resources {
    /// What the container is sure to get, by resource name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requests: Option<BTreeMap<String, Quantity>>,
    /// The most that the container may use, by resource name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limits: Option<BTreeMap<String, Quantity>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum DeletionPolicy {
    #[default]
    Retain,
    Delete,
}

impl Spec {
    pub fn recipe(&self) -> Recipe {
        Recipe { index: self.index.settings(), catalog: self.catalog.clone(), half_life: self.learning.half_life }
    }

    pub fn has_redis_cluster(&self) -> bool {
        self.redis.as_ref().is_some_and(|redis| redis.cluster)
    }

    /// Every Secret key that the spec names.
    pub fn secret_keys(&self) -> impl Iterator<Item = &SecretKey> {
        let stores = [Some(&self.postgres), self.redis.as_ref().map(|redis| &redis.connection)].into_iter().flatten();
        let stores = stores.flat_map(|store| [Some(&store.url_secret_ref), store.ca_secret_ref.as_ref()]);
        let kafka = self.kafka.iter().flat_map(|it| [it.password_secret_ref.as_ref(), it.ca_secret_ref.as_ref()]);
        stores.chain(kafka).flatten()
    }
}

impl AutocompleteIndex {
    pub fn id(&self) -> IndexId {
        IndexId { namespace: self.namespace().unwrap_or_default(), name: self.name_any() }
    }

    pub fn stamp(&self) -> SpecStamp {
        SpecStamp { uid: self.uid().unwrap_or_default(), generation: self.metadata.generation.unwrap_or_default() }
    }
}

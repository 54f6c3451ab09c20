//! What the operator tells a pod when it starts.

use serde::{Deserialize, Serialize};

use crate::{Check, IndexId, KafkaConfig, LearningSettings, Recipe};

/// The read API or the admin API, with `/healthz` and `/readyz`.
pub const HTTP_PORT: u16 = 8080;
/// `/metrics`, and the operator's [`REPORT_PATH`](crate::REPORT_PATH) and [`DIRECTIVE_PATH`](crate::DIRECTIVE_PATH).
pub const METRICS_PORT: u16 = 9090;

/// Names of environment variables. Credentials come straight from Secrets and never pass through [`env::CONFIG`].
pub mod env {
    /// The command's own configuration type, as JSON.
    pub const CONFIG: &str = "AUTOCOMPLETE_CONFIG";
    pub const POD_NAME: &str = "POD_NAME";
    pub const ADMIN_TOKEN: &str = "ADMIN_TOKEN";
    pub const POSTGRES_URL: &str = "POSTGRES_URL";
    /// PEM text, as are the other authorities.
    pub const POSTGRES_CA: &str = "POSTGRES_CA";
    pub const REDIS_URL: &str = "REDIS_URL";
    /// `true` if [`REDIS_URL`] names nodes of a Redis Cluster, with white space between several. Otherwise not set.
    pub const REDIS_CLUSTER: &str = "REDIS_CLUSTER";
    pub const REDIS_CA: &str = "REDIS_CA";
    pub const KAFKA_PASSWORD: &str = "KAFKA_PASSWORD";
    pub const KAFKA_CA: &str = "KAFKA_CA";
}

/// For `autocomplete server`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ServerConfig {
    pub index: IndexId,
    pub allowed_origins: Vec<String>,
    /// The URL that leads to the metrics port of any ready server of the index.
    pub siblings: Option<String>,
}

/// For `autocomplete aggregator`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AggregatorConfig {
    pub index: IndexId,
    pub learning: LearningSettings,
    pub kafka: Option<KafkaConfig>,
    /// The URL of the read API, which is asked when a phrase's rank is to be explained.
    pub servers: Option<String>,
}

/// For `autocomplete build`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BuildConfig {
    pub index: IndexId,
    pub version: u32,
    pub recipe: Recipe,
    /// `spec.rebuild.trigger`, kept with the version.
    pub trigger: String,
    /// The version fails with fewer phrases than this share of `live_phrases`.
    pub min_phrase_percent: u8,
    pub live_phrases: u64,
    pub checks: Vec<Check>,
}

/// For `autocomplete clean`, which removes the Redis keys of a deleted index if `REDIS_URL` is set, and its
/// PostgreSQL rows if `POSTGRES_URL` is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CleanConfig {
    pub index: IndexId,
}

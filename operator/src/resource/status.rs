//! What the operator reports, which is also all that it remembers of a rebuild and of scaling.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What the operator last saw.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    /// The generation of the spec that this status describes, or -1 before the operator has seen any.
    #[serde(default = "never_observed")]
    pub observed_generation: i64,
    /// Ready, Reconciling, Stalled and Degraded.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
    /// The read API's address inside the cluster.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The live version. Absent until there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index: Option<IndexStatus>,
    /// Identifies the terms of spec.blocklist that were last stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocklist_digest: Option<String>,
    /// The rebuild under way, or the last one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rebuild: Option<RebuildStatus>,
    /// The pods that answer shoppers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<ServerStatus>,
    /// The current or next window of each flash sale that has one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flash_sales: Vec<FlashSaleStatus>,
    /// When the operator began to clean up after the deleted resource.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Time>")]
    pub cleanup_started_at: Option<Timestamp>,
}

fn never_observed() -> i64 {
    -1
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct IndexStatus {
    /// The version's number.
    pub active_version: u32,
    /// How many phrases the servers hold now.
    pub phrases: u64,
    /// How many phrases maxPhrases left out of the version.
    pub dropped_phrases: u64,
    /// Identifies the settings and the trigger that the version was built with.
    pub digest: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RebuildStatus {
    /// How far the rebuild has come.
    pub phase: Phase,
    /// The version that it makes. Absent while it waits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<u32>,
    /// The value of spec.rebuild.trigger that it answers.
    pub trigger: String,
    /// What is happening, or why it failed.
    pub message: String,
    /// Why it began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// When its build began.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Time>")]
    pub started_at: Option<Timestamp>,
    /// When it entered this phase.
    #[schemars(with = "Time")]
    pub since: Timestamp,
    /// The server that loads the version before the others do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub canary: Option<String>,
    /// When that trial began.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Time>")]
    pub trial_started_at: Option<Timestamp>,
    /// How many builds in a row failed or were lost.
    pub failures: u32,
    /// Whether the version failed its verification or its trial. A Job that failed may only have met an outage.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub refused: bool,
    /// When a trial of this spec ran out of memory. Only an edit or the schedule tries it again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Time>")]
    pub out_of_memory_at: Option<Timestamp>,
    /// When the next build begins, unless the spec changes first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Time>")]
    pub retry_at: Option<Timestamp>,
    /// The highest version number used so far.
    pub highest_version: u32,
    /// Identifies the parts of the spec that decide the outcome. A change supersedes the rebuild.
    pub digest: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Phase {
    #[default]
    Waiting,
    Building,
    Verifying,
    Switching,
    Succeeded,
    Failed,
}

impl Phase {
    pub fn is_under_way(self) -> bool {
        matches!(self, Self::Building | Self::Verifying | Self::Switching)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Cause {
    FirstBuild,
    SpecChanged,
    Triggered,
    Scheduled,
    Repair,
    DatabaseChanged,
    Upkeep,
}

impl Cause {
    /// Whether the spec is unmet until the rebuild ends.
    pub fn is_requested(self) -> bool {
        matches!(self, Self::FirstBuild | Self::SpecChanged | Self::Triggered)
    }

    /// Whether changes cannot reach shoppers until the rebuild ends.
    pub fn is_urgent(self) -> bool {
        matches!(self, Self::FirstBuild | Self::Repair | Self::DatabaseChanged)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ServerStatus {
    /// How many servers exist.
    pub replicas: i32,
    /// How many of them are ready.
    pub ready_replicas: i32,
    /// How many are wanted.
    pub desired_replicas: i32,
    /// Why that many are wanted.
    pub reason: String,
    /// What called for that many.
    #[serde(default)]
    pub cause: ScaleCause,
    /// The sale that called for them, if one did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flash_sale: Option<String>,
    /// The servers' label selector, for autoscalers.
    pub selector: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ScaleCause {
    #[default]
    Floor,
    FlashSale,
    Traffic,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FlashSaleStatus {
    /// The sale's name.
    pub name: String,
    /// When this window starts. Its servers are added one lead earlier.
    #[schemars(with = "Time")]
    pub start: Timestamp,
    /// When it ends.
    #[schemars(with = "Time")]
    pub end: Timestamp,
}

//! What pods tell the operator. A report holds no credential, and does not change while the index is at rest.

use serde::{Deserialize, Serialize};

use crate::{Promotion, Recipe, SpecStamp, Trial, VersionId};

/// `GET` this on a pod's metrics port, ready or not. It answers within three seconds.
pub const REPORT_PATH: &str = "/report";

/// `GET` this on a server's metrics port. It is apart from the report because it changes all the time.
pub const TRAFFIC_PATH: &str = "/traffic";

/// A server's request counter. Two readings of one process give a rate by that process's own clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Traffic {
    /// Differs after a restart.
    pub process: u64,
    pub uptime_micros: u64,
    /// For suggestions, whatever their outcome.
    pub requests: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ServerReport {
    /// The version that answers shoppers.
    pub serving: Option<VersionId>,
    /// Its phrases now, changes included.
    pub phrases: u64,
    /// A version on trial that this server has loaded and brought up to date.
    pub tried: Option<VersionId>,
    /// The version that answers shoppers, if Redis lacked one of its sets.
    pub lost: Option<VersionId>,
    pub problems: Vec<Problem>,
}

/// Read from PostgreSQL and Redis at the time of asking, so every aggregator gives the same `store`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AggregatorReport {
    /// Absent while PostgreSQL or Redis does not answer; `problems` then says why.
    pub store: Option<StoreReport>,
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StoreReport {
    /// The spec whose blocked terms are stored.
    pub spec: Option<SpecStamp>,
    /// The spec's promotions, as stored.
    pub promotions: Vec<Promotion>,
    /// The live version, according to PostgreSQL.
    pub active: Option<VersionId>,
    /// The version that Redis sends servers to. It follows `active` within a second, unless the database was
    /// restored or replaced.
    pub routed: Option<VersionId>,
    pub trial: Option<Trial>,
    /// At most one for each number: a retried build replaces its earlier attempt.
    pub versions: Vec<VersionReport>,
    /// Versions that have keys in Redis and are unknown to PostgreSQL.
    pub strays: Vec<VersionId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct VersionReport {
    pub id: VersionId,
    pub state: VersionState,
    pub recipe: Recipe,
    pub trigger: String,
    /// When its build began, in Unix seconds.
    pub started_at: i64,
    /// Phrases in its snapshot.
    pub phrases: u64,
    /// Phrases that `maxPhrases` left out.
    pub dropped: u64,
    /// Why changes can no longer reach it. Only a rebuild repairs that.
    pub damage: Option<String>,
    /// Why a rebuild would do it good, though it still works.
    pub wear: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum VersionState {
    Building,
    Verifying,
    Verified,
    /// It was refused for the reason given, and building it again would not help.
    Failed(String),
}

/// Something that a person may need to fix.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    pub reason: Reason,
    pub message: String,
}

/// Each name doubles as the reason of a condition or an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Reason {
    PostgresUnavailable,
    RedisUnavailable,
    KafkaUnavailable,
    /// Records were deleted from a topic before they were read, or the topic was recreated.
    KafkaGap,
    /// Most of the latest records of a topic were malformed.
    EventsSkipped,
    /// A server could not load a version.
    VersionUnreadable,
}

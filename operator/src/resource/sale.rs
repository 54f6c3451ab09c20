//! A planned rush of traffic, as users write it.

use std::time::Duration;

use api::Period;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FlashSale {
    /// What status and events call the sale.
    #[schemars(length(max = 63), regex(pattern = r"^[a-zA-Z0-9]([-._a-zA-Z0-9]*[a-zA-Z0-9])?$"))]
    pub name: String,
    // Text, so that a time that only the API server can read spoils one sale and not the whole resource.
    /// When a one-off sale starts, with its offset, such as 2027-02-01T20:00:00+07:00.
    #[schemars(length(max = 64), extend("format" = "date-time"))]
    pub start: Option<String>,
    /// When a recurring sale starts, as five cron fields.
    #[schemars(length(max = 200))]
    pub schedule: Option<String>,
    /// The schedule's time zone, such as Asia/Ho_Chi_Minh. If absent, UTC.
    #[schemars(length(min = 1, max = 64))]
    pub time_zone: Option<String>,
    /// How long the sale lasts from each start.
    pub duration: Period,
    /// The fewest servers from the lead to the end. server.maxReplicas does not cap it.
    #[schemars(range(min = 1, max = 1000))]
    pub replicas: i32,
    /// How long before the start the servers are added and rebuilds begin to wait.
    #[serde(default)]
    #[schemars(with = "String", length(max = 32), regex(pattern = r"^([0-9]{1,6}(ms|s|m|h|d|w))+$"))]
    pub lead: Lead,
    /// Phrases that rank first, in this order, from the start to the end.
    #[serde(default)]
    #[schemars(length(max = 50), inner(length(max = 200), regex(pattern = r"^[^\x00-\x1f]+$")))]
    pub promote: Vec<String>,
}

/// A [`Period`], or no time at all.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Lead(Option<Period>);

impl Lead {
    pub fn duration(self) -> Duration {
        self.0.map(Period::duration).unwrap_or_default()
    }
}

impl Default for Lead {
    fn default() -> Self {
        Self(Some(Period::from_secs(600)))
    }
}

impl TryFrom<String> for Lead {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let is_zero = text.starts_with('0') && !text.contains(|digit| matches!(digit, '1'..='9'));
        (!is_zero).then(|| text.try_into()).transpose().map(Self)
    }
}

impl From<Lead> for String {
    fn from(lead: Lead) -> Self {
        lead.0.map_or_else(|| "0s".into(), Self::from)
    }
}

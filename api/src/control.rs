//! What the operator asks of a running aggregator.

use serde::{Deserialize, Serialize};

use crate::{BlockedTerm, VersionId};

/// `POST` a [`Directive`] here, on an aggregator's metrics port, with the admin token. 204 means committed.
pub const DIRECTIVE_PATH: &str = "/directive";

/// Each one is safe to repeat and safe to arrive late.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Directive {
    /// Replaces the spec's blocked terms, unless a later generation already did. No server is ready before the first.
    Blocklist { spec: SpecStamp, terms: Vec<BlockedTerm> },
    /// Replaces the promotions of the spec's sales, highest first. If it comes late, the next report shows that.
    Promotions(Vec<Promotion>),
    /// Has one server load a version beside the live one without serving it, or ends the trial.
    Trial(Option<Trial>),
    /// Makes a verified version the live one, unless a higher number already is, and ends any trial.
    Activate(VersionId),
    /// Deletes a version from PostgreSQL and Redis. Ignored for a live one.
    Retire(VersionId),
}

/// A phrase that ranks first wherever it matches. Servers begin and end it by their own clock, at these Unix seconds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Promotion {
    pub phrase: String,
    pub from: Option<i64>,
    pub until: Option<i64>,
}

impl Promotion {
    pub fn has_ended(&self, now: i64) -> bool {
        self.until.is_some_and(|until| until <= now)
    }
}

/// Which edit of which resource.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SpecStamp {
    pub uid: String,
    pub generation: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trial {
    pub version: VersionId,
    pub pod: String,
}

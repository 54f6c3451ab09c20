//! Names and numbers that must not be mixed up.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

/// Whose data this is. It outlives the resource, so an index that is applied again finds its phrases.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct IndexId {
    pub namespace: String,
    pub name: String,
}

impl fmt::Display for IndexId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

/// One attempt at building a version, written as `v3-00c0ffee`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct VersionId {
    /// What users see. The operator chooses it.
    pub number: u32,
    /// Random, so that a retried build or a restored database never reuses a Redis key.
    pub nonce: u32,
}

impl fmt::Display for VersionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "v{}-{:08x}", self.number, self.nonce)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a version id")]
pub struct InvalidVersionId(String);

impl FromStr for VersionId {
    type Err = InvalidVersionId;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (number, nonce) = text.strip_prefix('v')?.split_once('-')?;
            Some(Self { number: number.parse().ok()?, nonce: u32::from_str_radix(nonce, 16).ok()? })
        };
        parse().ok_or_else(|| InvalidVersionId(text.to_owned()))
    }
}

impl TryFrom<String> for VersionId {
    type Error = InvalidVersionId;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<VersionId> for String {
    fn from(id: VersionId) -> Self {
        id.to_string()
    }
}

/// A point in an index's history. Revisions only grow, and they follow the database's clock in microseconds, so a
/// database that is restored or replaced does not issue the same ones again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Revision(pub i64);

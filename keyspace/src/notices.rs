//! Small values outside the versions. Each carries a revision, so neither a writer nor a reader ever steps back.

use std::sync::LazyLock;

use api::{BlockedTerm, Revision, Trial, VersionId};
use redis::{Cmd, Script};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{Error, Keyspace, Result};

static POST: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("lua/post.lua")));

pub trait Notice: Serialize + DeserializeOwned {
    const NAME: &str;
}

/// The blocklist, by where each term was set.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct BlockedTerms {
    pub spec: Vec<BlockedTerm>,
    pub api: Vec<BlockedTerm>,
}

impl BlockedTerms {
    pub fn compile(&self) -> suggest::Blocklist {
        suggest::Blocklist::new(&[self.spec.as_slice(), &self.api].concat())
    }
}

impl Notice for BlockedTerms {
    const NAME: &str = "blocklist";
}

/// The version that servers answer from.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Route(pub VersionId);

impl Notice for Route {
    const NAME: &str = "route";
}

/// The version that one server loads ahead of the rest.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TrialNotice(pub Option<Trial>);

impl Notice for TrialNotice {
    const NAME: &str = "trial";
}

#[derive(Clone, Debug)]
pub struct Posted<T> {
    pub revision: Revision,
    pub value: T,
}

impl Keyspace {
    /// Writes the notice unless Redis has a later one.
    pub async fn post<T: Notice>(&self, notice: &Posted<T>) -> Result<()> {
        let value = serde_json::to_string(&notice.value).expect("notices are plain data");
        self.redis.invoke(POST.key(self.keys.notice(T::NAME)).arg(notice.revision.0).arg(value)).await
    }

    /// The notice's revision, or zero if there is none.
    pub async fn notice_revision<T: Notice>(&self) -> Result<Revision> {
        let revision: Option<i64> = self.redis.run(&Cmd::hget(self.keys.notice(T::NAME), "revision")).await?;
        Ok(Revision(revision.unwrap_or(0)))
    }

    /// The notice, if it is later than the one that the caller knows. Cheap enough to poll.
    pub async fn notice_after<T: Notice>(&self, known: Revision) -> Result<Option<Posted<T>>> {
        if self.notice_revision::<T>().await? <= known {
            return Ok(None);
        }
        match self.redis.run(&Cmd::hmget(self.keys.notice(T::NAME), &["revision", "value"])).await? {
            (Some(revision), Some::<String>(json)) if Revision(revision) > known => {
                let value = serde_json::from_str(&json).map_err(|cause| Error::unreadable(T::NAME, cause))?;
                Ok(Some(Posted { revision: Revision(revision), value }))
            }
            _ => Ok(None),
        }
    }

    /// The version that Redis sends servers to.
    pub async fn routed(&self) -> Result<Option<VersionId>> {
        Ok(self.notice_after::<Route>(Revision::default()).await?.map(|route| route.value.0))
    }

    /// Deletes every key of the index.
    pub async fn delete_index(&self) -> Result<()> {
        for version in self.versions().await? {
            self.delete_version(version).await?;
        }
        let notices = [BlockedTerms::NAME, Route::NAME, TrialNotice::NAME].map(|name| self.keys.notice(name));
        self.redis.run(&Cmd::unlink(&notices)).await
    }
}

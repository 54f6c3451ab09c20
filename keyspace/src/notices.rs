//! Small values outside the versions. Each carries a revision, so neither a writer nor a reader ever steps back.

use api::{BlockedTerm, Promotion, Revision, Trial, VersionId};
use redis::Cmd;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{Error, Keyspace, Result, connection::eval};

const POST: &str = concat!(include_str!("lua/history.lua"), include_str!("lua/post.lua"));
const READ: &str = concat!(include_str!("lua/history.lua"), include_str!("lua/notice.lua"));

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

/// The promotions, by where each was set.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PromotedPhrases {
    pub spec: Vec<Promotion>,
    pub api: Vec<Promotion>,
}

impl PromotedPhrases {
    /// Those in force at a time in Unix seconds, highest first.
    pub fn at(&self, now: i64) -> Vec<String> {
        let in_force = |it: &&Promotion| it.from.is_none_or(|from| from <= now) && !it.has_ended(now);
        self.spec.iter().chain(&self.api).filter(in_force).map(|promotion| promotion.phrase.clone()).collect()
    }
}

impl Notice for PromotedPhrases {
    const NAME: &str = "promotions";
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

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Posted<T> {
    pub revision: Revision,
    pub value: T,
}

/// What Redis has of a notice.
pub struct Found<T> {
    /// Zero if there is none.
    pub revision: Revision,
    /// It was posted since Redis last restarted or failed over, so it is not a leftover of a stale copy.
    pub is_fresh: bool,
    /// The notice, if it is later than the one that the reader knows.
    pub news: Option<Posted<T>>,
}

impl Keyspace {
    /// Writes the notice unless Redis has a later one.
    pub async fn post<T: Notice>(&self, notice: &Posted<T>) -> Result<()> {
        let value = serde_json::to_string(&notice.value).expect("notices are plain data");
        self.redis.run(eval(POST, &[self.keys.notice(T::NAME)]).arg(notice.revision.0).arg(value)).await
    }

    /// Cheap enough to poll.
    pub async fn notice<T: Notice>(&self, known: Revision) -> Result<Found<T>> {
        let (revision, is_fresh, json): (i64, bool, Option<String>) =
            self.redis.run(eval(READ, &[self.keys.notice(T::NAME)]).arg(known.0)).await?;
        let value = json.map(|json| serde_json::from_str(&json)).transpose();
        let (revision, value) = (Revision(revision), value.map_err(|cause| Error::unreadable(T::NAME, cause))?);
        Ok(Found { revision, is_fresh, news: value.map(|value| Posted { revision, value }) })
    }

    /// The notice, if it is later than the one that the caller knows and can be trusted.
    pub async fn notice_after<T: Notice>(&self, known: Revision) -> Result<Option<Posted<T>>> {
        let found = self.notice(known).await?;
        Ok(found.news.filter(|_| found.is_fresh))
    }

    /// The version that Redis sends servers to.
    pub async fn routed(&self) -> Result<Option<VersionId>> {
        Ok(self.notice::<Route>(Revision::default()).await?.news.map(|route| route.value.0))
    }

    /// Deletes every key of the index.
    pub async fn delete_index(&self) -> Result<()> {
        for version in self.versions().await? {
            self.delete_version(version).await?;
        }
        let notices = [BlockedTerms::NAME, PromotedPhrases::NAME, Route::NAME, TrialNotice::NAME]
            .map(|name| self.keys.notice(name));
        self.redis.run_all::<()>(notices.map(Cmd::unlink).into()).await.map(drop)
    }
}

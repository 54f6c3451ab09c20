//! The families that changed since a version's snapshot, each held once.
//!
//! A family is filed under the revision of PostgreSQL's change log that it was published for. When Redis rewinds, the
//! publisher replays the same log from the rewound head, so a follower's place in it stays valid.

use api::{Revision, VersionId};
use suggest::Family;

use crate::{Error, Head, Keyspace, Result, connection::eval};

/// About how many families one read returns. It keeps each script to a few milliseconds.
const PAGE: usize = 500;

const HEAD: &str = concat!(include_str!("../lua/head.lua"), "return head");
const PUBLISH: &str = concat!(include_str!("../lua/head.lua"), include_str!("../lua/publish.lua"));
const FOLLOW: &str = concat!(include_str!("../lua/head.lua"), include_str!("../lua/follow.lua"));

impl Keyspace {
    pub(crate) async fn changes_head(&self, version: VersionId) -> Result<Head> {
        let reply: Option<(i64, u64)> = self.redis.run(&eval(HEAD, &self.keys.changes(version))).await?;
        let (revision, changed) = reply.ok_or(Error::Missing(version))?;
        Ok(Head { revision: Revision(revision), changed })
    }

    pub(crate) async fn file_changes(
        &self,
        version: VersionId,
        from: Revision,
        to: Revision,
        families: &[Family],
    ) -> Result<bool> {
        let mut script = eval(PUBLISH, &self.keys.changes(version));
        script.arg(from.0).arg(to.0);
        for family in families {
            script.arg(family.key.as_str()).arg(postcard::to_stdvec(family).expect("a family is plain data"));
        }
        let published: Option<bool> = self.redis.run(&script).await?;
        published.ok_or(Error::Missing(version))
    }

    /// The next page of changes and the revision that it reaches, which is never before `after`.
    pub(crate) async fn changes_after(&self, version: VersionId, after: Revision) -> Result<(Revision, Vec<Family>)> {
        let reply: Option<(f64, Vec<Vec<u8>>)> =
            self.redis.run(eval(FOLLOW, &self.keys.changes(version)).arg(after.0).arg(PAGE)).await?;
        let (upto, encoded) = reply.ok_or(Error::Missing(version))?;
        let decode = |bytes: &Vec<u8>| postcard::from_bytes(bytes).map_err(|cause| Error::unreadable(version, cause));
        // Scores are doubles, which hold microseconds since 1970 exactly.
        Ok((after.max(Revision(upto as i64)), encoded.iter().map(decode).collect::<Result<_>>()?))
    }
}

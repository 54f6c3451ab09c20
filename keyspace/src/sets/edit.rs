//! Changing the sets of a version, which a cluster cannot do in one step.
//!
//! The edits go into the manifest first, by compare-and-set. From then on any publisher may carry them out, and must
//! before it makes its own. Each set carries the revision that last wrote it, so an edit that is repeated or comes late
//! does nothing.

use api::{Revision, VersionId};
use redis::Cmd;
use serde::{Deserialize, Serialize};
use suggest::{
    Family,
    sets::{Edit, Reviser},
};
use tokio::task::block_in_place;

use super::{BATCH, members};
use crate::{
    Error, Keyspace, Result,
    connection::{eval, together},
};

#[derive(Serialize, Deserialize)]
struct Journal {
    to: Revision,
    edits: Vec<Edit>,
    /// In phrases.
    growth: i64,
}

impl Journal {
    fn new_names(&self) -> Vec<&str> {
        self.edits.iter().filter(|edit| edit.is_new).map(|edit| edit.name.as_str()).collect()
    }
}

impl Keyspace {
    /// The head must have been seen at `from` with nothing pending. If it still is at the end, no set has changed.
    pub(crate) async fn edit_sets(
        &self,
        version: VersionId,
        from: Revision,
        to: Revision,
        families: &[Family],
        match_inside: bool,
    ) -> Result<bool> {
        let mut reviser = Reviser::new(families, match_inside);
        while !reviser.wanted().is_empty() {
            let keys = reviser.wanted().into_iter().map(|name| self.keys.part(version, name)).collect();
            let sets =
                together(keys, |key: String| async move { members::read(&self.redis, &key, true).await }).await?;
            let Some(sets) = sets.into_iter().collect() else {
                return self.lose(version).await;
            };
            block_in_place(|| reviser.supply(sets));
        }
        let (edits, growth) = block_in_place(|| reviser.finish());
        let journal = Journal { to, edits, growth };

        let keys = [self.keys.manifest(version), self.keys.inventory(version)];
        let mut begin = eval(include_str!("../lua/begin.lua"), &keys);
        begin.arg(from.0).arg(to.0).arg(postcard::to_stdvec(&journal).expect("edits are plain data"));
        journal.new_names().chunks(BATCH).for_each(|names| _ = begin.arg(names.join("\n")));
        let has_begun = self.redis.run(&begin).await?;
        if has_begun {
            self.carry_out(version, &journal).await?;
        }
        Ok(has_begun)
    }

    /// Finishes what another publisher began.
    pub(crate) async fn resume_edits(&self, version: VersionId) -> Result<()> {
        let stored: Option<Vec<u8>> = self.redis.run(&Cmd::hget(self.keys.manifest(version), "journal")).await?;
        let Some(stored) = stored else { return Ok(()) };
        self.carry_out(version, &postcard::from_bytes(&stored).map_err(|cause| Error::unreadable(version, cause))?)
            .await
    }

    async fn carry_out(&self, version: VersionId, journal: &Journal) -> Result<()> {
        let mut is_whole = true;
        // New sets first, so that no branch ever leads nowhere.
        for new in [true, false] {
            let edits = journal.edits.iter().filter(|edit| edit.is_new == new);
            let commands = edits.map(|edit| self.edit_command(version, journal.to, edit)).collect();
            is_whole &= !self.redis.run_all(commands).await?.contains(&false);
        }
        let mut finish = eval(include_str!("../lua/finish.lua"), &[self.keys.manifest(version)]);
        let is_alive: bool = self.redis.run(finish.arg(journal.to.0).arg(journal.growth).arg(is_whole)).await?;
        if !is_alive {
            // The version was deleted meanwhile, perhaps before these were written.
            for names in journal.new_names().chunks(BATCH) {
                self.list_parts(version, names).await?;
            }
        }
        if is_alive && is_whole { Ok(()) } else { Err(Error::Missing(version)) }
    }

    fn edit_command(&self, version: VersionId, to: Revision, edit: &Edit) -> Cmd {
        let removed: Vec<_> = members::of(&edit.removed).map(|(_, member)| member).collect();
        let mut command = eval(include_str!("../lua/edit.lua"), &[self.keys.part(version, &edit.name)]);
        command.arg(members::STAMP).arg(to.0).arg(edit.is_new).arg(removed.len()).arg(removed);
        members::of(&edit.added).for_each(|member| _ = command.arg(member));
        command
    }
}

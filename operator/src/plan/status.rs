//! The parts of status that state facts.

use api::Recipe;

use super::Planner;
use crate::{
    digest::digest,
    rebuild::World,
    resource::{IndexStatus, RebuildStatus, Status},
};

impl Planner<'_> {
    pub(super) fn facts(&self, world: &World, rebuild: RebuildStatus) -> Status {
        Status {
            url: Some(self.index.url()),
            index: self.index_status(world),
            blocklist_digest: self.stored_blocklist(),
            rebuild: Some(rebuild),
            server: Some(self.server_status()),
            flash_sales: self.sales_status(),
            ..Default::default()
        }
    }

    /// Whether the live version was built with the spec's settings and trigger.
    pub(super) fn is_as_asked(&self, status: &Status) -> bool {
        let asked = version_digest(&self.index.spec.recipe(), &self.index.spec.rebuild.trigger);
        status.index.as_ref().is_some_and(|live| live.digest == asked)
    }

    /// Of the terms and not the generation, so that other edits do not look like blocks on their way.
    fn stored_blocklist(&self) -> Option<String> {
        let stored = self.informant().and_then(|pod| pod.store()?.spec.as_ref());
        match stored == Some(&self.index.stamp()) {
            true => Some(digest(&self.index.spec.blocklist)),
            false => self.previous.blocklist_digest.clone(),
        }
    }

    /// While PostgreSQL cannot say what is live, servers go on with what was.
    fn index_status(&self, world: &World) -> Option<IndexStatus> {
        let recorded = self.previous.index.clone().map(|it| IndexStatus { phrases: world.live_phrases(), ..it });
        let Some(live) = world.live().filter(|_| !world.database_changed()) else { return recorded };
        let recorded_phrases = recorded.filter(|it| it.active_version == live.id.number).map(|it| it.phrases);
        let loadable_phrases = if live.damage.is_none() { live.phrases } else { 0 };
        Some(IndexStatus {
            active_version: live.id.number,
            phrases: world.phrases_served_from(live.id).or(recorded_phrases).unwrap_or(loadable_phrases),
            dropped_phrases: live.dropped,
            digest: version_digest(&live.recipe, &live.trigger),
        })
    }
}

fn version_digest(recipe: &Recipe, trigger: &str) -> String {
    digest(&(recipe, trigger))
}

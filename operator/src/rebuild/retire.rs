//! Which trials and versions nobody needs any more.

use api::{Directive, VersionId};

use super::{Server, World};
use crate::resource::RebuildStatus;

pub fn leftovers(status: &RebuildStatus, world: &World) -> Vec<Directive> {
    let Some(store) = &world.store else { return Vec::new() };
    let candidate = status.version.filter(|_| status.phase.is_under_way());
    let is_in_use = |id: VersionId| {
        Some(id.number) == candidate
            || [store.active, store.routed].contains(&Some(id))
            || world.servers.iter().any(|server| server.serving() == Some(id))
    };
    // A version that has been live may have readers that we cannot see, until every server is accounted for.
    let all_accounted_for = world.servers.iter().all(is_accounted_for);
    let was_never_live = |id: VersionId| Some(id) > store.active.max(store.routed);

    let known = store.versions.iter().map(|version| version.id).filter(|&id| all_accounted_for || was_never_live(id));
    let strays = store.strays.iter().copied().filter(|_| all_accounted_for);
    let retired = known.chain(strays).filter(|&id| !is_in_use(id)).map(Directive::Retire);
    let stale_trial = store.trial.as_ref().filter(|trial| Some(trial.version.number) != candidate);
    stale_trial.map(|_| Directive::Trial(None)).into_iter().chain(retired).collect()
}

/// A server that serves nothing and complains of nothing is in the middle of loading some version.
fn is_accounted_for(server: &Server) -> bool {
    !server.running || server.report.as_ref().is_some_and(|it| it.serving.is_some() || !it.problems.is_empty())
}

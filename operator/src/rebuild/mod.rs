//! Blue-green rebuilds as a pure state machine.
//!
//! Its only memory is `status.rebuild`, which is written before any order is carried out. Everything else is read
//! afresh from the pods' reports, so it resumes from any step after any crash.

mod cause;
mod failure;
mod machine;
mod retire;
#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;
mod trial;
mod world;

use api::{BuildConfig, Check, Directive, IndexId, Recipe};
use jiff::Timestamp;

use self::machine::{Machine, Order};
pub use self::world::{Server, World};
use crate::{resource::RebuildStatus, schedule::Schedule};

/// What the spec asks for.
#[derive(Clone, Debug)]
pub struct Request {
    pub index: IndexId,
    pub recipe: Recipe,
    pub trigger: String,
    pub min_phrase_percent: u8,
    pub checks: Vec<Check>,
    pub schedule: Option<Schedule>,
    /// Identifies everything in the spec that decides whether a rebuild succeeds.
    pub digest: String,
    /// Why nothing may be changed now.
    pub hold: Option<&'static str>,
    /// The flash sale that all but urgent rebuilds wait for, and its end. One that is under way goes on.
    pub sale: Option<(String, Timestamp)>,
}

/// The next status, and what to do once it is stored.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Step {
    pub status: RebuildStatus,
    pub start_job: Option<BuildConfig>,
    /// The versions whose Jobs should go.
    pub remove_jobs: Vec<u32>,
    pub directives: Vec<Directive>,
    /// When to look again even if nothing changes.
    pub wake: Option<Timestamp>,
}

pub fn step(status: &RebuildStatus, request: &Request, world: &World, now: Timestamp) -> Step {
    let machine = Machine { status, request, world, now };
    let (status, order) = machine.advance();
    let mut step = Step { wake: machine.wake(&status), status, ..Default::default() };
    if request.hold.is_some() {
        return step;
    }
    match order {
        Some(Order::Build(config)) => step.start_job = Some(config),
        Some(Order::Try(trial)) => step.directives.push(Directive::Trial(Some(trial))),
        Some(Order::Activate(version)) => step.directives.push(Directive::Activate(version)),
        None => {}
    }
    step.directives.extend(retire::leftovers(&step.status, world));
    // The latest Job stays, for its log.
    step.remove_jobs = world.jobs.keys().copied().filter(|&version| Some(version) != step.status.version).collect();
    step
}

//! Whether a rebuild is due, how soon it may begin, and what it builds.

use api::BuildConfig;
use jiff::{SignedDuration, Timestamp};

use super::machine::Machine;
use crate::resource::{Cause, Phase};

const UPKEEP_WAIT: SignedDuration = SignedDuration::from_hours(6);

const REPAIR_PAUSE: SignedDuration = SignedDuration::from_secs(15);

impl Machine<'_> {
    pub(super) fn cause(&self) -> Option<Cause> {
        let Self { request, world, .. } = self;
        let Some(live) = world.live().filter(|_| !world.database_changed()) else {
            let was_live = world.routed().is_some() || world.live_phrases() > 0;
            return Some(if was_live { Cause::DatabaseChanged } else { Cause::FirstBuild });
        };
        let causes = [
            (Cause::SpecChanged, live.recipe != request.recipe),
            (Cause::Triggered, live.trigger != request.trigger),
            (Cause::Repair, live.damage.is_some()),
            (Cause::Scheduled, self.next_scheduled().is_some_and(|time| time <= self.now)),
            (Cause::Upkeep, self.needs_upkeep()),
        ];
        causes.into_iter().find_map(|(cause, applies)| applies.then_some(cause))
    }

    fn needs_upkeep(&self) -> bool {
        self.world.live().is_some_and(|live| {
            let limit = u64::from(live.recipe.index.max_phrases);
            live.wear.is_some() || self.world.phrases_served_from(live.id).is_some_and(|it| it > limit + limit / 10)
        })
    }

    /// Servers grow while upkeep waits, so a sale that lasts for days does not hold it for all that time.
    pub(super) fn waits_for_sale(&self, cause: Cause) -> bool {
        let has_waited = self.status.phase == Phase::Waiting && self.now >= self.status.since + UPKEEP_WAIT;
        !(cause.is_urgent() || (!cause.is_requested() && has_waited && self.needs_upkeep()))
    }

    pub(super) fn needs_repair(&self) -> bool {
        !self.world.database_changed() && self.world.live().is_some_and(|live| live.damage.is_some())
    }

    pub(super) fn next_scheduled(&self) -> Option<Timestamp> {
        let live = self.world.live()?;
        // If the build's clock is behind the operator's, one firing would otherwise count twice.
        let ordered_at = self.status.started_at.filter(|_| self.status.version == Some(live.id.number));
        let built_at = Timestamp::from_second(live.started_at).ok().max(ordered_at)?;
        self.request.schedule.as_ref()?.next_after(built_at)
    }

    /// Damage or wear that comes back after each rebuild must not keep a Job running all the time.
    pub(super) fn earliest_repeat(&self, cause: Cause) -> Option<Timestamp> {
        let pause = match cause {
            Cause::Repair | Cause::DatabaseChanged => REPAIR_PAUSE,
            Cause::Upkeep => SignedDuration::from_mins(1),
            _ => return None,
        };
        (self.status.cause == Some(cause)).then(|| self.status.since + pause)
    }

    /// Between repairs, status is about the rebuild that waits for the sale, so the pause counts from the live version.
    pub(super) fn earliest_repair_in_sale(&self, cause: Cause) -> Option<Timestamp> {
        let live = self.world.live().filter(|_| cause == Cause::Repair && self.request.sale.is_some())?;
        Timestamp::from_second(live.started_at).ok()?.checked_add(REPAIR_PAUSE).ok()
    }

    pub(super) fn build_config(&self, version: u32, cause: Option<Cause>) -> BuildConfig {
        let Self { request, world, .. } = self;
        // Servers may hold more than maxPhrases between rebuilds, and trimming that is no shrink.
        let limit = world.live().map_or(u64::MAX, |live| live.recipe.index.max_phrases.into());
        let config = BuildConfig {
            index: request.index.clone(),
            version,
            recipe: request.recipe.clone(),
            trigger: request.trigger.clone(),
            min_phrase_percent: request.min_phrase_percent,
            live_phrases: world.live_phrases().min(limit),
            checks: request.checks.clone(),
        };
        // Checks protect what is live. A repair only restores that, and before the first build there is none.
        match (cause, world.live()) {
            (Some(Cause::Repair), Some(live)) if !world.database_changed() => {
                BuildConfig { recipe: live.recipe.clone(), trigger: live.trigger.clone(), checks: Vec::new(), ..config }
            }
            (Some(Cause::FirstBuild), _) => BuildConfig { checks: Vec::new(), ..config },
            _ => config,
        }
    }
}

/// The wait after so many failures in a row.
pub fn backoff(failures: u32, urgent: bool) -> SignedDuration {
    let (first, longest) = if urgent { (15, 300) } else { (60, 3600) };
    SignedDuration::from_secs(longest.min(first << failures.saturating_sub(1).min(16)))
}

pub fn describe(cause: Cause) -> &'static str {
    match cause {
        Cause::FirstBuild => "there is no version yet",
        Cause::SpecChanged => "the index's settings changed",
        Cause::Triggered => "the trigger changed",
        Cause::Scheduled => "the schedule fired",
        Cause::Repair => "the live version is damaged",
        Cause::DatabaseChanged => "PostgreSQL does not know the live version",
        Cause::Upkeep => "the live version has changed much since it was built",
    }
}

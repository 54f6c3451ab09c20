//! What follows a version that failed.

use jiff::Timestamp;

use super::{
    cause::backoff,
    machine::{Machine, Transition},
};
use crate::resource::{Cause, Phase, RebuildStatus};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Failure {
    /// Its Job gave up, perhaps only because a store was down.
    Job,
    /// Verification or the trial found fault with it.
    Refused,
    /// It killed the canary, and would kill another.
    OutOfMemory,
}

impl Machine<'_> {
    pub(super) fn fail(&self, version: u32, failure: Failure, reason: &str) -> Transition {
        let mut status = RebuildStatus {
            failures: self.status.failures.saturating_add(1),
            refused: failure != Failure::Job,
            retry_at: self.scheduled_after(self.now),
            ..self.enter(Phase::Failed, format!("version {version} failed: {reason}"))
        };
        if failure == Failure::OutOfMemory && status.cause != Some(Cause::Repair) {
            status.out_of_memory_at = Some(self.now);
        } else {
            let after_backoff = self.now + backoff(status.failures, status.cause.is_some_and(Cause::is_urgent));
            status.retry_at = Some(status.retry_at.map_or(after_backoff, |scheduled| scheduled.min(after_backoff)));
        }
        (status, None)
    }

    /// Whether this spec ran out of memory, and the schedule has not fired since.
    pub(super) fn lacks_room(&self) -> bool {
        let is_recent = |time| self.scheduled_after(time).is_none_or(|retry| retry > self.now);
        !self.spec_changed() && self.status.out_of_memory_at.is_some_and(is_recent)
    }

    /// Stays failed, or goes back to that after a repair.
    pub(super) fn await_room(&self, cause: Cause) -> Transition {
        let retry_at = self.scheduled_after(self.now);
        if self.status.phase == Phase::Failed && self.status.cause != Some(Cause::Repair) {
            return (RebuildStatus { retry_at, ..self.status.clone() }, None);
        }
        let message = "a server ran out of memory trying the last version of this spec".into();
        (RebuildStatus { retry_at, refused: true, ..self.afresh(Phase::Failed, Some(cause), message) }, None)
    }

    fn scheduled_after(&self, time: Timestamp) -> Option<Timestamp> {
        self.request.schedule.as_ref()?.next_after(time)
    }
}

//! Events are changes of status, so a status that stays the same causes none.

use super::conditions::{DEGRADED, READY, STALLED, is_ready, is_true};
use crate::{
    resource::{Phase, Status},
    trouble::shorten,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    pub is_warning: bool,
    pub reason: String,
    pub note: String,
}

impl Event {
    pub fn normal(reason: impl Into<String>, note: impl Into<String>) -> Self {
        Self { is_warning: false, reason: reason.into(), note: shorten(note.into()) }
    }

    pub fn warning(reason: impl Into<String>, note: impl Into<String>) -> Self {
        Self { is_warning: true, ..Self::normal(reason, note) }
    }

    pub fn data_left(what: &str) -> Self {
        Self::warning("DataLeft", format!("left behind {what}"))
    }
}

pub fn between(before: &Status, after: &Status) -> Vec<Event> {
    let mut events = Vec::new();
    let stage = |status: &Status| status.rebuild.as_ref().map(|rebuild| (rebuild.phase, rebuild.version));
    if let Some(rebuild) = after.rebuild.as_ref().filter(|_| stage(before) != stage(after)) {
        let event = Event::normal(format!("Rebuild{:?}", rebuild.phase), &rebuild.message);
        events.push(Event { is_warning: rebuild.phase == Phase::Failed, ..event });
    }
    if let Some((was, server)) = before.server.as_ref().map(|it| it.desired_replicas).zip(after.server.as_ref())
        && was != server.desired_replicas
    {
        let reason = if was < server.desired_replicas { "ScaledUp" } else { "ScaledDown" };
        events.push(Event::normal(
            reason,
            format!("from {was} to {} servers: {}", server.desired_replicas, server.reason),
        ));
    }
    for condition in after.conditions.iter().filter(|condition| condition.status == "True") {
        let mut earlier = before.conditions.iter().filter(|it| it.type_ == condition.type_).map(|it| &it.reason);
        let is_told =
            earlier.any(|it| *it == condition.reason) || events.iter().any(|it| it.reason == condition.reason);
        match condition.type_.as_str() {
            READY if !is_ready(before) => events.push(Event::normal(READY, &condition.message)),
            STALLED | DEGRADED if !is_told => events.push(Event::warning(&condition.reason, &condition.message)),
            _ => {}
        }
    }
    let was_degraded = is_true(&before.conditions, DEGRADED);
    if was_degraded && !is_true(&after.conditions, DEGRADED) && is_ready(before) && is_ready(after) {
        events.push(Event::normal("Recovered", "the index is no longer degraded"));
    }
    events
}

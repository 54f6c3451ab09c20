//! How fast searches have faded, through every change of `halfLife`.

use api::Period;
use serde::{Deserialize, Serialize};

use crate::clock::Time;

/// Old and new pods take turns while a rollout is stuck.
const ERAS_KEPT: usize = 100;

/// A half-life applies from when it was set. Were it applied to the past too, a longer one would revive the phrases
/// that nobody searches any more, and only those.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Decay(Vec<Era>);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Era {
    /// The first era also covers all that came before it.
    since: Time,
    half_life: Period,
}

impl Decay {
    pub fn steady(half_life: Period) -> Self {
        Self(vec![Era { since: 0.0, half_life }])
    }

    /// With this half-life from `now` on.
    pub fn then(mut self, half_life: Period, now: Time) -> Self {
        if let Some(last) = self.0.last().filter(|last| last.half_life != half_life) {
            self.0.push(Era { since: now.max(last.since), half_life });
            self.0.drain(..self.0.len().saturating_sub(ERAS_KEPT));
        }
        self
    }

    /// Negative if `to` comes first.
    pub fn half_lives(&self, from: Time, to: Time) -> f64 {
        let within = |(number, era): (usize, &Era)| {
            let start = if number == 0 { Time::MIN } else { era.since };
            let end = self.0.get(number + 1).map_or(Time::MAX, |next| next.since);
            (to.clamp(start, end) - from.clamp(start, end)) / era.half_life.duration().as_secs_f64()
        };
        self.0.iter().enumerate().map(within).sum()
    }
}

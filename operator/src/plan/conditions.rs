//! The one place that computes conditions. They follow kstatus, which Flux and Helm read.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};

use crate::{
    resource::Status,
    trouble::{Trouble, shorten},
};

pub const READY: &str = "Ready";
pub const RECONCILING: &str = "Reconciling";
pub const STALLED: &str = "Stalled";
pub const DEGRADED: &str = "Degraded";

/// Work towards the spec.
#[derive(Clone, Debug)]
pub struct Progress {
    reason: &'static str,
    message: String,
}

impl Progress {
    pub fn new(reason: &'static str, message: impl Into<String>) -> Self {
        Self { reason, message: message.into() }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Assessment {
    /// Troubles that keep the spec from being met until someone acts.
    pub stalls: Vec<Trouble>,
    /// Troubles that may pass.
    pub faults: Vec<Trouble>,
    pub progress: Option<Progress>,
    /// Whether any server answers shoppers.
    pub answering: bool,
    pub paused: bool,
    /// What to say when all is well.
    pub summary: String,
}

/// A reason and a message.
type Statement = (String, String);

impl Assessment {
    pub fn conditions(&self, previous: &[Condition], generation: i64, now: Timestamp) -> Vec<Condition> {
        let stalled = name(self.stalls.iter());
        let degraded = name(self.faults.iter()).filter(|_| self.answering);
        let progress = self.progress.clone().map(|progress| (progress.reason.to_owned(), progress.message));
        let reconciling = progress.clone().filter(|_| stalled.is_none() && !self.paused);

        // Ready's message is the one that `kubectl get` shows, so it names any trouble even while it is true.
        let is_ready = stalled.is_none() && progress.is_none();
        let trouble = name(self.stalls.iter().chain(&self.faults));
        let (reason, mut message) = trouble.or(progress).unwrap_or_else(|| (String::new(), self.summary.clone()));
        if self.paused {
            message = format!("paused; {message}");
        }
        let ready = (if is_ready { "Serving".into() } else { reason }, message);

        let condition = |type_: &str, holds: bool, (reason, message): Statement| {
            let status = if holds { "True" } else { "False" };
            let unchanged = previous.iter().find(|it| it.type_ == type_ && it.status == status);
            Condition {
                type_: type_.into(),
                status: status.into(),
                reason,
                message: shorten(message),
                observed_generation: Some(generation),
                last_transition_time: unchanged.map_or(Time(now), |it| it.last_transition_time.clone()),
            }
        };
        let abnormal = |type_, statement: Option<Statement>, otherwise: &str| {
            condition(type_, statement.is_some(), statement.unwrap_or((otherwise.into(), String::new())))
        };
        let idle = match (self.paused, &stalled) {
            (true, _) => "Paused",
            (false, Some(_)) => STALLED,
            (false, None) => "UpToDate",
        };
        vec![
            condition(READY, is_ready, ready),
            abnormal(RECONCILING, reconciling, idle),
            abnormal(STALLED, stalled, "NotStalled"),
            abnormal(DEGRADED, degraded, if self.answering { "Healthy" } else { "NotServing" }),
        ]
    }
}

/// The first trouble's reason, and one message for each different reason.
fn name<'a>(troubles: impl Iterator<Item = &'a Trouble>) -> Option<Statement> {
    let mut distinct: Vec<&Trouble> = Vec::new();
    for trouble in troubles {
        if distinct.iter().all(|seen| seen.reason != trouble.reason) {
            distinct.push(trouble);
        }
    }
    let messages: Vec<_> = distinct.iter().map(|trouble| trouble.message.as_str()).collect();
    Some((distinct.first()?.reason.to_string(), messages.join("; ")))
}

pub fn is_true(conditions: &[Condition], type_: &str) -> bool {
    conditions.iter().any(|condition| condition.type_ == type_ && condition.status == "True")
}

pub fn is_ready(status: &Status) -> bool {
    is_true(&status.conditions, READY)
}

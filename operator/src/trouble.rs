//! Things that a person may need to fix.

use std::fmt;

/// What is wrong, in words fit for status. It never holds a credential.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trouble {
    pub reason: Reason,
    pub message: String,
}

/// Each name doubles as the reason of a condition and of an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    InvalidSpec,
    NameTaken,
    SecretMissing,
    ChildRefused,
    ChildFailed,
    DirectiveRefused,
    DirectiveFailed,
    TokenMissing,
    RebuildFailed,
    RolloutStuck,
    PodUnschedulable,
    PodCannotStart,
    PodCrashing,
    PodSilent,
    AggregatorUnavailable,
    VersionDamaged,
    Reported(api::Reason),
}

impl Reason {
    /// Whether the same request may well succeed in a moment.
    pub fn may_pass(self) -> bool {
        matches!(self, Self::ChildFailed | Self::DirectiveFailed)
    }

    pub fn because(self, message: impl Into<String>) -> Trouble {
        Trouble { reason: self, message: message.into() }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Reported(reason) => write!(f, "{reason:?}"),
            reason => write!(f, "{reason:?}"),
        }
    }
}

/// Cuts a message to what an event's note may hold.
pub fn shorten(mut message: String) -> String {
    const MAX_BYTES: usize = 1000;
    if message.len() > MAX_BYTES {
        message.truncate(message.floor_char_boundary(MAX_BYTES));
        message.push('…');
    }
    message
}

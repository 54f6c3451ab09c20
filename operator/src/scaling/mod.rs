//! How many servers should run, and why. Nothing here talks to the cluster or reads a clock.
//!
//! The calendar says which sales are on, the meter says how busy the servers have been, and [`Scaling::decide`] takes
//! the greatest need. Status remembers the last decision, so a new operator goes on where the old one stopped.

mod calendar;
mod decision;
mod meter;
#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;

pub use self::{
    calendar::Calendar,
    decision::{Decision, Need, Scaling},
    meter::{Load, Meter, Reading},
};

//! Errors of background work. Reads can succeed while every write fails, so the report needs these as well.

use std::{collections::BTreeMap, sync::Mutex};

use api::{Problem, Reason};
use tracing::{info, warn};

/// One failure is usually a connection that was replaced.
const FAILURES_TO_REPORT: u32 = 2;

/// By task, with its failures in a row.
#[derive(Default)]
pub struct Faults(Mutex<BTreeMap<&'static str, (Problem, u32)>>);

impl Faults {
    /// `task` completes "cannot ...".
    pub fn note<T>(&self, task: &'static str, outcome: anyhow::Result<T>) -> Option<T> {
        let problem = outcome.as_ref().err().map(|error| {
            let reason = if error.is::<keyspace::Error>() {
                Reason::RedisUnavailable
            } else if error.is::<rdkafka::error::KafkaError>() || error.is::<crate::kafka::Fault>() {
                Reason::KafkaUnavailable
            } else {
                Reason::PostgresUnavailable
            };
            Problem { reason, message: format!("cannot {task}: {error:#}") }
        });
        self.set(task, problem);
        outcome.ok()
    }

    /// Logs a problem once, however often it repeats.
    pub fn set(&self, task: &'static str, problem: Option<Problem>) {
        let mut faults = self.0.lock().expect("a panic ends the process");
        match (faults.remove(task), problem) {
            (None, None) => {}
            (Some(_), None) => info!("can {task} again"),
            (earlier, Some(problem)) => {
                if earlier.as_ref().is_none_or(|(earlier, _)| *earlier != problem) {
                    warn!("{}", problem.message);
                }
                faults.insert(task, (problem, earlier.map_or(1, |(_, failures)| failures.saturating_add(1))));
            }
        }
    }

    pub fn problems(&self) -> Vec<Problem> {
        let faults = self.0.lock().expect("a panic ends the process");
        let lasting = faults.values().filter(|(_, failures)| *failures >= FAILURES_TO_REPORT);
        lasting.map(|(problem, _)| problem.clone()).collect()
    }
}

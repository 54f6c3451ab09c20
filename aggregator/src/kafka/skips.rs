//! Notices a topic in a shape that the aggregator cannot read.

use crate::events::Malformed;

/// About how many of the latest records count.
const MEMORY: f64 = 200.0;
/// A few strays on a quiet topic are no cause for alarm.
const FEWEST: f64 = 9.5;

#[derive(Default)]
pub struct Skips {
    /// Each record weighs a little less than the next.
    seen: f64,
    skipped: f64,
    /// Kept while the warning lasts, so that status does not change with each record.
    cause: Option<String>,
}

impl Skips {
    pub fn note(&mut self, outcome: &Result<(), Malformed>) {
        let fade = 1.0 - 1.0 / MEMORY;
        (self.seen, self.skipped) = (self.seen * fade + 1.0, self.skipped * fade + f64::from(outcome.is_err()));
        match outcome {
            Err(cause) if self.skipped >= FEWEST && self.skipped > self.seen / 2.0 => {
                self.cause.get_or_insert_with(|| cause.to_string());
            }
            Ok(()) if self.skipped < self.seen / 4.0 => self.cause = None,
            _ => {}
        }
    }

    /// Why one was skipped, if most are.
    pub fn cause(&self) -> Option<&str> {
        self.cause.as_deref()
    }
}

#[cfg(test)]
mod tests {
    use api::LearningSettings;

    use super::*;
    use crate::events::{Batch, Fields, Kind, Record};

    #[test]
    fn warns_while_most_are_skipped() {
        // Each stretch is a pattern of good and bad records, and how often it comes.
        for (stretches, warns) in [
            (&[("x", 9)][..], false),
            (&[("x", 10)], true),
            (&[("ggx", 1000)], false),
            (&[("gxx", 10)], true),
            (&[("g", 100_000), ("x", 100)], false),
            (&[("g", 100_000), ("x", 150)], true),
            (&[("x", 100_000), ("gx", 1000)], true),
            (&[("x", 100_000), ("g", 300)], false),
        ] {
            let (mut skips, mut batch) = (Skips::default(), Batch::new(&LearningSettings::default()));
            for letter in stretches.iter().flat_map(|(pattern, times)| pattern.repeat(*times).into_bytes()) {
                let record = Record { key: None, value: Some(if letter == b'g' { b"ao" } else { b"{}" }), at: 1.0 };
                skips.note(&batch.add(Kind::Search, &record, &Fields::default()));
            }
            assert_eq!(skips.cause(), warns.then_some("/query is missing or empty"), "{stretches:?}");
        }
    }
}

//! Leaving out the rows in which a spreadsheet sums up the others. `Total` is a brand too, so the sum must fit.

use super::Row;
use super::error::{Cause, FileError};
use super::names::is_total;

#[derive(Default)]
pub(super) struct Totals {
    rows: u64,
    sum: f64,
    /// A first row that may sum up the rest, and its line. Only the end of the file can tell.
    held: Option<(Row, u64)>,
}

impl Totals {
    /// The row, if it is sure to be a phrase.
    pub fn pass(&mut self, row: Row, line: u64) -> Option<Row> {
        if self.rows == 0 && self.held.is_none() && row.score > 1.0 && is_total(&row.text) {
            self.held = Some((row, line));
            return None;
        }
        let held = self.held.as_ref().map_or(0.0, |(held, _)| held.score);
        if (self.is_sum(row.score) || self.is_sum(row.score - held)) && is_total(&row.text) {
            return None;
        }
        self.rows += 1;
        self.sum += row.score;
        Some(row)
    }

    /// The first row, if it was held back and is a phrase after all.
    pub fn finish(&mut self) -> Result<Option<Row>, FileError> {
        match self.held.take().filter(|(row, _)| !self.is_sum(row.score)) {
            // A report of the top searches counts the others in its total too.
            Some((row, line)) if self.rows > 1 && row.score > self.sum => {
                Err(Cause::TotalOrPhrase(row.text.as_str().into()).at(line))
            }
            held => Ok(held.map(|(row, _)| row)),
        }
    }

    fn is_sum(&self, score: f64) -> bool {
        self.rows > 1 && (score - self.sum).abs() < 0.01
    }
}

//! Telling the layout of a file from its first lines.

use super::cells::Cells;
use super::error::{Cause, FileError};
use super::json::{self, Fields};
use super::lines::Line;
use super::table::Table;
use super::{Columns, header, headerless};

pub(super) enum Layout {
    Json,
    Table(Table),
}

impl Layout {
    /// `sample` has no blank lines.
    pub fn of(sample: &[Line], columns: &Columns) -> Result<Self, FileError> {
        let Some(first) = sample.first() else { return Ok(Self::Table(Table::bare('\t'))) };
        let no_such_column =
            |name: &str, line: &Line| Cause::NoSuchColumn(name.into(), line.text.as_str().into()).at(line.number);
        let named_score = columns.score.as_deref().filter(|name| !name.is_empty());

        if is_json(&first.text) || 2 * sample.iter().filter(|line| is_json(&line.text)).count() > sample.len() {
            let lacks_score = |line: &Line| Fields::parse(&line.text, columns).is_ok_and(|fields| !fields.has_score);
            return match named_score {
                Some(name) if sample.iter().all(lacks_score) => Err(no_such_column(name, first)),
                None if columns.score.is_none() && sample.iter().all(lacks_score) => {
                    match json::numeric_field(sample, columns) {
                        Some(name) => Err(Cause::MaybeScores(name.as_str().into()).at(first.number)),
                        None => Ok(Self::Json),
                    }
                }
                _ => Ok(Self::Json),
            };
        }
        let Some((at, table)) = header::find(sample, columns)? else {
            return match columns.text.as_deref().or(named_score) {
                Some(name) => Err(no_such_column(name, first)),
                None => headerless::table(sample, columns).map(Self::Table),
            };
        };
        let (header, rows) = (&sample[at], &sample[at + 1..]);
        if let (Some(name), None) = (named_score, table.score) {
            return Err(no_such_column(name, header));
        }
        if let Some(name) = header::unrecognised_scores(&table, rows).filter(|_| columns.score.is_none()) {
            return Err(Cause::MaybeScores(name.into()).at(header.number));
        }
        Ok(Self::Table(table))
    }

    /// The scores in the sample that are written as text.
    pub fn scores(&self, sample: &[Line], columns: &Columns) -> Vec<String> {
        let score = |line: &Line| match self {
            Self::Json => Some(Fields::parse(&line.text, columns).ok()?.score.as_str()?.trim().to_owned()),
            Self::Table(table) if line.number < table.first_line => None,
            Self::Table(table) => Some(Cells::split(&line.text, table.separator).get(table.score?).to_owned()),
        };
        sample.iter().filter_map(score).collect()
    }
}

/// A phrase may start with a bracket too: `[Freeship] quần kaki`. Arrays are recognised only to be refused clearly.
fn is_json(line: &str) -> bool {
    let mut chars = line.chars().filter(|c| !c.is_whitespace());
    matches!((chars.next(), chars.next()), (Some('{' | '['), None | Some('"' | '\'' | '{')))
}

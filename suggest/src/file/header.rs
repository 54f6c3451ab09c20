//! Finding the header of a table. A usual name may just as well be a phrase, so the lines around it must fit.

use super::Columns;
use super::cells::Cells;
use super::error::{Cause, FileError};
use super::lines::Line;
use super::names::{Names, rules_out_scores};
use super::score::is_score;
use super::shape::{MAX_TITLE_LINES, SEPARATORS, most};
use super::table::Table;

/// Why a line passes for a header, best reason first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    /// It names the scores too.
    Scores,
    /// The text column was named, or another has a known name or holds numbers.
    Columns,
    /// The lines below are split like it.
    Shape,
    /// It is a name on its own.
    Alone,
}

/// The line that best serves as a header, and the table below it.
pub(super) fn find(sample: &[Line], columns: &Columns) -> Result<Option<(usize, Table)>, FileError> {
    let lines = 0..sample.len().min(MAX_TITLE_LINES + 1);
    let headers = lines.flat_map(|at| {
        SEPARATORS.into_iter().filter_map(move |separator| Some((at, table_at(sample, at, separator, columns)?)))
    });
    let Some((at, (table, evidence))) = headers.min_by_key(|&(at, (_, evidence))| (evidence, at)) else {
        return Ok(None);
    };
    let (above, line, rows) = (&sample[..at], &sample[at], &sample[at + 1..]);
    let follows_lines = above.last().is_some_and(|last| last.is_right_above(line));
    let is_unclear = match evidence {
        Evidence::Shape => line.is_prose(table.separator) || (follows_lines && table.separator != '\t'),
        _ => follows_lines && at > 1 && above.iter().all(|line| line.is_scored(table.separator)),
    };
    if is_unclear {
        return Err(line.refuse(Cause::HeaderOrPhrase));
    }
    for separator in SEPARATORS.into_iter().filter(|_| evidence == Evidence::Alone && columns.text.is_none()) {
        let has_score = |row: &Line| row.is_scored(separator) && !row.is_prose(separator) && row.decimals().is_none();
        if let Some(row) = rows.iter().find(|row| has_score(row)).filter(|_| most(rows, has_score)) {
            return Err(row.refuse(|row| Cause::ExtraCells(row, 1)));
        }
    }
    Ok(Some((at, table)))
}

fn table_at(sample: &[Line], at: usize, separator: char, columns: &Columns) -> Option<(Table, Evidence)> {
    let (above, line, below) = (&sample[..at], &sample[at], &sample[at + 1..]);
    let cells = Cells::split(&line.text, separator);
    let names = Names::new(cells.values.iter().map(AsRef::as_ref));
    let text = names.text(columns)?;
    let table = Table {
        separator,
        text,
        score: names.score(columns).filter(|&score| score != text),
        width: cells.len(),
        is_list: cells.len() == 1,
        header: cells.values.iter().map(|name| name.to_string()).collect(),
        first_line: line.number + 1,
    };
    let evidence = if table.is_list {
        let fits = (at == 0 || columns.text.is_some()) && (separator == '\t' || line.text.contains(separator));
        fits.then_some(Evidence::Alone)?
    } else if table.score.is_some() {
        Evidence::Scores
    } else if columns.text.is_some() {
        Evidence::Columns
    } else {
        let with_separator = below.iter().filter(|line| line.text.contains(separator)).count();
        let fits = !cells.values.iter().any(|cell| is_score(cell))
            && !above.iter().any(|line| line.is_scored(separator))
            && 2 * with_separator >= below.len()
            && (at == 0 || below.iter().any(|line| line.is_split(separator)));
        // Notes above a table look like one too, so only the rows down to a blank line count.
        let block = below.chunk_by(Line::is_right_above).next().unwrap_or_default();
        if !fits {
            return None;
        } else if table.header.iter().any(|name| rules_out_scores(name))
            || numeric_columns(&table, block).next().is_some()
        {
            Evidence::Columns
        } else {
            (!line.is_prose(separator) || with_separator == below.len()).then_some(Evidence::Shape)?
        }
    };
    Some((table, evidence))
}

/// The name of a column that may hold the scores, if none is recognised. Ignoring it would rank every phrase the same.
pub(super) fn unrecognised_scores<'a>(table: &'a Table, rows: &[Line]) -> Option<&'a str> {
    // A first column without a name numbers the rows.
    let may_be_scores = |&column: &usize| match table.header[column].as_str() {
        "" | "#" => column > 0,
        name => !rules_out_scores(name),
    };
    let column = table.score.is_none().then(|| numeric_columns(table, rows).find(may_be_scores))??;
    Some(&table.header[column])
}

/// The columns, other than the text, in which most of the cells that are not empty are numbers.
fn numeric_columns(table: &Table, rows: &[Line]) -> impl Iterator<Item = usize> {
    let mut leads = vec![0_isize; table.width];
    for row in rows {
        let cells = Cells::split(&row.text, table.separator);
        for (lead, cell) in leads.iter_mut().zip(&cells.values).filter(|(_, cell)| !cell.is_empty()) {
            *lead += if is_score(cell) { 1 } else { -1 };
        }
    }
    (0..table.width).filter(move |&column| column != table.text && leads[column] > 0)
}

//! Telling the layout of a file from its first lines.

use super::Columns;
use super::cells::Cells;
use super::error::{Cause, Excerpt, FileError};
use super::json::Fields;
use super::lines::Line;
use super::names::Names;
use super::score::is_score;
use super::table::Table;

const SEPARATORS: [char; 4] = ['\t', ',', ';', '|'];
/// How many lines of title may stand above a header.
const MAX_TITLE_LINES: usize = 10;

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
                _ => Ok(Self::Json),
            };
        }
        let Some((at, table)) = find_header(sample, columns) else {
            return match columns.text.as_deref().or(named_score) {
                Some(name) => Err(no_such_column(name, first)),
                None => without_header(sample, columns).map(Self::Table),
            };
        };
        let (header, rows) = (&sample[at], &sample[at + 1..]);
        if let (Some(name), None) = (named_score, table.score) {
            return Err(no_such_column(name, header));
        }
        if let Some(name) = unrecognised_scores(&table, rows).filter(|_| columns.score.is_none()) {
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

/// The line that best serves as a header, and the table below it.
fn find_header(sample: &[Line], columns: &Columns) -> Option<(usize, Table)> {
    let lines = 0..sample.len().min(MAX_TITLE_LINES + 1);
    let headers = lines.flat_map(|at| {
        SEPARATORS.into_iter().filter_map(move |separator| Some((at, table_at(sample, at, separator, columns)?)))
    });
    headers.min_by_key(|(at, table)| (table.score.is_none(), table.header.len() == 1, *at))
}

fn table_at(sample: &[Line], at: usize, separator: char, columns: &Columns) -> Option<Table> {
    let (above, line, below) = (&sample[..at], &sample[at], &sample[at + 1..]);
    let cells = Cells::split(&line.text, separator);
    let names = Names::new(cells.values.iter().map(AsRef::as_ref));
    let text = names.text(columns)?;
    let score = names.score(columns).filter(|&score| score != text);

    // A usual name may just as well be a phrase, so the lines around it must fit.
    let fits = match cells.len() {
        1 => (at == 0 || columns.text.is_some()) && (separator == '\t' || line.text.contains(separator)),
        _ if score.is_some() || columns.text.is_some() => true,
        _ => {
            !cells.values.iter().any(|cell| is_score(cell))
                && !above.iter().any(|line| is_scored(line, separator))
                && 2 * below.iter().filter(|line| line.text.contains(separator)).count() >= below.len()
                && (at == 0 || below.iter().any(|line| is_split(line, separator)))
        }
    };
    let header = cells.values.iter().map(|name| name.to_string()).collect();
    fits.then(|| Table {
        separator,
        text,
        score,
        width: cells.len(),
        is_list: cells.len() == 1,
        header,
        first_line: line.number + 1,
    })
}

fn is_split(line: &Line, separator: char) -> bool {
    Cells::split(&line.text, separator).len() > 1
}

fn is_scored(line: &Line, separator: char) -> bool {
    let cells = Cells::split(&line.text, separator);
    cells.len() == 2 && is_score(cells.get(1))
}

/// The name of the only other column, if it is full of numbers. Ignoring it would quietly rank every phrase the same.
fn unrecognised_scores<'a>(table: &'a Table, rows: &[Line]) -> Option<&'a str> {
    let names = Names::new(table.header.iter().map(String::as_str));
    let mut others = (0..table.width).filter(|&column| column != table.text && !names.rules_out_scores(column));
    let (Some(other), None, None) = (others.next(), others.next(), table.score) else { return None };
    let numbers = rows.iter().filter(|row| is_score(Cells::split(&row.text, table.separator).get(other))).count();
    (2 * numbers > rows.len()).then(|| table.header[other].as_str())
}

fn without_header(sample: &[Line], columns: &Columns) -> Result<Table, FileError> {
    let first = &sample[0];
    let refuse = |cause: fn(Excerpt) -> Cause| Err(cause(first.text.as_str().into()).at(first.number));
    let bare =
        |separator, is_list| Table { score: columns.score.is_none().then_some(1), is_list, ..Table::bare(separator) };
    let most = |test: &dyn Fn(&Line) -> bool| {
        let count = sample.iter().filter(|line| test(line)).count();
        count >= 2 && 3 * count >= 2 * sample.len()
    };
    let has_tabs = sample.iter().any(|line| is_split(line, '\t'));
    if has_title(sample, columns) {
        return refuse(Cause::TitleOrPhrase);
    }
    for separator in SEPARATORS.into_iter().filter(|&separator| has_tabs == (separator == '\t')) {
        if most(&|line| is_scored(line, separator)) {
            let is_odd = is_split(first, separator) && !is_scored(first, separator);
            return if is_odd { refuse(Cause::HeaderOrRow) } else { Ok(bare(separator, false)) };
        }
        // In prose a space follows a comma. In a table it seldom does.
        if !has_tabs && most(&|line| is_split(line, separator) && !line.text.contains(&format!("{separator} "))) {
            return refuse(Cause::UnknownHeader);
        }
    }
    Ok(bare('\t', !has_tabs))
}

/// Whether the first lines have no scores, and stand apart from a table or a lone usual name below them.
fn has_title(sample: &[Line], columns: &Columns) -> bool {
    let is_name = |line: &Line| Names::new([line.text.as_str()].into_iter()).text(columns).is_some();
    let mut pairs = sample.array_windows().take(MAX_TITLE_LINES).take_while(|[above, _]| !is_scored(above, '\t'));
    pairs.any(|[above, below]| {
        let stands_apart = below.number > above.number + 1 || above.text.starts_with("# ");
        stands_apart && (is_name(below) || is_scored(below, '\t'))
    })
}

//! Phrase files, as people really save them. The first lines show the layout; the rest is streamed.

mod cells;
mod error;
mod header;
mod headerless;
mod json;
mod layout;
mod lines;
mod names;
mod score;
mod shape;
mod table;
mod totals;

use std::io::Read;

use self::error::Cause;
pub use self::error::FileError;
use self::layout::Layout;
use self::lines::Lines;
use self::score::Notation;
use self::totals::Totals;
use crate::MAX_PHRASE_CHARS;
use crate::text::tidied;

/// The columns, or JSON fields, to read. One that is not named is recognised by its usual names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Columns {
    pub text: Option<String>,
    /// An empty name means that the file has no scores.
    pub score: Option<String>,
}

/// A phrase in its [`tidy`](crate::tidy) form, and a score that is finite and not negative.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub text: String,
    pub score: f64,
}

impl Row {
    /// Nothing, for a row without text.
    fn new(text: &str, score: Option<f64>) -> Result<Option<Self>, Cause> {
        let text = tidied(text).into_owned();
        if text.len() > MAX_PHRASE_CHARS && text.chars().count() > MAX_PHRASE_CHARS {
            return Err(Cause::LongPhrase(text.as_str().into()));
        }
        Ok((!text.is_empty()).then(|| Self { text, score: score.unwrap_or(1.0) }))
    }
}

/// Reads UTF-8 `text<TAB>score`, a plain list, CSV with a header, or JSON Lines, in bounded memory.
///
/// The rows end with the first error.
///
/// ```
/// # use autocomplete_suggest::{Columns, Row, read_phrases};
/// let file = "Top searches\r\n\r\nKeyword;Count\r\n\"áo thun; nam\";1.234,5\r\n";
/// let rows: Result<Vec<Row>, _> = read_phrases(file.as_bytes(), &Columns::default()).collect();
/// assert_eq!(rows.unwrap(), [Row { text: "áo thun; nam".into(), score: 1234.5 }]);
/// ```
pub fn read_phrases<R: Read>(input: R, columns: &Columns) -> impl Iterator<Item = Result<Row, FileError>> + use<R> {
    let mut reader =
        Reader { lines: Lines::new(input), columns: columns.clone(), format: None, totals: Totals::default() };
    let mut failed = false;
    std::iter::from_fn(move || {
        let row = if failed { None } else { reader.next_row().transpose() };
        failed = !matches!(row, Some(Ok(_)));
        row
    })
}

struct Reader<R> {
    lines: Lines<R>,
    columns: Columns,
    /// Known from the first row on.
    format: Option<(Layout, Notation)>,
    totals: Totals,
}

impl<R: Read> Reader<R> {
    fn next_row(&mut self) -> Result<Option<Row>, FileError> {
        let (layout, notation) = match &mut self.format {
            Some(format) => format,
            unknown => {
                let sample = self.lines.sample()?;
                let layout = Layout::of(&sample, &self.columns)?;
                let notation = Notation::of(layout.scores(&sample, &self.columns));
                unknown.insert((layout, notation))
            }
        };
        while let Some(mut line) = self.lines.next()? {
            let row = match layout {
                _ if line.is_blank() => continue,
                Layout::Json => json::row(&line.text, &self.columns, notation),
                Layout::Table(table) if line.number < table.first_line => continue,
                Layout::Table(table) => {
                    table.complete(&mut line, &mut self.lines)?;
                    table.row(&line.text, notation)
                }
            };
            let Some(row) = row.map_err(|cause| cause.at(line.number))? else { continue };
            if let Some(row) = self.totals.pass(row, line.number) {
                return Ok(Some(row));
            }
        }
        self.totals.finish()
    }
}

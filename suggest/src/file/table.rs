//! Rows of cells. A plain list is a table whose second column is empty.

use std::io::Read;

use super::Row;
use super::cells::{Cells, closing_quote};
use super::error::{Cause, FileError};
use super::lines::{Line, Lines, MAX_LINE_BYTES};
use super::score::Notation;

pub(super) struct Table {
    pub separator: char,
    pub text: usize,
    pub score: Option<usize>,
    pub width: usize,
    /// Whether the first lines were a plain list.
    pub is_list: bool,
    /// The names of the columns, if the file gives them.
    pub header: Vec<String>,
    /// The number of the line after the header.
    pub first_line: u64,
}

impl Table {
    /// Text and then a score, with no header.
    pub fn bare(separator: char) -> Self {
        Self { separator, text: 0, score: Some(1), width: 2, is_list: false, header: Vec::new(), first_line: 0 }
    }

    /// Whether a quoted cell goes on in the next line. In lists, and before a tab, an open quote is more likely stray.
    fn is_unfinished(&self, line: &str) -> bool {
        if self.is_list || !line.contains('"') {
            return false;
        }
        let cells = Cells::split(line, self.separator);
        cells.open_quote.is_some_and(|column| self.separator != '\t' || column + 1 == cells.len())
    }

    /// Adds the lines that a quoted cell runs over.
    pub fn complete(&self, line: &mut Line, lines: &mut Lines<impl Read>) -> Result<(), FileError> {
        while self.is_unfinished(&line.text) {
            let unclosed = Cause::OpenQuote(line.text.as_str().into()).at(line.number);
            let after_quote = loop {
                let Some(next) = lines.next()?.filter(|_| line.text.len() < MAX_LINE_BYTES) else {
                    return Err(unclosed);
                };
                line.text.extend(["\n", &next.text]);
                if let Some(at) = closing_quote(&next.text) {
                    break next.text[at + 1..].trim_start_matches(' ').chars().next();
                }
            };
            if after_quote.is_some_and(|c| c != self.separator) {
                return Err(unclosed);
            }
        }
        Ok(())
    }

    pub fn row(&self, line: &str, notation: &mut Notation) -> Result<Option<Row>, Cause> {
        let cells = Cells::split(line, self.separator);
        if cells.len() > self.width {
            return Err(Cause::ExtraCells(line.into(), self.width));
        }
        // Files that were joined repeat the header.
        if self.header.len() > 1 && cells.values.iter().eq(&self.header) {
            return Ok(None);
        }
        let score = notation.parse(self.score.map_or("", |column| cells.get(column)))?;
        Row::new(cells.get(self.text), score)
    }
}

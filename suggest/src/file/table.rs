//! Rows of cells. A plain list is a table whose second column is empty.

use std::io::Read;

use super::Row;
use super::cells::{Cells, closing_quote};
use super::error::{Cause, FileError};
use super::lines::{Line, Lines, MAX_LINE_BYTES};
use super::score::Notation;

/// How many more lines a quoted cell may take in a table of one column.
const MAX_LIST_CELL_LINES: usize = 10;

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

    /// Whether a quoted cell goes on in the next line. Before a tab, an open quote is more likely stray.
    fn is_unfinished(&self, cells: &str) -> bool {
        if !cells.contains('"') {
            return false;
        }
        let cells = Cells::split(cells, self.separator);
        cells.open_quote.is_some_and(|column| self.separator != '\t' || column + 1 == cells.len())
    }

    /// In one column, a quote is stray unless another soon ends a line.
    fn closes_soon(&self, line: &Line, lines: &mut Lines<impl Read>) -> Result<bool, FileError> {
        for ahead in 0..MAX_LIST_CELL_LINES {
            let Some(next) = lines.peek(ahead)? else { break };
            let Some(at) = closing_quote(&next.text) else { continue };
            let ends_line = next.text[at + 1..].chars().all(|c| c == ' ' || c == self.separator);
            let may_be_inches = next.text[..at].ends_with(|c: char| c.is_ascii_digit());
            return if ends_line && may_be_inches { Err(line.refuse(Cause::OpenQuote)) } else { Ok(ends_line) };
        }
        Ok(false)
    }

    /// Adds the lines that a quoted cell runs over. Each is split once, however long the row grows.
    pub fn complete(&self, line: &mut Line, lines: &mut Lines<impl Read>) -> Result<(), FileError> {
        let is_plain = self.is_list && self.header.is_empty();
        if is_plain || !self.is_unfinished(&line.text) || (self.is_list && !self.closes_soon(line, lines)?) {
            return Ok(());
        }
        let unclosed = line.refuse(Cause::OpenQuote);
        while let Some(next) = lines.next()?.filter(|_| line.text.len() < MAX_LINE_BYTES) {
            line.text.extend(["\n", &next.text]);
            let Some(at) = closing_quote(&next.text) else { continue };
            let after_quote = next.text[at + 1..].trim_start_matches(' ');
            match after_quote.strip_prefix(self.separator) {
                Some(rest) if self.is_unfinished(rest) => {}
                None if !after_quote.is_empty() => break,
                _ => return Ok(()),
            }
        }
        Err(unclosed)
    }

    pub fn row(&self, line: &str, notation: &mut Notation) -> Result<Option<Row>, Cause> {
        let cells = Cells::split(line, self.separator);
        if cells.len() > self.width {
            return Err(Cause::ExtraCells(line.into(), self.width));
        }
        // Files that were joined repeat the header.
        if cells.values.iter().eq(&self.header) {
            return Ok(None);
        }
        let score = notation.parse(self.score.map_or("", |column| cells.get(column)))?;
        Row::new(cells.get(self.text), score)
    }
}

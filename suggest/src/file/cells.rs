//! Splitting a row into cells.
//!
//! Real files hold stray quotes, as in `6" x 9" speakers` and `"best" laptop`, which a CSV parser would drop or let
//! swallow the rows below. Here quotes only count where they enclose a whole cell.

use std::borrow::Cow;

use smallvec::SmallVec;

pub(super) struct Cells<'a> {
    /// Trimmed, and without the empty ones at the end.
    pub values: SmallVec<[Cow<'a, str>; 4]>,
    /// The first column that starts with a quote that is not closed on this line.
    pub open_quote: Option<usize>,
}

impl<'a> Cells<'a> {
    pub fn split(line: &'a str, separator: char) -> Self {
        let mut cells = Self { values: SmallVec::new(), open_quote: None };
        let mut rest = Some(line);
        while let Some(text) = rest {
            let (value, after) = cells.quoted(text, separator).unwrap_or_else(|| match text.split_once(separator) {
                Some((cell, after)) => (cell.trim().into(), Some(after)),
                None => (text.trim().into(), None),
            });
            cells.values.push(value);
            rest = after;
        }
        while cells.values.last().is_some_and(|last| last.is_empty()) {
            cells.values.pop();
        }
        cells
    }

    /// The quoted cell at the start of `text`, and what follows its separator.
    fn quoted(&mut self, text: &'a str, separator: char) -> Option<(Cow<'a, str>, Option<&'a str>)> {
        let inside = text.trim_start_matches(' ').strip_prefix('"')?;
        let Some(end) = closing_quote(inside) else {
            self.open_quote.get_or_insert(self.values.len());
            return None;
        };
        let after = match inside[end + 1..].trim_start_matches(' ') {
            "" => None,
            after => Some(after.strip_prefix(separator)?),
        };
        Some((inside[..end].trim().replace("\"\"", "\"").into(), after))
    }

    /// Empty, if the row is shorter.
    pub fn get(&self, column: usize) -> &str {
        self.values.get(column).map_or("", |value| value)
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }
}

/// The first quote that is not doubled.
pub(super) fn closing_quote(text: &str) -> Option<usize> {
    let mut from = 0;
    loop {
        let at = from + text[from..].find('"')?;
        if !text[at + 1..].starts_with('"') {
            return Some(at);
        }
        from = at + 2;
    }
}

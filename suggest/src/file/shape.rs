//! What a line looks like, before the layout is known.

use super::cells::Cells;
use super::lines::Line;
use super::score::is_score;

pub(super) const SEPARATORS: [char; 4] = ['\t', ',', ';', '|'];
/// How many lines of title may stand above a header.
pub(super) const MAX_TITLE_LINES: usize = 10;

impl Line {
    pub fn is_split(&self, separator: char) -> bool {
        Cells::split(&self.text, separator).len() > 1
    }

    pub fn is_scored(&self, separator: char) -> bool {
        let cells = Cells::split(&self.text, separator);
        cells.len() == 2 && is_score(cells.get(1))
    }

    /// One cell, and then empty ones.
    pub fn is_padded(&self, separator: char) -> bool {
        self.text.trim_end_matches(' ').ends_with(separator) && !self.is_split(separator)
    }

    /// In prose a space follows a comma. In a table it seldom does.
    pub fn is_prose(&self, separator: char) -> bool {
        separator != '\t' && self.text.split(separator).skip(1).any(|after| after.starts_with(' '))
    }

    /// What follows the last comma, if that may be a decimal mark, as in `dây điện 1,5`.
    pub fn decimals(&self) -> Option<&str> {
        let (before, after) = self.text.trim_end().rsplit_once(',')?;
        let is_digit = |c: char| c.is_ascii_digit();
        (before.ends_with(is_digit) && !after.is_empty() && after.chars().all(is_digit)).then_some(after)
    }
}

/// Whether `test` holds for two lines or more, and for two in three.
pub(super) fn most(lines: &[Line], test: impl Fn(&Line) -> bool) -> bool {
    let count = lines.iter().filter(|line| test(line)).count();
    count >= 2 && 3 * count >= 2 * lines.len()
}

//! Telling a plain list from rows of text and score, where no header says which it is.

use super::Columns;
use super::cells::Cells;
use super::error::{Cause, FileError};
use super::lines::Line;
use super::names::{Names, is_only_a_name};
use super::score::is_score;
use super::shape::{MAX_TITLE_LINES, SEPARATORS, most};
use super::table::Table;

/// `sample` is not empty.
pub(super) fn table(sample: &[Line], columns: &Columns) -> Result<Table, FileError> {
    let first = &sample[0];
    let bare =
        |separator, is_list| Table { score: columns.score.is_none().then_some(1), is_list, ..Table::bare(separator) };
    let has_tabs = sample.iter().any(|line| line.is_split('\t'));
    if has_title(sample, columns) {
        return Err(first.refuse(Cause::TitleOrPhrase));
    }
    for separator in SEPARATORS.into_iter().filter(|&separator| has_tabs == (separator == '\t')) {
        let scored = || sample.iter().filter(|line| line.is_scored(separator));
        if !most(sample, |line| line.is_scored(separator) || line.is_padded(separator)) {
            if !has_tabs && most(sample, |line| is_row(line, separator)) {
                return Err(first.refuse(Cause::UnknownHeader));
            }
        } else if scored().next().is_none() {
            if !sample.iter().any(|line| line.is_split(separator)) {
                return Ok(bare(separator, true));
            }
        } else if separator == ',' && scored().all(|line| line.decimals().is_some()) {
            // Sizes have few decimals, and some have none. Otherwise the numbers may as well be scores.
            let are_sizes = scored().all(|line| line.decimals().is_some_and(|decimals| decimals.len() <= 2))
                && sample.iter().any(|line| !line.text.contains(','));
            return if are_sizes { Ok(bare('\t', true)) } else { Err(first.refuse(Cause::UnknownHeader)) };
        } else if first.is_split(separator) && !first.is_scored(separator) {
            return Err(first.refuse(Cause::HeaderOrRow));
        } else if only_the_top_lacks_scores(sample, separator) {
            return Err(first.refuse(Cause::TitleOrPhrase));
        } else {
            return Ok(bare(separator, false));
        }
    }
    Ok(bare('\t', !has_tabs))
}

/// Whether a line has cells, rather than punctuation.
fn is_row(line: &Line, separator: char) -> bool {
    let cells = Cells::split(&line.text, separator);
    // In `giày size 38, 39, 40` the numbers go on from the text.
    let has_numbers =
        || !cells.get(0).ends_with(|c: char| c.is_ascii_digit()) && cells.values.iter().any(|cell| is_score(cell));
    cells.len() > 1 && (!line.is_prose(separator) || has_numbers())
}

fn only_the_top_lacks_scores(sample: &[Line], separator: char) -> bool {
    // An open quote starts a cell that goes on below.
    let is_title =
        |line: &&Line| !line.text.contains(separator) && Cells::split(&line.text, separator).open_quote.is_none();
    let top = sample.iter().take_while(is_title).count();
    (1..=MAX_TITLE_LINES).contains(&top) && sample[top..].iter().all(|line| line.is_scored(separator))
}

/// Whether the first lines have no scores, and stand apart from a table or a lone usual name below them.
fn has_title(sample: &[Line], columns: &Columns) -> bool {
    let is_name = |line: &Line| Names::new([line.text.as_str()].into_iter()).text(columns).is_some();
    let pairs = sample.array_windows().take(MAX_TITLE_LINES).take_while(|[above, _]| !above.is_scored('\t'));
    pairs.enumerate().any(|(at, [above, below])| {
        let stands_apart = !above.is_right_above(below) || above.text.starts_with("# ");
        (stands_apart && (is_name(below) || below.is_scored('\t'))) || (at == 0 && is_only_a_name(&below.text))
    })
}

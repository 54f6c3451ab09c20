//! Recognising columns by their names.

use super::Columns;
use crate::Folded;

/// In order of preference, as [`simplified`] writes them.
#[rustfmt::skip]
const TEXT: &[&str] = &[
    "phrase", "phrases", "suggestion", "suggestions", "text", "query", "queries", "searchquery", "topqueries",
    "keyword", "keywords", "searchterm", "searchterms", "term", "terms", "tukhoa", "cumtu", "search",
    "productname", "producttitle", "tensanpham", "name", "title", "product", "word",
];
#[rustfmt::skip]
const SCORE: &[&str] = &[
    "score", "weight", "popularity", "count", "frequency", "freq", "searches", "totalsearches", "searchcount",
    "searchvolume", "avgmonthlysearches", "volume", "luottimkiem", "luottim", "solan", "soluong", "tansuat", "diem",
    "hits", "clicks", "views", "impressions", "sold", "sales",
];
/// Numbers that say nothing of popularity.
const NOT_SCORES: &[&str] = &["", "id", "productid", "sku", "no", "stt", "index", "price", "gia", "year"];

const TOTAL: &[&str] = &["total", "totals", "grandtotal", "sum", "tong", "tongcong"];

/// Whether a spreadsheet might put this before the sum of a column.
pub(super) fn is_total(text: &str) -> bool {
    TOTAL.contains(&simplified(text).as_str())
}

/// Without case, marks, spaces or punctuation: `Search_Term` and `Từ khóa` are usual names too.
fn simplified(name: &str) -> String {
    Folded::new(name).as_str().replace(' ', "")
}

/// The names in a header, or the fields of a JSON object.
pub(super) struct Names<'a> {
    written: Vec<&'a str>,
    simplified: Vec<String>,
}

impl<'a> Names<'a> {
    pub fn new(names: impl Iterator<Item = &'a str>) -> Self {
        let written: Vec<_> = names.collect();
        Self { simplified: written.iter().map(|name| simplified(name)).collect(), written }
    }

    pub fn text(&self, columns: &Columns) -> Option<usize> {
        self.find(columns.text.as_deref(), TEXT)
    }

    pub fn score(&self, columns: &Columns) -> Option<usize> {
        self.find(columns.score.as_deref(), SCORE)
    }

    pub fn rules_out_scores(&self, column: usize) -> bool {
        NOT_SCORES.contains(&self.simplified[column].as_str())
    }

    fn find(&self, named: Option<&str>, usual: &[&str]) -> Option<usize> {
        let position = |name: &str| self.simplified.iter().position(|own| own == name && !own.is_empty());
        match named {
            Some("") => None,
            Some(name) => self.written.iter().position(|&own| own == name).or_else(|| position(&simplified(name))),
            None => usual.iter().find_map(|name| position(name)),
        }
    }
}

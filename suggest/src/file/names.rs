//! Recognising columns by their names.

use super::Columns;
use crate::Folded;

/// In order of preference, as [`simplified`] writes them.
#[rustfmt::skip]
const TEXT: &[&str] = &[
    "phrase", "phrases", "suggestion", "suggestions", "text", "query", "queries", "searchquery", "topqueries",
    "keyword", "keywords", "searchterm", "searchterms", "term", "terms", "tukhoa", "tukhoatimkiem", "cumtu",
    "cumtutimkiem", "search", "productname", "producttitle", "tensanpham", "name", "title", "product", "sanpham", "word",
];
/// The usual text names that people also search for.
const EVERYDAY: &[&str] = &["text", "term", "terms", "search", "name", "title", "product", "sanpham", "word"];
#[rustfmt::skip]
const SCORE: &[&str] = &[
    "score", "popularity", "count", "frequency", "freq", "searches", "totalsearches", "numsearches", "numberofsearches",
    "searchcount", "querycount", "eventcount", "searchvolume", "avgmonthlysearches", "luottimkiem", "soluottimkiem",
    "solantimkiem", "luottim", "soluottim", "soluot", "luot", "solan", "tansuat", "hits", "clicks", "views", "luotxem",
    "impressions", "sold", "unitssold", "quantitysold", "sales", "daban", "soluongdaban", "soluongban", "luotban",
];
/// Scores in a list of keywords, but grams, litres, stock or stars in a list of goods.
const MEASURES: &[&str] = &["weight", "volume", "soluong", "diem"];
/// Columns that only a list of goods has.
const GOODS: &[&str] = &["price", "gia", "giaban", "dongia", "sku", "barcode", "stock", "tonkho", "masp", "masanpham"];
/// Other columns that say nothing of popularity.
#[rustfmt::skip]
const NOT_SCORES: &[&str] = &[
    "no", "stt", "index", "ma", "nam", "thang", "ngay", "month", "time", "timestamp", "createdat", "updatedat", "ean",
    "upc", "gtin", "isbn", "size", "category", "danhmuc", "brand", "thuonghieu", "url", "description", "mota", "notes",
];
const NOT_SCORE_ENDINGS: &[&str] = &["id", "price", "code", "year", "date"];

const TOTAL: &[&str] = &["total", "totals", "grandtotal", "sum", "tong", "tongcong", "tongso", "tatca"];

/// Whether this is a usual text name that is hardly ever a phrase.
pub(super) fn is_only_a_name(text: &str) -> bool {
    let name = simplified(text);
    TEXT.contains(&name.as_str()) && !EVERYDAY.contains(&name.as_str())
}

/// Whether a column of this name is known to hold something other than scores.
pub(super) fn rules_out_scores(name: &str) -> bool {
    let name = simplified(name);
    [GOODS, NOT_SCORES].iter().any(|names| names.contains(&name.as_str()))
        || NOT_SCORE_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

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
        let are_goods = || self.simplified.iter().any(|name| GOODS.contains(&name.as_str()));
        let named = columns.score.as_deref();
        self.find(named, SCORE).or_else(|| self.find(named, MEASURES).filter(|_| !are_goods()))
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

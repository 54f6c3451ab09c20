//! Long product names, as a marketplace's sellers write them.

use anyhow::Result;
use rand::{RngExt, rngs::StdRng};
use suggest::{Row, cut_at_word};

use super::{
    Seen,
    words::{self, Vocabulary, pick},
};

const FEWEST_CHARS: usize = 80;
const MOST_CHARS: usize = 150;
const AMOUNTS: &[&str] =
    &["1", "2", "4", "5", "8", "12", "15.6", "16", "24", "27", "32", "64", "65", "128", "144", "256", "500", "512"];
const UNITS: &[&str] = &["GB", "GB", "GB", "TB", "W", "Hz", "mAh", "ml", "kg", "cm", "mm", " inch"];
const CLAIMS: &[&str] =
    &["chính hãng", "cao cấp", "giá rẻ", "không dây", "bảo hành 12 tháng", "nhập khẩu", "màu đen", "Pro", "Plus"];

pub fn invent(size: usize, rng: &mut StdRng) -> impl Iterator<Item = Result<Row>> {
    let (catalog, mut seen) = (Catalog::new(rng), Seen::default());
    (0..size).map(move |_| seen.first_new(|| catalog.product(rng)))
}

struct Catalog {
    terms: Vocabulary,
    categories: Vocabulary,
    brands: Vocabulary,
    series: Vocabulary,
}

impl Catalog {
    fn new(rng: &mut StdRng) -> Self {
        let terms = words::terms(rng);
        let categories = Vocabulary::new(1500, rng, |rng| capitalized(&[terms.draw(rng), terms.draw(rng)].join(" ")));
        let [brands, series] =
            [8000, 60_000].map(|size| Vocabulary::new(size, rng, |rng| capitalized(&words::name(rng))));
        Self { terms, categories, brands, series }
    }

    fn product(&self, rng: &mut StdRng) -> Row {
        let start = [&self.categories, &self.brands, &self.series].map(|words| words.draw(rng));
        let mut name = format!("{} {}", start.join(" "), words::model_code(rng));
        // The last detail overshoots, so the aim stays short of the limit.
        let length = rng.random_range(FEWEST_CHARS..MOST_CHARS - 25);
        while name.chars().count() < length {
            name.push(' ');
            name.push_str(&self.detail(rng));
        }
        // Zipf's law: the score of a random rank among a million.
        let score = (1e6 / rng.random_range(10.0..1e6_f64)).floor();
        Row { text: cut_at_word(&name, MOST_CHARS).to_owned(), score }
    }

    fn detail(&self, rng: &mut StdRng) -> String {
        let mut size = || [pick(AMOUNTS, rng), pick(UNITS, rng)].concat();
        let sizes = [size(), size()];
        match rng.random_range(0..20) {
            0..8 => self.terms.draw(rng).into(),
            8..12 => self.series.draw(rng).into(),
            12..15 => sizes[0].clone(),
            15 => format!("({})", sizes.join("/")),
            16 => words::model_code(rng),
            _ => pick(CLAIMS, rng).into(),
        }
    }
}

fn capitalized(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

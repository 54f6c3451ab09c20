//! What shoppers type: prefixes of phrases, half of them without accents.

use anyhow::Result;
use rand::{RngExt, rngs::StdRng, seq::SliceRandom};
use suggest::{Folded, Row};

use super::require_phrases;

const QUERIES: usize = 500_000;

/// Hot traffic draws phrases by score. Cold traffic draws them uniformly, which defeats a cache.
/// The rows are read twice instead of being held in memory.
pub fn hot_and_cold<Rows>(rows: impl Fn() -> Result<Rows>, rng: &mut StdRng) -> Result<[Vec<String>; 2]>
where
    Rows: Iterator<Item = Result<Row>>,
{
    let (mut count, mut scores) = (0, 0.0);
    for row in rows()? {
        (count, scores) = (count + 1, scores + row?.score);
    }
    require_phrases(count)?;
    let [mut hot, mut cold] = [scores, count as f64].map(|total| Draws::new(total, rng));
    for row in rows()? {
        let Row { text, score } = row?;
        hot.offer(&text, score, rng);
        cold.offer(&text, 1.0, rng);
    }
    Ok([hot, cold].map(|Draws { mut queries, .. }| {
        queries.shuffle(rng);
        queries
    }))
}

/// Random points on a line where the phrases lie end to end, each as long as its weight.
struct Draws {
    /// The nearest is last.
    points: Vec<f64>,
    reached: f64,
    queries: Vec<String>,
}

impl Draws {
    fn new(total: f64, rng: &mut StdRng) -> Self {
        let mut points: Vec<f64> = (0..QUERIES).map(|_| total * rng.random::<f64>()).collect();
        points.sort_by(|a, b| b.total_cmp(a));
        Self { points, reached: 0.0, queries: Vec::new() }
    }

    fn offer(&mut self, text: &str, weight: f64, rng: &mut StdRng) {
        self.reached += weight;
        while self.points.pop_if(|point| *point <= self.reached).is_some() {
            self.queries.push(type_some_of(text, rng));
        }
    }
}

fn type_some_of(text: &str, rng: &mut StdRng) -> String {
    let typed: String = text.chars().take(rng.random_range(2..=text.chars().count().max(2))).collect();
    if rng.random() { typed } else { fold_typed(&typed) }
}

/// Keeps a space at the end, which says that the last word is complete.
pub fn fold_typed(text: &str) -> String {
    [Folded::new(text).as_str(), if text.ends_with(' ') { " " } else { "" }].concat()
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn hot_traffic_follows_the_scores_and_cold_traffic_does_not() {
        let rows =
            || Ok([("đá", 9.0), ("xe", 1.0)].into_iter().map(|(text, score)| Ok(Row { text: text.into(), score })));
        let traffic = hot_and_cold(rows, &mut StdRng::seed_from_u64(1)).unwrap();
        let percents = traffic.map(|queries| {
            ["đá", "da", "xe"].map(|text| (queries.iter().filter(|query| *query == text).count() + 2500) / 5000)
        });
        assert_eq!(percents, [[45, 45, 10], [25, 25, 50]]);
    }
}

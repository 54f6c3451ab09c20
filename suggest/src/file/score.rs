//! Scores as people write them: `1234.5`, `1,234.5`, `1.234,5`, `1 234` or `1e3`.

use super::error::Cause;

/// So many scores with three digits after the mark, among whole numbers under 1,000, are no coincidence.
const GROUPING_EVIDENCE: usize = 5;

/// Which of `.` and `,` is the decimal mark of a file. Only other scores can tell what `1.234` means.
#[derive(Clone, Copy, Default)]
pub(super) struct Notation {
    decimal_mark: Option<char>,
}

impl Notation {
    pub fn of(sample: Vec<String>) -> Self {
        let readings: Vec<_> = sample.iter().map(|score| Readings::of(score)).collect();
        let proven = readings.iter().find_map(Readings::proven_mark);
        Self { decimal_mark: proven.or_else(|| mark_by_grouping(&sample, &readings)) }
    }

    /// Nothing, for an empty cell.
    pub fn parse(&mut self, score: &str) -> Result<Option<f64>, Cause> {
        if score.is_empty() {
            return Ok(None);
        }
        let readings = Readings::of(score);
        self.decimal_mark = self.decimal_mark.or(readings.proven_mark());
        let value = match (readings.point, readings.comma, self.decimal_mark) {
            (None, None, _) => return Err(Cause::BadScore(score.into())),
            (point, comma, _) if point == comma => point,
            (_, _, None) => return Err(Cause::AmbiguousScore(score.into())),
            (point, _, Some('.')) => point,
            (_, comma, Some(_)) => comma,
        };
        value.map(Some).ok_or_else(|| Cause::MixedScores(score.into()))
    }
}

pub(super) fn is_score(cell: &str) -> bool {
    let readings = Readings::of(cell);
    readings.point.or(readings.comma).is_some()
}

/// The value under each decimal mark.
struct Readings {
    point: Option<f64>,
    comma: Option<f64>,
}

impl Readings {
    fn of(score: &str) -> Self {
        if let Ok(whole) = score.parse::<u64>() {
            return Self { point: Some(whole as f64), comma: Some(whole as f64) };
        }
        Self { point: read(score, '.', ','), comma: read(score, ',', '.') }
    }

    fn proven_mark(&self) -> Option<char> {
        match (self.point, self.comma) {
            (Some(_), None) => Some('.'),
            (None, Some(_)) => Some(','),
            _ => None,
        }
    }
}

/// In `12,100`, `9,900`, `880`, the comma appears just where a number reaches a thousand. And what writes `880` without
/// decimals would not end a decimal in 0. Beside `2` and `3` alone, `1.250` may well be of their size.
fn mark_by_grouping(sample: &[String], readings: &[Readings]) -> Option<char> {
    let (whole, marked): (Vec<_>, Vec<_>) =
        readings.iter().filter(|r| r.point.is_some()).partition(|r| r.point == r.comma);
    let ends_in_zero = sample.iter().zip(readings).any(|(score, r)| r.point != r.comma && score.ends_with('0'));
    let fits = whole.iter().any(|r| r.point >= Some(100.0)) && whole.iter().all(|r| r.point < Some(1000.0));
    if !fits || !(ends_in_zero || marked.len() >= GROUPING_EVIDENCE) {
        return None;
    }
    let groups_by_comma = |readings: &Readings| readings.point > readings.comma;
    let first = groups_by_comma(marked.first()?);
    marked.iter().all(|readings| groups_by_comma(readings) == first).then_some(if first { '.' } else { ',' })
}

fn read(score: &str, decimal_mark: char, group_mark: char) -> Option<f64> {
    let (whole, fraction) = score.split_once(decimal_mark).unwrap_or((score, ""));
    let groups: Vec<&str> =
        whole.split(|c: char| c == group_mark || c.is_whitespace() || matches!(c, '\'' | '’')).collect();
    if let [first, middle @ .., last] = groups.as_slice() {
        // India groups by two, except for the last three digits.
        let sound = (1..=3).contains(&first.len()) && middle.iter().all(|group| matches!(group.len(), 2 | 3));
        if !sound || first.starts_with('0') || last.len() != 3 || !groups.concat().bytes().all(|b| b.is_ascii_digit()) {
            return None;
        }
    }
    let plain = if fraction.is_empty() { groups.concat() } else { format!("{}.{fraction}", groups.concat()) };
    plain.parse().ok().and_then(valid)
}

/// Far above any count, and low enough that no sum of scores overflows.
const MAX_SCORE: f64 = 1e100;

pub(super) fn valid(score: f64) -> Option<f64> {
    (0.0..=MAX_SCORE).contains(&score).then_some(score.abs())
}

//! JSON Lines.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::error::Cause;
use super::lines::Line;
use super::names::{Names, rules_out_scores};
use super::score::{Notation, is_score, valid};
use super::{Columns, Row};

/// The fields of one line that matter. A missing score is null.
pub(super) struct Fields {
    text: Value,
    pub score: Value,
    pub has_score: bool,
}

impl Fields {
    pub fn parse(line: &str, columns: &Columns) -> Result<Self, Cause> {
        let object: Map<String, Value> = serde_json::from_str(line).map_err(|error| {
            // Each line is parsed alone, so the parser's own line number would mislead.
            Cause::BadJson(line.into(), error.to_string().replace(" at line 1 column ", " at column "))
        })?;
        let names = Names::new(object.keys().map(String::as_str));
        let field = |number: Option<usize>| object.values().nth(number?).cloned();
        let text = field(names.text(columns)).ok_or_else(|| Cause::NoTextField(line.into()))?;
        let score = field(names.score(columns));
        Ok(Self { text, has_score: score.is_some(), score: score.unwrap_or_default() })
    }
}

/// A field other than the text that mostly holds numbers, and may be the scores.
pub(super) fn numeric_field(sample: &[Line], columns: &Columns) -> Option<String> {
    let mut leads = BTreeMap::<String, isize>::new();
    for object in sample.iter().filter_map(|line| serde_json::from_str::<Map<String, Value>>(&line.text).ok()) {
        let text = Names::new(object.keys().map(String::as_str)).text(columns);
        for (_, (name, value)) in object.into_iter().enumerate().filter(|(field, _)| Some(*field) != text) {
            *leads.entry(name).or_default() += match value {
                Value::Null => 0,
                Value::Number(_) => 1,
                Value::String(value) if is_score(value.trim()) => 1,
                _ => -1,
            };
        }
    }
    leads.into_iter().find(|(name, lead)| *lead > 0 && !rules_out_scores(name)).map(|(name, _)| name)
}

pub(super) fn row(line: &str, columns: &Columns, notation: &mut Notation) -> Result<Option<Row>, Cause> {
    let Fields { text, score, .. } = Fields::parse(line, columns)?;
    let score = match score {
        Value::Null => None,
        Value::String(score) => notation.parse(score.trim())?,
        other => {
            Some(other.as_f64().and_then(valid).ok_or_else(|| Cause::BadScore(other.to_string().as_str().into()))?)
        }
    };
    match text {
        Value::Null => Ok(None),
        Value::String(text) => Row::new(&text, score),
        Value::Number(number) => Row::new(&number.to_string(), score),
        _ => Err(Cause::NoTextField(line.into())),
    }
}

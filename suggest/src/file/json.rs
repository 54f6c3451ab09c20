//! JSON Lines.

use serde_json::{Map, Value};

use super::error::Cause;
use super::names::Names;
use super::score::{Notation, valid};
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

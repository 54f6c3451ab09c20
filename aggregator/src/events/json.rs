//! Values inside a JSON record, found by pointer. Producers differ on whether numbers and flags are quoted.

use serde_json::Value;

use super::Malformed;

/// Kafka's own default limit for a record is a sixteenth of this.
const MAX_RECORD_BYTES: usize = 16 << 20;

/// The record as text, without a byte order mark or the space around it.
pub fn text(bytes: &[u8]) -> Result<&str, Malformed> {
    if bytes.len() > MAX_RECORD_BYTES {
        return Err(Malformed("the record is over 16 MiB".into()));
    }
    let text = str::from_utf8(bytes).map_err(|_| Malformed("the record is not UTF-8".into()))?;
    Ok(text.trim_start_matches('\u{feff}').trim())
}

pub struct Object(Value);

impl Object {
    pub fn parse(text: &str) -> Result<Self, Malformed> {
        match serde_json::from_str(text) {
            Ok(object @ Value::Object(_)) => Ok(Self(object)),
            Ok(_) => Err(Malformed("the record is not a JSON object".into())),
            Err(error) => Err(Malformed(format!("the record is not valid JSON: {error}"))),
        }
    }

    /// A null or an empty string counts as absent.
    fn get(&self, pointer: &str) -> Option<&Value> {
        let found = match pointer.strip_prefix('/') {
            // The usual case, for which `pointer` would allocate twice.
            Some(name) if !name.contains(['/', '~']) => self.0.get(name),
            _ => self.0.pointer(pointer),
        };
        found.filter(|value| !value.is_null() && value.as_str() != Some(""))
    }

    pub fn text(&self, pointer: &str) -> Result<Option<String>, Malformed> {
        self.read(pointer, "text or a number", |value| match value {
            Value::String(text) => Some(text.clone()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        })
    }

    pub fn amount(&self, pointer: &str) -> Result<Option<f64>, Malformed> {
        self.read(pointer, "a number from 0 to 1e15", |value| {
            value.as_f64().or_else(|| value.as_str()?.parse().ok()).filter(|amount| (0.0..=1e15).contains(amount))
        })
    }

    pub fn flag(&self, pointer: &str) -> Result<Option<bool>, Malformed> {
        self.read(pointer, "true or false", |value| match value.as_u64() {
            Some(bit @ (0 | 1)) => Some(bit == 1),
            _ => value.as_bool().or_else(|| value.as_str()?.parse().ok()),
        })
    }

    fn read<T>(&self, pointer: &str, kind: &str, read: impl Fn(&Value) -> Option<T>) -> Result<Option<T>, Malformed> {
        let wrong = || Malformed(format!("{pointer} is not {kind}"));
        self.get(pointer).map(|value| read(value).ok_or_else(wrong)).transpose()
    }
}

pub fn missing(pointer: &str) -> Malformed {
    Malformed(format!("{pointer} is missing or empty"))
}

//! A length of time as people write it in a manifest.

use std::{borrow::Cow, fmt, time::Duration};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

/// A length of time above zero, such as `5s`, `1h30m` or `14d`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Period(Duration);

impl Period {
    pub const fn from_secs(seconds: u64) -> Self {
        Self(Duration::from_secs(seconds))
    }

    pub const fn duration(self) -> Duration {
        self.0
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let millis = self.0.as_millis();
        let (size, unit) = [(86_400_000, "d"), (3_600_000, "h"), (60_000, "m"), (1_000, "s")]
            .into_iter()
            .find(|(size, _)| millis.is_multiple_of(*size))
            .unwrap_or((1, "ms"));
        write!(f, "{}{unit}", millis / size)
    }
}

impl TryFrom<String> for Period {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match humantime::parse_duration(&text) {
            Ok(duration) if duration >= Duration::from_millis(1) => Ok(Self(duration)),
            _ => Err(format!("{text:?} is not a length of time such as 5s, 10m or 14d")),
        }
    }
}

impl From<Period> for String {
    fn from(period: Period) -> Self {
        period.to_string()
    }
}

impl JsonSchema for Period {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Period".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        // Go prints an hour as 1h0m0s, so zero parts are allowed as long as one part is not.
        let (any, above_zero) = ("([0-9]{1,6}(ms|s|m|h|d|w))*", "[1-9][0-9]{0,5}(ms|s|m|h|d|w)");
        json_schema!({"type": "string", "maxLength": 32, "pattern": format!("^{any}{above_zero}{any}$")})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn is_written_in_its_largest_whole_unit() {
        for (typed, written) in
            [("14d", "14d"), ("2w", "14d"), ("1h30m", "90m"), ("1h0m0s", "1h"), ("1500ms", "1500ms")]
        {
            assert_eq!(Period::try_from(typed.to_owned()).unwrap().to_string(), written);
        }
    }

    #[test]
    fn refuses_zero_and_nonsense() {
        for typed in ["0s", "", "5", "soon", "-1s"] {
            assert!(Period::try_from(typed.to_owned()).is_err(), "{typed}");
        }
    }
}

//! Short fingerprints of values.

use serde::Serialize;

/// The same for equal values, in any process and any release.
pub fn digest(value: &impl Serialize) -> String {
    let mut json = serde_json::json!(value);
    json.sort_all_objects();
    blake3::hash(json.to_string().as_bytes()).to_hex()[..16].to_owned()
}

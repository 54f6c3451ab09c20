//! The path and the body of a call that blocks or promotes.

use serde::de::DeserializeOwned;
use suggest::{Folded, tidy};

use super::{Refusal, Reply};

/// The same limit as in the resource.
const MAX_CHARS: usize = 200;

pub fn words(text: &str) -> Reply<String> {
    let text = tidy(text);
    if text.chars().count() > MAX_CHARS {
        return Err(Refusal::bad_request(format!("a term or a phrase may have {MAX_CHARS} characters here")));
    }
    if Folded::new(&text).is_empty() {
        return Err(Refusal::bad_request(format!("{text:?} has no letter or digit")));
    }
    Ok(text)
}

pub fn options<T: Default + DeserializeOwned>(body: &[u8]) -> Reply<T> {
    match body.trim_ascii() {
        [] => Ok(T::default()),
        json => serde_json::from_slice(json).map_err(|error| Refusal::bad_request(format!("the body: {error}"))),
    }
}

//! The query string of a request for suggestions.

use std::{borrow::Cow, num::IntErrorKind};

use suggest::MAX_SUGGESTIONS;

const MAX_QUERY_CHARS: usize = 1000;

#[derive(Debug, PartialEq)]
pub struct Request<'a> {
    pub query: Cow<'a, str>,
    pub limit: usize,
    pub highlight: bool,
}

impl<'a> Request<'a> {
    /// The error is the reason to give the caller.
    pub fn parse(query_string: &'a str) -> Result<Self, &'static str> {
        let (mut query, mut limit, mut highlight) = (None, MAX_SUGGESTIONS, false);
        for (name, value) in form_urlencoded::parse(query_string.as_bytes()) {
            match &*name {
                "q" => query = Some(value),
                "limit" => limit = parse_limit(&value)?,
                "highlight" => highlight = parse_flag(&value)?,
                _ => {}
            }
        }
        let query = query.ok_or("the parameter q is missing")?;
        if query.len() > MAX_QUERY_CHARS && query.chars().count() > MAX_QUERY_CHARS {
            return Err("q has more than 1000 characters");
        }
        Ok(Self { query, limit, highlight })
    }
}

fn parse_limit(text: &str) -> Result<usize, &'static str> {
    match text.parse::<isize>().map_err(|error| *error.kind()) {
        Ok(limit) => Ok(limit.clamp(1, MAX_SUGGESTIONS as isize) as usize),
        Err(IntErrorKind::Empty | IntErrorKind::PosOverflow) => Ok(MAX_SUGGESTIONS),
        Err(IntErrorKind::NegOverflow) => Ok(1),
        Err(_) => Err("limit is not a whole number"),
    }
}

fn parse_flag(text: &str) -> Result<bool, &'static str> {
    match text {
        "true" | "True" | "1" => Ok(true),
        "false" | "False" | "0" | "" => Ok(false),
        _ => Err("highlight is neither true nor false"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_browsers_send() {
        for (query_string, query, limit, highlight) in [
            ("q=ao%20th", "ao th", 10, false),
            ("q=%C3%A1o+&limit=3&highlight=true&_=1", "áo ", 3, true),
            ("q=c%2B%2B&limit=0", "c++", 1, false),
            ("limit=-4&q=", "", 1, false),
            ("q=a&limit=99999999999999999999999", "a", 10, false),
            ("q=%FF%&limit=", "\u{fffd}%", 10, false),
        ] {
            assert_eq!(Request::parse(query_string), Ok(Request { query: query.into(), limit, highlight }));
        }
    }

    #[test]
    fn names_what_is_wrong() {
        assert_eq!(Request::parse("limit=3"), Err("the parameter q is missing"));
        assert_eq!(Request::parse("q=ao&limit=ten"), Err("limit is not a whole number"));
        assert_eq!(Request::parse("q=ao&highlight=yes"), Err("highlight is neither true nor false"));
    }

    #[test]
    fn limits_characters_rather_than_bytes() {
        assert!(Request::parse(&format!("q={}", "ầ".repeat(1000))).is_ok());
        assert_eq!(Request::parse(&format!("q={}", "a".repeat(1001))), Err("q has more than 1000 characters"));
    }
}

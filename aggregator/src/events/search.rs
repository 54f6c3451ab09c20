//! A record of the search topic.

use std::{borrow::Cow, sync::LazyLock};

use api::SearchFields;
use regex::Regex;

use super::{
    Malformed,
    json::{self, Object},
};

static JSON_MEMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"["'][\w.$@-]+\\*["']\s*:"#).expect("the pattern is valid"));

#[derive(Debug, PartialEq)]
pub struct Search<'a> {
    pub query: Cow<'a, str>,
    pub user: Option<String>,
    pub found_nothing: bool,
}

pub fn parse<'a>(value: Option<&'a [u8]>, fields: &SearchFields) -> Result<Search<'a>, Malformed> {
    let text = json::text(value.unwrap_or_default())?;
    if text.starts_with('{') {
        let object = Object::parse(text)?;
        return Ok(Search {
            query: object.text(&fields.query)?.ok_or_else(|| json::missing(&fields.query))?.into(),
            user: object.text(&fields.user)?,
            found_nothing: object.amount(&fields.results)? == Some(0.0),
        });
    }
    if text.is_empty() {
        return Err(Malformed("the record is empty".into()));
    }
    // Avro and Protobuf often happen to be valid UTF-8, and would be learned with the user's id inside.
    if text.chars().any(|c| c.is_control() && !c.is_whitespace()) {
        return Err(Malformed("the record is binary, not text or JSON".into()));
    }
    // So would an array of events, a line of an indented one, or one that was encoded twice.
    if JSON_MEMBER.is_match(text) {
        return Err(Malformed("the record looks like JSON, but is not one object on one line".into()));
    }
    Ok(Search { query: text.into(), user: None, found_nothing: false })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_plain_and_json_searches() {
        for (value, query, user, found_nothing) in [
            ("áo thun\r\n", "áo thun", None, false),
            ("tivi 55\": sony", "tivi 55\": sony", None, false),
            ("[Freeship] áo", "[Freeship] áo", None, false),
            (r#"{"query":"áo","user":"u1","results":120,"page":2}"#, "áo", Some("u1"), false),
            ("\u{feff} {\"query\":501,\"user\":7,\"results\":0}", "501", Some("7"), true),
            (r#"{"query":"áo","user":"","results":null}"#, "áo", None, false),
        ] {
            let expected = Search { query: query.into(), user: user.map(String::from), found_nothing };
            assert_eq!(parse(Some(value.as_bytes()), &SearchFields::default()), Ok(expected));
        }
    }

    #[test]
    fn follows_field_mappings() {
        let fields = SearchFields { query: "/event/term".into(), user: "/ids/0".into(), ..SearchFields::default() };
        let search = parse(Some(br#"{"event":{"term":"mu"},"ids":["a"]}"#), &fields).unwrap();
        assert_eq!((&*search.query, search.user.as_deref()), ("mu", Some("a")));
    }

    #[test]
    fn says_why_without_quoting_the_record() {
        for (value, reason) in [
            (&b"  "[..], "the record is empty"),
            (b"\xff\xfe", "the record is not UTF-8"),
            (b"\0\0\0\0\x01secret", "the record is binary"),
            (br#"{"query":"secret"#, "the record is not valid JSON"),
            (br#"[{"query":"a","user":"secret"}]"#, "the record looks like JSON"),
            (br#"  "user": "secret","#, "the record looks like JSON"),
            (br#""{\"user\":\"secret\"}""#, "the record looks like JSON"),
            (br#"{"user":"secret"}"#, "/query is missing"),
            (br#"{"query":"a","user":{"id":"secret"}}"#, "/user is not text or a number"),
            (br#"{"query":"a","results":"secret"}"#, "/results is not a number"),
        ] {
            let message = parse(Some(value), &SearchFields::default()).unwrap_err().to_string();
            assert!(message.starts_with(reason) && !message.contains("secret"), "{message}");
        }
    }
}

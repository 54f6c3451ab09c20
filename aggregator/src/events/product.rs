//! A record of the product topic.

use api::ProductFields;
use suggest::{MAX_PHRASE_CHARS, cut_at_word, tidy};

use super::{
    Malformed,
    json::{self, Object},
};

const MAX_ID_BYTES: usize = 10_000;

/// Its text is tidy, and an absent brand or category is empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Product {
    pub name: String,
    pub brand: String,
    pub category: String,
    pub weight: f64,
}

impl Product {
    pub fn text_bytes(&self) -> usize {
        self.name.len() + self.brand.len() + self.category.len()
    }
}

/// The product's id, and the product unless it is deleted.
pub fn parse(
    key: Option<&[u8]>,
    value: Option<&[u8]>,
    fields: &ProductFields,
) -> Result<(String, Option<Product>), Malformed> {
    let object = value.map(json::text).transpose()?.filter(|text| *text != "null").map(Object::parse).transpose()?;
    let id = match object.as_ref().map(|object| object.text(&fields.id)).transpose()?.flatten() {
        Some(id) => id,
        None => id_in_key(key.unwrap_or_default(), &fields.id)?,
    };
    if id.len() > MAX_ID_BYTES || id.contains('\0') {
        return Err(Malformed(format!("the product's id holds a NUL or is over {MAX_ID_BYTES} bytes")));
    }
    let Some(object) = object else { return Ok((id, None)) };
    if object.flag(&fields.deleted)? == Some(true) {
        return Ok((id, None));
    }
    let phrase = |pointer| Ok(object.text(pointer)?.map(|text| cut_at_word(&tidy(&text), MAX_PHRASE_CHARS).to_owned()));
    let product = Product {
        name: phrase(&fields.name)?.ok_or_else(|| json::missing(&fields.name))?,
        brand: phrase(&fields.brand)?.unwrap_or_default(),
        category: phrase(&fields.category)?.unwrap_or_default(),
        weight: object.amount(&fields.weight)?.unwrap_or(1.0),
    };
    Ok((id, Some(product)))
}

/// Kafka Connect writes a key as a JSON string or object, and a delete has nothing else to go by.
fn id_in_key(key: &[u8], pointer: &str) -> Result<String, Malformed> {
    let key = str::from_utf8(key).map_err(|_| Malformed("the record's key is not UTF-8".into()))?;
    let id = match Object::parse(key) {
        Ok(object) => {
            // A mapping may lead through an envelope that only the value has.
            let field = &pointer[pointer.rfind('/').unwrap_or(0)..];
            object.text(pointer)?.or(object.text(field)?).unwrap_or_else(|| key.to_owned())
        }
        Err(_) => serde_json::from_str(key).unwrap_or_else(|_| key.to_owned()),
    };
    if id.is_empty() { Err(json::missing(pointer)) } else { Ok(id) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(key: Option<&str>, value: Option<&str>) -> Result<(String, Option<Product>), Malformed> {
        parse(key.map(str::as_bytes), value.map(str::as_bytes), &ProductFields::default())
    }

    #[test]
    fn reads_a_product() {
        let value = r#"{"id":7,"name":" Áo\u0000  thun ","brand":"Coolmate","weight":"2.5","price":9}"#;
        let product = Product { name: "Áo thun".into(), brand: "Coolmate".into(), category: "".into(), weight: 2.5 };
        assert_eq!(read(Some("ignored"), Some(value)), Ok(("7".into(), Some(product))));
        assert_eq!(read(Some("p1"), Some(r#"{"name":"Mũ"}"#)).unwrap().0, "p1");
    }

    #[test]
    fn reads_each_form_of_a_delete() {
        for (key, value) in [
            (Some("p1"), None),
            (Some("p1"), Some("null")),
            (Some(r#""p1""#), None),
            (Some(r#"{"id":"p1"}"#), None),
            (None, Some(r#"{"id":"p1","deleted":true}"#)),
            (None, Some(r#"{"id":"p1","name":"Mũ","deleted":"true"}"#)),
        ] {
            assert_eq!(read(key, value), Ok(("p1".into(), None)));
        }
    }

    #[test]
    fn says_what_is_wrong() {
        for (value, reason) in [
            (None, "/id is missing"),
            (Some(r#"{"name":"Mũ"}"#), "/id is missing"),
            (Some(r#"{"id":"p1"}"#), "/name is missing"),
            (Some(r#"{"id":"p\u0000","name":"Mũ"}"#), "the product's id holds a NUL"),
            (Some(r#"{"id":"p1","name":"Mũ","weight":-1}"#), "/weight is not a number from 0"),
            (Some(r#"{"id":"p1","name":"Mũ","weight":"NaN"}"#), "/weight is not a number from 0"),
            (Some(r#"{"id":"p1","name":["Mũ"]}"#), "/name is not text"),
            (Some("[]"), "the record is not a JSON object"),
        ] {
            assert!(read(None, value).unwrap_err().to_string().starts_with(reason), "{value:?}");
        }
    }
}

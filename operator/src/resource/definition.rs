//! The CustomResourceDefinition: the derived schema, plus the rules that the API server enforces at admission.

use api::RESERVED_KAFKA_PROPERTIES;
use kube::CustomResourceExt;
use serde_json::{Value, json};

use super::AutocompleteIndex;
use crate::names::MAX_NAME_LENGTH;

const QUANTITY: &str = r"^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$";

const COLUMNS: [(&str, &str, &str); 6] = [
    ("Ready", "string", r#".status.conditions[?(@.type=="Ready")].status"#),
    ("Version", "integer", ".status.index.activeVersion"),
    ("Phrases", "integer", ".status.index.phrases"),
    ("Servers", "integer", ".status.server.readyReplicas"),
    ("Message", "string", r#".status.conditions[?(@.type=="Ready")].message"#),
    ("Age", "date", ".metadata.creationTimestamp"),
];

/// The manifest in `crds/`.
pub fn definition() -> Value {
    let mut crd = json!(AutocompleteIndex::crd());
    let version = &mut crd["spec"]["versions"][0];
    version["additionalPrinterColumns"] =
        json!(COLUMNS.map(|(name, type_, path)| json!({"name": name, "type": type_, "jsonPath": path})));
    let root = &mut version["schema"]["openAPIV3Schema"];
    tidy(root);
    // Tools such as Flux take a resource that has no status for ready.
    field(root, "status")["default"] = json!({"observedGeneration": -1});
    for (path, rule, message) in rules() {
        let schema = field(root, path);
        let mut all = schema["x-kubernetes-validations"].as_array().cloned().unwrap_or_default();
        all.push(json!({"rule": rule, "message": message}));
        schema["x-kubernetes-validations"] = all.into();
    }
    crd.sort_all_objects();
    crd
}

/// Each rule with the field that it is about and the message of a refusal.
fn rules() -> Vec<(&'static str, String, String)> {
    let pod_only = |name| {
        (
            "spec.index",
            format!("self.placement != 'Redis' || !has(self.{name}) || !self.{name}"),
            format!(
                "{name} needs placement Pod, because Redis finds phrases only by prefix; remove it or set it to false"
            ),
        )
    };
    vec![
        (
            "",
            "self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')".into(),
            "the name must suit a Service: lower-case letters, digits and '-', starting with a letter".into(),
        ),
        (
            "",
            format!("self.metadata.name.size() <= {MAX_NAME_LENGTH}"),
            format!("the name may have at most {MAX_NAME_LENGTH} characters, so that its children's names fit"),
        ),
        (
            "spec.kafka",
            "self.search.topic == '' || self.search.topic != self.product.topic".into(),
            "search.topic and product.topic must differ".into(),
        ),
        (
            "spec.kafka.config",
            format!("{}.all(property, !(property in self))", json!(RESERVED_KAFKA_PROPERTIES)),
            format!("these properties are reserved: {}", RESERVED_KAFKA_PROPERTIES.join(", ")),
        ),
        pod_only("anyWordOrder"),
        pod_only("typoTolerance"),
        // CEL's durations know no days or weeks.
        (
            "spec.learning.flushInterval",
            "!self.matches('[dw]') && duration(self) <= duration('1m')".into(),
            "flushInterval may be at most 1m".into(),
        ),
        (
            "spec.learning.halfLife",
            "self.matches('[1-9][0-9]*[dw]') || duration(self) >= duration('1m')".into(),
            "halfLife must be at least 1m".into(),
        ),
        (
            "spec.rebuild.schedule",
            "self.matches('^(|@[a-z]+|[^ ]+( +[^ ]+){4})$')".into(),
            "schedule must be five cron fields, such as '0 3 * * *', or empty".into(),
        ),
        (
            "spec.server.scaleDownAfter",
            "self == '1d' || !self.matches('[dw]') && duration(self) >= duration('5s') && duration(self) <= duration('24h')".into(),
            "scaleDownAfter must be from 5s to 24h".into(),
        ),
        (
            "spec.flashSales.[]",
            "has(self.start) != has(self.schedule)".into(),
            "a flash sale needs either start or schedule, and not both".into(),
        ),
        (
            "spec.flashSales.[]",
            "has(self.schedule) || !has(self.timeZone)".into(),
            "timeZone goes with schedule; start has its own offset".into(),
        ),
        (
            "spec.flashSales.[].schedule",
            "self.matches('^(@[a-z]+|[^ ]+( +[^ ]+){4})$')".into(),
            "schedule must be five cron fields, such as '0 12 * * *'".into(),
        ),
        // The rule fails to evaluate in a zone that the API server does not know.
        (
            "spec.flashSales.[].timeZone",
            "self.matches('^[A-Za-z]') && timestamp('2000-01-01T00:00:00Z').getHours(self) >= 0".into(),
            "timeZone must be an IANA name, such as Asia/Ho_Chi_Minh".into(),
        ),
        (
            "spec.flashSales.[].lead",
            "self == '1d' || !self.matches('[dw]') && duration(self) <= duration('24h')".into(),
            "lead may be at most 24h".into(),
        ),
    ]
}

/// `[]` in a path stands for a list's items.
fn field<'a>(root: &'a mut Value, path: &str) -> &'a mut Value {
    path.split_terminator('.').fold(root, |schema, name| match name {
        "[]" => &mut schema["items"],
        name => &mut schema["properties"][name],
    })
}

/// Removes what the derived schema says about Rust rather than about the resource.
fn tidy(schema: &mut Value) {
    let Some(keywords) = schema.as_object_mut() else { return };
    keywords.remove("nullable");
    if keywords.get("format").and_then(Value::as_str).is_some_and(|format| format.starts_with("uint")) {
        keywords.remove("format");
    }
    if keywords.contains_key("x-kubernetes-preserve-unknown-fields") {
        keywords.remove("additionalProperties");
    }
    if keywords.contains_key("x-kubernetes-int-or-string") {
        keywords.remove("description");
        keywords.insert("pattern".into(), QUANTITY.into());
    }
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("description", Value::String(text)) => *text = text.replace('\n', " "),
            ("properties", Value::Object(fields)) => fields.values_mut().for_each(tidy),
            ("items" | "additionalProperties", inner) => tidy(inner),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use std::{env, fs};

    use super::*;

    #[test]
    fn the_crd_file_is_current() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../crds/autocompleteindexes.yaml");
        let command = "UPDATE_CRD=1 cargo test -p autocomplete-operator crd";
        if env::var_os("UPDATE_CRD").is_some() {
            let yaml = serde_saphyr::to_string(&definition()).unwrap();
            fs::write(path, format!("# Generated from operator/src/resource by: {command}\n{yaml}")).unwrap();
        }
        let written: Value = serde_saphyr::from_str(&fs::read_to_string(path).unwrap()).unwrap();
        assert!(written == definition(), "the file is out of date; run: {command}");
    }

    #[test]
    fn every_field_is_typed_and_described() {
        fn check(path: &str, schema: &Value) {
            let fields = schema.get("items").unwrap_or(schema)["properties"].as_object();
            for (name, field) in fields.into_iter().flatten() {
                let path = format!("{path}.{name}");
                assert!(field["type"].is_string() && field["description"].is_string(), "{path}");
                check(&path, field);
            }
        }
        check("", &definition()["spec"]["versions"][0]["schema"]["openAPIV3Schema"]);
    }
}

//! How a user's `podTemplate` is laid over a generated one.

use k8s_openapi::{DeepMerge, api::core::v1::PodTemplateSpec};
use serde_json::{Map, Value, json};

/// Merges as a strategic merge patch does: lists by name, and a null removes a field.
pub fn overlay(mut template: PodTemplateSpec, given: &Map<String, Value>) -> Result<PodTemplateSpec, String> {
    let main_name = |template: &PodTemplateSpec| Some(template.spec.as_ref()?.containers.first()?.name.clone());
    let (main, given) = (main_name(&template), json!(given));
    template.merge_from(parse(without_nulls(&given))?);
    let mut merged = json!(template);
    remove_nulled(&mut merged, &given);
    let template = parse(merged)?;
    if main_name(&template) == main { Ok(template) } else { Err("a null removes the main container".into()) }
}

/// The API server does not check a schemaless field, so a misspelling would otherwise be dropped in silence.
fn parse(given: Value) -> Result<PodTemplateSpec, String> {
    let template = serde_json::from_value(given.clone()).map_err(|error| error.to_string())?;
    match dropped_field(&given, &json!(template)) {
        Some(path) => Err(format!("unknown field {path}")),
        None => Ok(template),
    }
}

fn dropped_field(given: &Value, kept: &Value) -> Option<String> {
    match given {
        Value::Object(fields) => fields.iter().find_map(|(name, value)| {
            let Some(kept) = kept.get(name) else { return Some(name.clone()) };
            dropped_field(value, kept).map(|rest| format!("{name}.{rest}"))
        }),
        Value::Array(items) => items.iter().enumerate().find_map(|(at, item)| dropped_field(item, &kept[at])),
        _ => None,
    }
}

fn without_nulls(given: &Value) -> Value {
    match given {
        Value::Object(fields) => {
            let set = fields.iter().filter(|(_, value)| !value.is_null());
            set.map(|(name, value)| (name.clone(), without_nulls(value))).collect()
        }
        Value::Array(items) => items.iter().map(without_nulls).collect(),
        other => other.clone(),
    }
}

fn remove_nulled(merged: &mut Value, given: &Value) {
    match (merged, given) {
        (Value::Object(merged), Value::Object(given)) => {
            for (name, value) in given {
                if value.is_null() {
                    merged.remove(name);
                } else if let Some(field) = merged.get_mut(name) {
                    remove_nulled(field, value);
                }
            }
        }
        (Value::Array(merged), Value::Array(given)) => {
            for item in given {
                // The merge keys of the lists that a generated template has.
                let mut keys = ["containerPort", "topologyKey", "name"].into_iter();
                let Some(key) = keys.find(|&key| !item[key].is_null()) else { continue };
                merged.iter_mut().filter(|it| it[key] == item[key]).for_each(|it| remove_nulled(it, item));
            }
        }
        _ => {}
    }
}

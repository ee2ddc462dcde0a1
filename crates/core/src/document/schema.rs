//! Parts that the JSON Schemas of journeys and settings share.

use serde_json::{Map, Value, json};

pub const DIALECT: &str = "http://json-schema.org/draft-07/schema#";

pub fn described(description: &str, mut schema: Value) -> Value {
    // Draft 7, which editors know best, ignores whatever stands beside a reference.
    if schema.get("$ref").is_some() {
        schema = json!({ "allOf": [schema] });
    }
    schema["description"] = description.into();
    schema
}

/// Built from the parser's own list of keys, so that the two cannot differ.
pub fn object(keys: &[&str], property: impl Fn(&str) -> (&'static str, Value)) -> Value {
    let entry = |key: &&str| {
        let (description, schema) = property(key);
        ((*key).to_owned(), described(description, schema))
    };
    let properties: Map<String, Value> = keys.iter().map(entry).collect();
    json!({ "type": "object", "properties": properties, "additionalProperties": false })
}

pub fn requiring(keys: &[&str], mut object: Value) -> Value {
    object["required"] = json!(keys);
    object
}

/// Editors read `1.50` and `true` as a number and a boolean; sitemend reads them as typed.
pub fn text() -> Value {
    json!({ "type": ["string", "number", "boolean"] })
}

pub fn integer(minimum: usize, maximum: usize) -> Value {
    json!({ "type": "integer", "minimum": minimum, "maximum": maximum })
}

pub fn one_or_list(item: Value) -> Value {
    json!({ "anyOf": [item, { "type": "array", "items": item }] })
}

pub fn duration() -> Value {
    json!({ "type": ["string", "number"], "pattern": "^[0-9._]+ ?[a-zA-Z]*$", "examples": ["500ms", "10s", "2m"] })
}

pub fn format() -> (&'static str, Value) {
    ("The version of this file's format; absent means 1.", json!({ "enum": [1] }))
}

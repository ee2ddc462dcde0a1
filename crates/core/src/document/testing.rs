//! What the tests of both formats share.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value as Json;

use super::{Node, Value};
use crate::input::InputError;

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// `sample` with a few stretches replaced by `splinters` or by any character.
pub fn damaged(sample: &'static str, splinters: &'static [&'static str]) -> impl Strategy<Value = String> {
    let insert = prop_oneof![4 => prop::sample::select(splinters).prop_map(str::to_owned), 1 => "(?s).?"];
    prop::collection::vec((any::<prop::sample::Index>(), 0..6_usize, insert), 1..4).prop_map(move |edits| {
        let mut text = sample.to_owned();
        for (index, removed, inserted) in edits {
            let start = text.floor_char_boundary(index.index(text.len()));
            text.replace_range(start..text.floor_char_boundary(start + removed), &inserted);
        }
        text
    })
}

/// The characters that a report would underline.
pub fn underlined(error: &InputError) -> String {
    let at = error.location.as_ref().unwrap_or_else(|| panic!("no location: {error}"));
    at.line_text.chars().skip(at.column - 1).take(at.length).collect()
}

/// The fenced blocks of one language in a Markdown page.
pub fn examples<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let blocks = page.split("```").skip(1).step_by(2);
    blocks.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

/// A document as an editor types it.
pub fn as_json(node: &Node) -> Json {
    match &node.value {
        Value::Empty => Json::Null,
        Value::Scalar { text, quoted: true } => Json::from(&**text),
        Value::Scalar { text, .. } => serde_json::from_str(text).unwrap_or_else(|_| Json::from(&**text)),
        Value::List(items) => items.iter().map(as_json).collect(),
        Value::Map(entries) => entries.iter().map(|(key, value)| (key.written(), as_json(value))).collect(),
    }
}

/// Validates with the keywords that our schemas use, and panics on any other.
pub fn conforms(root: &Json, schema: &Json, value: &Json) -> bool {
    let listed = |rule: &Json| rule.as_array().cloned().unwrap_or_else(|| vec![rule.clone()]);
    let entries = || value.as_object().into_iter().flatten();
    schema.as_object().unwrap().iter().all(|(keyword, rule)| match keyword.as_str() {
        "$ref" => conforms(root, root.pointer(&rule.as_str().unwrap()[1..]).unwrap(), value),
        "anyOf" => rule.as_array().unwrap().iter().any(|option| conforms(root, option, value)),
        "allOf" => rule.as_array().unwrap().iter().all(|part| conforms(root, part, value)),
        "enum" => listed(rule).contains(value),
        "type" => listed(rule).iter().any(|name| match value {
            Json::Null => name == "null",
            Json::Bool(_) => name == "boolean",
            Json::Number(number) => name == "number" || name == "integer" && !number.is_f64(),
            Json::String(_) => name == "string",
            Json::Array(_) => name == "array",
            Json::Object(_) => name == "object",
        }),
        "properties" => entries().all(|(key, item)| rule.get(key).is_none_or(|inner| conforms(root, inner, item))),
        "additionalProperties" => entries()
            .filter(|(key, _)| schema["properties"].get(key).is_none())
            .all(|(_, item)| rule != false && conforms(root, rule, item)),
        "required" => !value.is_object() || listed(rule).iter().all(|key| value.get(key.as_str().unwrap()).is_some()),
        "items" => value.as_array().into_iter().flatten().all(|item| conforms(root, rule, item)),
        "minItems" => value.as_array().is_none_or(|items| items.len() as u64 >= rule.as_u64().unwrap()),
        "minimum" => value.as_f64().is_none_or(|number| number >= rule.as_f64().unwrap()),
        "maximum" => value.as_f64().is_none_or(|number| number <= rule.as_f64().unwrap()),
        "pattern" => {
            value.as_str().is_none_or(|text| regex::Regex::new(rule.as_str().unwrap()).unwrap().is_match(text))
        }
        "$schema" | "title" | "description" | "default" | "examples" | "definitions" => true,
        other => panic!("this validator does not know `{other}`"),
    })
}

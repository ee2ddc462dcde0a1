//! The JSON patch.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::input::{InputError, Location, closest, without_bom};

/// Each edit reads its whole file, so their number bounds the work.
const MAX_EDITS: usize = 1000;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Patch {
    pub root_cause: String,
    pub explanation: String,
    pub confidence: Option<f64>,
    /// Applied in order. None means "I cannot fix this".
    pub edits: Vec<Edit>,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an edit with `file`, `find` and `replace`")]
pub struct Edit {
    pub file: String,
    /// Empty creates the file.
    pub find: String,
    pub replace: String,
    #[serde(default)]
    pub occurrence: Occurrence,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Value")]
pub enum Occurrence {
    /// `find` must match exactly once.
    #[default]
    Only,
    /// From 1.
    Nth(usize),
    All,
}

impl TryFrom<Value> for Occurrence {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        match (&value, number(&value)) {
            (Value::Null, _) => Ok(Self::Only),
            (Value::String(word), _) if word.trim().eq_ignore_ascii_case("all") => Ok(Self::All),
            (_, Some(nth)) if nth >= 1.0 && nth.fract() == 0.0 => Ok(Self::Nth(nth as usize)),
            _ => Err(format!("`occurrence` is a whole number from 1, or \"all\", not {value}")),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    #[serde(rename = "$schema")]
    _schema: Option<String>,
    format: Option<Number>,
    root_cause: Option<String>,
    explanation: Option<String>,
    confidence: Option<Number>,
    edits: Vec<Edit>,
}

/// A number, with or without quotes.
#[derive(Deserialize)]
#[serde(try_from = "Value")]
struct Number(f64);

impl TryFrom<Value> for Number {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        number(&value).map(Self).ok_or_else(|| format!("expected a number, not {value}"))
    }
}

fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|number| number.is_finite())
}

impl Patch {
    /// `file` only names the text in errors.
    pub fn from_json(file: &str, text: &str) -> Result<Patch, InputError> {
        super::refuse_oversized(file, text.len())?;
        let text = without_bom(text);
        // No line of JSON can begin so.
        if let Some(fence) = crate::pattern!(r"(?mR)^[ \t]*(```|~~~)").find(text) {
            let error = InputError::new("the JSON patch is in a Markdown code fence")
                .help("remove the fence's lines, and any text around them");
            return Err(error.at(Location::of_bytes(file, text, fence.range())));
        }
        let start = text.len() - text.trim_start().len();
        if !text[start..].starts_with('{') {
            let error = InputError::new("a JSON patch is an object")
                .help(r#"write {"edits": [...]}, with no comment or other text around it"#);
            return Err(error.at(Location::of_bytes(file, text, start..start)));
        }
        let document: Document = serde_json::from_str(text).map_err(|error| explain(file, text, &error))?;
        if let Some(Number(format)) = document.format.filter(|format| format.0 != 1.0) {
            return Err(InputError::new(format!("{file} has format {format}, and this sitemend reads format 1")));
        }
        if document.edits.len() > MAX_EDITS {
            let message = format!("{file} has {} edits; the limit is {MAX_EDITS}", document.edits.len());
            return Err(InputError::new(message).help("send a unified diff instead"));
        }
        Ok(Patch {
            root_cause: document.root_cause.unwrap_or_default(),
            explanation: document.explanation.unwrap_or_default(),
            confidence: document.confidence.map(|number| number.0),
            edits: document.edits,
        })
    }
}

const KEYS: [&str; 10] =
    ["edits", "root_cause", "explanation", "confidence", "format", "$schema", "file", "find", "replace", "occurrence"];

/// What other editing tools call our keys.
const SYNONYMS: [(&str, &[&str]); 4] = [
    ("file", &["path", "filename", "file_path"]),
    ("find", &["search", "old", "old_str", "old_string", "old_text", "before"]),
    ("replace", &["replacement", "new", "new_str", "new_string", "new_text", "after", "content"]),
    ("edits", &["changes", "patches"]),
];

fn explain(file: &str, text: &str, error: &serde_json::Error) -> InputError {
    let line_start: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let end = text.floor_char_boundary(line_start + error.column());
    if let Some(key) = key_ending_at(text, end).filter(|key| error.is_data() && !KEYS.contains(key)) {
        let key_end = text[..end].trim_end().len();
        let synonym = SYNONYMS.iter().find(|(_, others)| others.contains(&key)).map(|(ours, _)| *ours);
        let help = match synonym.or_else(|| closest(key, KEYS)) {
            Some(known) => format!("did you mean `{known}`?"),
            None => "a patch has edits, root_cause, explanation and confidence; an edit has file, find, replace \
                     and occurrence"
                .to_owned(),
        };
        let location = Location::of_bytes(file, text, key_end - key.len() - 2..key_end);
        return InputError::new(format!("unknown key `{key}`")).at(location).help(help);
    }
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
    let message = if error.is_data() { cause.to_owned() } else { format!("not valid JSON: {cause}") };
    InputError::new(message).at(Location::of_bytes(file, text, end.saturating_sub(1)..end))
}

fn key_ending_at(text: &str, end: usize) -> Option<&str> {
    let (_, key) = text[..end].trim_end().strip_suffix('"')?.rsplit_once('"')?;
    text[end..].trim_start().starts_with(':').then_some(key)
}

/// The JSON Schema of a patch file, for editors.
pub fn schema() -> Value {
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "sitemend patch",
        "type": "object",
        "required": ["edits"],
        "additionalProperties": false,
        "properties": {
            "$schema": { "type": "string" },
            "format": { "const": 1 },
            "root_cause": { "type": ["string", "null"], "description": "Why the site fails." },
            "explanation": { "type": ["string", "null"], "description": "How the edits mend it." },
            "confidence": { "type": ["number", "null"], "description": "From 0 to 1. The verdict never sees it." },
            "edits": {
                "type": "array",
                "maxItems": MAX_EDITS,
                "description": "Applied in order. An empty list means \"I cannot fix this\".",
                "items": {
                    "type": "object",
                    "required": ["file", "find", "replace"],
                    "additionalProperties": false,
                    "properties": {
                        "file": { "type": "string", "description": "A path inside the site." },
                        "find": { "type": "string", "description": "The exact text to replace. Empty creates the file." },
                        "replace": { "type": "string", "description": "The text to put in its place." },
                        "occurrence": {
                            "description": "Which match to replace. Without it, `find` must match exactly once.",
                            "anyOf": [{ "type": "integer", "minimum": 1 }, { "const": "all" }, { "type": "null" }]
                        }
                    }
                }
            }
        }
    })
}

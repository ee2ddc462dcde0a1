//! Requests to send, and requests to expect.

use serde_json::Value as Json;

use super::step::Arguments;
use super::{advice, values};
use crate::document::{Node, Parsed, Value};
use crate::journey::{Request, RequestBody, RequestPattern, Text};

pub const KEYS: &[&str] = &["method", "path", "form", "json", "concurrent"];
pub const PATTERN_KEYS: &[&str] = &["method", "path", "fields", "status", "count"];
pub const METHODS: &[&str] = &["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];
pub const MAX_CONCURRENT: usize = 100;

pub fn request(arguments: &Arguments) -> Parsed<Request> {
    let fields = &arguments.fields;
    let (inline_method, path) = method_and_path(arguments.bare_or("path", "request: { method: POST, path: /send }")?)?;
    let body = match fields.one_of(&["form", "json"])? {
        Some(("form", form)) => RequestBody::Form(form_fields(form)?),
        Some((_, body)) => RequestBody::Json(json(body)?),
        None => RequestBody::Empty,
    };
    let method = match (inline_method, fields.get("method")) {
        (Some(_), Some(second)) => return Err(second.error("the method is given twice")),
        (Some(method), None) => method,
        (None, Some(method)) => method.choice("method", METHODS)?,
        (None, None) if body == RequestBody::Empty => "GET",
        (None, None) => "POST",
    };
    if let Some(key) = fields.any_key(&["form", "json"]).filter(|_| matches!(method, "GET" | "HEAD")) {
        return Err(key.error(format!("a {method} request has no body")).help("put the values in the path's query"));
    }
    let concurrent = fields.read("concurrent", |node| node.number(1..=MAX_CONCURRENT))?.unwrap_or(1);
    Ok(Request { method: method.to_owned(), path, body, concurrent })
}

pub fn pattern(node: &Node) -> Parsed<RequestPattern> {
    let Value::Map(entries) = &node.value else {
        let (method, path) = method_and_path(node)?;
        return Ok(RequestPattern { method: method.map(str::to_owned), path: Some(path), ..Default::default() });
    };
    if entries.is_empty() {
        return Err(node.error("this would match any request").help("add `method` and `path`"));
    }
    let fields = advice::fields(&**entries, "an expected request", PATTERN_KEYS)?;
    Ok(RequestPattern {
        method: fields.read("method", |node| node.choice("method", METHODS))?.map(str::to_owned),
        path: fields.read("path", values::address)?,
        fields: fields.read("fields", form_fields)?.unwrap_or_default(),
        status: fields.read("status", values::status)?,
        count: fields.read("count", values::count)?,
    })
}

/// `/send` or `POST /send`.
fn method_and_path(node: &Node) -> Parsed<(Option<&'static str>, Text)> {
    let Some((method, path)) = node.word()?.split_once(' ').filter(|(first, _)| first.chars().all(char::is_alphabetic))
    else {
        return Ok((None, values::address(node)?));
    };
    Ok((Some(node.part(method).choice("method", METHODS)?), values::address(&node.part(path))?))
}

/// A list stands for a field that is sent several times.
fn form_fields(node: &Node) -> Parsed<Vec<(String, Text)>> {
    let mut fields = Vec::new();
    for (name, value) in node.entries().map_err(|error| error.help("write `{ name: value }`"))? {
        let repeats = if value.is_empty() { std::slice::from_ref(value) } else { value.items() };
        for value in repeats {
            fields.push((name.written().to_owned(), values::value(value)?));
        }
    }
    Ok(fields)
}

fn json(node: &Node) -> Parsed<Json> {
    Ok(match &node.value {
        Value::Empty => Json::Null,
        Value::Scalar { text, quoted } => {
            values::value(node)?;
            let typed = if *quoted { None } else { serde_json::from_str::<Json>(text).ok() };
            // A whole number too long for 64 bits would lose digits as a float.
            let is_exact = |json: &Json| !json.is_f64() || text.contains(['.', 'e', 'E']);
            typed.filter(is_exact).unwrap_or_else(|| Json::from(&**text))
        }
        Value::List(items) => items.iter().map(json).collect::<Parsed<_>>()?,
        Value::Map(entries) => {
            entries.iter().map(|(key, value)| Ok((key.written(), json(value)?))).collect::<Parsed<_>>()?
        }
    })
}

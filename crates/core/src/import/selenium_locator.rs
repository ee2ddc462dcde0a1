//! Selenium's locators, and the more durable ones that the IDE recorded beside them.

use serde_json::{Value, json};

use super::draft::{text, with};
use super::list;
use crate::pattern;

/// Those that the IDE recorded for the same element as `target`.
pub fn alternatives<'a>(command: &'a Value, target: &str) -> Vec<&'a str> {
    let all: Vec<&str> = list(command, "targets").iter().filter_map(|pair| pair[0].as_str()).collect();
    // A target typed by hand leaves behind the alternatives of the element that was there before.
    if all.contains(&target) { all } else { Vec::new() }
}

/// `target` itself, or in its place one that goes by the element's text.
pub fn durable(command: &Value, target: &str) -> Result<Value, String> {
    // It stays an XPath: by its name alone, the button "Log in" would give way to the menu's link.
    let by_text = pattern!(r"^xpath=//(?:a|button|label)\[contains\((?:\.|text\(\)), ?'[^']+'\)\]$");
    let is_by_text = |locator: &&str| by_name(locator).is_some() || by_text.is_match(locator);
    exact(alternatives(command, target).into_iter().find(is_by_text).unwrap_or(target))
}

pub fn exact(target: &str) -> Result<Value, String> {
    if let Some(named) = by_name(target) {
        return Ok(named);
    }
    if target.starts_with("//") || target.starts_with("(//") {
        return Ok(json!({ "xpath": text(target) }));
    }
    let attribute = |name: &str, value: &str| json!({ "css": text(&format!("[{name}={}]", css_string(value))) });
    match target.split_once('=') {
        Some(("id", id)) if is_identifier(id) => Ok(json!({ "css": format!("#{id}") })),
        Some((name @ ("id" | "name"), value)) => Ok(attribute(name, value)),
        Some((kind @ ("css" | "xpath"), selector)) => Ok(json!({ kind: text(selector) })),
        _ => Err(format!("`{target}` is not a locator that a journey can use")),
    }
}

/// Selenium takes the first match, where a journey refuses several.
pub fn first(locator: Value) -> Value {
    let is_id = locator["css"].as_str().and_then(|css| css.strip_prefix('#')).is_some_and(is_identifier);
    if is_id { locator } else { with(locator, "nth", 0) }
}

fn by_name(locator: &str) -> Option<Value> {
    let link = pattern!("^(?:link|linkText|partialLinkText)=(.+)$").captures(locator)?;
    Some(json!({ "name": text(link[1].trim()) }))
}

fn is_identifier(id: &str) -> bool {
    id.starts_with(char::is_alphabetic) && id.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
}

fn css_string(value: &str) -> String {
    format!("'{}'", value.replace('\\', "\\\\").replace('\'', "\\'"))
}

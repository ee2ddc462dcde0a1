//! Selenium's locators, and the more durable ones that the IDE recorded beside them.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::draft::{text, with};
use super::list;

static NAMED: LazyLock<Regex> = LazyLock::new(|| {
    let by_xpath = r"xpath=//(?:a|button|label)\[contains\((?:\.|text\(\)), ?'([^']+)'\)\]";
    Regex::new(&format!("^(?:(?:link|linkText|partialLinkText)=(.+)|{by_xpath})$")).expect("the pattern is valid")
});

/// `target` itself, or a name in its place where the IDE recorded one for the same element.
pub fn durable(command: &Value, target: &str) -> Result<Value, String> {
    let alternatives: Vec<&str> = list(command, "targets").iter().filter_map(|pair| pair[0].as_str()).collect();
    // A target typed by hand leaves behind the alternatives of the element that was there before.
    let is_as_recorded = alternatives.contains(&target);
    alternatives.into_iter().filter(|_| is_as_recorded).find_map(by_name).map_or_else(|| exact(target), Ok)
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
    let captures = NAMED.captures(locator)?;
    Some(json!({ "name": text(captures.get(1).or(captures.get(2))?.as_str().trim()) }))
}

fn is_identifier(id: &str) -> bool {
    id.starts_with(char::is_alphabetic) && id.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
}

fn css_string(value: &str) -> String {
    format!("'{}'", value.replace('\\', "\\\\").replace('\'', "\\'"))
}

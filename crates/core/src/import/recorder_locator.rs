//! The most durable of the selectors that Chrome Recorder lists for an element.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::draft::{text, with};
use super::list;

static ARIA: LazyLock<Regex> = LazyLock::new(|| regex(r#"(?s)^aria/(.*?)(?:\[role=["'](\w*)["']\])?$"#));
static TEST_ID: LazyLock<Regex> = LazyLock::new(|| regex(r#"^\[data-testid=["']?([\w .:-]+)["']?\]$"#));
static CONTROL: LazyLock<Regex> = LazyLock::new(|| regex(r"(?:^|[ />])(select|textarea)(?:[#.:\[][^ />]*)?$"));

/// Chrome's own tree has more roles than ARIA; these are the ones worth keeping.
const ROLES: &[&str] = &[
    "button",
    "link",
    "checkbox",
    "radio",
    "textbox",
    "searchbox",
    "combobox",
    "listbox",
    "option",
    "tab",
    "menuitem",
    "switch",
    "slider",
    "spinbutton",
    "heading",
    "img",
    "image",
    "cell",
    "row",
    "dialog",
    "alert",
];

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// Each alternative descends from an ancestor to the element.
pub fn alternatives(step: &Value) -> Vec<Vec<&str>> {
    fn chain(selector: &Value) -> Vec<&str> {
        let parts = selector.as_array().map_or(std::slice::from_ref(selector), Vec::as_slice);
        parts.iter().filter_map(Value::as_str).collect()
    }
    list(step, "selectors").iter().map(chain).filter(|chain| !chain.is_empty()).collect()
}

/// Only as far as the selectors tell: `#topic` could be anything.
pub fn is_select(step: &Value) -> bool {
    control_tag(step) == Some("select")
}

fn control_tag(step: &Value) -> Option<&str> {
    let last_parts = alternatives(step).into_iter().filter_map(|chain| chain.last().copied());
    let mut structural = last_parts.filter(|part| !part.starts_with("aria/") && !part.starts_with("text/"));
    structural.find_map(|part| Some(CONTROL.captures(part)?.get(1)?.as_str()))
}

pub fn locator(step: &Value) -> Result<Value, String> {
    const MAX_NESTING: usize = 16;
    let chains = alternatives(step);
    let frames = list(step, "frame");
    if chains.iter().any(|chain| chain.len() > MAX_NESTING) || frames.len() > MAX_NESTING {
        return Err("its element is nested too deeply".to_owned());
    }
    let is_field = step["type"] == "change" || control_tag(step).is_some() || !step["properties"]["value"].is_null();
    let first = |convert: &dyn Fn(&[&str]) -> Option<Value>| chains.iter().find_map(|chain| convert(chain));
    let locator = first(&|chain| by_name(chain, is_field))
        .or_else(|| first(&|chain| Some(json!({ "testid": &TEST_ID.captures(chain.last()?)?[1] }))))
        // For a field, the recorded text is whatever it held at the time.
        .or_else(|| first(&|chain| by_prefix(chain, "text").filter(|_| !is_field)))
        .or_else(|| first(&by_css))
        .or_else(|| first(&|chain| by_prefix(chain, "xpath")))
        .ok_or("it has no selector that a journey can use")?;
    let frames = frames.iter().map(|index| json!({ "css": "iframe", "nth": index }));
    Ok(frames.chain([locator]).reduce(|frame, inner| with(inner, "frame", frame)).unwrap_or_default())
}

/// A click on an icon is recorded as its named button and then a nameless child; the button will do.
fn by_name(chain: &[&str], is_field: bool) -> Option<Value> {
    let parts: Vec<_> = chain.iter().map(|part| ARIA.captures(part)).collect::<Option<_>>()?;
    let role_of = |part: &regex::Captures| part.get(2).map(|role| role.as_str().to_owned());
    let named = parts.iter().rposition(|part| !part[1].trim().is_empty())?;
    let is_decoration = |part| role_of(part).is_some_and(|role| ["generic", "image", "img", "none"].contains(&&*role));
    // An ancestor is listed only when the name alone is ambiguous.
    if named > 0 || !parts[1..].iter().all(is_decoration) {
        return None;
    }
    let name = text(parts[0][1].trim());
    Some(match role_of(&parts[0]).filter(|role| ROLES.contains(&role.as_str())) {
        Some(role) => json!({ "role": role, "name": name }),
        None if is_field => json!({ "label": name }),
        None => json!({ "name": name }),
    })
}

fn by_prefix(chain: &[&str], kind: &str) -> Option<Value> {
    let [only] = chain else { return None };
    let selector = only.strip_prefix(kind)?.strip_prefix('/').filter(|selector| !selector.trim().is_empty())?;
    Some(json!({ kind: text(selector) }))
}

fn by_css(chain: &[&str]) -> Option<Value> {
    let css = |part: &&str| {
        let is_css = !["aria/", "text/", "xpath/"].iter().any(|prefix| part.starts_with(prefix));
        is_css.then(|| json!({ "css": text(part.strip_prefix("pierce/").unwrap_or(part)) }))
    };
    let parts: Vec<Value> = chain.iter().map(css).collect::<Option<_>>()?;
    parts.into_iter().reduce(|host, inner| with(inner, "within", host))
}

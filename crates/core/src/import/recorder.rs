//! Chrome Recorder's steps.

use serde_json::{Value, json};
use url::Url;

use super::draft::{Converted, Draft, text, with};
use super::recorder_locator::{alternatives, is_select, locator};
use super::{list, passwords, scalar, string};

const MODIFIERS: &[&str] = &["Control", "Alt", "Shift", "Meta"];

pub fn convert(title: &str, steps: &[Value]) -> Draft {
    let mut recording = Recording { draft: Draft::new(title), held: Vec::new(), is_in_main_tab: true };
    let mut next_steps = vec![&Value::Null; steps.len()];
    for index in (1..steps.len()).rev() {
        let step = &steps[index];
        next_steps[index - 1] = if is_editing_key(step) { next_steps[index] } else { step };
    }
    for (index, (step, next)) in steps.iter().zip(next_steps).enumerate() {
        let subject = alternatives(step).first().map(|chain| chain.join(" "));
        let subject = subject.or_else(|| ["url", "key", "expression", "name"].iter().find_map(|key| scalar(step, key)));
        let recorded = format!("{} {}", string(step, "type"), subject.unwrap_or_default());
        if step["type"] == "scroll" {
            recording.draft.skip(index + 1, &recorded, "steps scroll to their element by themselves", false);
        } else {
            let converted = recording.step(step, next);
            recording.draft.add(index + 1, &recorded, converted);
        }
        if recording.draft.check_length().is_err() {
            break;
        }
    }
    recording.draft
}

struct Recording<'a> {
    draft: Draft,
    /// Modifier keys that are down.
    held: Vec<&'a str>,
    is_in_main_tab: bool,
}

impl<'a> Recording<'a> {
    /// `next` is the following step, not counting keys that only edit a field.
    fn step(&mut self, step: &'a Value, next: &Value) -> Converted {
        let mut steps = self.action(step, next)?;
        if let (Some(timeout), [only]) = (scalar(step, "timeout"), steps.as_mut_slice()) {
            let arguments = only.as_object_mut().and_then(|only| only.values_mut().next());
            arguments.into_iter().filter(|keys| keys.is_object()).for_each(|keys| {
                keys["timeout"] = format!("{timeout}ms").into();
            });
        }
        let is_for_main_tab = matches!(string(step, "target"), "" | "main");
        if !steps.is_empty() && is_for_main_tab != self.is_in_main_tab {
            self.is_in_main_tab = is_for_main_tab;
            steps.insert(0, json!({ "tab": if is_for_main_tab { "main" } else { "new" } }));
        }
        if step["type"] != "navigate" && step["frame"].is_null() {
            // Without its query, which often holds something that differs on every visit.
            let reached = list(step, "assertedEvents").iter().filter_map(|event| Url::parse(string(event, "url")).ok());
            let reached = reached.filter(|url| self.draft.is_on_site(url));
            steps.extend(reached.map(|url| json!({ "expect": { "url": text(url.path()) } })));
        }
        Ok(steps)
    }

    fn action(&mut self, step: &'a Value, next: &Value) -> Converted {
        let is_filled_next = next["type"] == "change" && is_same_element(step, next);
        let one = |action: &str, arguments: Value| Ok(vec![json!({ action: arguments })]);
        let refuse = |reason: &str| Err(reason.to_owned());
        match string(step, "type") {
            "navigate" => self.draft.open(&Url::parse(string(step, "url")).map_err(|error| error.to_string())?),
            "setViewport" => one("viewport", json!({ "width": step["width"], "height": step["height"] })),
            "click" | "doubleClick" if !matches!(string(step, "button"), "" | "primary") => {
                refuse("journeys click with the main button only")
            }
            "click" | "doubleClick" if !self.held.is_empty() => refuse("journeys cannot hold a key while clicking"),
            // `fill` focuses the field itself, and its value is all that typing and correcting came to.
            "click" | "doubleClick" | "change" if is_filled_next && list(step, "assertedEvents").is_empty() => {
                Ok(Vec::new())
            }
            "click" if is_select(step) => Ok(Vec::new()),
            "click" => one("click", locator(step)?),
            "doubleClick" => one("double_click", locator(step)?),
            "hover" => one("hover", locator(step)?),
            "change" => {
                let value = scalar(step, "value").ok_or("it has no value")?;
                if is_select(step) {
                    return one("select", with(locator(step)?, "value", text(&value)));
                }
                self.draft.fill(locator(step)?, &value, takes_a_password(step))
            }
            "keyDown" => Ok(self.key_down(step, next).into_iter().collect()),
            "keyUp" => {
                self.held.retain(|key| *key != string(step, "key"));
                Ok(Vec::new())
            }
            "waitForElement" => expectation(step, &mut self.draft).and_then(|expected| one("expect", expected)),
            "waitForExpression" => refuse("journeys run no scripts; `expect` what a visitor would see"),
            _ => refuse("journeys have no such step"),
        }
    }

    fn key_down(&mut self, step: &'a Value, next: &Value) -> Option<Value> {
        let key = string(step, "key");
        if MODIFIERS.contains(&key) {
            self.held.retain(|held| *held != key);
            self.held.push(key);
            return None;
        }
        let chord = [&self.held[..], &[if key == " " { "Space" } else { key }]].concat().join("+");
        // A shortcut may be what brings the field up.
        let is_shortcut = self.held.iter().any(|held| matches!(*held, "Control" | "Meta"))
            && key.len() == 1
            && !"acvxyzACVXYZ".contains(key);
        (is_shortcut || !is_editing_key(step) || next["type"] != "change").then(|| json!({ "press": chord }))
    }
}

fn is_editing_key(step: &Value) -> bool {
    step["type"] == "keyUp" || step["type"] == "keyDown" && !matches!(string(step, "key"), "Enter" | "Tab" | "Escape")
}

/// The lists differ as a field is typed into, since one selector is its text.
fn is_same_element(step: &Value, other: &Value) -> bool {
    let others: std::collections::HashSet<_> = alternatives(other).into_iter().collect();
    let is_shared = |chain: &Vec<&str>| !chain[0].starts_with("text/") && others.contains(chain);
    step["frame"] == other["frame"] && alternatives(step).iter().any(is_shared)
}

fn takes_a_password(step: &Value) -> bool {
    passwords::is_described(alternatives(step).into_iter().filter_map(|chain| chain.last().copied()))
}

fn expectation(step: &Value, draft: &mut Draft) -> Result<Value, String> {
    let mut expected = locator(step)?;
    let properties = step["properties"].as_object().into_iter().flatten();
    let has_attributes = step["attributes"].as_object().is_some_and(|attributes| !attributes.is_empty());
    let mut has_properties = false;
    for (name, _) in properties {
        let value = || scalar(&step["properties"], name).ok_or("a property has no plain value");
        expected = match name.as_str() {
            "value" => draft.with_value(expected, &value()?, takes_a_password(step)),
            "checked" => with(expected, name, text(&value()?)),
            "innerText" | "textContent" => with(expected, "whole_text", text(&value()?)),
            _ => return Err(format!("journeys cannot expect the property `{name}`")),
        };
        has_properties = true;
    }
    let count = step["count"].as_u64().unwrap_or(1);
    match (step["operator"].as_str().unwrap_or(">="), count, step["visible"] != false) {
        _ if has_attributes => Err("journeys cannot expect attributes; put them in a `css` locator".to_owned()),
        (">=", 1, true) if has_properties => Ok(expected),
        // Any one match will do, where a journey refuses several.
        (">=", 1, true) => Ok(with(with(expected, "nth", 0), "visible", true)),
        (">=", 1, false) if !has_properties => Ok(with(expected, "visible", false)),
        ("==", _, true) | ("<=", 0, true) if !has_properties => Ok(with(expected, "count", count)),
        _ => Err("journeys expect an element, its absence or an exact count".to_owned()),
    }
}

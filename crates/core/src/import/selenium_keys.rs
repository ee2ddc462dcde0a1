//! Selenium's `sendKeys`: text and special keys, which add to what a field holds.

use serde_json::{Value, json};

use super::draft::{Converted, Draft, with};
use crate::journey::key_name;

/// Where the next text goes.
#[derive(Default)]
pub struct Caret {
    /// The field in which a key has moved it, so that it is no longer known to be at the end.
    moved_in: Option<Value>,
}

impl Caret {
    /// Selenium puts it at the end of a field that it has to focus.
    pub fn leave(&mut self) {
        self.moved_in = None;
    }

    pub fn send(&mut self, draft: &mut Draft, field: &Value, keys: &str, is_password: bool) -> Converted {
        let is_the_page =
            ["body", "html", "//body", "//html"].iter().any(|page| field["css"] == *page || field["xpath"] == *page);
        let press = |key: &str| {
            if is_the_page { json!({ "press": key }) } else { json!({ "press": with(field.clone(), "key", key) }) }
        };
        let (mut steps, mut has_left) = (Vec::new(), false);
        for (index, piece) in keys.split("${KEY_").enumerate() {
            let (key, text) =
                if index == 0 { ("", piece) } else { piece.split_once('}').ok_or("a key's `${` is never closed")? };
            if has_left && !key.is_empty() {
                return Err("the keys after Tab or Enter may go to another element".to_owned());
            }
            match key {
                "" => {}
                "CTRL" | "CONTROL" | "ALT" | "SHIFT" | "META" | "COMMAND" => {
                    return Err("write the chord as `press`".to_owned());
                }
                _ => {
                    let name = key_name(if key == "BKSP" { "Backspace" } else { key });
                    let name = name.ok_or_else(|| format!("journeys have no key `{key}`"))?;
                    if name.starts_with("Arrow") || name.starts_with("Page") || name == "Home" {
                        self.moved_in = Some(field.clone());
                    }
                    has_left = name == "Tab" || name == "Enter" && !text.is_empty();
                    steps.push(press(&name));
                }
            }
            if text.is_empty() {
                continue;
            }
            // A line feed is the Enter key, which sends the form of a one-line field.
            let (text, enters) = text.strip_suffix('\n').map_or((text, false), |text| (text, true));
            if has_left {
                return Err("the keys after Tab or Enter may go to another element".to_owned());
            } else if !is_the_page && self.moved_in.as_ref() != Some(field) {
                steps.extend(draft.fill(with(field.clone(), "append", true), text, is_password)?);
            } else if is_password {
                return Err("a secret cannot be typed in the middle of a field".to_owned());
            } else {
                steps.extend(text.chars().map(|c| if c == ' ' { press("Space") } else { press(&c.to_string()) }));
            }
            steps.extend(enters.then(|| press("Enter")));
        }
        Ok(steps)
    }
}

//! Selenium IDE's commands that act on a page or check it.

use serde_json::{Value, json};
use url::Url;

use super::draft::{Converted, Draft, text, with};
use super::selenium_keys::Caret;
use super::{passwords, selenium_locator as locator, string};

const MAX_FRAME_DEPTH: usize = 16;

/// With every known variable filled in.
pub struct Command<'a> {
    pub name: &'a str,
    pub target: &'a str,
    pub value: &'a str,
    pub raw: &'a Value,
}

/// What earlier commands leave behind for later ones.
pub struct Page {
    pub draft: Draft,
    base: Url,
    /// Outermost first.
    frames: Vec<Value>,
    /// The variable that holds the first window's handle.
    main_window: Option<String>,
    /// The same for the window that was opened last, where the recording says.
    newest_window: Option<String>,
    is_in_main_window: bool,
    caret: Caret,
    /// The last command was `select`, which the IDE records together with a click on the option.
    has_selected: bool,
}

fn one(action: &str, arguments: impl Into<Value>) -> Converted {
    Ok(vec![json!({ action: arguments.into() })])
}

fn refuse(reason: &str) -> Converted {
    Err(reason.to_owned())
}

impl Page {
    pub fn new(draft: Draft, base: Url) -> Self {
        Self {
            draft,
            base,
            frames: Vec::new(),
            main_window: None,
            newest_window: None,
            is_in_main_window: true,
            caret: Caret::default(),
            has_selected: false,
        }
    }

    pub fn convert(&mut self, command: &Command, next: Option<&Value>) -> Converted {
        let Command { name, target, value, .. } = *command;
        let next = next.unwrap_or(&Value::Null);
        let has_selected = std::mem::replace(&mut self.has_selected, name == "select");
        if name != "sendKeys" && check_of(name).is_none() {
            self.caret.leave();
        }
        if let Some(handle) = command.raw["windowHandleName"].as_str().filter(|_| command.raw["opensWindow"] == true) {
            self.newest_window = Some(format!("handle=${{{handle}}}"));
        }
        let is_filled_next = ["type", "select"].contains(&string(next, "command")) && next["target"] == target;
        let unknown = target.contains("${") && name != "selectWindow" || value.replace("${KEY_", "").contains("${");
        match name {
            "executeScript" | "executeAsyncScript" | "runScript" => refuse("journeys run no scripts"),
            "storeWindowHandle" => {
                let own = if self.is_in_main_window { &mut self.main_window } else { &mut self.newest_window };
                *own = Some(format!("handle=${{{target}}}"));
                Ok(Vec::new())
            }
            _ if name.starts_with("store") || name == "assert" || name == "verify" => {
                refuse("journeys have no variables")
            }
            _ if unknown => refuse("it uses a variable whose value is only known while the test runs"),
            "open" => {
                self.frames.clear();
                self.draft.open(&self.base.join(target).map_err(|error| error.to_string())?)
            }
            "setWindowSize" => one("viewport", target),
            // `fill` and `select` focus their field, and `select` picks its option.
            "click" if is_filled_next || has_selected && is_option(target) => Ok(Vec::new()),
            "click" | "clickAt" => one("click", self.element(command)?),
            "doubleClick" | "doubleClickAt" => one("double_click", self.element(command)?),
            "mouseOver" => one("hover", self.element(command)?),
            "check" | "uncheck" => one(name, self.element(command)?),
            "type" if value.contains("${KEY_") => refuse("special keys belong in `sendKeys`"),
            "type" => self.draft.fill(self.element(command)?, value, takes_a_password(command)),
            "sendKeys" => {
                let field = self.element(command)?;
                self.caret.send(&mut self.draft, &field, value, takes_a_password(command))
            }
            "select" => match value.split_once('=') {
                Some(("index" | "id", _)) => refuse("journeys select an option by its label or value"),
                Some(("label" | "value", option)) => one("select", with(self.element(command)?, "value", text(option))),
                _ => one("select", with(self.element(command)?, "value", text(value))),
            },
            "selectFrame" => self.select_frame(target),
            "selectWindow" => {
                self.frames.clear();
                self.is_in_main_window = self.main_window.as_deref() == Some(target) || target == "win_ser_local";
                match &self.newest_window {
                    _ if self.is_in_main_window => one("tab", "main"),
                    Some(newest) if newest != target => refuse("journeys go only to the first tab and the newest"),
                    _ => one("tab", "new"),
                }
            }
            "assertAlert" | "assertConfirmation" | "assertPrompt" => {
                let accepts = name == "assertAlert" && next["command"] != "acceptAlert";
                let read = (!target.is_empty()).then(|| json!({ "expect": { "text": text(target) } }));
                Ok(read.into_iter().chain(accepts.then(|| json!({ "dialog": "accept" }))).collect())
            }
            "acceptAlert" | "acceptConfirmation" | "webdriverChooseOkOnVisibleConfirmation" => one("dialog", "accept"),
            "dismissConfirmation"
            | "dismissPrompt"
            | "webdriverChooseCancelOnVisibleConfirmation"
            | "webdriverChooseCancelOnVisiblePrompt" => one("dialog", "dismiss"),
            "answerPrompt" | "webdriverAnswerOnVisiblePrompt" => one("dialog", json!({ "text": text(target) })),
            _ if name.contains("OnNext") => refuse("a `dialog` step comes after the step that opens the dialog"),
            "submit" => refuse("click the form's button, as a visitor would"),
            _ => one("expect", self.expectation(command)?),
        }
    }

    fn element(&self, command: &Command) -> Result<Value, String> {
        let is_click = command.name.to_lowercase().contains("click");
        let found =
            if is_click { locator::durable(command.raw, command.target) } else { locator::exact(command.target) };
        Ok(self.in_frames(locator::first(found?)))
    }

    fn in_frames(&self, locator: Value) -> Value {
        let nested = self.frames.iter().cloned().chain([locator]);
        nested.reduce(|frame, inner| with(inner, "frame", frame)).unwrap_or_default()
    }

    fn select_frame(&mut self, target: &str) -> Converted {
        match target.split_once('=') {
            Some(("relative", "top")) => self.frames.clear(),
            Some(("relative", _)) => drop(self.frames.pop()),
            _ if self.frames.len() == MAX_FRAME_DEPTH => return refuse("frames are nested too deeply"),
            Some(("index", index)) => {
                let index: u32 = index.parse().map_err(|_| "its index is not a number")?;
                self.frames.push(json!({ "css": "iframe", "nth": index }));
            }
            _ => self.frames.push(locator::first(locator::exact(target)?)),
        }
        Ok(Vec::new())
    }

    fn expectation(&mut self, command: &Command) -> Result<Value, String> {
        let Command { name, target, value, .. } = *command;
        let checked = check_of(name);
        if ["glob:", "regexp:", "regexpi:", "exact:"]
            .iter()
            .any(|kind| value.starts_with(kind) || target.starts_with(kind))
        {
            return Err("journeys match no patterns".to_owned());
        }
        let element = |key: &str, expected: Value| Ok::<_, String>(with(self.element(command)?, key, expected));
        let expected = match checked.unwrap_or_default() {
            "Title" => json!({ "whole_title": text(target) }),
            "Text" => element("whole_text", text(value))?,
            "NotText" => element("not_whole_text", text(value))?,
            "Value" if takes_a_password(command) => self.draft.with_value(self.element(command)?, value, true),
            "Value" | "SelectedValue" | "SelectedLabel" => element("value", text(value))?,
            "Checked" => element("checked", true.into())?,
            "NotChecked" => element("checked", false.into())?,
            "ElementPresent" | "ElementVisible" => element("visible", true.into())?,
            "ElementNotPresent" | "ElementNotVisible" => with(self.in_frames(locator::exact(target)?), "count", 0),
            _ if checked.is_some() => return Err("journeys have no such expectation".to_owned()),
            _ => return Err("journeys have no such step".to_owned()),
        };
        let timeout = value.parse::<u32>().ok().filter(|_| name.starts_with("waitForElement"));
        Ok(timeout.into_iter().fold(expected, |expected, ms| with(expected, "timeout", format!("{ms}ms"))))
    }
}

/// `Text` for `assertText`.
fn check_of(command: &str) -> Option<&str> {
    ["assert", "verify", "waitFor"].iter().find_map(|prefix| command.strip_prefix(prefix))
}

fn takes_a_password(command: &Command) -> bool {
    passwords::is_described(locator::alternatives(command.raw, command.target).into_iter().chain([command.target]))
}

fn is_option(target: &str) -> bool {
    let last = target.rsplit(['/', '>', '=']).find(|part| part.trim().starts_with(char::is_alphabetic));
    last.is_some_and(|last| last.trim().starts_with("option")) && !target.starts_with("id=")
}

//! Selenium IDE's commands that act on a page or check it.

use serde_json::{Value, json};
use url::Url;

use super::draft::{self, Converted, Draft, text, with};
use super::{selenium_locator as locator, string};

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
    /// The field that the last command typed into, and its text.
    typed: Option<(String, String)>,
}

fn one(action: &str, arguments: impl Into<Value>) -> Converted {
    Ok(vec![json!({ action: arguments.into() })])
}

fn refuse(reason: &str) -> Converted {
    Err(reason.to_owned())
}

impl Page {
    pub fn new(draft: Draft, base: Url) -> Self {
        Self { draft, base, frames: Vec::new(), main_window: None, typed: None }
    }

    pub fn convert(&mut self, command: &Command, next: Option<&Value>) -> Converted {
        let Command { name, target, value, .. } = *command;
        let next = next.unwrap_or(&Value::Null);
        let typed = self.typed.take().filter(|(field, _)| field == target).map(|(_, text)| text);
        let is_filled_next = ["type", "select"].contains(&string(next, "command")) && next["target"] == target;
        let last_did = |action| self.draft.steps().next_back().is_some_and(|step| step.get(action).is_some());
        let unknown = target.contains("${") && name != "selectWindow" || value.replace("${KEY_", "").contains("${");
        match name {
            "executeScript" | "executeAsyncScript" | "runScript" => refuse("journeys run no scripts"),
            "storeWindowHandle" => {
                self.main_window.get_or_insert_with(|| format!("handle=${{{target}}}"));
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
            "click" if is_filled_next || last_did("select") && is_option(target) => Ok(Vec::new()),
            "click" | "clickAt" => one("click", self.element(command)?),
            "doubleClick" | "doubleClickAt" => one("double_click", self.element(command)?),
            "mouseOver" => one("hover", self.element(command)?),
            "check" | "uncheck" => one(name, self.element(command)?),
            "type" => self.fill(command, value.to_owned()),
            "sendKeys" => self.send_keys(command, typed.unwrap_or_default()),
            "select" => match value.split_once('=') {
                Some(("index" | "id", _)) => refuse("journeys select an option by its label or value"),
                Some(("label" | "value", option)) => one("select", with(self.element(command)?, "value", text(option))),
                _ => one("select", with(self.element(command)?, "value", text(value))),
            },
            "selectFrame" => self.select_frame(target),
            "selectWindow" => {
                self.frames.clear();
                one("tab", if self.main_window.as_deref() == Some(target) { "main" } else { "new" })
            }
            "assertAlert" if next["command"] != "acceptAlert" => one("dialog", "accept"),
            "acceptAlert" | "acceptConfirmation" | "webdriverChooseOkOnVisibleConfirmation" => one("dialog", "accept"),
            "dismissConfirmation"
            | "dismissPrompt"
            | "webdriverChooseCancelOnVisibleConfirmation"
            | "webdriverChooseCancelOnVisiblePrompt" => one("dialog", "dismiss"),
            "answerPrompt" | "webdriverAnswerOnVisiblePrompt" => one("dialog", json!({ "text": text(target) })),
            "assertAlert" | "assertConfirmation" | "assertPrompt" => refuse("journeys do not check a dialog's text"),
            _ if name.contains("OnNext") => refuse("a `dialog` step comes after the step that opens the dialog"),
            "pause" | "setSpeed" => refuse("steps wait by themselves"),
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

    fn fill(&mut self, command: &Command, value: String) -> Converted {
        let steps = draft::fill(self.element(command)?, &value);
        self.typed = Some((command.target.to_owned(), value));
        steps
    }

    /// Keys add to what the field holds, where `fill` replaces it.
    fn send_keys(&mut self, command: &Command, typed: String) -> Converted {
        let mut pieces = command.value.split("${KEY_");
        let mut steps = match pieces.next().unwrap_or_default() {
            "" => Vec::new(),
            more => self.fill(command, typed + more)?,
        };
        for piece in pieces {
            let key = piece.strip_suffix('}').ok_or("journeys cannot type more text after a special key")?;
            let key = match key {
                "CTRL" | "CONTROL" | "ALT" | "SHIFT" | "META" | "COMMAND" => {
                    return refuse("write the chord as `press`");
                }
                "BKSP" => "Backspace",
                _ => key,
            };
            let key = crate::journey::key_name(key).ok_or_else(|| format!("journeys have no key `{key}`"))?;
            steps.push(json!({ "press": with(self.element(command)?, "key", key) }));
            self.typed = None;
        }
        Ok(steps)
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

    fn expectation(&self, command: &Command) -> Result<Value, String> {
        let Command { name, target, value, .. } = *command;
        let checked = ["assert", "verify", "waitFor"].iter().find_map(|prefix| name.strip_prefix(prefix));
        let element = |key: &str, expected: Value| Ok::<_, String>(with(self.element(command)?, key, expected));
        let expected = match checked.unwrap_or_default() {
            "Title" => json!({ "title": text(target) }),
            "Text" => element("text", text(value))?,
            "NotText" => element("no_text", text(value))?,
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

fn is_option(target: &str) -> bool {
    let last = target.rsplit(['/', '>', '=']).find(|part| part.trim().starts_with(char::is_alphabetic));
    last.is_some_and(|last| last.trim().starts_with("option")) && !target.starts_with("id=")
}

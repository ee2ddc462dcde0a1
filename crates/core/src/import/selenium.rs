//! A Selenium IDE project: its tests, their variables, and the commands that decide which others run.

use std::collections::HashMap;

use serde_json::Value;
use url::Url;

use super::draft::Draft;
use super::selenium_command::{Command, Page};
use super::{list, scalar, string};

/// Tests that `run` each other can multiply a small file's commands, and variables its text.
const MAX_COMMANDS: usize = 100_000;
const MAX_TEXT_BYTES: usize = 32 << 20;
const MAX_RUN_DEPTH: usize = 16;
const MAX_LOOK_AHEAD: usize = 16;

pub fn convert(project: &Value, tests: &[Value]) -> Result<Vec<Draft>, String> {
    let mut suites: HashMap<&str, Vec<String>> = HashMap::new();
    for suite in list(project, "suites") {
        let tag = super::slug(string(suite, "name"));
        if tag.is_empty() || tag == "default-suite" {
            continue;
        }
        for id in list(suite, "tests").iter().filter_map(Value::as_str) {
            suites.entry(id).or_default().push(tag.clone());
        }
    }
    let by_name = tests.iter().map(|test| (string(test, "name"), test)).collect();
    // A project with no base URL can still open paths.
    let base = Url::parse(string(project, "url")).or(Url::parse("http://localhost/")).map_err(|e| e.to_string())?;
    let mut budget = Budget { commands: MAX_COMMANDS, bytes: MAX_TEXT_BYTES };
    let convert = |test: &Value| {
        let mut draft = Draft::new(string(test, "name"));
        draft.tags = suites.remove(string(test, "id")).unwrap_or_default();
        // The first page may be another site's, such as the one that logs users in.
        let is_relative =
            |command: &Value| command["command"] == "open" && Url::parse(string(command, "target")).is_err();
        draft.site = list(test, "commands").iter().any(is_relative).then(|| base.clone());
        let page = Page::new(draft, base.clone());
        let mut walk = Walk { tests: &by_name, variables: HashMap::new(), budget: &mut budget, page };
        walk.test(test, 0)?;
        Ok(walk.page.draft)
    };
    tests.iter().map(convert).collect()
}

fn is_disabled(command: &Value) -> bool {
    string(command, "command").trim().starts_with("//") || command["skip"] == true
}

struct Budget {
    commands: usize,
    bytes: usize,
}

struct Walk<'a> {
    tests: &'a HashMap<&'a str, &'a Value>,
    /// Those whose value is known without running the test.
    variables: HashMap<String, String>,
    budget: &'a mut Budget,
    page: Page,
}

impl Walk<'_> {
    fn test(&mut self, test: &Value, depth: usize) -> Result<(), String> {
        let commands = list(test, "commands");
        let mut open_blocks = 0_usize;
        for (index, raw) in commands.iter().enumerate() {
            let name = string(raw, "command").trim();
            let [target, value] = ["target", "value"].map(|key| scalar(raw, key).unwrap_or_default());
            self.budget.commands = (self.budget.commands.checked_sub(1))
                .ok_or_else(|| format!("a project may run {MAX_COMMANDS} commands"))?;
            self.spend(target.len() + value.len())?;
            let refuse = |reason: &str| Err(reason.to_owned());
            let recorded = if name.ends_with("store") { format!("{name} {value}") } else { format!("{name} {target}") };
            let idle = match name {
                _ if is_disabled(raw) => Some("it is disabled in the recording"),
                "pause" | "setSpeed" => Some("steps wait by themselves"),
                "echo" | "debugger" => Some("it does nothing to the page"),
                _ => None,
            };
            if let Some(reason) = idle {
                self.page.draft.skip(index + 1, &recorded, reason, false);
                self.page.draft.check_length()?;
                continue;
            }
            let next = commands[index + 1..].iter().take(MAX_LOOK_AHEAD).find(|next| !is_disabled(next));
            let converted = match name {
                "" => continue,
                "if" | "while" | "times" | "do" | "forEach" | "elseIf" | "else" | "end" | "repeatIf" => {
                    open_blocks = match name {
                        "end" | "repeatIf" => open_blocks.saturating_sub(1),
                        "elseIf" | "else" => open_blocks,
                        _ => open_blocks + 1,
                    };
                    refuse("journeys have no conditions or loops")
                }
                _ if open_blocks > 0 => refuse("it is inside a condition or a loop"),
                _ => match (self.substitute(&target)?, self.substitute(&value)?) {
                    (target, value) if name == "store" && !target.contains("${") => {
                        self.variables.insert(value, target);
                        continue;
                    }
                    (target, _) if name == "run" => match self.tests.get(target.as_str()) {
                        Some(called) if depth < MAX_RUN_DEPTH => self.test(called, depth + 1).map(|()| Ok(vec![]))?,
                        Some(_) => refuse("tests run each other too deeply"),
                        None => refuse("the project has no such test"),
                    },
                    (target, value) => self.page.convert(&Command { name, target: &target, value: &value, raw }, next),
                },
            };
            // Whatever such a command would have stored is now unknown.
            if converted.is_err() && (name.starts_with("store") || name.starts_with("execute")) {
                self.variables.remove(&value);
            }
            self.page.draft.add(index + 1, &recorded, converted);
            self.page.draft.check_length()?;
        }
        Ok(())
    }

    /// Unknown variables stay as they are written.
    fn substitute(&mut self, written: &str) -> Result<String, String> {
        let mut pieces = written.split("${");
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let known = piece.split_once('}').and_then(|(name, rest)| Some([self.variables.get(name)?.as_str(), rest]));
            let addition = known.unwrap_or(["${", piece]).concat();
            self.spend(addition.len())?;
            text += &addition;
        }
        Ok(text)
    }

    fn spend(&mut self, bytes: usize) -> Result<(), String> {
        let exceeded = || format!("a project's commands may come to {} MB", MAX_TEXT_BYTES >> 20);
        self.budget.bytes = self.budget.bytes.checked_sub(bytes).ok_or_else(exceeded)?;
        Ok(())
    }
}

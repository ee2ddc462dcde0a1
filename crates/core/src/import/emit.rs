//! A draft as YAML, in the style that people write: one step a line.

use serde_json::{Value, json};

use super::draft::{Draft, Line};

pub fn journey(name: &str, draft: &Draft) -> String {
    let mut yaml = format!("format: 1\nname: {}\n", scalar(name));
    if !draft.tags.is_empty() {
        yaml += &format!("tags: {}\n", flow(&json!(draft.tags)));
    }
    yaml += "steps:\n";
    if draft.steps().find(|step| step.get("viewport").is_none()).is_none_or(|first| first.get("open").is_none()) {
        yaml += "  - open: /  # added: the recording does not start by opening a page\n";
    }
    for line in &draft.lines {
        yaml += &match line {
            Line::Step(converted) => step(converted),
            Line::Skipped { step, reason, .. } => format!("  # Not converted: step {step}: {reason}\n"),
        };
    }
    yaml
}

pub fn step(step: &Value) -> String {
    let line = |(action, arguments): (&String, &Value)| {
        // A name with nothing else is written bare: `click: Send`.
        let is_alone = arguments.as_object().is_some_and(|keys| keys.len() == 1) && action != "expect";
        format!("  - {action}: {}\n", flow(arguments.get("name").filter(|_| is_alone).unwrap_or(arguments)))
    };
    step.as_object().into_iter().flatten().map(line).collect()
}

pub fn flow(value: &Value) -> String {
    match value {
        Value::String(text) => scalar(text),
        Value::Array(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Value::Object(entries) => {
            let entries: Vec<String> =
                entries.iter().map(|(key, value)| format!("{}: {}", scalar(key), flow(value))).collect();
            format!("{{ {} }}", entries.join(", "))
        }
        _ => value.to_string(),
    }
}

/// Unquoted only where every YAML reader, not just ours, takes it for this same text.
fn scalar(text: &str) -> String {
    const NOT_TEXT: &[&str] = &["true", "false", "yes", "no", "on", "off", "y", "n", "null"];
    let is_plain = text.starts_with(|c: char| c.is_alphabetic() || c == '/')
        && !text.ends_with([' ', '-'])
        && text.chars().all(|c| c.is_alphanumeric() || " /._-@+".contains(c))
        && !NOT_TEXT.contains(&text.to_lowercase().as_str());
    if is_plain {
        return text.to_owned();
    }
    let escape = |c: char| if is_unprintable(c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() };
    Value::from(text).to_string().chars().map(escape).collect()
}

/// Safe in a YAML comment and on a terminal.
pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || is_unprintable(c)).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

//! The keys and chords of `press`, in one spelling.

use crate::document::{Node, Parsed, find_word, suggest};
use crate::input::shorten;

const MODIFIERS: &[&str] = &["Control", "Shift", "Alt", "Meta", "ControlOrMeta"];

#[rustfmt::skip]
const NAMED: &[&str] = &[
    "Enter", "Tab", "Escape", "Space", "Backspace", "Delete", "Insert", "Home", "End", "PageUp", "PageDown",
    "ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight", "Control", "Shift", "Alt", "Meta",
    "F1", "F2", "F3", "F4", "F5", "F6", "F7", "F8", "F9", "F10", "F11", "F12",
];

#[rustfmt::skip]
const ALIASES: &[(&str, &str)] = &[
    ("return", "Enter"), ("esc", "Escape"), ("del", "Delete"), ("up", "ArrowUp"), ("down", "ArrowDown"),
    ("left", "ArrowLeft"), ("right", "ArrowRight"), ("ctrl", "Control"), ("cmd", "Meta"), ("command", "Meta"),
    ("option", "Alt"), ("pgup", "PageUp"), ("pgdn", "PageDown"),
];

pub fn chord(node: &Node) -> Parsed<String> {
    let written = if node.written() == " " { "Space" } else { node.word()? };
    // The last character is never a separator, so `+` and `Control++` press the plus key.
    let last = written.floor_char_boundary(written.len() - 1);
    let (held, key) = written[..last].rfind('+').map_or(("", written), |at| (&written[..at], &written[at + 1..]));
    let unknown = |what: &str, typed: &str, known| {
        node.error(format!("unknown {what} `{}`", shorten(typed.trim(), 60))).help(suggest(typed.trim(), known))
    };
    let mut names = Vec::new();
    for modifier in held.split_terminator('+') {
        names.push(named(modifier, MODIFIERS).ok_or_else(|| unknown("modifier", modifier, MODIFIERS))?.to_owned());
    }
    names.push(key_name(key.trim()).ok_or_else(|| unknown("key", key, NAMED))?);
    Ok(names.join("+"))
}

/// A key as `press` spells it, if there is such a key.
pub fn key_name(typed: &str) -> Option<String> {
    let code = typed.strip_prefix("Key").or(typed.strip_prefix("Digit")).map(str::to_lowercase);
    let character = Some(code.unwrap_or_else(|| typed.to_owned())).filter(|key| key.chars().count() == 1);
    character.or_else(|| named(typed, NAMED).map(str::to_owned))
}

fn named(typed: &str, known: &[&'static str]) -> Option<&'static str> {
    let alias = ALIASES.iter().find(|(alias, _)| alias.eq_ignore_ascii_case(typed.trim()));
    find_word(alias.map_or(typed, |(_, name)| name), known)
}

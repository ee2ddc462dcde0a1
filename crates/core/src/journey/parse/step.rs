//! The shape of a step: one action, and its keys inside it or beside it.

use std::time::Duration;

use super::{advice, expect, locator, request};
use crate::document::{Fields, Node, Parsed, Value, Wait, find_word, suggest};
use crate::input::{InputError, shorten};
use crate::journey::Locator;

pub const ACTIONS: &[&str] = &[
    "open",
    "click",
    "double_click",
    "hover",
    "fill",
    "select",
    "check",
    "uncheck",
    "upload",
    "press",
    "dialog",
    "tab",
    "reload",
    "back",
    "viewport",
    "include",
    "request",
    "expect",
];

pub fn keys_of(action: &str) -> Vec<&'static str> {
    let (own, locator): (&[&str], &[&str]) = match action {
        "click" | "double_click" | "hover" | "check" | "uncheck" => (&[], locator::KEYS),
        "fill" => (&["value", "fixed", "append"], locator::KEYS),
        "select" => (&["value", "values"], locator::KEYS),
        "upload" => (&["file", "files"], locator::KEYS),
        "press" => (&["key"], locator::KEYS),
        "expect" => (expect::KEYS, locator::KEYS),
        "open" => (&["path", "url"], &[]),
        "dialog" => (&["accept", "text"], &[]),
        "viewport" => (&["width", "height"], &[]),
        "include" => (&["file"], &[]),
        "request" => (request::KEYS, &[]),
        _ => (&[], &[]),
    };
    [locator, own, &["timeout"]].concat()
}

pub struct Arguments<'a> {
    pub action: &'static str,
    /// Where the action is named.
    pub key: &'a Node,
    /// What follows the action, unless that is a map or nothing.
    pub bare: Option<&'a Node>,
    pub fields: Fields<'a>,
}

impl<'a> Arguments<'a> {
    pub fn of(step: &'a Node) -> Parsed<Self> {
        let entries: &[(Node, Node)] = match &step.value {
            Value::Map(entries) if !entries.is_empty() => entries,
            Value::Scalar { .. } => {
                let action = action_of(step).ok_or_else(|| unknown_action(step))?;
                return Ok(Self { action, key: step, bare: None, fields: advice::fields([], "", &[])? });
            }
            _ => return Err(step.expected("a step such as `click: Send`")),
        };
        let found = entries.iter().enumerate().find_map(|(index, (key, _))| Some((index, action_of(key)?)));
        let Some((index, action)) = found else {
            let is_timeout = |key: &Node| find_word(key.written(), &["timeout"]).is_some();
            return Err(match entries.iter().find(|(key, _)| !is_timeout(key)) {
                Some((key, _)) => unknown_action(key),
                None => step.error("this step has no action").help("`timeout` goes beside the action, with no `- `"),
            });
        };
        let (key, value) = &entries[index];
        let beside = entries[..index].iter().chain(&entries[index + 1..]);
        let is_expected_request = |second| action == "expect" && second == "request" && value.is_empty();
        for (other, _) in beside.clone() {
            if let Some(second) = action_of(other).filter(|second| !is_expected_request(*second)) {
                let message = format!("a step has one action, but this has `{action}` and `{second}`");
                return Err(other.error(message).help(format!("start a new step: `- {second}: …`")));
            }
        }
        let (bare, inside): (_, &[(Node, Node)]) = match &value.value {
            Value::Map(inside) => (None, inside),
            Value::Empty => super::values::value(value).map(|_| (None, &[][..]))?,
            _ => (Some(value), &[]),
        };
        let fields = advice::fields(inside.iter().chain(beside), &format!("`{action}`"), &keys_of(action))?;
        Ok(Self { action, key, bare, fields })
    }

    pub fn timeout(&self) -> Parsed<Option<Duration>> {
        self.fields.read("timeout", |node| node.duration(Wait::Step))
    }

    pub fn target(&self) -> Parsed<Locator> {
        locator::read(self.bare, &self.fields)?.ok_or_else(|| locator::missing(self.key, &format!("`{}`", self.action)))
    }

    /// The one value that may follow the action directly or stand under `name`.
    pub fn bare_or(&self, name: &str, example: &str) -> Parsed<&'a Node> {
        match (self.bare, self.fields.get(name)) {
            (Some(_), Some(second)) => Err(second.error(format!("the {name} is given twice"))),
            (first, second) => first.or(second).ok_or_else(|| self.lacks(&format!("a {name}"), example)),
        }
    }

    pub fn lacks(&self, what: &str, example: &str) -> InputError {
        self.key.error(format!("`{}` needs {what}", self.action)).help(format!("write `{example}`"))
    }
}

fn action_of(key: &Node) -> Option<&'static str> {
    find_word(key.written(), ACTIONS)
}

fn unknown_action(key: &Node) -> InputError {
    let typed = shorten(key.written(), 60);
    let missing_colon = typed.split_once(' ').and_then(|(first, rest)| {
        find_word(first, ACTIONS).map(|action| format!("a colon follows the action: `{action}: {rest}`"))
    });
    let help = advice::for_action(&typed).or(missing_colon).unwrap_or_else(|| suggest(&typed, ACTIONS));
    key.error(format!("unknown action `{typed}`")).help(help)
}

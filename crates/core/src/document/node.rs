//! One value of a document, and the ways to read it.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::rc::Rc;
use std::str::FromStr;

use super::source::Place;
use super::{Parsed, find_word, suggest};
use crate::input::{InputError, Location, shorten};

#[derive(Debug, Clone)]
pub struct Node {
    pub value: Value,
    pub(super) place: Place,
}

/// Cheap to clone, so an alias costs nothing until it is read.
#[derive(Debug, Clone)]
pub enum Value {
    /// A key with nothing after it.
    Empty,
    Scalar {
        text: Rc<str>,
        quoted: bool,
    },
    List(Rc<[Node]>),
    /// Its keys are scalars, each there once.
    Map(Rc<[(Node, Node)]>),
}

impl Node {
    pub fn location(&self) -> Location {
        self.place.location()
    }

    pub fn error(&self, message: impl Into<String>) -> InputError {
        InputError::new(message).at(self.location())
    }

    /// A scalar's text; empty for anything else.
    pub fn written(&self) -> &str {
        match &self.value {
            Value::Scalar { text, .. } => text,
            _ => "",
        }
    }

    /// A piece of this scalar, reported at the same place.
    pub fn part(&self, text: &str) -> Self {
        Self { value: Value::Scalar { text: text.into(), quoted: true }, place: self.place.clone() }
    }

    pub fn is_empty(&self) -> bool {
        matches!(self.value, Value::Empty)
    }

    /// The character after a `#` that ended this unquoted value.
    pub fn comment_start(&self) -> Option<char> {
        let is_unquoted = matches!(self.value, Value::Empty | Value::Scalar { quoted: false, .. });
        is_unquoted.then(|| self.place.comment_start()).flatten()
    }

    pub fn expected(&self, wanted: &str) -> InputError {
        let found = match &self.value {
            Value::Empty => "nothing".to_owned(),
            Value::Scalar { text, .. } if text.trim().is_empty() => "empty text".to_owned(),
            Value::Scalar { text, .. } => format!("`{}`", shorten(text, 60)),
            Value::List(_) => "a list".to_owned(),
            Value::Map(_) => "keys and values".to_owned(),
        };
        self.error(format!("expected {wanted}, found {found}"))
    }

    /// Any scalar, as it was typed. May be empty.
    pub fn string(&self) -> Parsed<&str> {
        match &self.value {
            Value::Empty | Value::Scalar { .. } => Ok(self.written()),
            Value::List(_) => Err(self.expected("text").help("put text that starts with `[` in quotes")),
            Value::Map(_) => Err(self.expected("text").help("put text that holds `: ` or starts with `{` in quotes")),
        }
    }

    /// Text that is not blank, without the space around it.
    pub fn word(&self) -> Parsed<&str> {
        Some(self.string()?.trim()).filter(|text| !text.is_empty()).ok_or_else(|| self.expected("some text"))
    }

    /// A name that people will type again, so its no-break spaces become ordinary ones.
    pub fn name(&self) -> Parsed<String> {
        Ok(self.word()?.replace('\u{a0}', " "))
    }

    /// One of `known`, in any letter case.
    pub fn choice(&self, what: &str, known: &[&'static str]) -> Parsed<&'static str> {
        let typed = self.word()?;
        find_word(typed, known)
            .ok_or_else(|| self.error(format!("unknown {what} `{}`", shorten(typed, 60))).help(suggest(typed, known)))
    }

    pub fn boolean(&self) -> Parsed<bool> {
        match self.written().trim().to_lowercase().as_str() {
            "true" | "yes" | "on" => Ok(true),
            "false" | "no" | "off" => Ok(false),
            _ => Err(self.expected("`true` or `false`")),
        }
    }

    pub fn number<T: FromStr + PartialOrd + Display>(&self, range: RangeInclusive<T>) -> Parsed<T> {
        let digits = self.written().trim().replace('_', "");
        let number = digits.strip_suffix(".0").unwrap_or(&digits).parse().ok();
        number.filter(|number| range.contains(number)).ok_or_else(|| {
            let kind = if "0.5".parse::<T>().is_ok() { "number" } else { "whole number" };
            self.expected(&format!("a {kind} from {} to {}", range.start(), range.end()))
        })
    }

    /// A list's items; a lone value counts as a list of one.
    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            Value::Empty => &[],
            _ => std::slice::from_ref(self),
        }
    }

    pub fn entries(&self) -> Parsed<&[(Node, Node)]> {
        match &self.value {
            Value::Map(entries) => Ok(entries),
            Value::Empty => Ok(&[]),
            _ => Err(self.expected("keys and values")),
        }
    }

    /// Checks the value of a `format` key.
    pub fn require_format_1(&self) -> Parsed<()> {
        match self.number(1..=1) {
            Ok(_) => Ok(()),
            Err(_) => Err(self
                .error(format!("unknown format `{}`", shorten(self.written(), 20)))
                .help("this version of sitemend reads format 1; a newer format needs a newer sitemend")),
        }
    }
}

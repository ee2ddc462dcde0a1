//! The actions that need no other file.

use std::ops::RangeInclusive;

use super::step::Arguments;
use super::{expect, keyboard, locator, request, values};
use crate::document::{Node, Parsed};
use crate::journey::{Action, Tab};

pub const VIEWPORT_PIXELS: RangeInclusive<u32> = 1..=10_000;

pub fn actions(arguments: &Arguments) -> Parsed<Vec<Action>> {
    let fields = &arguments.fields;
    let action = match arguments.action {
        "expect" => return Ok(expect::expectations(arguments)?.into_iter().map(Action::Expect).collect()),
        "open" => {
            let key = fields.one_of(&["path", "url"])?.map_or("path", |(key, _)| key);
            Action::Open(values::address(arguments.bare_or(key, "open: /contact")?)?)
        }
        "click" => Action::Click(arguments.target()?),
        "double_click" => Action::DoubleClick(arguments.target()?),
        "hover" => Action::Hover(arguments.target()?),
        "check" => Action::Check(arguments.target()?),
        "uncheck" => Action::Uncheck(arguments.target()?),
        "fill" => {
            let lacks_value = || arguments.lacks("a `value`", "fill: { label: Email, value: ada@example.com }");
            Action::Fill {
                value: fields.read("value", values::value)?.ok_or_else(lacks_value)?,
                target: arguments.target()?,
                fixed: fields.read("fixed", Node::boolean)?.unwrap_or(false),
                appends: fields.read("append", Node::boolean)?.unwrap_or(false),
            }
        }
        "select" => {
            let lacks_value = || arguments.lacks("a `value`", "select: { label: Topic, value: Sales }");
            let (_, options) = fields.one_of(&["value", "values"])?.ok_or_else(lacks_value)?;
            Action::Select { target: arguments.target()?, options: values::one_or_more(options, values::value)? }
        }
        "press" => press(arguments)?,
        "dialog" => dialog(arguments)?,
        "tab" => {
            let which = arguments.bare.ok_or_else(|| arguments.lacks("`new` or `main`", "tab: new"))?;
            Action::Tab(if which.choice("tab", &["new", "main"])? == "new" { Tab::New } else { Tab::Main })
        }
        "reload" => without_value(arguments, Action::Reload)?,
        "back" => without_value(arguments, Action::Back)?,
        "viewport" => viewport(arguments)?,
        "request" => Action::Request(request::request(arguments)?),
        other => unreachable!("`{other}` reads files, so the suite handles it"),
    };
    Ok(vec![action])
}

fn press(arguments: &Arguments) -> Parsed<Action> {
    let key = keyboard::chord(arguments.bare_or("key", "press: Enter")?)?;
    let target = locator::read(None, &arguments.fields)?;
    if target.is_none() {
        locator::forbid_modifiers(&arguments.fields)?;
    }
    Ok(Action::Press { key, target })
}

fn dialog(arguments: &Arguments) -> Parsed<Action> {
    let text = arguments.fields.read("text", values::value)?;
    let accept = match (arguments.bare, arguments.fields.get("accept")) {
        (Some(_), Some(second)) => return Err(second.error("the answer is given twice")),
        (Some(answer), None) => answer.choice("answer", &["accept", "dismiss"])? == "accept",
        (None, Some(accept)) => accept.boolean().map_err(|error| error.help("what to type goes under `text`"))?,
        (None, None) if text.is_some() => true,
        (None, None) => return Err(arguments.lacks("`accept` or `dismiss`", "dialog: accept")),
    };
    match arguments.fields.key("text") {
        Some(key) if !accept => Err(key.error("`text` is typed into a prompt, so the dialog must be accepted")),
        _ => Ok(Action::Dialog { accept, text }),
    }
}

fn without_value(arguments: &Arguments, action: Action) -> Parsed<Action> {
    match arguments.bare {
        Some(value) if value.boolean() != Ok(true) && !matches!(value.written(), "null" | "~") => {
            let name = arguments.action;
            Err(value.error(format!("`{name}` takes no value")).help(format!("write `- {name}`")))
        }
        _ => Ok(action),
    }
}

fn viewport(arguments: &Arguments) -> Parsed<Action> {
    let lacks_size = || arguments.lacks("one width and one height", "viewport: 375x667");
    let (width, height) = match (arguments.bare, arguments.fields.get("width"), arguments.fields.get("height")) {
        (None, Some(width), Some(height)) => (width.clone(), height.clone()),
        (Some(size), None, None) => match size.items() {
            [width, height] => (width.clone(), height.clone()),
            _ => {
                let (width, height) = size.written().split_once(['x', 'X', '×', ',']).ok_or_else(lacks_size)?;
                (size.part(width), size.part(height))
            }
        },
        _ => return Err(lacks_size()),
    };
    Ok(Action::Viewport { width: width.number(VIEWPORT_PIXELS)?, height: height.number(VIEWPORT_PIXELS)? })
}

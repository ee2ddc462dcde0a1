//! Expectations. One `expect` may hold several, and each becomes a step.

use super::step::Arguments;
use super::{advice, locator, request, values};
use crate::document::{Fields, Node, Parsed, Value};
use crate::journey::{By, ElementState, Expectation, Locator, Text};

/// Beside those of a locator.
pub const KEYS: &[&str] = &[
    "no_text",
    "no_error",
    "title",
    "whole_title",
    "url",
    "status",
    "request",
    "count",
    "value",
    "whole_text",
    "not_whole_text",
    "checked",
    "visible",
];
const STATES: &[&str] = &["count", "value", "whole_text", "not_whole_text", "checked", "visible"];

pub fn expectations(arguments: &Arguments) -> Parsed<Vec<Expectation>> {
    let Some(bare) = arguments.bare else { return of_fields(arguments.key, &arguments.fields) };
    if let Some(key) = arguments.fields.any_key(&[KEYS, locator::KEYS].concat()) {
        let message = format!("`{}` belongs inside `expect`", key.written());
        return Err(key.error(message).help("write `expect: { text: Saved, count: 1 }`"));
    }
    let lists = values::one_or_more(bare, |item| match &item.value {
        Value::Map(entries) => {
            of_fields(item, &advice::fields(&**entries, "`expect`", &[KEYS, locator::KEYS].concat())?)
        }
        _ => Ok(vec![Expectation::Text(values::phrase(item)?)]),
    })?;
    Ok(lists.concat())
}

/// In the order that explains a failure best: a wrong address before the text that is missing because of it.
fn of_fields(at: &Node, fields: &Fields) -> Parsed<Vec<Expectation>> {
    let mut all = Vec::new();
    all.extend(fields.read("url", values::address)?.map(Expectation::Url));
    all.extend(fields.read("status", values::status)?.map(Expectation::Status));
    all.extend(fields.read("title", values::phrase)?.map(Expectation::Title));
    all.extend(fields.read("whole_title", values::value)?.map(Expectation::WholeTitle));
    all.extend(of_content(fields)?);
    all.extend(several(fields, "request", request::pattern)?.into_iter().map(Expectation::Request));
    all.extend(several(fields, "no_error", values::phrase)?.into_iter().map(Expectation::NoError));
    if all.is_empty() {
        return Err(at.error("`expect` does not say what to expect").help("write `expect: { text: Thank you }`"));
    }
    Ok(all)
}

fn several<T>(fields: &Fields, key: &str, read: fn(&Node) -> Parsed<T>) -> Parsed<Vec<T>> {
    Ok(fields.read(key, |node| values::one_or_more(node, read))?.unwrap_or_default())
}

fn of_content(fields: &Fields) -> Parsed<Vec<Expectation>> {
    let names_element = locator::is_named_by_text(fields);
    let texts = if names_element { Vec::new() } else { several(fields, "text", values::phrase)? };
    let no_texts = several(fields, "no_text", values::phrase)?;
    let element = locator::read(None, &if names_element { fields.clone() } else { fields.without("text") })?;
    if element.is_none() && texts.is_empty() {
        refuse_keys_without_element(fields)?;
    }
    let scope = Scope::of(element.clone(), fields)?;
    // Beside text, `count` and `visible` are about the text; `value` and `checked` stay with the element.
    let (of_text, of_element): (Vec<_>, Vec<_>) = states(fields)?.into_iter().partition(|state| {
        !texts.is_empty() && (element.is_none() || matches!(state, ElementState::Count(_) | ElementState::Visible))
    });

    let mut all = Vec::new();
    if texts.is_empty() && of_element.is_empty() {
        // This also keeps `no_text` from holding merely because the place where it looks is missing.
        all.extend(scope.place().map(|place| expect(&place, &ElementState::Visible)));
    }
    all.extend(element.iter().flat_map(|element| of_element.iter().map(|state| expect(element, state))));
    for text in texts {
        match of_text.as_slice() {
            [] | [ElementState::Visible] => all.push(scope.shows(text)),
            states => all.extend(states.iter().map(|state| expect(&scope.text(text.clone(), scope.nth), state))),
        }
    }
    all.extend(no_texts.into_iter().map(|text| scope.hides(text)));
    Ok(all)
}

fn expect(target: &Locator, state: &ElementState) -> Expectation {
    Expectation::Element { target: target.clone(), state: state.clone() }
}

fn refuse_keys_without_element(fields: &Fields) -> Parsed<()> {
    if let Some(key) = fields.any_key(STATES) {
        let error = locator::missing(key, &format!("`{}`", key.written()));
        let counts_requests = fields.get("request").is_some() && fields.get("count").is_some();
        return Err(if counts_requests { error.help("to count requests, put it inside `request`") } else { error });
    }
    let narrows_no_text = fields.get("no_text").is_some() && fields.get("nth").is_none();
    if narrows_no_text { Ok(()) } else { locator::forbid_modifiers(fields) }
}

fn states(fields: &Fields) -> Parsed<Vec<ElementState>> {
    fields.one_of(&["count", "visible"])?;
    let visibility = |is_visible| if is_visible { ElementState::Visible } else { ElementState::Count(0) };
    let states = [
        fields.read("count", values::count)?.map(ElementState::Count),
        fields.read("visible", Node::boolean)?.map(visibility),
        fields.read("value", values::value)?.map(ElementState::Value),
        fields.read("whole_text", values::value)?.map(|text| ElementState::WholeText(text, true)),
        fields.read("not_whole_text", values::value)?.map(|text| ElementState::WholeText(text, false)),
        fields.read("checked", Node::boolean)?.map(ElementState::Checked),
    ];
    Ok(states.into_iter().flatten().collect())
}

/// Where `text` and `no_text` look.
struct Scope {
    nth: Option<usize>,
    within: Option<Box<Locator>>,
    frame: Option<Box<Locator>>,
}

impl Scope {
    fn of(element: Option<Locator>, fields: &Fields) -> Parsed<Self> {
        Ok(match element {
            Some(mut element) => Self { nth: None, frame: element.frame.take(), within: Some(Box::new(element)) },
            None => Self {
                nth: fields.read("nth", values::count)?,
                within: fields.read("within", locator::nested)?,
                frame: fields.read("frame", locator::nested)?,
            },
        })
    }

    fn is_page(&self) -> bool {
        self.nth.is_none() && self.within.is_none() && self.frame.is_none()
    }

    fn place(&self) -> Option<Locator> {
        let within = self.within.as_deref()?;
        Some(Locator { frame: within.frame.clone().or(self.frame.clone()), ..within.clone() })
    }

    /// However often the text occurs.
    fn shows(&self, text: Text) -> Expectation {
        if self.is_page() {
            return Expectation::Text(text);
        }
        expect(&self.text(text, self.nth.or(Some(0))), &ElementState::Visible)
    }

    fn hides(&self, text: Text) -> Expectation {
        if self.is_page() { Expectation::NoText(text) } else { expect(&self.text(text, None), &ElementState::Count(0)) }
    }

    fn text(&self, text: Text, nth: Option<usize>) -> Locator {
        Locator { nth, within: self.within.clone(), frame: self.frame.clone(), ..By::Text(text).into() }
    }
}

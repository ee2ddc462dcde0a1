//! Expectations. One `expect` may hold several, and each becomes a step.

use super::step::Arguments;
use super::{advice, locator, request, values};
use crate::document::{Fields, Node, Parsed, Value};
use crate::journey::{By, ElementState, Expectation, Locator, Text};

/// Beside those of a locator.
pub const KEYS: &[&str] = &["no_text", "title", "url", "status", "request", "count", "value", "checked", "visible"];
const STATES: &[&str] = &["count", "value", "checked", "visible"];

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
    all.extend(of_content(fields)?);
    all.extend(several(fields, "request", request::pattern)?.into_iter().map(Expectation::Request));
    if all.is_empty() {
        return Err(at.error("`expect` does not say what to expect").help("write `expect: { text: Thank you }`"));
    }
    Ok(all)
}

fn several<T>(fields: &Fields, key: &str, read: fn(&Node) -> Parsed<T>) -> Parsed<Vec<T>> {
    Ok(fields.read(key, |node| values::one_or_more(node, read))?.unwrap_or_default())
}

fn of_content(fields: &Fields) -> Parsed<Vec<Expectation>> {
    let (texts, no_texts) = (several(fields, "text", values::phrase)?, several(fields, "no_text", values::phrase)?);
    let states = states(fields)?;
    let element = locator::read(None, &fields.without("text"))?;
    if element.is_none() && texts.is_empty() {
        if let Some(key) = fields.any_key(STATES) {
            let error = locator::missing(key, &format!("`{}`", key.written()));
            let counts_requests = fields.get("request").is_some() && fields.get("count").is_some();
            return Err(if counts_requests { error.help("to count requests, put it inside `request`") } else { error });
        }
        let narrows_no_text = !no_texts.is_empty() && fields.get("nth").is_none();
        if !narrows_no_text {
            locator::forbid_modifiers(fields)?;
        }
    }
    let scope = Scope::of(element.clone(), fields)?;
    let mut all = Vec::new();
    let mut expect = |target: &Locator, state| all.push(Expectation::Element { target: target.clone(), state });

    // Beside text, `count` and `visible` are about the text; `value` and `checked` stay with the element.
    let (of_text, of_element): (Vec<_>, Vec<_>) = states.into_iter().partition(|state| {
        !texts.is_empty() && (element.is_none() || matches!(state, ElementState::Count(_) | ElementState::Visible))
    });
    if let Some(element) = &element {
        // Text is trivially absent from an element that is not there.
        if of_element.is_empty() && texts.is_empty() {
            expect(element, ElementState::Visible);
        }
        of_element.into_iter().for_each(|state| expect(element, state));
    } else if let Some(within) = scope.within.as_deref().filter(|_| texts.is_empty()) {
        let frame = within.frame.clone().or(scope.frame.clone());
        expect(&Locator { frame, ..within.clone() }, ElementState::Visible);
    }
    for text in texts {
        let target = scope.text(text.clone(), scope.nth);
        match of_text.as_slice() {
            [] | [ElementState::Visible] if scope.is_page() => all.push(Expectation::Text(text)),
            [] => all.push(Expectation::Element { target, state: ElementState::Visible }),
            states => all.extend(
                states.iter().map(|state| Expectation::Element { target: target.clone(), state: state.clone() }),
            ),
        }
    }
    all.extend(no_texts.into_iter().map(|text| match scope.is_page() {
        true => Expectation::NoText(text),
        false => Expectation::Element { target: scope.text(text, None), state: ElementState::Count(0) },
    }));
    Ok(all)
}

fn states(fields: &Fields) -> Parsed<Vec<ElementState>> {
    fields.one_of(&["count", "visible"])?;
    let visibility = |is_visible| if is_visible { ElementState::Visible } else { ElementState::Count(0) };
    let states = [
        fields.read("count", values::count)?.map(ElementState::Count),
        fields.read("visible", Node::boolean)?.map(visibility),
        fields.read("value", values::value)?.map(ElementState::Value),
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

    fn text(&self, text: Text, nth: Option<usize>) -> Locator {
        Locator { by: By::Text(text), nth, within: self.within.clone(), frame: self.frame.clone() }
    }
}

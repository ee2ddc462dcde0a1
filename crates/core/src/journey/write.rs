//! A journey as YAML that parses back to the same steps. Uploads are named, and must be put beside the file.

use serde_json::{Map, Value, json};

use super::{Action, By, ElementState, Expectation, Journey, Locator, RequestBody, Step, Tab, Text};
use crate::import::emit;

pub fn to_yaml(journey: &Journey) -> String {
    let tags =
        if journey.tags.is_empty() { String::new() } else { format!("tags: {}\n", emit::flow(&json!(journey.tags))) };
    let steps: String = journey.steps.iter().map(step).collect();
    format!("name: {}\n{tags}steps:\n{steps}", emit::flow(&json!(journey.name)))
}

fn step(step: &Step) -> String {
    let line = match action(&step.action) {
        Value::String(word) => format!("  - {word}{}\n", if step.timeout.is_some() { ":" } else { "" }),
        action => emit::step(&action),
    };
    line + &step.timeout.map(|limit| format!("    timeout: {}ms\n", limit.as_millis())).unwrap_or_default()
}

fn action(action: &Action) -> Value {
    match action {
        Action::Open(path) => json!({ "open": text(path) }),
        Action::Click(target) => json!({ "click": locator(target) }),
        Action::DoubleClick(target) => json!({ "double_click": locator(target) }),
        Action::Hover(target) => json!({ "hover": locator(target) }),
        Action::Check(target) => json!({ "check": locator(target) }),
        Action::Uncheck(target) => json!({ "uncheck": locator(target) }),
        Action::Fill { target, value, fixed, appends } => {
            json!({ "fill": with(locator(target), json!({ "value": text(value), "fixed": fixed.then_some(true), "append": appends.then_some(true) })) })
        }
        Action::Select { target, options } => {
            json!({ "select": with(locator(target), one_or_more("value", options.iter().map(text).collect())) })
        }
        Action::Upload { target, files } => {
            let names = files.iter().map(|file| json!(file.name)).collect();
            json!({ "upload": with(locator(target), one_or_more("file", names)) })
        }
        Action::Press { key, target: None } => json!({ "press": key }),
        Action::Press { key, target: Some(target) } => json!({ "press": with(locator(target), json!({ "key": key })) }),
        Action::Dialog { accept, text: None } => json!({ "dialog": if *accept { "accept" } else { "dismiss" } }),
        Action::Dialog { accept, text: Some(answer) } => {
            json!({ "dialog": { "accept": accept, "text": text(answer) } })
        }
        Action::Tab(tab) => json!({ "tab": if *tab == Tab::New { "new" } else { "main" } }),
        Action::Reload => json!("reload"),
        Action::Back => json!("back"),
        Action::Viewport { width, height } => json!({ "viewport": { "width": width, "height": height } }),
        Action::Request(request) => {
            let body = match &request.body {
                RequestBody::Empty => json!({}),
                RequestBody::Form(form) => json!({ "form": fields(form) }),
                RequestBody::Json(body) => json!({ "json": body }),
            };
            let concurrent = (request.concurrent > 1).then_some(request.concurrent);
            let head = json!({ "method": request.method, "path": text(&request.path), "concurrent": concurrent });
            json!({ "request": with(head, body) })
        }
        Action::Expect(expected) => json!({ "expect": expectation(expected) }),
    }
}

fn expectation(expected: &Expectation) -> Value {
    match expected {
        Expectation::Text(words) => json!({ "text": text(words) }),
        Expectation::NoText(words) => json!({ "no_text": text(words) }),
        Expectation::NoError(words) => json!({ "no_error": text(words) }),
        Expectation::Title(words) => json!({ "title": text(words) }),
        Expectation::WholeTitle(words) => json!({ "whole_title": text(words) }),
        Expectation::Url(path) => json!({ "url": text(path) }),
        Expectation::Status(status) => json!({ "status": status }),
        Expectation::Request(pattern) => {
            let keys = json!({
                "method": pattern.method,
                "path": pattern.path.as_ref().map(text),
                "fields": (!pattern.fields.is_empty()).then(|| fields(&pattern.fields)),
                "status": pattern.status,
                "count": pattern.count,
            });
            json!({ "request": with(json!({}), keys) })
        }
        Expectation::Element { target, state } => with(
            locator(target),
            match state {
                ElementState::Visible => json!({}),
                ElementState::Count(count) => json!({ "count": count }),
                ElementState::Value(value) => json!({ "value": text(value) }),
                ElementState::WholeText(words, true) => json!({ "whole_text": text(words) }),
                ElementState::WholeText(words, false) => json!({ "not_whole_text": text(words) }),
                ElementState::Checked(checked) => json!({ "checked": checked }),
            },
        ),
    }
}

fn locator(target: &Locator) -> Value {
    let by = match &target.by {
        By::Name(name) => json!({ "name": text(name) }),
        By::Label(label) => json!({ "label": text(label) }),
        By::Role { role, name } => json!({ "role": role, "name": name.as_ref().map(text) }),
        By::Text(words) => json!({ "text": text(words) }),
        By::Placeholder(words) => json!({ "placeholder": text(words) }),
        By::TestId(id) => json!({ "testid": text(id) }),
        By::Css(selector) => json!({ "css": text(selector) }),
        By::XPath(path) => json!({ "xpath": text(path) }),
    };
    let (within, frame) = (target.within.as_deref().map(locator), target.frame.as_deref().map(locator));
    with(by, json!({ "nth": target.nth, "within": within, "frame": frame }))
}

/// A name that is sent several times gets a list.
fn fields(fields: &[(String, Text)]) -> Value {
    let of = |name: &String| {
        let mut values: Vec<Value> = fields.iter().filter(|(own, _)| own == name).map(|(_, one)| text(one)).collect();
        if values.len() == 1 { values.remove(0) } else { values.into() }
    };
    fields.iter().map(|(name, _)| (name.clone(), of(name))).collect::<Map<_, _>>().into()
}

fn one_or_more(key: &str, mut values: Vec<Value>) -> Value {
    if values.len() == 1 { json!({ key: values.remove(0) }) } else { json!({ format!("{key}s"): values }) }
}

/// The keys of both, less those that are null.
fn with(first: Value, second: Value) -> Value {
    let entries = [first, second].into_iter().filter_map(|object| object.as_object().cloned()).flatten();
    entries.filter(|(_, value)| !value.is_null()).collect::<Map<_, _>>().into()
}

fn text(text: &Text) -> Value {
    text.to_string().into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::journey::parse_suite;

    fn parse(yaml: &str) -> Journey {
        let mut read = |path: &str| Ok(if path == "a.yaml" { yaml.into() } else { b"file".to_vec() });
        parse_suite(&["a.yaml".to_owned()], &mut read).unwrap_or_else(|error| panic!("{error}\n{yaml}")).remove(0)
    }

    #[test]
    fn every_kind_of_step_survives_being_written() {
        let journey = parse(
            r##"name: "it: #1"
tags: [scan]
steps:
  - open: /a?b=c#d
  - click: { text: "$${no}", nth: 1, within: { role: row, name: Ada }, frame: { css: iframe } }
  - double_click: "yes"
  - hover: { testid: x }
  - fill: { label: "E-mail:", value: "${unique}@${secret.HOST}", fixed: true, append: true }
  - select: { placeholder: Day, values: ["01", b] }
  - select: { label: Day, value: a }
  - check: I agree
  - uncheck: { xpath: "//input[@id='a']" }
  - upload: { label: File, file: note.txt }
  - press: Enter
  - press: { name: Search, key: Control+a }
  - dialog: dismiss
  - dialog: { accept: true, text: Ada }
  - tab: new
  - reload
  - back:
    timeout: 2s
  - viewport: 375x667
  - request: { path: /book, form: { "seat[]": [1, 2], "a: b": c }, concurrent: 5 }
  - request: { path: /api, json: { price: 1.5, name: "2" } }
  - expect: { url: /thanks, title: Thanks, status: 200, text: Tea, no_text: Error, no_error: "is not defined" }
    timeout: 30s
  - expect: { request: { method: POST, fields: { "*": Ada }, status: 404, count: 0 } }
  - expect: { css: "a[href^='mailto:']" }
  - expect: { text: Tea, count: 2 }
  - expect: { label: Email, value: "" }
  - expect: { label: I agree, checked: false }
"##,
        );
        let meaning = |journey: &Journey| {
            let steps: Vec<_> = journey.steps.iter().map(|step| (step.action.clone(), step.timeout)).collect();
            (journey.name.clone(), journey.tags.clone(), steps)
        };
        assert_eq!(meaning(&parse(&to_yaml(&journey))), meaning(&journey));
    }
}

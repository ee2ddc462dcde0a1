//! The calls that a test made to Playwright, as a journey's steps.

use std::collections::{BTreeSet, HashMap};

use base64::Engine;
use serde_json::Value;

use super::Call;
use super::selector::{locator, longest_literal};
use crate::input::Location;
use crate::journey::{Action, By, ElementState, Expectation, Locator, Request, RequestBody, Step, Tab, Text, Upload};

const MOST_STEPS: usize = 500;
/// A narrower window gets another layout than a journey's own.
const NARROW_WINDOW: u64 = 1000;

#[derive(Default)]
pub struct Calls {
    all: Vec<Call>,
    by_test: HashMap<String, Vec<usize>>,
    by_context: HashMap<String, Vec<usize>>,
    /// The calls that saved a login, by its hash.
    by_saved_state: HashMap<String, usize>,
}

pub struct Transcript {
    /// Their locations have no text yet.
    pub steps: Vec<Step>,
    /// The last step is the one at which the test failed.
    pub ends_at_failure: bool,
}

impl Calls {
    pub(super) fn new(mut all: Vec<Call>) -> Self {
        all.sort_by(|a, b| (&a.worker, a.id).cmp(&(&b.worker, b.id)));
        let mut calls = Self::default();
        for (at, call) in all.iter().enumerate() {
            calls.by_test.entry(call.test.clone()).or_default().push(at);
            calls.by_context.entry(call.context.clone()).or_default().push(at);
            calls.by_saved_state.extend(call.result["state"].as_str().map(|hash| (hash.to_owned(), at)));
        }
        Self { all, ..calls }
    }

    /// `typed` makes a text of what the test typed, so that a secret can go by its name.
    pub fn transcript(&self, test: &str, has_failed: bool, typed: &dyn Fn(&str) -> Text) -> Transcript {
        let mut own = self.by_test.get(test).cloned().unwrap_or_default();
        let failure = own.iter().rposition(|at| self.all[*at].failed).filter(|_| has_failed);
        own.truncate(failure.map_or(own.len(), |last| last + 1));
        let failure = failure.map(|last| own[last]);
        let (mut steps, mut ends_at_failure, mut frames) = (Vec::new(), false, HashMap::new());
        let mut last_frame = None;
        for at in self.lead_up(&own).into_iter().chain(own.iter().copied()) {
            let call = &self.all[at];
            // The test went on past it, so it was only a try.
            if call.failed && Some(at) != failure {
                continue;
            }
            let mut actions = actions(call, typed);
            ends_at_failure = call.failed && !actions.is_empty();
            if call.object.starts_with("frame@") && !actions.is_empty() {
                let is_main = *frames.entry(&call.context).or_insert(&call.object) == &call.object;
                let has_moved = last_frame.replace((&call.context, &call.object)).is_some_and(|(context, frame)| {
                    *context == call.context && *frame != call.object && call.method != "goto"
                });
                actions.splice(..0, has_moved.then_some(Action::Tab(if is_main { Tab::Main } else { Tab::New })));
            }
            let location = Location { file: call.file.clone(), line: call.line, ..Location::default() };
            steps.extend(actions.into_iter().map(|action| Step { location: location.clone(), ..action.into() }));
        }
        let is_whole = steps.len() <= MOST_STEPS;
        steps.truncate(MOST_STEPS);
        Transcript { steps, ends_at_failure: ends_at_failure && is_whole }
    }

    /// What was done earlier in the contexts of these calls, and before that in those whose saved logins they began with.
    fn lead_up(&self, own: &[usize]) -> Vec<usize> {
        let (mut earlier, mut seen) = (Vec::new(), BTreeSet::new());
        let mut waiting: Vec<usize> = own.iter().rev().copied().collect();
        while let Some(at) = waiting.pop() {
            let context = &self.all[at].context;
            if !seen.insert(context) {
                continue;
            }
            let calls = &self.by_context[context];
            earlier.splice(..0, calls.iter().copied().take_while(|other| *other < at));
            let state = self.all[calls[0]].params["state"].as_str();
            waiting.extend(state.and_then(|hash| self.by_saved_state.get(hash)));
        }
        earlier.retain(|at| own.binary_search(at).is_err());
        earlier
    }
}

fn actions(call: &Call, typed: &dyn Fn(&str) -> Text) -> Vec<Action> {
    let status = call.result["status"].as_u64().filter(|_| call.method == "fetch");
    let status = status.map(|status| Action::Expect(Expectation::Status(status as u16)));
    action(call, typed).map(|action| [action].into_iter().chain(status).collect()).unwrap_or_default()
}

fn action(Call { method, params, result, object, .. }: &Call, typed: &dyn Fn(&str) -> Text) -> Option<Action> {
    let target = || locator(params["selector"].as_str()?);
    let text = |key: &str| params[key].as_str().map(typed);
    let shows = |state| Some(Action::Expect(Expectation::Element { target: target()?, state }));
    // A test that reads a value compares it by itself, so the value is all that is known.
    let read = || result["value"].as_str().map(str::trim).filter(|value| !value.is_empty());
    Some(match method.as_str() {
        "goto" => Action::Open(Text::literal(site_path(params["url"].as_str()?)?)),
        "click" | "tap" if params["button"].as_str().is_none_or(|button| button == "left") => Action::Click(target()?),
        "dblclick" => Action::DoubleClick(target()?),
        "hover" => Action::Hover(target()?),
        "fill" => Action::Fill { target: target()?, value: text("value")?, fixed: false, appends: false },
        "type" => Action::Fill { target: target()?, value: text("text")?, fixed: false, appends: true },
        "check" => Action::Check(target()?),
        "uncheck" => Action::Uncheck(target()?),
        "selectOption" => {
            let named = |option: &Value| {
                ["valueOrLabel", "label", "value"].iter().find_map(|key| option[key].as_str()).map(Text::literal)
            };
            let chosen =
                || result["values"].as_array()?.iter().map(|value| value.as_str().map(Text::literal)).collect();
            let options = params["options"].as_array()?.iter().map(named).collect::<Option<_>>().or_else(chosen)?;
            Action::Select { target: target()?, options }
        }
        "setInputFiles" => {
            let file = |file: &Value| {
                let bytes = base64::prelude::BASE64_STANDARD.decode(file["buffer"].as_str()?).ok()?;
                Some(Upload {
                    name: crate::manifest::file_name(file["name"].as_str()?).to_owned(),
                    bytes: bytes.into(),
                })
            };
            Action::Upload {
                target: target()?,
                files: params["payloads"].as_array()?.iter().map(file).collect::<Option<_>>()?,
            }
        }
        "press" => Action::Press { key: params["key"].as_str()?.to_owned(), target: Some(target()?) },
        "keyboardPress" => Action::Press { key: params["key"].as_str()?.to_owned(), target: None },
        "keyboardType" | "keyboardInsertText" => Action::Fill {
            target: By::Css(Text::literal(":focus")).into(),
            value: text("text")?,
            fixed: false,
            appends: true,
        },
        "accept" | "dismiss" if object.starts_with("dialog@") => {
            Action::Dialog { accept: method == "accept", text: text("promptText") }
        }
        "reload" => Action::Reload,
        "goBack" => Action::Back,
        "newContext" | "setViewportSize" => {
            let size = params.get("viewport").or(params.get("viewportSize"))?;
            let (width, height) = (size["width"].as_u64()?, size["height"].as_u64()?);
            (method != "newContext" || width < NARROW_WINDOW)
                .then_some(Action::Viewport { width: width as u32, height: height as u32 })?
        }
        "fetch" => Action::Request(request(params, typed)?),
        "waitForSelector" if params["state"].as_str().is_none_or(|state| state == "visible") => {
            Action::Expect(visible(target()?, true))
        }
        "isVisible" => Action::Expect(visible(target()?, result["value"].as_bool()?)),
        "textContent" | "innerText" => Action::Expect(holds(target()?, read()?.lines().next()?, true)),
        "inputValue" => return shows(ElementState::Value(typed(read()?))),
        "queryCount" => return shows(ElementState::Count(result["value"].as_u64()? as usize)),
        "title" => Action::Expect(Expectation::Title(Text::literal(read()?))),
        "expect" => Action::Expect(expectation(params, target)?),
        _ => return None,
    })
}

fn expectation(params: &Value, target: impl Fn() -> Option<Locator>) -> Option<Expectation> {
    let (is_so, wanted) = (params["isNot"] != true, &params["expectedText"][0]);
    let exact = wanted["string"].as_str().filter(|_| wanted["matchSubstring"] != true);
    let part =
        || wanted["string"].as_str().map(str::to_owned).or_else(|| longest_literal(wanted["regexSource"].as_str()?));
    let element = |state| Some(Expectation::Element { target: target()?, state });
    match (params["expression"].as_str()?, is_so) {
        ("to.be.visible", _) | ("to.be.attached" | "to.be.enabled" | "to.be.editable", true) => {
            Some(visible(target()?, is_so))
        }
        ("to.be.hidden", _) => Some(visible(target()?, !is_so)),
        ("to.have.text", _) => match exact {
            Some(text) => element(ElementState::WholeText(Text::literal(text), is_so)),
            None => Some(holds(target()?, &part()?, is_so)),
        },
        ("to.have.text.array" | "to.contain.text.array", true) => Some(holds(target()?, &part()?, true)),
        ("to.have.count", true) => element(ElementState::Count(params["expectedNumber"].as_f64()? as usize)),
        ("to.have.value", true) => element(ElementState::Value(Text::literal(exact?))),
        ("to.be.checked", _) => {
            element(ElementState::Checked(is_so != params["expectedValue"].to_string().contains("false")))
        }
        ("to.have.title", true) if exact.is_some() => Some(Expectation::WholeTitle(Text::literal(exact?))),
        ("to.have.title", true) => Some(Expectation::Title(Text::literal(part()?))),
        ("to.have.url", true) => {
            let path = exact.and_then(site_path).or_else(|| part().filter(|path| path.starts_with('/')))?;
            Some(Expectation::Url(Text::literal(path)))
        }
        _ => None,
    }
}

fn visible(target: Locator, is_so: bool) -> Expectation {
    let is_anywhere = target.within.is_none() && target.frame.is_none() && target.filter.text.is_none();
    match target.by {
        By::Text(text) if is_anywhere && is_so => Expectation::Text(text),
        By::Text(text) if is_anywhere => Expectation::NoText(text),
        _ => Expectation::Element { target, state: if is_so { ElementState::Visible } else { ElementState::Count(0) } },
    }
}

fn holds(target: Locator, text: &str, is_so: bool) -> Expectation {
    let is_the_page =
        matches!(&target.by, By::Css(css) if matches!(css.to_string().as_str(), "body" | "html" | ":root"));
    let (within, nth) = ((!is_the_page).then(|| Box::new(target)), is_so.then_some(0));
    visible(Locator { within, nth, ..By::Text(Text::literal(text.trim())).into() }, is_so)
}

fn request(params: &Value, typed: &dyn Fn(&str) -> Text) -> Option<Request> {
    let field = |field: &Value| Some((field["name"].as_str()?.to_owned(), typed(field["value"].as_str()?)));
    let body = match (params["jsonData"].as_str(), params["formData"].as_array()) {
        (Some(json), _) => RequestBody::Json(serde_json::from_str(json).ok()?),
        (_, Some(fields)) => RequestBody::Form(fields.iter().map(field).collect::<Option<_>>()?),
        _ => RequestBody::Empty,
    };
    let method = params["method"].as_str().unwrap_or("GET").to_uppercase();
    Some(Request { method, path: Text::literal(site_path(params["url"].as_str()?)?), body, concurrent: 1 })
}

/// Every address on this machine was the copy's. A journey goes to no other.
fn site_path(address: &str) -> Option<String> {
    let url = url::Url::parse("http://localhost/").ok()?.join(address).ok().filter(crate::address::is_loopback)?;
    Some(url[url::Position::BeforePath..].to_owned())
}

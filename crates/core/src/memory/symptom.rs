//! How a journey failed, told so that the same fault reads the same on any site, port and run.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::past::key;
use crate::evidence::{Element, JourneyResult, Level, StepRecord};
use crate::pattern;
use crate::traffic::Exchange;

/// More redirects in a row than any sound page takes.
const LOOPING_REDIRECTS: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    DeadLink,
    DeadRedirect,
    RedirectLoop,
    WrongEndpoint,
    WrongMethod,
    Refused,
    ServerError,
    MissingAsset,
    ScriptError,
    NoRequest,
    BlockedControl,
    MissingElement,
    WrongResult,
    FailedCheck,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Symptom {
    pub kind: Kind,
    /// A hash of the kind and the signs.
    pub fingerprint: String,
    /// What tells this fault from others of its kind. No name, address or value of the site is among them.
    pub signs: BTreeSet<String>,
    /// What else was seen, for telling how alike two symptoms are.
    pub details: BTreeSet<String>,
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

impl std::fmt::Display for Symptom {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", self.kind)?;
        self.signs.iter().try_for_each(|sign| write!(f, ", {sign}"))
    }
}

impl Symptom {
    pub fn new(kind: Kind, signs: BTreeSet<String>, details: BTreeSet<String>) -> Self {
        Self { kind, fingerprint: key(&(kind, &signs)), signs, details }
    }

    /// Reads only what a journal keeps, so that `memory rebuild` comes to the same.
    pub fn of(journey: &JourneyResult) -> Self {
        let log = journey.failure.as_ref().map_or("", |failure| &failure.server_log);
        let Some(scene) = Scene::of(journey) else {
            return Self::new(Kind::FailedCheck, exception(log).into_iter().collect(), [journey.name.clone()].into());
        };
        let (kind, signs) = scene.diagnose(log);
        Self::new(kind, signs.into_iter().flatten().collect(), scene.details())
    }

    /// From 0 to 1.
    pub fn likeness(&self, other: &Self) -> f64 {
        let shared = self.signs.intersection(&other.signs).chain(self.details.intersection(&other.details)).count();
        let all = self.signs.len() + other.signs.len() + self.details.len() + other.details.len() - shared;
        let overlap = if all == 0 { 1.0 } else { shared as f64 / all as f64 };
        (f64::from(self.kind == other.kind) + overlap) / 2.0
    }
}

/// The end of a journey.
struct Scene<'a> {
    failed: &'a StepRecord,
    is_covered: bool,
    /// The last step that could have led somewhere.
    trigger: &'a StepRecord,
    /// The pages and data that were asked for from the trigger on.
    requests: Vec<&'a Exchange>,
    /// The steps since the trigger's page was loaded.
    on_page: &'a [StepRecord],
}

impl<'a> Scene<'a> {
    fn of(journey: &'a JourneyResult) -> Option<Self> {
        let (steps, failed) = (&journey.steps[..], journey.steps.last()?);
        let leads = |step: &StepRecord| match verb(step) {
            "click" | "double-click" | "press" => step.element.is_some() || !std::ptr::eq(step, failed),
            verb => matches!(verb, "open" | "reload" | "go" | "send"),
        };
        let trigger = steps.iter().rposition(leads).unwrap_or(0);
        let exchanges = steps[trigger..].iter().flat_map(|step| &step.exchanges);
        Some(Self {
            failed,
            is_covered: journey.failure.as_ref().is_some_and(|failure| failure.obstacle.is_some()),
            trigger: &steps[trigger],
            requests: exchanges.filter(|exchange| !exchange.is_asset() && !is_favicon(exchange)).collect(),
            on_page: &steps[steps[..trigger].iter().rposition(StepRecord::loads_a_page).unwrap_or(0)..],
        })
    }

    fn diagnose(&self, log: &str) -> (Kind, Vec<Option<String>>) {
        let unusable = self.failed.element.as_ref().filter(|_| verb(self.failed) != "expect");
        if self.is_covered {
            return (Kind::BlockedControl, vec![sign(true, "covered")]);
        }
        if let Some(element) = unusable.filter(|_| self.failed.exchanges.is_empty()) {
            let states = ["disabled", "readonly", "hidden"].map(|name| sign(has(element, name), name));
            return (Kind::BlockedControl, states.into());
        }
        if self.requests.iter().filter(|exchange| exchange.location.is_some()).count() >= LOOPING_REDIRECTS {
            return (Kind::RedirectLoop, Vec::new());
        }
        if let Some(position) = self.requests.iter().position(|exchange| exchange.has_failed()) {
            return self.diagnose_answer(position, log);
        }
        let is_lost =
            |exchange: &&Exchange| exchange.has_failed() && matches!(&*exchange.destination, "script" | "style");
        if let Some(asset) = self.on_page.iter().flat_map(|step| &step.exchanges).find(is_lost) {
            return (Kind::MissingAsset, vec![sign(true, &asset.destination)]);
        }
        let errors = self.on_page.iter().flat_map(|step| &step.console).filter(|entry| entry.level == Level::Error);
        if let Some((name, message)) = errors.rev().find_map(|entry| Some((exception(&entry.message)?, &entry.message)))
        {
            let causes = ["null", "undefined", "is not defined", "is not a function"];
            return (
                Kind::ScriptError,
                vec![Some(name), causes.into_iter().find_map(|c| sign(message.contains(c), c))],
            );
        }
        match (self.requests.first(), &self.trigger.element) {
            (None, Some(element)) => (Kind::NoRequest, self.inert(element)),
            _ if verb(self.failed) != "expect" => (Kind::MissingElement, Vec::new()),
            (first, _) => {
                let sent = first.map_or(Vec::new(), |first| self.sent(first));
                (Kind::WrongResult, [sent, vec![first.map(|first| self.sender(first))]].concat())
            }
        }
    }

    fn diagnose_answer(&self, position: usize, log: &str) -> (Kind, Vec<Option<String>>) {
        let exchange = self.requests[position];
        let was_redirected = self.requests[..position].last().is_some_and(|before| before.location.is_some());
        let sender = Some(self.sender(exchange));
        match exchange.status {
            Some(404 | 410) if was_redirected => (Kind::DeadRedirect, Vec::new()),
            Some(404 | 410) if self.sender(exchange) == "by a link" => (Kind::DeadLink, Vec::new()),
            Some(404 | 410) => (Kind::WrongEndpoint, vec![sender]),
            Some(405 | 501) => (
                Kind::WrongMethod,
                vec![sender, sign(true, &exchange.method), sign(was_redirected, "after a redirect")],
            ),
            Some(status @ 400..=499) => {
                let is_token = |name: &str| ["csrf", "xsrf", "token", "nonce"].iter().any(|part| name.contains(part));
                let has_token =
                    exchange.fields.iter().any(|(name, value)| is_token(&name.to_lowercase()) && !value.is_empty());
                let lacks_token = !has_token && self.sender(exchange) == "by a form" && status != 422;
                let mut signs = self.sent(exchange);
                let is_explained = signs.iter().any(Option::is_some);
                signs.extend([
                    sender,
                    sign(status == 415, "media type"),
                    sign(lacks_token && !is_explained, "no token"),
                ]);
                (Kind::Refused, signs)
            }
            _ => (Kind::ServerError, vec![exception(log)]),
        }
    }

    fn sender(&self, exchange: &Exchange) -> String {
        let is_form = self.trigger.element.as_ref().is_some_and(|element| element.form.is_some() && element.tag != "a");
        match exchange.destination.as_str() {
            "empty" => "by a script",
            _ if is_form || exchange.method != "GET" => "by a form",
            _ => "by a link",
        }
        .to_owned()
    }

    /// What is amiss with the fields that were filled for `exchange`.
    fn sent(&self, exchange: &Exchange) -> Vec<Option<String>> {
        let is_form = self.sender(exchange) == "by a form";
        let entries = self.on_page.iter().filter(|step| matches!(verb(step), "fill" | "select" | "check" | "upload"));
        let fields: Vec<&Element> = entries.filter_map(|step| step.element.as_ref()).filter(|_| is_form).collect();
        let is_multipart = |field: &Element| field.form.iter().flatten().any(|(_, value)| value.contains("multipart"));
        vec![
            sign(fields.iter().any(|field| !has(field, "name")), "field without a name"),
            sign(fields.iter().any(|field| is_type(field, "file") && !is_multipart(field)), "file without enctype"),
            sign(exchange.method == "GET" && !fields.is_empty(), "fields in the address"),
        ]
    }

    /// Why a click on `element` may have done nothing.
    fn inert(&self, element: &Element) -> Vec<Option<String>> {
        if element.tag == "a" {
            let href = element.attributes.get("href").map_or("", |href| href.trim());
            return vec![
                sign(true, "by a link"),
                sign(href.starts_with('#'), "fragment"),
                sign(href.is_empty(), "no href"),
            ];
        }
        let is_plain = is_type(element, "button") || is_type(element, "reset");
        let mut console = self.on_page.iter().flat_map(|step| &step.console);
        vec![
            sign(is_plain && element.form.is_some(), "not a submit button"),
            sign(element.form.is_none(), "outside a form"),
            sign(console.any(|entry| entry.message.contains("not focusable")), "hidden required field"),
        ]
    }

    fn details(&self) -> BTreeSet<String> {
        let request = self.requests.iter().find(|exchange| exchange.has_failed()).or(self.requests.first());
        let element = self.trigger.element.as_ref();
        let href = element.and_then(|element| element.attributes.get("href"));
        let details = [
            request.map(|request| format!("path {}", without_values(request.path_only()))),
            request.map(|request| format!("method {}", request.method)),
            request.and_then(|request| request.status).map(|status| format!("status {status}")),
            element.map(|element| format!("element {}", element.tag)),
            element.map(|element| format!("label {}", without_values(&element.name.to_lowercase()))),
            href.and_then(|href| sign(!href.starts_with(['/', '#']) && !href.contains(':'), "relative href")),
            href.and_then(|href| sign(href.contains('@'), "mail address")),
            Some(
                self.failed
                    .summary
                    .split(' ')
                    .take(2)
                    .take_while(|word| !word.contains(['"', '/']))
                    .collect::<Vec<_>>()
                    .join(" "),
            ),
        ];
        details.into_iter().flatten().collect()
    }
}

fn verb(step: &StepRecord) -> &str {
    step.summary.split(' ').next().unwrap_or_default()
}

fn sign(is_seen: bool, words: &str) -> Option<String> {
    is_seen.then(|| words.to_owned())
}

fn has(element: &Element, attribute: &str) -> bool {
    element.attributes.contains_key(attribute)
}

fn is_type(element: &Element, wanted: &str) -> bool {
    element.attributes.get("type").is_some_and(|own| own.eq_ignore_ascii_case(wanted))
}

fn is_favicon(exchange: &Exchange) -> bool {
    exchange.path.contains("favicon")
}

/// The last one that `text` names.
fn exception(text: &str) -> Option<String> {
    let names = pattern!("[A-Z][A-Za-z]*(?:Error|Exception|NotFound|NotExist)|NoReverseMatch");
    names.find_iter(text).last().map(|name| name.as_str().to_owned())
}

/// Ids and other values that differ from run to run become `*`.
fn without_values(text: &str) -> String {
    let values = pattern!("[A-Za-z0-9_-]*[0-9][A-Za-z0-9_-]*");
    crate::input::shorten(&values.replace_all(text, "*"), 80)
}

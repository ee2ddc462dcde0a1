//! A form or a script's request that goes to the wrong address.

use sitemend_core::traffic::Exchange;

use super::case::{Act, Case};
use super::change::{Change, Fix};
use super::destination::{self, Destination, Stray};
use super::places::Place;
use super::retarget;
use sitemend_source::origin::Origin;
use sitemend_source::{frameworks, pattern, routes};

pub fn fixes(case: &Case) -> Vec<Fix> {
    let submission = case.submission();
    let mut fixes = Vec::new();
    if let Some(submission) = &submission {
        fixes.extend(mend(case, submission.exchange, submission.act.step, Some(submission.act)));
    }
    let others = case.dead_requests().into_iter().filter(|sent| {
        let is_submitted =
            submission.as_ref().is_some_and(|submission| std::ptr::eq(submission.exchange, sent.exchange));
        sent.exchange.destination == "empty" && !is_submitted
    });
    fixes.extend(others.flat_map(|sent| mend(case, sent.exchange, sent.step, None)));
    fixes
}

fn mend<'s>(case: &Case<'s>, exchange: &Exchange, step: usize, act: Option<Act<'s>>) -> Vec<Fix> {
    let path = exchange.path_only();
    let (weight, problem) = match exchange.status {
        Some(status @ (404 | 405 | 410 | 501)) => (1.0, format!("answers {status}")),
        Some(301 | 302) if exchange.method != "GET" && adds_slash(exchange) => {
            (1.0, "redirects, and the browser drops the data on the way".to_owned())
        }
        // Django refuses to redirect a POST while debugging, and raises an error instead.
        Some(500) if case.places.at(path).is_empty() && !case.places.at(&format!("{path}/")).is_empty() => {
            (1.0, "lacks its final slash".to_owned())
        }
        // A catch-all route keeps a wrong address from answering 404.
        Some(status @ 400..) if case.places.at(path).iter().any(|place| place.path == "/*") => {
            (1.0, format!("answers {status}"))
        }
        // The handler took the form, and the trouble began on the page after it.
        Some(300..=399) if case.requests_from(step).any(Exchange::has_failed) => return Vec::new(),
        _ => (0.6, "is not the handler for it".to_owned()),
    };
    let is_known = |place: &&Place| !place.path.trim_end_matches('/').ends_with('*') || exchange.status != Some(404);
    let exists = weight < 1.0 || exchange.status == Some(405) || case.places.at(path).iter().any(is_known);
    let label = act.map_or("", |act| &act.element.name);
    let stray = Stray { step, method: &exchange.method, path, exists, label, fields: &exchange.fields };
    let mut fixes = Vec::new();
    for to in destination::of(case, &stray).into_iter().filter(|to| weight == 1.0 || suits_better(case, &stray, to)) {
        let sender = if exchange.destination == "empty" { "A script" } else { "The form" };
        let cause = format!("{sender} sends its {} to {path}, which {problem}.", exchange.method);
        let fix = |fit: f64, changes| {
            Fix::new(weight * fit * to.likelihood, &cause, format!("Send it to {}.", to.path), changes)
        };
        let written = act.and_then(|act| act.attribute("formaction").or(act.form_attribute("action")));
        if !exists {
            let senders = act.filter(|_| exchange.destination != "empty");
            let origins = senders.map(|act| sender_origins(case, act).0).unwrap_or_default();
            let ways = retarget::references(case, path, written, &to).alternatives(&origins, &case.involved(step));
            if !ways.is_empty() {
                fixes.extend(ways.into_iter().map(|(share, changes)| fix(share, changes)));
                continue;
            }
        }
        let calls = if exchange.destination == "empty" { in_calls(case, path, &to) } else { Vec::new() };
        if calls.is_empty() {
            fixes.extend(
                act.into_iter()
                    .flat_map(|act| in_form(case, act, path, &to))
                    .map(|(fit, change)| fix(fit, vec![change])),
            );
        }
        fixes.extend(calls.into_iter().map(|change| fix(0.9, vec![change])));
    }
    fixes
}

fn adds_slash(exchange: &Exchange) -> bool {
    let to = exchange.location.as_ref().and_then(|to| super::case::resolve(&exchange.path, to));
    to.is_some_and(|to| {
        to != exchange.path_only() && to.trim_end_matches('/') == exchange.path_only().trim_end_matches('/')
    })
}

/// An address that answered is given up only for one that reads more of the fields, or that the journey or button names.
fn suits_better(case: &Case, stray: &Stray, to: &Destination) -> bool {
    let (present, read) = (case.places.at(stray.path), |place: &Place| place.reads(case.site, stray.fields));
    let read_now = present.iter().map(|place| read(place)).fold(0.0, f64::max);
    let is_labelled = |place: &Place| destination::named(place, stray.label) >= 0.9;
    // A form with no action goes to its own page, which may only have been meant to show it.
    let is_home = case
        .trigger()
        .is_some_and(|act| act.form_attribute("action").is_none_or(str::is_empty) && act.element.page == stray.path);
    let fits = |place: &Place| destination::named(place, stray.label);
    let is_nearer = is_home && fits(to.place) >= 0.5 && present.iter().all(|place| fits(place) < fits(to.place));
    let is_named = is_nearer
        || case.expected_paths(stray.step).contains(&to.path.as_str())
        || (is_labelled(to.place) && !present.iter().any(|place| is_labelled(place)));
    read(to.place) > read_now + 0.15 || (is_named && stray.method != "GET" && read(to.place) >= read_now - 0.15)
}

/// The tags that may say where the form goes, and the attribute that says it.
fn sender_origins<'s>(case: &Case<'s>, act: Act<'s>) -> (Vec<Origin<'s>>, &'static str) {
    let by_library =
        || frameworks::ALL.iter().flat_map(|framework| framework.sending_attributes).map(|(name, _)| *name);
    match by_library().chain(["formaction"]).find(|name| act.attribute(name).is_some()) {
        Some(name) => (case.origins(act), name),
        None => {
            (case.form_origins(act), by_library().find(|name| act.form_attribute(name).is_some()).unwrap_or("action"))
        }
    }
}

fn in_form<'s>(case: &Case<'s>, act: Act<'s>, from: &str, to: &Destination) -> Vec<(f64, Change)> {
    let (origins, name) = sender_origins(case, act);
    origins.iter().filter_map(|origin| Some((origin.fit, retarget::attribute(case, origin, name, from, to)?))).collect()
}

fn in_calls(case: &Case, from: &str, to: &Destination) -> Vec<Change> {
    let calls = pattern!(r"(?:\bfetch|\baxios(?:\.\w+)?|\$\.(?:ajax|post|get|getJSON)|\.open)\(");
    let spans = case.site.code().flat_map(|file| calls.find_iter(file.text).map(move |call| (file, call.end())));
    let changes = spans
        .filter_map(|(file, start)| retarget::within(case, file, start..routes::call_end(file.text, start), from, to));
    changes.take(3).collect()
}

//! Journeys for a suite whose steps are not known: each form that the gateway saw it send, filled in with the same values.

use std::collections::BTreeSet;

use sitemend_core::journey::{Action, By, Expectation, Journey, Locator, RequestPattern, Step, Text};
use sitemend_core::traffic::Exchange;
use sitemend_core::verdict::CASE_SEPARATOR;
use sitemend_web::outline::{Field, Outline};
use sitemend_web::request::changes_state;
use sitemend_web::words::{path_of, route, steady_path};
use url::Url;

/// A form's page came shortly before it was sent.
const MOST_PAGES_BACK: usize = 10;
const SUBMITTERS: &str = "button:not([type=button], [type=reset]), input[type=submit], input[type=image]";

pub(super) fn journeys(suite: &str, traffic: &[Exchange]) -> Vec<Journey> {
    let (mut journeys, mut seen, mut login) = (Vec::new(), BTreeSet::new(), Vec::new());
    for (at, sent) in traffic.iter().enumerate().filter(|(_, sent)| changes_state(sent) && !sent.has_failed()) {
        let is_a_page = |page: &&Exchange| {
            page.method == "GET" && page.response.header("content-type").is_some_and(|kind| kind.contains("html"))
        };
        let mut pages = traffic[..at].iter().rev().filter(is_a_page).take(MOST_PAGES_BACK);
        let Some((actions, logs_in)) = pages.find_map(|page| sending(page, sent)) else { continue };
        let lead_up = if logs_in { Vec::new() } else { login.clone() };
        if logs_in && sent.location.is_some() {
            login.clone_from(&actions);
        }
        if seen.insert((route(&sent.path), sent.status)) {
            let name = format!(
                "{suite}{CASE_SEPARATOR}{} {} answers {}",
                sent.method,
                steady_path(&sent.path),
                sent.status.unwrap_or_default()
            );
            let steps = lead_up.into_iter().chain(actions).map(Step::from).collect();
            journeys.push(Journey { name, tags: Vec::new(), location: Default::default(), steps });
        }
    }
    journeys
}

/// The steps that send it from one of this page's forms, and whether that has a password.
fn sending(page: &Exchange, sent: &Exchange) -> Option<(Vec<Action>, bool)> {
    let (outline, base) = (
        Outline::of(&String::from_utf8_lossy(&page.response.body)),
        Url::parse("http://site/").ok()?.join(&page.path).ok()?,
    );
    let leads_there = |action: &str| base.join(action).is_ok_and(|url| url.path() == path_of(&sent.path));
    let is_filled = |field: &Field| !field.is_hidden && sent.fields.iter().any(|(name, _)| name == field.title());
    let forms = outline.forms.iter().enumerate().filter(|(_, form)| form.can_submit() && !form.attributes.is_empty());
    // A script may send a form to another address than its own.
    let likeness = forms.map(|(nth, form)| {
        (leads_there(form.attribute("action")), form.fields.iter().filter(|field| is_filled(field)).count(), nth)
    });
    let (.., nth) = likeness.max().filter(|(is_led_there, filled, _)| *is_led_there || *filled > 1)?;
    let inside = |css: String| {
        let form = By::XPath(Text::literal(format!("(//form)[{}]", nth + 1)));
        Locator { within: Some(Box::new(form.into())), nth: Some(0), ..By::Css(Text::literal(css)).into() }
    };
    let quoted = |text: &str| serde_json::Value::from(text).to_string();
    let fields = &outline.forms[nth].fields;
    let enter = |(name, value): &(String, String)| {
        let (field, css) = (
            fields.iter().find(|field| field.title() == name && !field.is_hidden)?,
            format!("[name={}]", quoted(name)),
        );
        Some(match field.kind.as_str() {
            "select" => Action::Select { target: inside(css), options: vec![Text::literal(value)] },
            "checkbox" | "radio" if field.attribute("value").is_none() => Action::Check(inside(css)),
            "checkbox" | "radio" => Action::Check(inside(format!("{css}[value={}]", quoted(value)))),
            "file" => return None,
            _ if *value == field.value => return None,
            _ => Action::Fill { target: inside(css), value: Text::literal(value), fixed: false, appends: false },
        })
    };
    let answer = RequestPattern { method: Some(sent.method.clone()), status: sent.status, ..RequestPattern::default() };
    let path = (steady_path(&sent.path) == path_of(&sent.path)).then(|| Text::literal(path_of(&sent.path)));
    let ending = [
        Action::Click(inside(SUBMITTERS.to_owned())),
        Action::Expect(Expectation::Request(RequestPattern { path, ..answer })),
    ];
    let actions =
        [Action::Open(Text::literal(&page.path))].into_iter().chain(sent.fields.iter().filter_map(enter)).chain(ending);
    Some((actions.collect(), fields.iter().any(|field| field.kind == "password")))
}

//! Links and buttons that belong to no form.

use std::collections::BTreeSet;

use sitemend_core::journey::{Action, ElementState, Expectation, Tab};
use sitemend_core::scan::Kind;
use sitemend_web::words::{bare, is_logout, pattern};

use super::plan::Probe;
use super::sending::{Sending, reply_text};
use crate::scan::crawl::{offers_creation, without_numbers};
use crate::scan::fault::{Case, Fault, expect_xpath, quoted, step};
use crate::scan::links::{BrokenLink, Defect, is_broken};
use crate::scan::sights;
use crate::scan::visit::reference_of;

/// Browsers give up at twenty.
const REDIRECTS_OF_A_LOOP: usize = 15;

pub fn dead_link(probe: &Probe, sending: &Sending) -> Option<Fault> {
    let mut reference = reference_of(&probe.control);
    let pages: Vec<_> = sending.requests.iter().filter(|exchange| exchange.destination == "document").collect();
    let (first, last) = (pages.first()?, pages.last()?);
    let status =
        if pages.len() > REDIRECTS_OF_A_LOOP { 508 } else { last.status.filter(|status| is_broken(*status))? };
    let is_invited = status == 404 && (reference.is_invitation || offers_creation(&reply_text(last)));
    // A button, or a link that a script steers, goes elsewhere than it says.
    reference.address = first.path.clone();
    let moved_to = (first.path != last.path).then(|| last.path.clone());
    let link = BrokenLink { page: probe.seen.page.url.clone(), reference, defect: Defect::Status(status, moved_to) };
    let fault = link.fault();
    let name = format!("the link {} on {} works", quoted(probe.control.title()), probe.seen.name());
    let mut steps = probe.steps();
    steps.extend((probe.control.attribute("target") == "_blank").then(|| step(Action::Tab(Tab::New))));
    let case = Case::new(fault.kind, name, &steps, [Action::Expect(Expectation::Status(200))]);
    (!is_invited).then(|| fault.shown_by(Case { from: probe.trigger(), is_risky: probe.is_risky(), ..case }))
}

pub fn dead_toggle(probe: &Probe, sending: &Sending) -> Option<Fault> {
    let (hidden, before, after) = (probe.control.reveals.as_ref()?, sending.before?, sending.after?);
    let is_cut_off = probe
        .seen
        .record
        .console
        .iter()
        .any(|entry| entry.source.as_ref().is_some_and(|source| source.starts_with("http")));
    let is_explained = is_cut_off || sending.records.iter().flat_map(sights::script_errors).next().is_some();
    let has_reacted = before.source != after.source || before.text != after.text || !sending.requests.is_empty();
    let title = probe.control.title();
    let shows = Action::Expect(Expectation::Element { target: hidden.locator(), state: ElementState::Visible });
    let case = Case::new(
        Kind::DeadControl,
        format!("{} on {} opens", quoted(title), probe.seen.name()),
        &probe.steps(),
        [shows],
    );
    let message = format!(
        "The control {} is meant to show something that is hidden, and a click on it does nothing.",
        quoted(title)
    );
    let mut fault = Fault::new(Kind::DeadControl, &probe.seen.page.url, title, message).shown_by(case);
    let known = sights::faults(&probe.seen).into_iter().filter(sights::stops_scripts);
    fault.causes.splice(..0, known.flat_map(|known| known.causes));
    (!has_reacted && !is_explained).then_some(fault)
}

/// Its handler names an id that is nearly one of the page's, and a click shows nothing new.
pub fn dangling_reference(probe: &Probe, sending: &Sending) -> Option<Fault> {
    let (control, before, after) = (&probe.control, sending.before?, sending.after?);
    let ids = &probe.seen.survey.anchors;
    let arguments = pattern!(r#"\(\s*["']#?([\w-]{5,})["']\s*\)"#).captures_iter(control.attribute("onclick"));
    let targets = ["data-target", "data-bs-target"].map(|key| control.attribute(key).strip_prefix('#'));
    let mut named = arguments.map(|found| found.extract::<1>().1[0]).chain(targets.into_iter().flatten());
    let named = named.find(|name| pattern!(r"^[\w-]+$").is_match(name) && !ids.iter().any(|id| id == name))?;
    let words = |id: &str| -> BTreeSet<String> { id.split(['-', '_']).map(str::to_lowercase).collect() };
    let is_slip = |id: &&String| {
        let is_sibling = without_numbers(id) == without_numbers(named);
        !is_sibling && (words(id) == words(named) || strsim::osa_distance(id, named) == 1)
    };
    let meant = ids.iter().filter(|id| !id.contains('\'')).find(is_slip)?;
    let title = control.title();
    let name = format!("{} on {} opens", quoted(title), probe.seen.name());
    let shows = expect_xpath(format!("//*[@id='{named}' or @id='{meant}']"));
    let message = format!(
        "A click on {} does nothing: it names the id {}, and the page has {}.",
        quoted(title),
        quoted(named),
        quoted(meant)
    );
    let case = Case::new(Kind::DeadControl, name, &probe.steps(), [shows]);
    let fault = Fault::new(Kind::DeadControl, &probe.seen.page.url, title, message).shown_by(case);
    let has_thrown = sending.records.iter().flat_map(sights::script_errors).next().is_some();
    let has_spoken =
        after.survey.as_deref().is_some_and(|now| now.was_stopped || now.pop_ups > probe.seen.survey.pop_ups);
    let is_unchanged = before.source == after.source && before.text == after.text && before.url == after.url;
    (is_unchanged && !has_spoken && sending.requests.is_empty() && !has_thrown).then_some(fault)
}

/// A page that asks "Are you sure?" has a form for the answer.
pub fn dead_logout(probe: &Probe, sending: &Sending) -> Option<Fault> {
    let (title, after) = (probe.control.title(), sending.after?.survey.as_deref()?);
    let logs_out = |name: &str| is_logout(&bare(name)) && name.len() < 20;
    let is_still_there = after.links.iter().any(|link| link.visible && link.name == probe.control.name);
    let asks = after.forms.iter().flat_map(|form| &form.buttons).any(|button| {
        button.visible && (logs_out(&button.name) || matches!(bare(&button.name).as_str(), "yes" | "confirm" | "ok"))
    });
    let has_loaded = sending.requests.last().is_some_and(|last| !last.has_failed());
    let was_logged_in = probe.seen.route.len() > 1;
    let gone =
        Action::Expect(Expectation::Element { target: probe.control.handle.locator(), state: ElementState::Count(0) });
    let case = Case::new(Kind::DeadControl, format!("{} logs the user out", quoted(title)), &probe.steps(), [gone]);
    let message = format!("After a click on {}, the user is still logged in.", quoted(title));
    let fault =
        Fault::new(Kind::DeadControl, &probe.seen.page.url, title, message).shown_by(Case { is_risky: true, ..case });
    let offers_login =
        after.links.iter().any(|link| link.visible && matches!(bare(&link.name).as_str(), "login" | "signin"))
            || after.forms.iter().any(|form| form.asks_for_password());
    (logs_out(&probe.control.name) && was_logged_in && has_loaded && is_still_there && !asks && !offers_login)
        .then_some(fault)
}

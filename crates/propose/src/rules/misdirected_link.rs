//! A link or a redirect that works, but leads to another page than the one that it stands for.

use super::case::{Act, Case, resolve};
use super::change::Fix;
use super::destination::{self, Stray};
use super::retarget;
use sitemend_source::origin::Origin;

pub fn fixes(case: &Case) -> Vec<Fix> {
    let Some(act) = case.trigger().filter(|act| !case.is_failed_step(act.step)) else { return Vec::new() };
    if case.requests_from(act.step).any(|exchange| exchange.has_failed()) {
        return Vec::new();
    }
    if act.element.tag == "a" { link(case, act) } else { redirect(case, act) }
}

fn link<'s>(case: &Case<'s>, act: Act<'s>) -> Vec<Fix> {
    let (label, href) = (&act.element.name, act.attribute("href").unwrap_or_default());
    // In a form, a link that goes nowhere is a dead button: leading it to the thank-you page would only fake the outcome.
    let is_button = case.requests_from(act.step).next().is_none() && !case.filled(act).is_empty();
    // A link to a part of a page was meant for that part, unless a page has that name instead.
    let fragment = sitemend_source::pattern!(r"#(\w.*)").captures(href).map(|found| found.extract::<1>().1[0]);
    let is_a_page = |name: &str| {
        let has_it =
            sitemend_source::markup::tags(case.page_after(act.step)).iter().any(|tag| tag.value("id") == Some(name));
        href.starts_with('#') && !has_it && case.places.all.iter().any(|place| destination::named(place, name) >= 1.0)
    };
    if fragment.is_some_and(|name| !is_a_page(name)) && case.expected_paths(act.step).is_empty() {
        return Vec::new();
    }
    let href = href.split_once("#/").map_or(href, |(_, view)| &href[href.len() - view.len() - 1..]);
    let Some(path) = resolve(&act.element.page, href).filter(|_| !is_button) else { return Vec::new() };
    let present = case.places.at(&path).iter().map(|place| destination::named(place, label)).fold(0.0, f64::max);
    let stray = Stray { step: act.step, method: "GET", path: &path, exists: true, label, fields: &[] };
    let origins = case.origins(act);
    let mut fixes = unrouted(case, &stray, href, &origins);
    for to in destination::of(case, &stray)
        .iter()
        .filter(|to| destination::named(to.place, label) >= present && to.likelihood >= 0.44)
    {
        let cause = format!("The link \"{label}\" leads to {path}, which is not the page that it names.");
        let in_tags = origins
            .iter()
            .filter_map(|origin| Some((origin.fit, retarget::attribute(case, origin, "href", &path, to)?)));
        for (fit, change) in in_tags.chain(retarget::beside(case, label, &path, to).map(|change| (0.9, change))) {
            fixes.push(Fix::new(0.8 * fit * to.likelihood, &cause, format!("Point it at {}.", to.path), vec![change]));
        }
    }
    fixes
}

/// A router in the browser asks the server for nothing, so its dead links never answer 404.
fn unrouted(case: &Case, stray: &Stray, href: &str, origins: &[Origin]) -> Vec<Fix> {
    let is_routed = case.places.at(stray.path).iter().any(|place| place.path != "/*");
    if is_routed || !href.starts_with('/') || case.requests_from(stray.step).any(|sent| sent.destination != "empty") {
        return Vec::new();
    }
    let cause = format!("The link \"{}\" points at {}, for which there is no view.", stray.label, stray.path);
    let mut fixes = Vec::new();
    for to in destination::of(case, &Stray { exists: false, ..*stray }) {
        let ways = retarget::references(case, stray.path, Some(href), &to).alternatives(origins, &[]);
        fixes.extend(ways.into_iter().map(|(share, changes)| {
            Fix::new(0.9 * share * to.likelihood, &cause, format!("Point it at {}.", to.path), changes)
        }));
    }
    fixes
}

/// Of several ways out, the one taken may be a refusal of the input, unless the journey saw a sign of success.
fn redirect<'s>(case: &Case<'s>, act: Act<'s>) -> Vec<Fix> {
    let Some(from) = case.requests_from(act.step).next().filter(|exchange| exchange.method == "POST") else {
        return Vec::new();
    };
    let Some(path) = from.location.as_ref().and_then(|to| resolve(&from.path, to)) else { return Vec::new() };
    let stray = Stray { step: act.step, method: "GET", path: &path, exists: true, ..Stray::default() };
    let mut fixes = Vec::new();
    for (file, range) in case.handlers(from.path_only(), "POST") {
        let ways: Vec<_> = sitemend_source::pattern!(r"(?i)(redirect\w*\(|location|success_url).*")
            .find_iter(&file.text[range.clone()])
            .collect();
        let has_succeeded = (act.step + 1..case.last_step()).any(|step| case.did(step, &["expect"]));
        for to in destination::of(case, &stray)
            .iter()
            .filter(|to| to.likelihood >= 0.44 && (ways.len() == 1 || has_succeeded))
        {
            let within = |way: &regex::Match| {
                retarget::within(case, file, range.start + way.start()..range.start + way.end(), &path, to)
            };
            let change = ways.iter().find_map(within);
            let cause = format!("After the form is sent, {} redirects to {path}.", from.path_only());
            fixes.extend(change.map(|change| {
                Fix::new(0.75 * to.likelihood, cause, format!("Redirect to {}.", to.path), vec![change])
            }));
        }
    }
    fixes
}

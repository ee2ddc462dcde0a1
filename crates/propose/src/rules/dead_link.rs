//! A link, redirect or asset whose address answers 404.

use super::case::{Case, Sent, resolve};
use super::change::Fix;
use super::destination::{self, Stray};
use super::retarget;
use crate::source::markup;

pub fn fixes(case: &Case) -> Vec<Fix> {
    let submitted = case.submission().map(|submission| submission.exchange);
    let is_ours = |sent: &Sent| {
        let is_submitted = submitted.is_some_and(|exchange| std::ptr::eq(exchange, sent.exchange));
        sent.exchange.method == "GET" && sent.exchange.destination != "empty" && !is_submitted
    };
    case.dead_requests().into_iter().filter(is_ours).flat_map(|sent| mend(case, sent)).collect()
}

fn mend<'s>(case: &Case<'s>, sent: Sent<'s>) -> Vec<Fix> {
    let dead = sent.exchange.path_only();
    let leads_there = |page: &str, written: &str| resolve(page, written).is_some_and(|path| path == dead);
    let click = case.acts().rev().find(|act| act.step <= sent.step).filter(|_| !sent.exchange.is_asset());
    let link = click.filter(|act| act.attribute("href").is_some_and(|href| leads_there(&act.element.page, href)));
    let redirect = case.redirected_from(sent);
    let (what, weight, written) = match (link, redirect) {
        (Some(link), _) => (format!("The link \"{}\"", link.element.name), 1.0, link.attribute("href")),
        (None, Some(from)) => (format!("The redirect from {}", from.path_only()), 1.0, from.location.as_deref()),
        // What the journey opens by itself is no fault of any link.
        _ if !sent.exchange.is_asset() && case.did(sent.step, &["open", "send"]) => return Vec::new(),
        _ => {
            let page = case.journey.steps[sent.step].page.as_ref();
            let written = page.and_then(|page| {
                let mut addresses =
                    markup::tags(&page.source).into_iter().filter_map(|tag| tag.value("src").or(tag.value("href")));
                addresses.find(|address| leads_there(&page.url, address))
            });
            let weight = match sent.exchange.destination.as_str() {
                "script" | "document" | "iframe" => 0.95,
                _ => 0.4,
            };
            ("The page".to_owned(), weight, written)
        }
    };
    let label = link.map_or("", |link| &link.element.name);
    let exists = case.places.at(dead).iter().any(|place| !place.path.ends_with('*') && !place.path.ends_with("*/"));
    let stray = Stray { step: sent.step, method: "GET", path: dead, exists, label, fields: &[] };
    let origins = link.map(|link| case.origins(link)).unwrap_or_default();
    let mut fixes = Vec::new();
    for to in destination::of(case, &stray) {
        let mut changes = if exists { Vec::new() } else { retarget::everywhere(case, dead, written, &to) };
        if changes.is_empty() {
            changes.extend(origins.first().and_then(|origin| retarget::attribute(case, origin, "href", dead, &to)));
        }
        let cause = format!("{what} points at {dead}, which answers {}.", sent.exchange.status.unwrap_or(404));
        fixes.push(Fix::new(weight * to.likelihood, cause, format!("Point it at {}.", to.path), changes));
    }
    fixes
}

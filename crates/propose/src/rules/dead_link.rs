//! A link, redirect or asset whose address answers 404.

use super::case::{Case, Sent, resolve};
use super::change::Fix;
use super::destination::{self, Stray};
use super::references::References;
use super::retarget;
use sitemend_source::markup;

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
    let page = case.journey.steps[sent.step].page.as_ref();
    let tags = page.map(|page| markup::tags(&page.source)).unwrap_or_default();
    let address = |tag: &markup::Tag<'s>| tag.value("src").or(tag.value("href"));
    let loader =
        page.and_then(|page| tags.iter().find(|tag| address(tag).is_some_and(|to| leads_there(&page.url, to))));
    let (what, weight, written) = match (link, redirect) {
        (Some(link), _) => (format!("The link \"{}\"", link.element.name), 1.0, link.attribute("href")),
        (None, Some(from)) => (format!("The redirect from {}", from.path_only()), 1.0, from.location.as_deref()),
        // What the journey opens by itself is no fault of any link.
        _ if !sent.exchange.is_asset() && case.did(sent.step, &["open", "send"]) => return Vec::new(),
        _ => {
            let weight = match sent.exchange.destination.as_str() {
                "script" | "document" | "iframe" => 0.95,
                _ => 0.4,
            };
            ("The page".to_owned(), weight, loader.and_then(address))
        }
    };
    let label = link.map_or("", |link| &link.element.name);
    let exists = case.places.at(dead).iter().any(|place| !place.path.ends_with('*') && !place.path.ends_with("*/"));
    let stray = Stray { step: sent.step, method: "GET", path: dead, exists, label, fields: &[] };
    let origins = match (link, loader.filter(|_| redirect.is_none())) {
        (Some(link), _) => case.origins(link),
        (None, Some(tag)) => case.origins_of_tag(tag, sent.step + 1),
        (None, None) => Vec::new(),
    };
    let involved = case.involved(sent.step);
    let cause = format!("{what} points at {dead}, which answers {}.", sent.exchange.status.unwrap_or(404));
    let mut fixes = Vec::new();
    for to in destination::of(case, &stray) {
        let references = if exists { References::default() } else { retarget::references(case, dead, written, &to) };
        let mut ways = references.alternatives(&origins, &involved);
        if let (true, Some(_), Some(origin)) = (ways.is_empty(), link, origins.first()) {
            ways.extend(retarget::attribute(case, origin, "href", dead, &to).map(|change| (1.0, vec![change])));
        }
        fixes.extend(ways.into_iter().map(|(share, changes)| {
            Fix::new(weight * share * to.likelihood, &cause, format!("Point it at {}.", to.path), changes)
        }));
    }
    fixes
}

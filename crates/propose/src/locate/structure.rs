//! Follows what the browser and the server did back to the source that did it.

use std::collections::BTreeSet;

use sitemend_core::evidence::JourneyResult;
use sitemend_core::traffic::Exchange;

use super::Hit;
use sitemend_source::errors::{frames, is_same_file};
use sitemend_source::origin::{self, Seen};
use sitemend_source::{Language, Site, handlers};

/// The tags that were acted on, the handlers that answered with their templates, and the lines in stack traces.
pub(super) fn find<'a>(site: &'a Site<'a>, journey: &JourneyResult, hits: &mut [Vec<Hit>]) {
    let mut add = |file: usize, offset: usize, weight: f64, why: &str| {
        hits[file].push(Hit { offset, weight, why: why.to_owned() })
    };
    let acted = journey.steps.iter().enumerate().rev().find_map(|(at, step)| Some((at, step.element.as_ref()?)));
    if let Some((at, element)) = acted {
        let page = journey.steps[..at].last().and_then(|step| step.page.as_ref()).map_or("", |page| &page.source);
        let seen =
            Seen { tag: &element.tag, attributes: &element.attributes, name: &element.name, page, path: &element.page };
        let why = format!("Writes the <{}> that the journey last used.", element.tag);
        origin::of(site, &seen).iter().for_each(|tag| add(tag.file.index, tag.tag().span.start, 8.0 * tag.fit, &why));
    }
    let is_telling = |sent: &&Exchange| !sent.is_asset() || sent.has_failed() || sent.destination == "script";
    let mut exchanges: Vec<&Exchange> =
        journey.steps.iter().rev().flat_map(|step| &step.exchanges).filter(is_telling).collect();
    exchanges.sort_by_key(|sent| sent.is_asset());
    let (mut paths, mut included) = (BTreeSet::new(), BTreeSet::new());
    for (age, exchange) in
        exchanges.into_iter().filter(|exchange| paths.insert(exchange.path_only())).take(30).enumerate()
    {
        let weight = 1.0 + if exchange.is_asset() { 1.0 } else { 6.0 } / (1.0 + age as f64);
        let why = format!("Answers {exchange}.");
        let routes = site
            .routes_for(exchange.path_only())
            .into_iter()
            .filter(|route| route.accepts(&exchange.method) || exchange.has_failed());
        for route in routes {
            add(route.handler.0, route.handler.1.start, weight, &why);
            // Its forms, models and helpers.
            for (file, code) in handlers::reach(site, route.handler.0, route.handler.1.clone()).into_iter().skip(1) {
                add(file.index, code.start, weight / 3.0, &format!("Is used by the handler of {}.", route.path));
            }
            for template in site.named_in(route.code(site)) {
                add(template.index, 0, weight / 2.0, &why);
                let parts = site.named_in(template.text).into_iter().filter(|part| included.insert(part.index));
                parts.for_each(|part| add(part.index, 0, weight / 4.0, &format!("Is a part of {}.", template.path)));
            }
        }
        let served = site
            .files
            .iter()
            .filter(|file| file.language != Language::Style && is_same_file(file.path, exchange.path_only()));
        served.take(4).for_each(|file| add(file.index, 0, weight, &why));
        // After a 404 or 405, the routes that do exist are half of the answer.
        if matches!(exchange.status, Some(404 | 405)) && !exchange.path.contains("favicon") {
            let likeness = |path: &str| sitemend_source::words::likeness(path, exchange.path_only());
            let why = format!("Declares a route like {}.", exchange.path_only());
            for route in site.routes().iter().take(500) {
                add(route.file, route.literal.start, 0.02 + likeness(&route.path).powi(3), &why);
            }
        }
    }
    let console = journey.steps.iter().flat_map(|step| &step.console).filter_map(|entry| entry.source.as_deref());
    for text in console.chain(journey.failure.iter().map(|failure| failure.server_log.as_str())).take(30) {
        // Of a long log, the last trace is the one that failed the journey.
        let named: Vec<_> = frames(text).filter(|(path, _)| !path.contains("-packages/")).collect();
        for (path, line) in named.into_iter().rev().take(60) {
            for file in site.files.iter().filter(|file| is_same_file(file.path, path)).take(2) {
                add(file.index, file.line(line).map_or(0, |line| line.start), 5.0, "A stack trace names this line.");
            }
        }
    }
}

//! Follows what the browser and the server did back to the source that did it.

use std::collections::BTreeSet;

use sitemend_core::evidence::JourneyResult;

use super::Hit;
use crate::source::origin::{self, Seen};
use crate::source::{Language, Site, pattern};

/// The tags that were acted on, the handlers that answered with their templates, and the lines in stack traces.
pub(super) fn find<'a>(site: &'a Site<'a>, journey: &JourneyResult, hits: &mut [Vec<Hit>]) {
    let mut add = |file: usize, offset: usize, weight: f64, why: &str| {
        hits[file].push(Hit { offset, weight, why: why.to_owned() })
    };
    let acted = journey.steps.iter().enumerate().rev().find_map(|(at, step)| Some((at, step.element.as_ref()?)));
    if let Some((at, element)) = acted {
        let page = journey.steps[..at].last().and_then(|step| step.page.as_ref()).map_or("", |page| &page.source);
        let seen = Seen { tag: &element.tag, attributes: &element.attributes, name: &element.name, page };
        let why = format!("Writes the <{}> that the journey last used.", element.tag);
        origin::of(site, &seen).iter().for_each(|tag| add(tag.file.index, tag.tag().span.start, 8.0 * tag.fit, &why));
    }
    let exchanges = journey.steps.iter().rev().flat_map(|step| &step.exchanges);
    let (mut paths, mut included) = (BTreeSet::new(), BTreeSet::new());
    for (age, exchange) in exchanges.filter(|exchange| paths.insert(exchange.path_only())).take(30).enumerate() {
        let weight = 1.0 + 3.0 / (1.0 + age as f64);
        let why = format!("Answers {exchange}.");
        for route in site.routes().iter().filter(|route| route.matches(exchange.path_only())).take(4) {
            add(route.handler.0, route.handler.1.start, weight, &why);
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
            let likeness = |path: &str| crate::source::words::likeness(path, exchange.path_only());
            let why = format!("Declares a route like {}.", exchange.path_only());
            for route in site.routes().iter().take(500) {
                add(route.file, route.literal.start, 0.02 + likeness(&route.path).powi(3), &why);
            }
        }
    }
    let console = journey.steps.iter().flat_map(|step| &step.console).filter_map(|entry| entry.source.as_deref());
    let frames = pattern!(r#"([\w./-]+\.\w+)(?:", line |:| on line | )(\d+)"#);
    for text in console.chain(journey.failure.iter().map(|failure| failure.server_log.as_str())).take(30) {
        for [path, line] in frames.captures_iter(text).take(60).map(|found| found.extract().1) {
            for file in site.files.iter().filter(|file| is_same_file(file.path, path)).take(2) {
                let before = file.text.split_inclusive('\n').take(line.parse::<usize>().unwrap_or(1).saturating_sub(1));
                add(file.index, before.map(str::len).sum(), 5.0, "A stack trace names this line.");
            }
        }
    }
}

/// Neither a container's paths nor URLs begin where the site's folder does.
fn is_same_file(own: &str, seen: &str) -> bool {
    let seen = seen.trim_start_matches('/');
    let ends_with =
        |long: &str, short: &str| long.strip_suffix(short).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'));
    ends_with(own, seen) || ends_with(seen, own)
}

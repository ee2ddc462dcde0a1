//! Something invisible takes the click: an empty layer lies over the control, or the control lies under the page.

use super::case::Case;
use super::change::Fix;
use crate::source::markup::{self, Tag};
use crate::source::{Language, pattern};

pub fn fixes(case: &Case) -> Vec<Fix> {
    let obstacle = case.journey.failure.as_ref().and_then(|failure| failure.obstacle.as_deref());
    let (Some(obstacle), Some(act)) = (obstacle, case.acts().next_back()) else { return Vec::new() };
    let (step, page) = (act.step, case.page_after(act.step));
    let tags = markup::tags(page);
    let words: Vec<&str> = pattern!(r"[\w-]+").find_iter(obstacle).map(|word| word.as_str()).collect();
    // A layer with something in it is a dialog or a banner, which the visitor is meant to deal with.
    let is_empty = |at: &usize| {
        let length = markup::closer(&tags[*at..tags.len().min(at + 8)], 0);
        length.is_some_and(|length| (*at..at + length).all(|inner| markup::text_after(page, &tags, inner).is_empty()))
    };
    let is_obstacle =
        |tag: &Tag| words.contains(&tag.name.as_str()) && selectors(tag).iter().all(|name| words.contains(&&name[1..]));
    let layer = (0..tags.len())
        .filter(is_empty)
        .map(|at| &tags[at])
        .filter(|tag| is_obstacle(tag))
        .max_by_key(|tag| (selectors(tag).len(), tag.attributes.len()));
    let mut fixes = Vec::new();
    let cause = format!("An empty layer, {obstacle}, lies over \"{}\" and takes its clicks.", act.element.name);
    for origin in
        layer.filter(|tag| tag.attribute("style").is_some()).into_iter().flat_map(|tag| case.origins_of_tag(tag, step))
    {
        let style = origin.tag().value("style").unwrap_or_default().trim_end_matches([' ', ';']);
        fixes.push(Fix::new(
            0.8 * origin.fit,
            &cause,
            "Let clicks through it.",
            vec![origin.set("style", &format!("{style}; pointer-events: none"))],
        ));
    }
    for sunk in
        tags.iter().filter(|tag| layer.is_none() && tag.value("style").is_some_and(|style| sinks().is_match(style)))
    {
        fixes.extend(case.origins_of_tag(sunk, step).iter().map(|origin| {
            let style = sinks().replace(origin.tag().value("style").unwrap_or_default(), "");
            let cause = format!("A negative z-index puts \"{}\" under the page itself.", act.element.name);
            Fix::new(0.75 * origin.fit, cause, "Remove it.", vec![origin.set("style", style.trim())])
        }));
    }
    let of_layer = layer.map(selectors).unwrap_or_default();
    for file in case.site.files.iter().filter(|file| file.language == Language::Style || file.text.contains("<style")) {
        for rule in pattern!(r"([#.\w][^{};\n]*?)\s*\{([^{}]*)\}").captures_iter(file.text) {
            let (selector, body) = (&rule[1], rule.get(2).expect("always captured"));
            let names = || pattern!(r"[#.][A-Za-z_][\w-]*").find_iter(selector).map(|name| name.as_str());
            let is_on_page = || names().all(|name| tags.iter().any(|tag| selectors(tag).iter().any(|own| own == name)));
            // A `::before` or `::after` that takes the click is reported as the element that it belongs to.
            let is_its_layer = selector.contains(":before") || selector.contains(":after");
            if names().last().is_some_and(|last| {
                of_layer.iter().any(|own| own == last) || (is_its_layer && words.contains(&&last[1..]))
            }) && pattern!(r"position\s*:\s*(fixed|absolute)").is_match(body.as_str())
            {
                let gap = &body.as_str()[..body.len() - body.as_str().trim_start().len()];
                let change = match pattern!(r"pointer-events\s*:\s*(\w+)")
                    .captures(body.as_str())
                    .and_then(|found| found.get(1))
                {
                    Some(old) => file.replace(body.start() + old.start()..body.start() + old.end(), "none"),
                    None => file.insert(body.start(), format!("{gap}pointer-events: none;")),
                };
                fixes.push(Fix::new(0.85, &cause, "Let clicks through it.", vec![change]));
            } else if let Some(sunk) = sinks().find(body.as_str()).filter(|_| layer.is_none() && is_on_page()) {
                let cause =
                    format!("{selector} has a negative z-index, so the page itself covers \"{}\".", act.element.name);
                fixes.push(Fix::new(
                    0.7,
                    cause,
                    "Remove it.",
                    vec![file.remove(body.start() + sunk.start()..body.start() + sunk.end())],
                ));
            }
        }
    }
    fixes
}

fn sinks() -> &'static regex::Regex {
    pattern!(r"z-index\s*:\s*-\d+\s*;?")
}

fn selectors(tag: &Tag) -> Vec<String> {
    let classes = tag.value("class").unwrap_or_default().split_whitespace().map(|class| format!(".{class}"));
    tag.value("id").map(|id| format!("#{id}")).into_iter().chain(classes).collect()
}

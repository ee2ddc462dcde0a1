//! A link's `#fragment` names nothing on the page that it leads to.

use std::ops::Range;

use super::case::Case;
use super::change::Fix;
use crate::source::words::{likeness, nearest};
use crate::source::{Language, markup};

pub fn fixes(case: &Case) -> Vec<Fix> {
    let Some(act) = case.trigger().filter(|act| !case.is_failed_step(act.step)) else { return Vec::new() };
    let Some((page, fragment)) = act.attribute("href").and_then(|href| href.split_once('#')) else { return Vec::new() };
    let tags = markup::tags(case.page_after(act.step));
    let anchors: Vec<&str> =
        tags.iter().filter_map(|tag| tag.value("id").or(tag.value("name").filter(|_| tag.name == "a"))).collect();
    if matches!(fragment, "" | "top")
        || anchors.contains(&fragment)
        || case.requests_from(act.step).any(|sent| sent.has_failed())
    {
        return Vec::new();
    }
    let origins = case.origins(act);
    let link = origins.first().and_then(|link| Some((link, link.tag().value("href")?.rsplit_once('#')?.0)));
    // In Markdown or a menu there is no tag to find, only the fragment itself.
    let written = |id: &str| {
        let mentions = case.site.files.iter().filter(|file| file.language != Language::Style).flat_map(|file| {
            let found = file.text.match_indices(fragment).map(|(at, _)| at..at + fragment.len());
            let is_whole = |range: &Range<usize>| {
                file.text[..range.start].ends_with('#')
                    && file.text[range.end..].starts_with([')', '"', '\'', '|', ']', '>'])
            };
            found.filter(is_whole).map(|range| file.replace(range, id)).collect::<Vec<_>>()
        });
        mentions.collect()
    };
    let cause = format!("The link \"{}\" points at #{fragment}, and its page has no such id.", act.element.name);
    let mut fixes = Vec::new();
    let mut near = nearest(fragment, anchors.iter().copied(), 0.6);
    near.extend(nearest(&act.element.name, anchors.iter().copied(), 0.7));
    for (score, id) in near.into_iter().take(3) {
        // The link's own words tell which of the two is misspelt.
        let is_id_misspelt = likeness(&act.element.name, fragment) > likeness(&act.element.name, id).max(0.9);
        let targets = tags
            .iter()
            .filter(|tag| is_id_misspelt && tag.value("id") == Some(id))
            .flat_map(|tag| case.origins_of_tag(tag, act.step + 1));
        fixes.extend(targets.map(|target| {
            Fix::new(0.9 * target.fit, &cause, format!("Rename #{id}."), vec![target.set("id", fragment)])
        }));
        fixes.push(Fix::new(
            0.85 * score,
            &cause,
            format!("Point it at #{id}."),
            link.map_or_else(|| written(id), |(link, before)| vec![link.set("href", &format!("{before}#{id}"))]),
        ));
    }
    let Some((link, _)) = link else { return fixes };
    let has_it = |text: &&str| ['"', '\''].iter().any(|quote| text.contains(&format!("id={quote}{fragment}{quote}")));
    let elsewhere =
        case.places.all.iter().filter(|place| page.is_empty() && !place.path.contains('*') && place.accepts("GET"));
    for place in elsewhere.take(500).filter(|place| place.texts(case.site).iter().any(has_it)).take(2) {
        let href = format!(
            "{}#{fragment}",
            place
                .route
                .and_then(|route| super::helper::call(case.site, link.file, route))
                .unwrap_or(place.path.clone())
        );
        fixes.push(Fix::new(
            0.88,
            &cause,
            format!("Point it at {}#{fragment}.", place.path),
            vec![link.set("href", &href)],
        ));
    }
    fixes
}

//! A link's `#fragment` names nothing on the page that it leads to, or not what the journey expects.

use sitemend_source::origin::Origin;

use super::case::{Act, Case};
use super::change::Fix;
use super::references::{References, Scope};
use super::retarget::relative;
use sitemend_source::words::{likeness, nearest, words};
use sitemend_source::{Language, markup, pattern};

pub fn fixes(case: &Case) -> Vec<Fix> {
    let Some(act) = case.trigger().filter(|act| !case.is_failed_step(act.step)) else { return Vec::new() };
    let Some((page, fragment)) = act.attribute("href").and_then(|href| href.split_once('#')) else { return Vec::new() };
    let tags = markup::tags(case.page_after(act.step));
    let anchors: Vec<&str> =
        tags.iter().filter_map(|tag| tag.value("id").or(tag.value("name").filter(|_| tag.name == "a"))).collect();
    if anchors.iter().filter(|id| **id == fragment).count() > 1 {
        return case.origins(act).iter().filter_map(|link| told_apart(case, act, link, &tags, fragment)).collect();
    }
    let mut expected = case.steps[act.step..].iter().filter(|record| record.summary.starts_with("expect url"));
    let expected = expected.find_map(|record| pattern!(r"#([\w.:-]+)").captures(&record.summary)?.get(1));
    let expected = expected.map(|id| id.as_str()).filter(|id| *id != fragment && anchors.contains(id));
    if (expected.is_none() && (matches!(fragment, "" | "top") || anchors.contains(&fragment)))
        || case.requests_from(act.step).any(|sent| sent.has_failed())
    {
        return Vec::new();
    }
    let origins = case.origins(act);
    let link = origins.first().and_then(|link| Some((link, link.tag().value("href")?.rsplit_once('#')?.0)));
    let ways = |id: &str| match link {
        Some((link, before)) => vec![(1.0, vec![link.set("href", &format!("{before}#{id}"))])],
        None => without_a_tag(case, page, fragment, id).alternatives(&[], &case.mentioning(&act.element.name)),
    };
    let trouble = expected.map_or("its page has no such id".to_owned(), |id| format!("the journey expects #{id}"));
    let cause = format!("The link \"{}\" points at #{fragment}, and {trouble}.", act.element.name);
    let mut fixes = Vec::new();
    let mut near = Vec::from_iter(expected.map(|id| (1.0, id)));
    near.extend(nearest(fragment, anchors.iter().copied(), 0.6));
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
        let fix =
            |(share, changes): (f64, _)| Fix::new(0.85 * score * share, &cause, format!("Point it at #{id}."), changes);
        fixes.extend(ways(id).into_iter().map(fix));
    }
    let Some((link, _)) = link else {
        fixes.extend(on_another_source_page(case, fragment, &cause).into_iter().filter(|_| page.is_empty()));
        return fixes;
    };
    let has_it = |text: &&str| ['"', '\''].iter().any(|quote| text.contains(&format!("id={quote}{fragment}{quote}")));
    let elsewhere =
        case.places.all.iter().filter(|place| page.is_empty() && !place.path.contains('*') && place.accepts("GET"));
    for place in elsewhere.take(500).filter(|place| place.texts(case.site).iter().any(has_it)).take(2) {
        let beside = super::retarget::own_address(case, link.file).and_then(|own| relative(&own, &place.path));
        let href = format!(
            "{}#{fragment}",
            place
                .route
                .and_then(|route| sitemend_source::helper::call(case.site, link.file, route))
                .or(beside)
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

/// A link always leads to the first of two elements with one id.
fn told_apart<'s>(case: &Case<'s>, act: Act<'s>, link: &Origin, tags: &[markup::Tag], id: &str) -> Option<Fix> {
    let second = tags.iter().filter(|tag| tag.value("id") == Some(id)).nth(1)?;
    let new = format!("{id}-2");
    let href = link.tag().value("href")?.strip_suffix(id)?;
    let namesakes =
        case.origins_of_tag(second, act.step + 1).into_iter().filter(|own| own.tag().value("id") == Some(id));
    let target = namesakes.max_by_key(|own| (own.file.index == link.file.index, own.index))?;
    let changes = vec![target.set("id", &new), link.set("href", &format!("{href}{new}"))];
    Some(Fix::new(0.8 * link.fit, format!("Two elements have the id {id}."), "Give the second its own.", changes))
}

/// In Markdown or a menu there is no tag to find, only the fragment and the name of the page before it.
fn without_a_tag(case: &Case, page: &str, fragment: &str, id: &str) -> References {
    let mut references = References::default();
    for file in case.site.files.iter().filter(|file| file.language != Language::Style) {
        for (at, _) in file.text.match_indices(fragment) {
            let (before, end) = (file.line_before(at), at + fragment.len());
            let Some(own) = pattern!(r"([\w/.~%:-]*)#$").captures(before).map(|found| found.extract::<1>().1[0]) else {
                continue;
            };
            if !file.text[end..].starts_with([')', '"', '\'', '|', ']', '>']) || !file.may_refer(at) {
                continue;
            }
            match own.starts_with('/') && own == page {
                true => references.add_resolved(file.replace(at..end, id)),
                false => references.add_unresolved(Scope::around(file, at, own), file.replace(at..end, id)),
            }
        }
    }
    references
}

/// In Markdown and wiki text an id is made from a heading, and a link names the heading's source page.
fn on_another_source_page(case: &Case, fragment: &str, cause: &str) -> Vec<Fix> {
    let pages = || case.site.files.iter().filter(|file| file.language == Language::Prose);
    let has_it = |text: &str| {
        pattern!(r"(?m)^[#=]+ (.*)").captures_iter(text).any(|heading| words(&heading[1]) == words(fragment))
            || pattern!(r#"(?:\{:? ?#|\b(?:id|name)=["'])([\w-]+)"#).captures_iter(text).any(|id| &id[1] == fragment)
    };
    // Some generators want a marker such as `{filename}` before the name.
    let marker = pages().find_map(|file| pattern!(r"\]\((\{\w+\})[^)]*\.md").captures(file.text)?.get(1));
    let mut fixes = Vec::new();
    for target in pages().filter(|file| has_it(file.text)).take(2) {
        let links = pages().filter(|file| !has_it(file.text)).flat_map(|file| {
            let found = pattern!(r"(\]\(|\[\[)#([\w-]+)").captures_iter(file.text).filter(|link| &link[2] == fragment);
            found.filter_map(move |link| {
                let path = relative(&format!("/{}", file.path), &format!("/{}", target.path))?;
                let name = match &link[1] {
                    "[[" => path.rsplit_once('.')?.0.to_owned(),
                    _ => format!("{}{path}", marker.map_or("", |marker| marker.as_str())),
                };
                Some(file.insert(link.get(1)?.end(), name))
            })
        });
        fixes.push(Fix::new(0.85, cause, format!("Point it at that heading in {}.", target.path), links.collect()));
    }
    fixes
}

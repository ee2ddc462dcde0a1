//! A relative address is read from the wrong place: it lacks its first slash or its `#`, or climbs too far or too little.
//! This needs no routes.

use super::case::{Case, resolve};
use super::change::Fix;
use super::references::{References, Scope};
use sitemend_source::{Language, markup, pattern};

pub fn fixes(case: &Case) -> Vec<Fix> {
    [unrooted(case), with_another_start(case), Vec::from_iter(unrooted_redirect(case))].concat()
}

/// Only its start is changed, so the rest may be worked out by a template.
fn with_another_start(case: &Case) -> Vec<Fix> {
    let Some(act) = case.trigger() else { return Vec::new() };
    let href =
        act.attribute("href").filter(|href| !href.starts_with(['/', '#']) && !href.contains(':') && !href.is_empty());
    let Some((href, reached)) = href.and_then(|href| Some((href, resolve(&act.element.page, href)?))) else {
        return Vec::new();
    };
    let expected = case.expected_paths(act.step);
    let is_dead = case.requests_from(act.step).any(|sent| sent.has_failed());
    let tags = markup::tags(case.page_before(act.step));
    let is_an_id = tags.iter().any(|tag| tag.value("id") == Some(href));
    // A script may read the fragment, which then names no element.
    let links: Vec<&str> = tags.iter().filter(|tag| tag.name == "a").filter_map(|tag| tag.value("href")).collect();
    let is_among_fragments = !href.contains(['/', '.'])
        && links.windows(2).any(|pair| pair.contains(&href) && pair.iter().any(|own| pattern!(r"^#\w").is_match(own)));
    let mut fixes = Vec::new();
    for (old, new) in [("", "#"), ("", "/"), ("", "../"), ("../", ""), ("", "../../")] {
        let Some(meant) = href.strip_prefix(old).and_then(|rest| resolve(&act.element.page, &format!("{new}{rest}")))
        else {
            continue;
        };
        let likelihood = match new {
            "#" if is_an_id && is_dead => 0.95,
            "#" if is_among_fragments && is_dead => 0.7,
            _ if new == "#" || meant == reached => continue,
            _ if expected.contains(&meant.as_str()) => 0.88,
            _ if is_dead && case.places.at(&meant).iter().any(|place| !place.path.ends_with('*')) => 0.65,
            _ => continue,
        };
        let Some(link) = case.origins(act).into_iter().next() else { break };
        let Some(written) = link.tag().value("href").filter(|written| written.starts_with(old)) else { continue };
        // A fragment means the same in each link of a page.
        let twins = link
            .file
            .tags()
            .iter()
            .filter(|tag| std::ptr::eq(*tag, link.tag()) || new == "#" && tag.value("href") == Some(written));
        let starts = twins.filter_map(|tag| Some(tag.attribute("href")?.value_span.start));
        let changes = starts.map(|start| link.file.replace(start..start + old.len(), new)).collect();
        let cause = format!("The address {href} is relative, so it leads to {reached}.");
        fixes.push(Fix::new(likelihood * link.fit, cause, format!("Write {new}{}.", &href[old.len()..]), changes));
    }
    fixes
}

/// A handler redirects to a value that is a page's path without its first slash.
fn unrooted_redirect(case: &Case) -> Option<Fix> {
    let sent = case.requests().rfind(|sent| sent.exchange.destination == "document")?;
    let from = case.redirected_from(sent)?;
    let (reached, folder) = (sent.exchange.path_only(), &from.path_only()[..from.path_only().rfind('/')?]);
    let meant = reached.strip_prefix(folder).filter(|_| !folder.is_empty())?;
    let is_known = case.expected_paths(0).contains(&meant)
        || case.requests().any(|own| own.exchange.path_only() == meant && !own.exchange.has_failed());
    let (file, value) = case.answering(sent.step).into_iter().find_map(|(file, range)| {
        let value = pattern!(r"\bredirect\(\s*([a-z_]\w*)\s*\)").captures(&file.text[range.clone()])?.get(1)?;
        Some((file, range.start + value.start()))
    })?;
    let cause = format!("The redirect from {} is relative, so it leads to {reached}.", from.path_only());
    is_known.then(|| Fix::new(0.85, cause, "Begin it with a slash.", vec![file.insert(value, "\"/\" + ")]))
}

fn unrooted(case: &Case) -> Vec<Fix> {
    let Some(sent) = case.requests().rfind(|sent| sent.exchange.destination == "document") else { return Vec::new() };
    let written = match (case.redirected_from(sent), case.trigger().filter(|act| act.step == sent.step)) {
        (Some(from), _) => from.location.as_deref(),
        (None, Some(act)) => act.attribute("href").or(act.form_attribute("action")),
        (None, None) => None,
    };
    let is_relative = |written: &&str| written.starts_with(char::is_alphanumeric) && !written.contains(':');
    let Some(written) = written.filter(is_relative) else { return Vec::new() };
    let (reached, root) = (sent.exchange.path_only(), format!("{}/", case.places.prefix));
    let Some(meant) = resolve(&root, written).filter(|meant| meant != reached) else { return Vec::new() };
    let mut references = References::default();
    // A plain page's relative links mean the same wherever they are seen.
    for file in
        case.site.code().filter(|file| file.language != Language::Markup || case.places.address_of(file).is_none())
    {
        let is_whole = |at: &usize| {
            let (before, after) = (&file.text[..*at], &file.text[at + written.len()..]);
            let is_an_address = written.contains(['/', '.']) || names_an_address(before);
            before.ends_with(['"', '\'']) && after.starts_with(['"', '\'']) && is_an_address && file.may_refer(*at)
        };
        for at in file.text.match_indices(written).map(|(at, _)| at).filter(is_whole) {
            references.add_unresolved(Scope::around(file, at, written), file.insert(at, &root));
        }
    }
    let origins = match case.trigger().filter(|_| case.redirected_from(sent).is_none()) {
        Some(act) if act.attribute("href").is_some() => case.origins(act),
        Some(act) => case.form_origins(act),
        None => Vec::new(),
    };
    let likelihood = match (sent.exchange.has_failed(), case.places.at(&meant).is_empty()) {
        (true, false) => 0.7,
        (true, true) => 0.55,
        (false, _) => 0.35,
    };
    let cause = format!("The address {written} is relative, so it leads to {reached}.");
    let ways = references.alternatives(&origins, &case.involved(sent.step)).into_iter();
    ways.map(|(share, changes)| Fix::new(share * likelihood, &cause, format!("Write {root}{written}."), changes))
        .collect()
}

fn names_an_address(before: &str) -> bool {
    let lead = &before[before.floor_char_boundary(before.len().saturating_sub(24))..];
    pattern!(r#"(?i)(href|action|url|link|redirect\w*|location)["']?\s*[=:(]\s*.$"#).is_match(lead)
}

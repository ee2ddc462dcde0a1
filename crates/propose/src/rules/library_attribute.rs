//! A control has an attribute that no script reads, and a script reads one nearly like it, as after a library's upgrade.

use std::collections::BTreeSet;

use super::case::Case;
use super::change::Fix;
use sitemend_source::words::{nearest, words};
use sitemend_source::{markup, pattern};

pub fn fixes(case: &Case) -> Vec<Fix> {
    // A menu that never opens fails the step after the click that should have opened it.
    let clicks = case.acts().rev().filter(|act| case.did(act.step, &["click", "hover"])).take(2);
    let mut fixes = Vec::new();
    for act in clicks {
        let origins = case.origins(act).into_iter().chain(case.form_origins(act));
        let origins: Vec<_> =
            origins.filter(|origin| origin.tag().attributes.iter().any(|own| is_hook(&own.name))).collect();
        let read = if origins.is_empty() { BTreeSet::new() } else { read_by_scripts(case, act.step) };
        for origin in origins {
            let unread = origin.tag().attributes.iter().filter(|own| is_hook(&own.name) && !read.contains(&own.name));
            let renamed: Vec<_> = unread.filter_map(|own| Some((own, successor(&own.name, &read)?))).collect();
            let Some((old, new)) = renamed.first() else { continue };
            let cause = format!("\"{}\" has {}, and the page's scripts read {new}.", act.element.name, old.name);
            let rename = |(own, new): &(&markup::Attribute, &str)| {
                origin.file.replace(own.span.start..own.span.start + own.name.len(), *new)
            };
            fixes.push(Fix::new(
                0.85 * origin.fit,
                cause,
                "Use the name that they read.",
                renamed.iter().map(rename).collect(),
            ));
        }
    }
    fixes
}

fn is_hook(name: &str) -> bool {
    ["data-", "hx-", "x-", "up-"].iter().any(|start| name.starts_with(start))
}

/// `data-toggle` became `data-bs-toggle`, or back; failing that, a near spelling.
fn successor<'r>(name: &str, read: &'r BTreeSet<String>) -> Option<&'r str> {
    let (head, tail) = name.split_once('-')?;
    let has_other_prefix = |other: &&String| {
        let Some(theirs) = other.strip_prefix(head).and_then(|rest| rest.strip_prefix('-')) else { return false };
        let without_prefix = |text: &'_ str, rest: &str| {
            text.split_once('-').is_some_and(|(prefix, own)| prefix.len() <= 3 && own == rest)
        };
        without_prefix(theirs, tail) || without_prefix(tail, theirs)
    };
    let by_spelling = || Some(nearest(name, read.iter().map(String::as_str), 0.87).first()?.1);
    read.iter().find(has_other_prefix).map(String::as_str).or_else(by_spelling)
}

/// Libraries count here, though no repair belongs in them.
fn read_by_scripts(case: &Case, step: usize) -> BTreeSet<String> {
    let page = case.page_before(step);
    let tags = markup::tags(page);
    let inline = (0..tags.len()).filter(|at| tags[*at].name == "script").map(|at| markup::text_after(page, &tags, at));
    let is_loaded = |path: &str| path.ends_with(".js") && page.contains(sitemend_core::manifest::file_name(path));
    let loaded = case.brief.sources.iter().filter(|file| is_loaded(&file.path)).map(|file| file.text.as_str());
    let names = pattern!(r#"(?-u:\b)((?:data|hx|x|up)-[a-z][a-z-]*[a-z])|dataset\.([a-zA-Z]+)|\.data\(["']([a-z-]+)"#);
    let read = inline.chain(loaded).flat_map(|script| names.captures_iter(script));
    let attribute = |found: regex::Captures| match found.get(1) {
        Some(whole) => whole.as_str().to_owned(),
        None => format!("data-{}", words(found.extract::<1>().1[0]).join("-")),
    };
    read.map(attribute).collect()
}

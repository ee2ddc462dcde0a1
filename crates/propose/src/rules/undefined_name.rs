//! A script calls something that is not there: a misspelt function, or `form.submit` hidden by a field of that name.

use sitemend_core::manifest::file_name;

use super::case::Case;
use super::change::Fix;
use super::references::{References, Scope};
use crate::source::origin::Origin;
use crate::source::words::nearest;
use crate::source::{File, markup, pattern};

const MOST_CALLERS: usize = 10;

pub fn fixes(case: &Case) -> Vec<Fix> {
    let complaint = pattern!(r"([\w$]+) is not (?:defined|a function)");
    let complaints = case
        .console()
        .filter_map(|(step, entry)| Some((step, complaint.captures(&entry.message)?.extract::<1>().1[0])));
    let mend = |(step, name)| if name == "submit" { shadowed(case, step, 0.93) } else { misspelt(case, step, name) };
    let mut fixes: Vec<Fix> = complaints.take(3).flat_map(mend).collect();
    // jQuery finds that `submit` is no function, and says nothing.
    let silent = case.trigger().filter(|act| fixes.is_empty() && case.silence(*act).is_some());
    fixes.extend(silent.into_iter().flat_map(|act| shadowed(case, act.step, 0.45)));
    fixes
}

fn misspelt(case: &Case, step: usize, name: &str) -> Vec<Fix> {
    const BUILT_IN: [&str; 8] = [
        "addEventListener",
        "preventDefault",
        "getElementById",
        "querySelector",
        "querySelectorAll",
        "stringify",
        "fetch",
        "document",
    ];
    let definitions = pattern!(r"\b(?:function|const|let|var)\s+([\w$]+)");
    let scripts = case.scripts(step);
    let defined: Vec<&str> = scripts
        .iter()
        .flat_map(|file| definitions.captures_iter(file.text))
        .map(|found| found.extract::<1>().1[0])
        .collect();
    if defined.contains(&name) {
        return Vec::new();
    }
    let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    let is_global = case.console().any(|(_, entry)| entry.message.contains(&format!("{name} is not defined")));
    let page = markup::tags(case.page_after(step));
    let calls_it = |tag: &&markup::Tag| tag.attributes.iter().any(|attribute| attribute.value.contains(name));
    let origins: Vec<Origin> = page
        .iter()
        .filter(calls_it)
        .take(MOST_CALLERS)
        .filter_map(|tag| case.origins_of_tag(tag, step + 1).into_iter().next())
        .collect();
    let fixes = |(score, right): (f64, &str)| {
        let mut references = References::default();
        for file in case.site.code() {
            let is_use = |at: &usize| {
                let before = &file.text[..*at];
                let is_member = before.ends_with('.') && !before.ends_with("..");
                let is_other = before.ends_with(is_word) || is_global && is_member || file.is_wording(*at);
                !is_other && file.text[at + name.len()..].starts_with(['(', ')', '.', ';', ','])
            };
            // On another page, the name may well be defined.
            let is_on_page = scripts
                .iter()
                .copied()
                .chain(origins.iter().map(|origin| origin.file))
                .any(|own| own.index == file.index);
            for at in file.text.match_indices(name).map(|(at, _)| at).filter(is_use) {
                let change = file.replace(at..at + name.len(), right);
                match is_on_page {
                    true => references.add_resolved(change),
                    false => references.add_unresolved(Scope::File(file.index, String::new()), change),
                }
            }
        }
        let (cause, remedy) = (format!("The script uses {name}, which is not defined."), format!("Use {right}."));
        let ways = references.alternatives(&origins, &[]).into_iter();
        ways.map(|(share, changes)| Fix::new(share * (0.5 + 0.45 * score), &cause, &remedy, changes))
            .collect::<Vec<_>>()
    };
    nearest(name, defined.iter().copied().chain(BUILT_IN), 0.6).into_iter().take(2).flat_map(fixes).collect()
}

fn shadowed(case: &Case, step: usize, likelihood: f64) -> Vec<Fix> {
    let page = markup::tags(case.page_before(step));
    let hiding =
        page.iter().filter(|tag| tag.value("name") == Some("submit") || tag.value("id") == Some("submit")).take(2);
    let rename = |origin: Origin| {
        let named = ["name", "id"].into_iter().filter(|name| origin.tag().value(name) == Some("submit"));
        let mut changes: Vec<_> = named.map(|name| origin.set(name, "submit-button")).collect();
        for file in case.scripts(step).into_iter().filter(|_| origin.tag().value("id") == Some("submit")) {
            let lookups = pattern!(r#"(?:ById\(\s*["']|["']#)(submit)["']"#)
                .captures_iter(file.text)
                .filter_map(|found| found.get(1));
            let lookups: Vec<_> = lookups.map(|id| file.replace(id.range(), "submit-button")).collect();
            // A script that other pages load looks up their controls too.
            let is_shared = |other: &File| {
                other.index != origin.file.index
                    && other.text.contains(file_name(file.path))
                    && other.tags().iter().any(|tag| tag.value("id") == Some("submit"))
            };
            if !lookups.is_empty() && case.site.code().any(is_shared) {
                return None;
            }
            changes.extend(lookups);
        }
        Some(Fix::new(
            likelihood * origin.fit,
            "A control called \"submit\" hides its form's submit method.",
            "Rename the control.",
            changes,
        ))
    };
    hiding.flat_map(|tag| case.origins_of_tag(tag, step)).filter_map(rename).collect()
}

//! A script looks for an id or class that the page does not have, and one nearly like it is there.

use std::collections::BTreeSet;

use super::case::Case;
use super::change::Fix;
use crate::source::words::nearest;
use crate::source::{markup, pattern};

pub fn fixes(case: &Case) -> Vec<Fix> {
    let crash = case.console().find(|(_, entry)| pattern!(r"\b(null|undefined)\b").is_match(&entry.message));
    let last = case.journey.steps.len() - 1;
    let step = crash.map(|(step, _)| step).or(case.trigger().map(|act| act.step.saturating_sub(1))).unwrap_or(last);
    let tags = markup::tags(case.page_after(step));
    let ids: BTreeSet<&str> = tags.iter().filter_map(|tag| tag.value("id")).collect();
    let classes: BTreeSet<&str> =
        tags.iter().filter_map(|tag| tag.value("class")).flat_map(str::split_whitespace).collect();
    let lookups = pattern!(
        r#"getElementById\(\s*["'`]([\w-]+)["'`]|(?:querySelector(?:All)?|closest|\$|jQuery)\(\s*["'`]\w*([#.][\w-]+)"#
    );
    let mut fixes = Vec::new();
    for file in case.scripts(step) {
        let found: Vec<_> =
            lookups.captures_iter(file.text).filter_map(|found| found.get(1).or(found.get(2))).collect();
        let distinct: BTreeSet<&str> = found.iter().map(|lookup| lookup.as_str()).collect();
        for &lookup in distinct.iter().take(200) {
            let name = lookup.trim_start_matches(['#', '.']);
            let sign = &lookup[..lookup.len() - name.len()];
            let (present, others) = if sign == "." { (&classes, &ids) } else { (&ids, &classes) };
            if present.contains(name) {
                continue;
            }
            let is_unsought =
                |other: &&str| distinct.iter().all(|lookup| lookup.trim_start_matches(['#', '.']) != *other);
            let near =
                nearest(name, present.iter().copied().filter(is_unsought), if crash.is_some() { 0.4 } else { 0.7 });
            let mut rights: Vec<(f64, String)> =
                near.into_iter().take(2).map(|(score, other)| (score, format!("{sign}{other}"))).collect();
            if others.contains(name) && !sign.is_empty() {
                rights.push((1.0, format!("{}{name}", if sign == "." { '#' } else { '.' })));
            }
            // A script shared by many pages looks for much that only another page has.
            let is_elsewhere = !rights.is_empty()
                && case.site.code().flat_map(|file| file.tags()).any(|tag| {
                    tag.value(if sign == "." { "class" } else { "id" })
                        .is_some_and(|value| value.split(' ').any(|own| own == name))
                });
            for (score, right) in rights.into_iter().filter(|_| !is_elsewhere) {
                let same = found.iter().filter(|other| other.as_str() == lookup);
                fixes.push(Fix::new(
                    (0.5 + 0.5 * score) * if crash.is_some() { 0.97 } else { 0.75 },
                    format!("The script looks for \"{lookup}\", which matches nothing on the page."),
                    format!("Look for \"{right}\"."),
                    same.map(|other| file.replace(other.range(), &right)).collect(),
                ));
            }
        }
    }
    fixes
}

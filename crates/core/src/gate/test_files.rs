//! What anybody's change may do to tests. They are never run, so their content is not judged.

use super::paths::with_folders;
use super::protected::{fold, is_test};
use super::{Baseline, Change, Policy, rules};
use crate::manifest::{file_name, inside_path};
use crate::outcome::Reason;
use crate::pattern;

pub fn holds(policy: &Policy, path: &str) -> bool {
    is_test(path) || is_among(policy.journeys, path)
}

/// Or in one of these folders.
pub fn is_among(named: &[String], path: &str) -> bool {
    let folded = fold(path);
    let mut named = named.iter().filter_map(|own| inside_path(own)).map(|own| fold(&own));
    named.any(|own| with_folders(&folded).any(|part| part == own))
}

pub fn violations(changes: &[Change], baseline: &Baseline, policy: &Policy) -> Vec<Reason> {
    let (tests, own): (Vec<&Change>, Vec<&Change>) = changes.iter().partition(|change| holds(policy, &change.path));
    if tests.is_empty() {
        return Vec::new();
    }
    let patched: Vec<String> = own.iter().map(|change| change.texts().1).collect();
    let untouched = baseline.sources.iter().filter(|file| !holds(policy, &file.path) && is_code(&file.path));
    let lines = untouched.map(|file| &file.text).chain(&patched).flat_map(|text| text.lines());
    let imports: Vec<&str> = lines
        .filter(|line| {
            pattern!(r"(?-u)^\s*(from|import)\s|\b(import|require|include)(_once|_relative)?\s*[(\x22']").is_match(line)
        })
        .collect();
    let objection = |Change { path, before, after, .. }: &Change| {
        let stem = file_name(path).split('.').next().filter(|stem| !stem.is_empty());
        let names_it = |line: &&str| {
            let words: Vec<&str> = line.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).collect();
            let mut folders = path.rsplit('/').skip(1).peekable();
            stem.is_some_and(|stem| words.contains(&stem) || stem == "__init__")
                && (folders.peek().is_none()
                    || folders.any(|folder| words.contains(&folder))
                    || is_test(file_name(path)))
        };
        match (before, after) {
            (_, None) => Some("it is a test, which a patch may add or edit but not delete"),
            (Some(before), Some(after)) if is_among(policy.journeys, path) && !after.starts_with(before) => {
                Some("it is a journey or a part of a suite, to whose end alone a patch may add")
            }
            _ => imports.iter().any(names_it).then_some("it is named like a test, but the site's code imports it"),
        }
    };
    let objections = tests.into_iter().filter_map(|change| Some((&change.path, objection(change)?)));
    objections.map(|(path, why)| Reason::new(rules::PROTECTED_PATH, format!("`{path}` is protected: {why}."))).collect()
}

fn is_code(path: &str) -> bool {
    pattern!(r"(?i-u)\.(py|php|rb|[cm]?[jt]sx?|vue|svelte)$").is_match(path) && !super::is_apart_from_the_site(path)
}

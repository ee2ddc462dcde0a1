//! A script calls something that is not there: a misspelt function, or `form.submit` hidden by a field of that name.

use super::case::Case;
use super::change::Fix;
use crate::source::origin::Origin;
use crate::source::words::nearest;
use crate::source::{markup, pattern};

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
    let fix = |(score, right): (f64, &str)| {
        let uses = case.site.code().flat_map(|file| {
            let found = file.text.match_indices(name).map(move |(at, _)| (file, at..at + name.len()));
            found.filter(|(file, range)| {
                !file.text[..range.start].ends_with(is_word)
                    && file.text[range.end..].starts_with(['(', ')', '.', ';', ','])
            })
        });
        let changes = uses.map(|(file, range)| file.replace(range, right)).collect();
        Fix::new(
            0.5 + 0.45 * score,
            format!("The script uses {name}, which is not defined."),
            format!("Use {right}."),
            changes,
        )
    };
    nearest(name, defined.iter().copied().chain(BUILT_IN), 0.6).into_iter().take(2).map(fix).collect()
}

fn shadowed(case: &Case, step: usize, likelihood: f64) -> Vec<Fix> {
    let page = markup::tags(case.page_before(step));
    let hiding =
        page.iter().filter(|tag| tag.value("name") == Some("submit") || tag.value("id") == Some("submit")).take(2);
    let rename = |origin: Origin| {
        let named = ["name", "id"].into_iter().filter(|name| origin.tag().value(name) == Some("submit"));
        let mut changes: Vec<_> = named.map(|name| origin.set(name, "submit-button")).collect();
        for file in case.scripts(step) {
            let lookups = pattern!(r#"(?:ById\(\s*["']|["']#)(submit)["']"#)
                .captures_iter(file.text)
                .filter_map(|found| found.get(1));
            changes.extend(lookups.map(|id| file.replace(id.range(), "submit-button")));
        }
        Fix::new(
            likelihood * origin.fit,
            "A control called \"submit\" hides its form's submit method.",
            "Rename the control.",
            changes,
        )
    };
    hiding.flat_map(|tag| case.origins_of_tag(tag, step)).map(rename).collect()
}

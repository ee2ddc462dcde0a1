//! A control whose name is that of a method of its form hides that method from scripts.

use sitemend_core::manifest::file_name;
use sitemend_source::origin::Origin;
use sitemend_source::{File, markup, pattern};

use super::case::Case;
use super::change::Fix;

pub fn fixes(case: &Case) -> Vec<Fix> {
    let complaint = pattern!(r"\.(submit|reset|requestSubmit) is not a function");
    let mut complaints = case.console().filter_map(|(step, entry)| Some((step, complaint.captures(&entry.message)?)));
    match (complaints.next(), case.trigger().filter(|act| case.silence(*act).is_some())) {
        (Some((step, found)), _) => shadowed(case, step, &found[1], 0.93),
        // jQuery finds that `submit` is no function, and says nothing.
        (None, Some(act)) if case.scripts(act.step).iter().any(|file| file.text.contains("submit(")) => {
            shadowed(case, act.step, "submit", 0.45)
        }
        _ => Vec::new(),
    }
}

fn shadowed(case: &Case, step: usize, method: &str, likelihood: f64) -> Vec<Fix> {
    let renamed = format!("{method}-button");
    let page = markup::tags(case.page_before(step));
    let hiding = page.iter().filter(|tag| tag.value("name") == Some(method) || tag.value("id") == Some(method)).take(2);
    let rename = |origin: Origin| {
        let named = ["name", "id"].into_iter().filter(|name| origin.tag().value(name) == Some(method));
        let mut changes: Vec<_> = named.map(|name| origin.set(name, &renamed)).collect();
        for file in case.scripts(step).into_iter().filter(|_| origin.tag().value("id") == Some(method)) {
            let lookups = pattern!(r#"(?:ById\(\s*["']|["']#)(\w+)["']"#)
                .captures_iter(file.text)
                .filter_map(|found| found.get(1).filter(|id| id.as_str() == method));
            let lookups: Vec<_> = lookups.map(|id| file.replace(id.range(), &renamed)).collect();
            // A script that other pages load looks up their controls too.
            let is_shared = |other: &File| {
                other.index != origin.file.index
                    && other.text.contains(file_name(file.path))
                    && other.tags().iter().any(|tag| tag.value("id") == Some(method))
            };
            if !lookups.is_empty() && case.site.code().any(is_shared) {
                return None;
            }
            changes.extend(lookups);
        }
        Some(Fix::new(
            likelihood * origin.fit,
            format!("A control called \"{method}\" hides its form's {method} method."),
            "Rename the control.",
            changes,
        ))
    };
    hiding.flat_map(|tag| case.origins_of_tag(tag, step)).filter_map(rename).collect()
}

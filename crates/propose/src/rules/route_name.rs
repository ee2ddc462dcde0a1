//! A template or handler asks for a route by a name that no route has, or by that of a namesake in another group.

use std::collections::BTreeSet;

use super::case::{Case, body};
use super::change::Fix;
use super::references::{References, Scope};
use sitemend_source::helper;
use sitemend_source::pattern;
use sitemend_source::routes::window;
use sitemend_source::words::likeness;

/// The link or form that the journey used names `admin:logout`, and the site also has a `logout`.
pub fn in_another_group(case: &Case) -> Vec<Fix> {
    let Some(act) = case.trigger() else { return Vec::new() };
    let declared = case.site.routes().iter().filter_map(|route| helper::full_name(case.site, route));
    let known: BTreeSet<String> = declared.chain(case.site.listed.iter().filter_map(|own| own.name.clone())).collect();
    let origins = if act.element.tag == "a" { case.origins(act) } else { case.form_origins(act) };
    let Some((file, span)) = origins.first().map(|own| (own.file, own.tag().span.clone())) else { return Vec::new() };
    let Some(at) = helper::names(&file.text[span.clone()]).next() else { return Vec::new() };
    let at = span.start + at.start..span.start + at.end;
    let used = &file.text[at.clone()];
    let is_a_namesake = |own: &&String| *own != used && own.rsplit(['.', ':']).next() == used.rsplit(['.', ':']).next();
    let fix = |name: &String| {
        let cause =
            format!("\"{}\" leads to the route \"{used}\", and the site also has \"{name}\".", act.element.name);
        Fix::new(0.5, cause, format!("Ask for \"{name}\"."), vec![file.replace(at.clone(), name)])
    };
    known.iter().filter(is_a_namesake).take(2).map(fix).collect()
}

pub fn fixes(case: &Case) -> Vec<Fix> {
    let errors = case.requests().filter(|sent| sent.exchange.status == Some(500)).map(|sent| body(sent.exchange));
    let errors = errors.take(3).collect::<Vec<_>>();
    if errors.is_empty() {
        return Vec::new();
    }
    let known: Vec<(String, _)> =
        case.site.routes().iter().filter_map(|route| Some((helper::full_name(case.site, route)?, route))).collect();
    let complaint = pattern!(
        r#"(?:for endpoint|Reverse for|No route exists for name|Route) (?:['"\[]|&#x27;|&#39;)([\w.:-]+)|method [`'](\w+)_(?:path|url)'"#
    );
    let told = errors.iter().map(|error| &**error).chain([case.server_log()]);
    let told: BTreeSet<&str> =
        told.flat_map(|text| complaint.captures_iter(text)).map(|found| found.extract::<1>().1[0]).collect();
    // Such a route exists, and was given the wrong values.
    let exists = |name: &str| known.iter().any(|(own, _)| own == name) && super::address_value::is_about_values(case);
    let declared: BTreeSet<_> = case.site.routes().iter().map(|route| (route.file, route.literal.start)).collect();
    let calls = || {
        let all = case.site.code().flat_map(|file| helper::names(file.text).map(move |name| (file, name)));
        all.filter(|(file, name)| !declared.contains(&(file.index, name.start)) && !file.is_wording(name.start))
    };
    let failed = case.requests().rfind(|sent| sent.exchange.status == Some(500));
    let involved = failed.map(|sent| case.involved(sent.step)).unwrap_or_default();
    let last = |name: &'_ str| name.rsplit(['.', ':']).next().unwrap_or_default().to_owned();
    let used: BTreeSet<&str> = calls().map(|(file, name)| &file.text[name]).collect();
    // With debugging off and nothing logged, a near miss among the names is all that there is to go by.
    let is_suspect = |name: &str| match told.is_empty() {
        true if case.server_log().contains("Error")
            || case.site.listed.iter().any(|route| route.name.as_deref() == Some(name)) =>
        {
            false
        }
        true => name != "static" && known.iter().all(|(own, _)| last(own) != last(name)),
        false => told.iter().any(|told| *told == name || told.ends_with(name) || *told == last(name)),
    };
    let mut fixes = Vec::new();
    for &wrong in used.iter().filter(|name| is_suspect(name) && !exists(name)).take(20) {
        let first = calls().find(|(file, range)| &file.text[range.clone()] == wrong);
        let rest = first.map_or("", |(file, range)| window(file.text, range.end + 1, 300));
        let has_arguments = !rest.trim_start().starts_with([')', '%']);
        let label = pattern!(r"^[^<>]*>([^<]*)</a").captures(rest).map_or("", |link| link.extract::<1>().1[0]);
        let mut near: Vec<(f64, String)> = Vec::new();
        for (own, route) in &known {
            let unused = if used.contains(own.as_str()) { 0.0 } else { 0.1 };
            let spelling = likeness(&last(wrong), &last(own)).max(0.9 * likeness(&last(wrong), &route.path));
            let lacks_arguments = route.path.contains('*') && !has_arguments;
            let by_label = likeness(label, &last(own)).max(likeness(label, &route.path));
            let score = spelling.max(0.9 * by_label) + unused - 0.15 * f64::from(lacks_arguments);
            near.extend(helper::rename(case.site, route, wrong).filter(|name| name != wrong).map(|name| (score, name)));
        }
        let listed = case.site.listed.iter().filter_map(|route| route.name.clone()).filter(|name| name != wrong);
        near.extend(listed.map(|name| (0.95 * likeness(&last(wrong), &last(&name)), name)));
        let suggested = pattern!(r"Did you mean '([\w.]+)' instead").captures(case.server_log());
        near.extend(suggested.map(|name| (0.6, name[1].to_owned())));
        near.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut names = BTreeSet::new();
        near.retain(|(_, name)| names.insert(name.clone()));
        let least = if told.is_empty() { 0.7 } else { 0.4 };
        for (score, name) in near.into_iter().take(3).filter(|(score, _)| *score >= least) {
            let mut references = References::default();
            for (file, range) in calls().filter(|(file, range)| &file.text[range.clone()] == wrong) {
                // `.edit` names a route of whichever blueprint is answering.
                match wrong.starts_with('.') {
                    true => {
                        references.add_unresolved(Scope::File(file.index, String::new()), file.replace(range, &name))
                    }
                    false => references.add_resolved(file.replace(range, &name)),
                }
            }
            fixes.extend(references.alternatives(&[], &involved).into_iter().map(|(share, changes)| {
                Fix::new(
                    share * score.min(1.0) * if told.is_empty() { 0.8 } else { 0.98 },
                    format!("The address of the route \"{wrong}\" is asked for, and no route has that name."),
                    format!("Ask for \"{name}\"."),
                    changes,
                )
            }));
        }
    }
    fixes
}

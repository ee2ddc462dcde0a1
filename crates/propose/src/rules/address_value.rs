//! An address has the right route and the wrong values: one is missing, blank, or given under another name.

use std::collections::BTreeSet;
use std::ops::Range;

use sitemend_source::routes::{Route, call_end};
use sitemend_source::words::likeness;
use sitemend_source::{File, Language, expressions, helper, names, pattern};

use super::calls;
use super::case::Case;
use super::change::{Change, Fix};

pub fn fixes(case: &Case) -> Vec<Fix> {
    [in_helper_calls(case), in_blank_parts(case)].concat()
}

fn complaint() -> &'static regex::Regex {
    pattern!(r"endpoint '([\w.]+)'.*Did you forget to specify|Reverse for '([\w:-]+)' with")
}

pub fn is_about_values(case: &Case) -> bool {
    complaint().is_match(&case.server_errors())
}

/// The framework could not build the address.
fn in_helper_calls(case: &Case) -> Vec<Fix> {
    let log = case.server_errors();
    let Some(name) = complaint().captures_iter(&log).last().map(|found| found.extract::<1>().1[0]) else {
        return Vec::new();
    };
    let last = |name: &'_ str| name.rsplit(['.', ':']).next().unwrap_or_default().to_owned();
    let routes = case.site.routes().iter().filter(|route| route.name.as_ref() == Some(&last(name)));
    let Some(route) = routes.max_by_key(|route| helper::full_name(case.site, route).as_deref() == Some(name)) else {
        return Vec::new();
    };
    let step = case.last_failed_request().map_or(0, |sent| sent.step);
    let involved: BTreeSet<usize> = case
        .involved(step)
        .into_iter()
        .chain(case.lines_in(&log).into_iter().map(|(file, _)| file))
        .map(|file| file.index)
        .collect();
    let cause = format!("The address of \"{name}\" cannot be built from the values that it is given.");
    let mut fixes = Vec::new();
    for file in case.site.code() {
        for at in helper::names(file.text).filter(|at| last(&file.text[at.clone()]) == last(name)) {
            let weight = if involved.contains(&file.index) { 1.0 } else { 0.7 };
            let ways = in_call(case, file, at, route).into_iter();
            fixes.extend(ways.map(|(score, remedy, change)| Fix::new(weight * score, &cause, remedy, vec![change])));
        }
    }
    fixes
}

fn in_call<'s>(case: &Case<'s>, file: &'s File<'s>, name: Range<usize>, route: &Route) -> Vec<(f64, String, Change)> {
    let (start, lead) = (name.end + 1, file.line_before(name.start));
    let is_tag = pattern!(r"url\s+.$").is_match(lead);
    let end = if is_tag {
        file.text[start..].find("%}").map_or(start, |end| start + end)
    } else {
        call_end(file.text, start) - 1
    };
    let Some(arguments) = file.text.get(start..end).map(str::trim_end) else { return Vec::new() };
    let (end, parameters) = (start + arguments.len(), route.parameters(case.site));
    let keywords = pattern!(r#"(\w+)(?:=|["']:)"#).captures_iter(arguments).filter_map(|found| found.get(1));
    let keywords: Vec<_> = keywords.filter(|keyword| !matches!(keyword.as_str(), "args" | "kwargs")).collect();
    let missing = parameters.iter().find(|own| keywords.iter().all(|keyword| keyword.as_str() != **own));
    let stray =
        keywords.iter().filter(|keyword| !parameters.contains(&keyword.as_str()) && !keyword.as_str().starts_with('_'));
    match missing {
        _ if parameters.is_empty() && is_tag && !arguments.is_empty() => {
            vec![(0.85, "Give it none.".to_owned(), file.replace(start..end, ""))]
        }
        Some(missing) if stray.clone().next().is_some() => {
            let rename = |old: &regex::Match| {
                let change = file.replace(start + old.start()..start + old.end(), *missing);
                (0.85 + 0.1 * likeness(old.as_str(), missing), format!("Give it as {missing}."), change)
            };
            stray.map(rename).collect()
        }
        Some(missing) if arguments.is_empty() || !keywords.is_empty() => {
            let add = |(score, value): (f64, String)| {
                let argument = match (is_tag, lead.contains("reverse")) {
                    (true, _) if keywords.is_empty() => format!(" {value}"),
                    (true, _) => format!(" {missing}={value}"),
                    (false, true) => format!(", args=[{value}]"),
                    (false, false) => format!(", {missing}={value}"),
                };
                (score, format!("Give it {value}."), file.insert(end, argument))
            };
            values_for(file, start, missing).into_iter().take(2).map(add).collect()
        }
        _ => rebound(case, file, start..end),
    }
}

/// The expressions at hand at `offset` that a route's `parameter` could stand for, best first.
fn values_for(file: &File, offset: usize, parameter: &str) -> Vec<(f64, String)> {
    let scope = &file.text[names::function_around(file, offset)];
    let (owner, member) = match parameter.rsplit_once('_') {
        Some((owner, member @ ("id" | "pk" | "slug"))) => (owner, member),
        _ => ("", parameter),
    };
    let is_it =
        |own: &str| own == member || own == parameter || [own, member].iter().all(|own| matches!(*own, "id" | "pk"));
    let is_bound = file.language != Language::Markup && names::bound_in(scope).contains(&parameter);
    let mut values = Vec::from_iter(is_bound.then(|| (0.93, parameter.to_owned())));
    let item = names::loop_variables(file, offset).into_iter().next();
    let used = names::members_in(scope).filter(|[_, own]| is_it(own));
    values.extend(used.map(|[object, own]| {
        (0.75 + 0.1 * f64::from(item == Some(object)) + 0.08 * likeness(object, owner), format!("{object}.{own}"))
    }));
    values.extend(item.map(|item| (0.82, format!("{item}.{member}"))));
    let objects = names::members_in(scope).map(|[object, _]| object).filter(|object| likeness(object, owner) >= 0.7);
    values.extend(objects.map(|object| (0.8, format!("{object}.{member}"))));
    values.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut seen = BTreeSet::new();
    values.retain(|(_, value)| seen.insert(value.clone()));
    values
}

/// A template or a script put nothing, or a word for nothing, into the address that was followed.
fn in_blank_parts(case: &Case) -> Vec<Fix> {
    let Some(act) = case.trigger() else { return Vec::new() };
    let is_blank = pattern!(r"(?:[^:/]/|=)(?:undefined|null|None|NaN)?(?:[/&?]|$)");
    let mut places: Vec<(&File, Range<usize>, &str)> = Vec::new();
    let senders = match (act.attribute("href"), act.form_attribute("action")) {
        (Some(href), _) => Some((href, "href", case.origins(act))),
        (None, action) => action.map(|action| (action, "action", case.form_origins(act))),
    };
    if let Some((shown, name, origins)) = senders.filter(|(shown, ..)| shown.is_empty() || is_blank.is_match(shown)) {
        for (origin, written) in origins.iter().filter_map(|origin| Some((origin, origin.tag().attribute(name)?))) {
            let filled = expressions::filled_in(origin.file, written.value_span.clone(), shown).into_iter();
            let blank =
                filled.filter(|(_, value)| pattern!(r"^(undefined|null|None|NaN)?$|[^:]//|=(&|$)").is_match(value));
            places.extend(blank.map(|(expression, _)| (origin.file, expression.code, shown)));
        }
    }
    if let Some(submission) =
        case.submission().filter(|own| pattern!(r"[/=](undefined|NaN)\b").is_match(&own.exchange.path))
    {
        for call in calls::behind(case, &submission) {
            let address =
                call.arguments.start..call.arguments.start + call.text().find(',').unwrap_or(call.text().len());
            let parts = expressions::within(call.file, address).into_iter();
            places.extend(parts.map(|expression| (call.file, expression.code, submission.exchange.path.as_str())));
        }
    }
    let mend = |(file, code, shown): (&'_ File<'_>, Range<usize>, &str)| {
        let cause = format!("`{}` gives nothing, so the address is \"{shown}\".", &file.text[code.clone()]);
        let ways = rebound(case, &case.site.files[file.index], code).into_iter();
        ways.map(|(score, remedy, change)| Fix::new(score, &cause, remedy, vec![change])).collect::<Vec<_>>()
    };
    places.into_iter().flat_map(mend).collect()
}

/// Other readings of the values in `code`: the same member of an object that is at hand, or a member that the object has.
fn rebound<'s>(case: &Case<'s>, file: &'s File<'s>, code: Range<usize>) -> Vec<(f64, String, Change)> {
    let nearby =
        case.answering(0).into_iter().chain(case.answering(case.trigger().map_or(0, |act| act.step.saturating_sub(1))));
    let handed: BTreeSet<&str> = nearby.flat_map(|(file, range)| names::all_in(&file.text[range])).collect();
    let items = names::loop_variables(file, code.start);
    let objects: BTreeSet<&str> = names::members_in(file.text).map(|[object, _]| object).collect();
    let members: BTreeSet<&str> =
        case.site.programs().filter(|own| !own.is_borrowed).flat_map(|own| names::all_in(own.text)).collect();
    let mut ways = Vec::new();
    let values = pattern!(r#"["'][^"']*["']|\w+[=(]|\|\s*\w+|([A-Za-z_]\w*)(?:\.(\w+))?"#)
        .captures_iter(&file.text[code.clone()]);
    for (whole, object, member) in
        values.filter_map(|found| Some((found.get_match().range(), found.get(1)?.as_str(), found.get(2))))
    {
        let member = member.map(|member| member.as_str());
        let mut offer = |score: f64, value: String| {
            let range = code.start + whole.start..code.start + whole.end;
            ways.extend(
                (file.text[range.clone()] != value)
                    .then(|| (score, format!("Use {value}."), file.replace(range, &value))),
            );
        };
        let is_at_hand = items.contains(&object) || file.language != Language::Markup || handed.contains(object);
        let own = member.unwrap_or(object);
        if let Some(item) = items.first() {
            offer(if is_at_hand { 0.6 } else { 0.9 }, format!("{item}.{own}"));
        }
        for other in objects.iter().filter(|other| !is_at_hand && (handed.contains(*other) || **other == "object")) {
            offer(0.6 + 0.3 * likeness(object, other), format!("{other}.{own}"));
        }
        let Some(member) = member else { continue };
        let near = members.iter().map(|other| (likeness(member, other), *other)).filter(|(score, _)| *score >= 0.6);
        for (score, other) in near.chain([(0.62, "id")]).filter(|_| is_at_hand) {
            let is_used_so = file.text.contains(&format!("{object}.{other}"));
            offer(0.35 + 0.45 * score + 0.1 * f64::from(is_used_so), format!("{object}.{other}"));
        }
    }
    ways.sort_by(|a, b| b.0.total_cmp(&a.0));
    ways.truncate(3);
    ways
}

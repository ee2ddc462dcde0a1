//! A handler reads a value that the request does not carry in that place, though the page has it.

use sitemend_core::traffic::Exchange;
use sitemend_source::markup::{self, Tag};
use sitemend_source::words::likeness;
use sitemend_source::{fields, names, pattern};

use super::case::{Act, Case};
use super::change::Fix;
use super::token;

pub fn fixes(case: &Case) -> Vec<Fix> {
    let Some(act) = case.trigger() else { return Vec::new() };
    let sent = case.submission().map(|submission| submission.exchange).or_else(|| case.requests_from(act.step).next());
    let Some(sent) = sent.filter(|sent| !matches!(sent.status, Some(405))) else { return Vec::new() };
    let code = case.handlers(sent.path_only(), &sent.method).into_iter();
    let code: Vec<_> =
        code.flat_map(|(file, range)| sitemend_source::handlers::reach(case.site, file.index, range)).collect();
    let mut read: Vec<&str> = Vec::new();
    let mut misplaced = Vec::new();
    for (file, range) in &code {
        let text = &file.text[range.clone()];
        for name in fields::read_in(text) {
            read.push(&text[name.clone()]);
            misplaced.extend(other_part(&text[..name.start], &text[name.clone()], sent).map(|(at, part)| {
                (&text[name.clone()], file.replace(range.start + at.start..range.start + at.end, part))
            }));
        }
    }
    let count = |name: &str| sent.fields.iter().filter(|(own, _)| own == name).count();
    let missing: Vec<&str> = read.iter().copied().filter(|name| count(name) == 0 && !token::is_token(name)).collect();
    let mut fixes = match act.attribute("href") {
        Some(_) => in_link(case, act, sent, &read, &missing),
        None => in_form(case, act, &count, &missing),
    };
    if let Some((name, _)) = misplaced.first() {
        let cause =
            format!("The handler looks for \"{name}\" in another part of the request than the one that carries it.");
        fixes.push(Fix::new(
            0.8,
            cause,
            "Read it from there.",
            misplaced.into_iter().map(|(_, change)| change).collect(),
        ));
    }
    fixes
}

/// If `before` ends by naming the query and the value came in the body, or the reverse: that word, and its counterpart.
fn other_part(before: &str, name: &str, sent: &Exchange) -> Option<(std::ops::Range<usize>, &'static str)> {
    const PARTS: [(&str, &str); 3] = [("args", "form"), ("GET", "POST"), ("query", "body")];
    let from = before.floor_char_boundary(before.len().saturating_sub(30));
    let part =
        pattern!(r#"(?:req(?:uest)?\.|\$_)(\w+)(?:\.|(?:\.get\(|\[)\s*["'])$"#).captures(&before[from..])?.get(1)?;
    let query = sent.path.split_once('?').map_or("", |(_, query)| query);
    let is_in_query = url::form_urlencoded::parse(query.as_bytes()).any(|(own, _)| own == name);
    let is_in_body = !is_in_query && sent.fields.iter().any(|(own, _)| own == name);
    let counterpart = |(of_query, of_body): (&'static str, &'static str)| match part.as_str() {
        own if own == of_query && is_in_body => Some(of_body),
        own if own == of_body && is_in_query && sent.method != "GET" => Some(of_query),
        _ => None,
    };
    Some((from + part.start()..from + part.end(), PARTS.into_iter().find_map(counterpart)?))
}

/// The link's query has a name that nothing reads.
fn in_link<'s>(case: &Case<'s>, act: Act<'s>, sent: &Exchange, read: &[&str], missing: &[&str]) -> Vec<Fix> {
    let strays: Vec<&str> =
        sent.fields.iter().map(|(name, _)| name.as_str()).filter(|name| !read.contains(name)).collect();
    let mut fixes = Vec::new();
    for link in case.origins(act) {
        let Some(href) = link.tag().attribute("href") else { continue };
        for (stray, wanted) in strays.iter().flat_map(|stray| missing.iter().map(move |wanted| (stray, wanted))) {
            let is_the_only_pair = strays.len() == 1 && missing.iter().all(|other| other == wanted);
            let score = likeness(stray, wanted).max(if is_the_only_pair { 0.7 } else { 0.0 });
            let mut places = names::uses(link.file, href.value_span.clone(), stray).into_iter();
            let place =
                places.find(|at| link.file.text[at.end..].starts_with(['=', ':', '\''])).filter(|_| score >= 0.5);
            let cause =
                format!("The link \"{}\" sends \"{stray}\", and its handler reads \"{wanted}\".", act.element.name);
            fixes.extend(place.map(|at| {
                Fix::new(
                    (0.3 + 0.65 * score) * link.fit,
                    cause,
                    format!("Send \"{wanted}\"."),
                    vec![link.file.replace(at, *wanted)],
                )
            }));
        }
    }
    fixes
}

/// A control that the journey left alone is disabled, has no name, or has another's.
fn in_form<'s>(case: &Case<'s>, act: Act<'s>, count: &dyn Fn(&str) -> usize, missing: &[&str]) -> Vec<Fix> {
    let page = case.page_before(act.step);
    let (tags, filled) = (markup::tags(page), case.filled(act));
    let is_filled = |tag: &Tag| {
        let is_it = |field: &Act| {
            field.element.attributes.len() == tag.attributes.len()
                && tag.attributes.iter().all(|own| field.attribute(&own.name) == Some(own.value))
        };
        filled.iter().any(is_it)
    };
    let mut fixes = Vec::new();
    for (index, tag) in tags.iter().enumerate().filter(|(_, tag)| tag.is_field() && !is_filled(tag)).take(200) {
        let name = tag.value("name");
        let origin = || case.origins_of_tag(tag, act.step).into_iter().next();
        if let Some(name) =
            name.filter(|name| missing.contains(name) && tag.attribute("disabled").is_some() && tag.name != "select")
        {
            let cause = format!("The field \"{name}\" is disabled, so it is not sent, and the handler reads it.");
            fixes.extend(origin().and_then(|origin| {
                let change = origin.file.replace(origin.tag().attribute("disabled")?.span.clone(), "readonly");
                Some(Fix::new(0.9 * origin.fit, cause, "Make it read-only.", vec![change]))
            }));
        }
        let is_doubled = name.is_some_and(|name| count(name) > 1)
            && !matches!(tag.value("type"), Some("checkbox" | "radio" | "hidden"));
        let label = (index.saturating_sub(2)..index)
            .rev()
            .map(|at| markup::text_after(page, &tags, at))
            .find(|text| !text.is_empty());
        let signs: Vec<&str> = [tag.value("id"), label, tag.value("placeholder")].into_iter().flatten().collect();
        let suits = |wanted: &str| signs.iter().map(|sign| likeness(sign, wanted)).fold(0.0, f64::max);
        let best =
            missing.iter().map(|wanted| (suits(wanted), (*wanted).to_owned())).max_by(|a, b| a.0.total_cmp(&b.0));
        // Of two fields with one name, the one whose label says something else is the copy.
        let own = || {
            Some((0.7, sitemend_source::words::words(label?).join("_")))
                .filter(|_| is_doubled && suits(name.unwrap_or_default()) < 0.5)
        };
        let is_in_the_form = markup::enclosing(&tags, index, "form").is_some_and(|form| {
            act.element.form.is_some()
                && ["id", "action"].iter().all(|key| tags[form].value(key) == act.form_attribute(key))
        });
        let Some((score, wanted)) =
            best.filter(|(score, _)| *score >= 0.6 && (name.is_none() && is_in_the_form || is_doubled)).or_else(own)
        else {
            continue;
        };
        let cause = match name {
            Some(name) => format!("Two fields are sent as \"{name}\"."),
            None => format!("A field has no name, and the handler reads \"{wanted}\"."),
        };
        fixes.extend(origin().map(|origin| {
            Fix::new(
                (0.4 + 0.5 * score) * origin.fit,
                cause,
                format!("Name it \"{wanted}\"."),
                vec![origin.set("name", &wanted)],
            )
        }));
    }
    fixes
}

//! A script looks for an id, class or attribute that the page does not have, and one nearly like it is there.

use std::collections::BTreeSet;
use std::ops::Range;

use sitemend_core::manifest::file_name;

use super::case::Case;
use super::change::Fix;
use sitemend_source::markup::{self, Tag};
use sitemend_source::words::nearest;
use sitemend_source::{File, Language, expressions, pattern};

const MOST_LOOKUPS: usize = 300;
const MOST_WEIGHED: usize = 12;
const CLEAR_LEAD: f64 = 0.05;

/// What a script asks for: a value of `id`, `class` or another attribute.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Sought<'s> {
    attribute: &'s str,
    value: &'s str,
}

pub fn fixes(case: &Case) -> Vec<Fix> {
    let crash = case.console().find(|(_, entry)| pattern!(r"\b(null|undefined)\b|not found").is_match(&entry.message));
    let landing = case.requests().rfind(|sent| sent.exchange.destination == "document");
    if crash.is_none()
        && landing.is_some_and(|sent| {
            sent.exchange.status == Some(404) && case.trigger().is_some_and(|act| act.element.tag == "a")
        })
    {
        return Vec::new();
    }
    let last = case.last_step();
    let step = crash.map(|(step, _)| step).or(case.trigger().map(|act| act.step.saturating_sub(1))).unwrap_or(last);
    let page = case.page_after(step);
    let tags = markup::tags(page);
    let mut scripts = case.scripts(step);
    // A program may print its scripts, so that they stand in no script tag of its source.
    let inline: BTreeSet<Sought> =
        lookups(page).map(|(sought, _)| sought).filter(|sought| !has(&tags, *sought)).collect();
    let is_printed = |file: &&File| {
        inline.iter().any(|sought| file.text.contains(sought.value))
            && scripts.iter().all(|other| other.index != file.index)
    };
    scripts.extend(case.site.programs().filter(is_printed).collect::<Vec<_>>());
    // Any element can hold a new child, so journeys cannot tell a wrong guess at one from the right one.
    let fills = pattern!(r"\b(append|prepend|insert|innerHTML|innerText|textContent|replaceChildren)");
    let is_container = crash.is_some_and(|(_, entry)| fills.is_match(&entry.message));
    let mut fixes = Vec::new();
    for file in scripts {
        // A template's own calls, such as `url_for(".edit")`, are no selectors.
        let templates = expressions::within(file, 0..file.text.len());
        let is_the_templates = |at: usize| {
            file.language == Language::Markup
                && templates.iter().any(|own| own.span.contains(&at) && file.text[own.span.start..].starts_with("{{"))
        };
        let found =
            lookups(file.text).filter(|(_, range)| !is_the_templates(range.start) && !file.is_minified_at(range.start));
        let found: Vec<_> = found.take(MOST_LOOKUPS).collect();
        let distinct: BTreeSet<Sought> = found.iter().map(|(sought, _)| *sought).collect();
        for &sought in distinct.iter().filter(|sought| !has(&tags, **sought)) {
            let places = || found.iter().filter(|(other, _)| *other == sought).map(|(_, range)| range.clone());
            let near = nearest(sought.value, values(&tags, sought.attribute), if crash.is_some() { 0.4 } else { 0.6 });
            let mut rights: Vec<_> = near
                .into_iter()
                .take(MOST_WEIGHED)
                .map(|(score, value)| {
                    // What is looked up once has its use already; what is looked up often is the script's landmark.
                    let usage = match found.iter().filter(|(other, _)| *other == Sought { value, ..sought }).count() {
                        0 => 0.0,
                        1 => -0.2,
                        _ => 0.15,
                    };
                    ((score + usage).min(1.0), value.to_owned(), 0)
                })
                .collect();
            let (other, sign) = if sought.attribute == "id" { ("class", '.') } else { ("id", '#') };
            let has_sign = places().all(|range| file.text[..range.start].ends_with(['#', '.']));
            if has_sign && has(&tags, Sought { attribute: other, ..sought }) {
                rights.push((1.0, format!("{sign}{}", sought.value), 1));
            }
            rights.sort_by(|a, b| b.0.total_cmp(&a.0));
            let is_close = matches!(&rights[..], [best, next, ..] if best.0 - next.0 < CLEAR_LEAD);
            rights.truncate(if is_container { usize::from(!is_close) } else { 3 });
            if crash.is_some() && sought.attribute == "id" {
                fixes.extend(given_the_id(case, &tags, step, sought.value));
            }
            // A script shared by many pages looks for much that only another page has.
            if rights.is_empty() || case.site.code().any(|file| has(file.tags(), sought)) {
                continue;
            }
            let used = case.trigger().and_then(|act| act.attribute(sought.attribute)).unwrap_or_default();
            let is_blamed = crash
                .and_then(|(_, entry)| entry.source.as_deref())
                .is_some_and(|source| source.contains(file_name(file.path)));
            for (score, right, reach) in rights {
                let weight = if is_blamed || used.split(' ').any(|own| own == right) { 0.97 } else { 0.75 };
                fixes.push(Fix::new(
                    (0.5 + 0.5 * score) * weight,
                    format!("The script looks for \"{}\", which matches nothing on the page.", sought.value),
                    format!("Look for \"{right}\"."),
                    places().map(|range| file.replace(range.start - reach..range.end, &right)).collect(),
                ));
            }
        }
    }
    fixes
}

/// The element is there, and has the sought id only as its name or class, or has another's id.
fn given_the_id(case: &Case, tags: &[Tag], step: usize, id: &str) -> Option<Fix> {
    let is_called_so =
        |tag: &&Tag| tag.value("name") == Some(id) || values(std::slice::from_ref(*tag), "class").any(|own| own == id);
    let is_free =
        |tag: &&Tag| tag.value("id").is_none_or(|own| values(tags, "id").filter(|other| *other == own).count() > 1);
    let [tag] = tags.iter().filter(is_called_so).filter(is_free).collect::<Vec<_>>()[..] else { return None };
    let origin = case.origins_of_tag(tag, step + 1).into_iter().next()?;
    let cause = format!("The script looks for the id \"{id}\", which no element of the page has.");
    Some(Fix::new(
        0.88 * origin.fit,
        cause,
        format!("Give it to the <{}> of that name.", tag.name),
        vec![origin.set("id", id)],
    ))
}

fn values<'t>(tags: &[Tag<'t>], attribute: &str) -> impl Iterator<Item = &'t str> {
    tags.iter().filter_map(move |tag| tag.value(attribute)).flat_map(str::split_whitespace)
}

fn has(tags: &[Tag], sought: Sought) -> bool {
    values(tags, sought.attribute).any(|own| own == sought.value)
}

/// Sites have their own helpers for looking things up, so any argument that reads as a selector counts.
fn lookups(code: &str) -> impl Iterator<Item = (Sought<'_>, Range<usize>)> {
    let by_name =
        pattern!(r#"getElement(ById|sByClassName)\(\s*["'`]([\w-]+)["'`]"#).captures_iter(code).filter_map(|found| {
            let attribute = if &found[1] == "ById" { "id" } else { "class" };
            Some((Sought { attribute, value: found.get(2)?.as_str() }, found.get(2)?.range()))
        });
    let arguments = pattern!(
        r#"[(,]\s*["'`]((?:a|button|div|form|input|section|select|span|table|textarea|ul|li|nav|p)?[#.\[][\w\s#.>=\[\]"'-]*?[\w\]])["'`]\s*[,)]"#
    );
    let parts = pattern!(r#"([#.])([A-Za-z][\w-]{2,})|\[([\w-]+)=["']?([\w-]+)"#);
    let by_selector = arguments.captures_iter(code).filter_map(|found| found.get(1)).flat_map(move |selector| {
        parts.captures_iter(selector.as_str()).filter_map(move |part| {
            let (kind, value) = (part.get(1).or(part.get(3))?.as_str(), part.get(2).or(part.get(4))?);
            let attribute = match kind {
                "#" => "id",
                "." => "class",
                other => other,
            };
            Some((
                Sought { attribute, value: value.as_str() },
                selector.start() + value.start()..selector.start() + value.end(),
            ))
        })
    });
    by_name.chain(by_selector)
}

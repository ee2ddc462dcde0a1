//! A field's name is missing, doubled, or not the one that the server reads.

use std::collections::BTreeSet;
use std::ops::Range;

use super::case::{Act, Case, Submission};
use super::change::{Change, Fix};
use super::{calls, token};
use sitemend_source::words::{likeness, words};
use sitemend_source::{File, fields, handlers, markup, pattern};

const SEARCH_NAMES: [&str; 5] = ["q", "query", "s", "term", "keywords"];

/// A name that the server reads, or that the journey expects to be sent.
struct Wanted<'s> {
    name: &'s str,
    read_at: Option<(&'s File<'s>, Range<usize>)>,
}

impl Wanted<'_> {
    fn evidence(&self) -> String {
        match &self.read_at {
            Some((file, _)) => format!("{} reads \"{}\"", file.path, self.name),
            None => format!("nothing is sent as \"{}\"", self.name),
        }
    }
}

pub fn fixes(case: &Case) -> Vec<Fix> {
    let Some(submission) = case.submission().filter(|sent| !matches!(sent.exchange.status, Some(404 | 405))) else {
        return Vec::new();
    };
    let sent = |name: &str| submission.exchange.fields.iter().filter(|(own, _)| own == name).count();
    let wanted = wanted(case, &submission);
    // What a person types into a password field may well be called a token.
    let types_a_secret = case.filled(submission.act).iter().any(|field| field.attribute("type") == Some("password"));
    let could_be_typed = |name: &str| !token::is_token(name) || (types_a_secret && name == "token");
    let missing: Vec<&Wanted> =
        wanted.iter().filter(|wanted| sent(wanted.name) == 0 && could_be_typed(wanted.name)).collect();
    let is_unread = |name: &str| wanted.iter().all(|wanted| wanted.name != name);
    let filled = case.filled(submission.act);
    let is_stray = |field: &&Act| {
        let is_group = matches!(field.attribute("type"), Some("checkbox" | "radio"));
        field.attribute("name").is_none_or(|name| is_unread(name) || (sent(name) > 1 && !is_group))
    };
    let strays: Vec<&Act> = filled.iter().filter(is_stray).collect();
    let mut fixes = Vec::new();
    for field in &strays {
        let own = field.attribute("name").unwrap_or_default();
        let signs = [
            field.attribute("id"),
            Some(field.element.name.as_str()),
            field.attribute("placeholder"),
            field.attribute("class"),
            field.attribute("type"),
        ];
        let usual = SEARCH_NAMES.into_iter().filter(|_| is_search_box(field));
        let signs: Vec<&str> = signs.into_iter().flatten().chain(usual).collect();
        let suits = |name: &str| signs.iter().map(|sign| likeness(sign, name)).fold(0.0, f64::max);
        for wanted in &missing {
            // The only stray and the only missing name belong together, however they are spelt.
            let by_elimination =
                if strays.len() == 1 && missing.iter().all(|other| other.name == wanted.name) { 0.7 } else { 0.0 };
            let score = suits(wanted.name).max(likeness(own, wanted.name)).max(by_elimination);
            if score < 0.5 {
                continue;
            }
            let label = &field.element.name;
            let how = if own.is_empty() { "has no name".to_owned() } else { format!("is sent as \"{own}\"") };
            let cause = format!("The field \"{label}\" {how}, and {}.", wanted.evidence());
            // Where the server spells the name the same way twice, the page is the odd one out.
            let is_read_once = missing.iter().filter(|other| other.name == wanted.name).count() == 1;
            let is_server_misspelt =
                is_read_once && sent(own) == 1 && likeness(own, wanted.name) >= 0.6 && suits(own) > suits(wanted.name);
            if let Some((file, range)) = wanted.read_at.clone().filter(|_| is_server_misspelt) {
                fixes.push(Fix::new(0.92, &cause, format!("Read \"{own}\"."), vec![file.replace(range, own)]));
            }
            let origins = case
                .origins(**field)
                .into_iter()
                .filter(|origin| origin.tag().value("name").is_none_or(|name| !markup::is_computed(name)));
            let remedy = format!("Name it \"{}\".", wanted.name);
            fixes.extend(origins.map(|origin| {
                Fix::new(0.9 * score * origin.fit, &cause, &remedy, vec![origin.set("name", wanted.name)])
            }));
        }
    }
    fixes.extend(nameless_button(case, submission.act, &missing));
    let unread = submission
        .exchange
        .fields
        .iter()
        .map(|(name, _)| name.as_str())
        .filter(|name| is_unread(name) && !token::is_token(name));
    for own in unread.filter(|name| filled.iter().all(|field| field.attribute("name") != Some(name))) {
        for wanted in missing.iter().filter(|wanted| missing.len() == 1 || likeness(own, wanted.name) >= 0.6) {
            let cause = format!("The request has \"{own}\", and {}.", wanted.evidence());
            let likelihood = 0.9 * likeness(own, wanted.name).max(if submission.is_native { 0.3 } else { 0.6 });
            let changes = rename_unfilled(case, &submission, own, wanted.name);
            fixes.extend(
                changes.into_iter().map(|change| {
                    Fix::new(likelihood, &cause, format!("Send it as \"{}\".", wanted.name), vec![change])
                }),
            );
        }
    }
    fixes
}

/// A handler that serves several buttons tells them apart by the name of the one that was pressed.
fn nameless_button<'s>(case: &Case<'s>, button: Act<'s>, missing: &[&Wanted]) -> Vec<Fix> {
    if !case.did(button.step, &["click"]) || button.attribute("name").is_some() || button.element.form.is_none() {
        return Vec::new();
    }
    let (label, page) = (&button.element.name, markup::tags(case.page_before(button.step)));
    let unclaimed =
        missing.iter().map(|wanted| wanted.name).filter(|name| page.iter().all(|tag| tag.value("name") != Some(name)));
    let mut near: Vec<_> =
        unclaimed.map(|name| (likeness(label, name), name)).filter(|(score, _)| *score >= 0.4).collect();
    near.sort_by(|a, b| b.0.total_cmp(&a.0));
    near.dedup();
    let mut fixes = Vec::new();
    for (score, name) in near.into_iter().take(2) {
        let cause = format!("The \"{label}\" button has no name, and nothing is sent as \"{name}\".");
        fixes.extend(case.origins(button).iter().map(|origin| {
            Fix::new(
                (0.5 + 0.35 * score) * origin.fit,
                &cause,
                format!("Name it \"{name}\"."),
                vec![origin.set("name", name)],
            )
        }));
    }
    fixes
}

fn wanted<'s>(case: &Case<'s>, submission: &Submission<'s>) -> Vec<Wanted<'s>> {
    let mut wanted = Vec::new();
    let handlers = case.handlers(submission.exchange.path_only(), &submission.exchange.method);
    for (file, range) in handlers.into_iter().flat_map(|(file, range)| handlers::reach(case.site, file.index, range)) {
        let code = &file.text[range.clone()];
        wanted.extend(fields::read_in(code).into_iter().map(|name| Wanted {
            name: &code[name.clone()],
            read_at: Some((file, range.start + name.start..range.start + name.end)),
        }));
        // A field that the handler mentions in some way that is not understood here is not a stray.
        let mentioned = case.acts().filter_map(|field| field.attribute("name")).filter(|name| is_mentioned(code, name));
        wanted.extend(mentioned.map(|name| Wanted { name, read_at: None }));
    }
    let expectation =
        case.journey.steps.last().map(|step| step.summary.as_str()).filter(|summary| summary.contains(" request"));
    let expected = pattern!(r#" ([\w.\[\]-]+)=""#).captures_iter(expectation.unwrap_or_default());
    wanted.extend(expected.map(|found| Wanted { name: found.extract::<1>().1[0], read_at: None }));
    if wanted.is_empty() {
        wanted.extend(without_a_handler(case, submission).into_iter().map(|name| Wanted { name, read_at: None }));
    }
    // Frameworks derive a field's id from its name, and so do most people.
    for field in case.filled(submission.act) {
        let by_id = field.attribute("id").map(|id| id.strip_prefix("id_").unwrap_or(id));
        let is_understood =
            wanted.iter().any(|wanted| Some(wanted.name) == field.attribute("name") || Some(wanted.name) == by_id);
        let is_telling =
            field.attribute("name").is_none() || field.attribute("id").is_some_and(|id| id.starts_with("id_"));
        wanted.extend(by_id.filter(|_| is_telling && !is_understood).map(|name| Wanted { name, read_at: None }));
    }
    wanted
}

/// As a string, other than in the field's own tag: a PHP file is both page and handler.
fn is_mentioned(code: &str, name: &str) -> bool {
    let is_quoted = |at: usize| code[..at].ends_with(['"', '\'']) && code[at + name.len()..].starts_with(['"', '\'']);
    let is_markup = |at: usize| {
        let before = &code[code.floor_char_boundary(at.saturating_sub(120))..at];
        pattern!(r"<(input|select|textarea)\b[^<]*\b(name|id)=.$").is_match(before)
    };
    code.match_indices(name).any(|(at, _)| is_quoted(at) && !is_markup(at))
}

fn is_search_box(field: &Act) -> bool {
    field.attribute("type") == Some("search") || words(&field.element.name).iter().any(|word| word == "search")
}

/// Where the handler cannot be found: the fields of the form that the answer shows, and the programs' strings that are
/// like a nameless field's class or label.
fn without_a_handler<'s>(case: &Case<'s>, submission: &Submission<'s>) -> Vec<&'s str> {
    let asked: Vec<&str> =
        markup::tags(case.page_before(submission.act.step)).iter().filter_map(|tag| tag.value("name")).collect();
    let answer = markup::tags(case.page_after(case.last_step()));
    let is_typed_into =
        |tag: &&markup::Tag| tag.is_field() && matches!(tag.value("type"), None | Some("text" | "search" | "email"));
    let mut names: Vec<&str> = answer
        .iter()
        .filter(is_typed_into)
        .filter_map(|tag| tag.value("name"))
        .filter(|name| !asked.contains(name))
        .collect();
    for field in case.filled(submission.act).iter().filter(|field| field.attribute("name").is_none()) {
        let signs: Vec<Vec<String>> =
            field.attribute("class").into_iter().chain([field.element.name.as_str()]).map(words).collect();
        let strings =
            case.site.programs().flat_map(|file| pattern!(r#"["']([\w-]{3,30})["']"#).captures_iter(file.text));
        let strings: BTreeSet<&str> = strings.map(|found| found.extract::<1>().1[0]).collect();
        names.extend(strings.into_iter().filter(|name| signs.contains(&words(name))));
        let read = case.site.programs().filter(|_| is_search_box(field));
        let read = read.flat_map(|file| fields::read_in(file.text).into_iter().map(|name| &file.text[name]));
        names.splice(..0, read.filter(|name| SEARCH_NAMES.contains(name)).collect::<BTreeSet<_>>());
    }
    names
}

/// A hidden field or a button of the form, or a key in what a script sends.
fn rename_unfilled<'s>(case: &Case<'s>, submission: &Submission<'s>, own: &str, wanted: &str) -> Vec<Change> {
    let page = markup::tags(case.page_before(submission.act.step));
    let tags = page.iter().filter(|tag| tag.value("name") == Some(own) && tag.name != "meta").take(1);
    let origins = tags.flat_map(|tag| case.origins_of_tag(tag, submission.act.step));
    let mut changes: Vec<Change> = origins
        .filter(|origin| origin.tag().value("name") == Some(own))
        .map(|origin| origin.set("name", wanted))
        .collect();
    for call in calls::behind(case, submission).into_iter().filter(|_| !submission.is_native) {
        let start = call.file.text.floor_char_boundary(call.arguments.start.saturating_sub(600));
        let keys = pattern!(r#"[{,]\s*["']?(\w+)["']?\s*:|\.(?:append|set)\(\s*["'](\w+)"#)
            .captures_iter(&call.file.text[start..call.arguments.end]);
        let key = keys.filter_map(|found| found.get(1).or(found.get(2))).filter(|key| key.as_str() == own).last();
        changes.extend(key.map(|key| call.file.replace(start + key.start()..start + key.end(), wanted)));
    }
    changes
}

//! Describes a request's fields to the checks, by what the page and the journey say about each.

use std::collections::BTreeMap;

use sitemend_judge::journey_pair::{Entry, page_before};
use sitemend_judge::{Field, Kind};
use sitemend_web::outline::{self, Form, Outline};
use sitemend_web::request::{Encoding, Request};
use sitemend_web::words::{is_password_name, pattern};

use crate::challenge::Case;
use crate::challenge::probe::filling::{self, Filling};
use crate::challenge::probe::replay::Submission;
use crate::challenge::vary::{is_free_text, other_choices, room_to_grow};

const MARKER_LETTERS: usize = 8;
const BOUNDS: [&str; 8] = ["min", "max", "minlength", "maxlength", "step", "pattern", "required", "readonly"];

/// The word in a made-up value that stands nowhere else.
pub(super) fn marker(value: &str) -> Option<&str> {
    pattern!(r"[A-Za-z][a-z]{7,}").find(value).map(|word| word.as_str())
}

/// Other text for each field into which the journey typed free text, by the field's name.
pub(super) fn fresh_texts(case: &Case, submission: &Submission) -> Vec<(String, String)> {
    let fresh = |(name, value): &(String, String)| {
        let entry =
            entry(submission, name, value).filter(|entry| is_free_text(entry) && !submission.request.is_file(name))?;
        let steady = submission.pair.unique().map_or(value.clone(), |unique| value.replace(unique, "uniquetext"));
        Some((name.clone(), case.seed.vary(&steady, room_to_grow(entry, MARKER_LETTERS))))
    };
    submission.request.fields.iter().filter_map(fresh).collect()
}

/// A hidden id may equal what was typed by chance.
fn entry<'a>(submission: &'a Submission, name: &str, value: &str) -> Option<&'a Entry<'a>> {
    let is_its = |entry: &&Entry| {
        let own = entry.attribute("name").filter(|own| submission.request.fields.iter().any(|(sent, _)| sent == own));
        own.is_none_or(|own| own == name)
    };
    let by_name = || {
        submission.entries.iter().rfind(|entry| entry.step <= submission.step && entry.attribute("name") == Some(name))
    };
    // A script may have reworked the value on its way.
    submission.entry(name, value).filter(is_its).or_else(|| by_name().filter(|entry| is_on_its_page(submission, entry)))
}

fn is_on_its_page(submission: &Submission, entry: &Entry) -> bool {
    !submission.pair.triggers().any(|step| (entry.step + 1..submission.step).contains(&step))
}

pub(super) fn of_journey(case: &Case, submission: &Submission) -> Vec<Field> {
    let page =
        page_before(submission.pair.after, submission.step).map(|page| Outline::of(&page.source)).unwrap_or_default();
    let is_sent = |field: &&outline::Field| {
        submission.request.fields.iter().any(|(name, _)| field.title() == name && !case.is_token(name))
    };
    let form = page.forms.iter().rev().max_by_key(|form| form.fields.iter().filter(is_sent).count());
    let form = form.filter(|form| form.fields.iter().any(|field| is_sent(&field))).cloned().unwrap_or_default();
    let mut fields = describe(case, &submission.request, &form, false);
    for field in &mut fields {
        let sent =
            submission.request.fields.iter().find(|(name, _)| *name == field.name).map_or("", |(_, value)| value);
        let Some(entry) = entry(submission, &field.name, sent).filter(|_| !sent.is_empty()) else { continue };
        let is_prose = is_free_text(entry) && entry.attribute("pattern").is_none();
        field.kind =
            if submission.request.is_file(&field.name) { Kind::File } else { kind(&entry.kind(), sent, is_prose) };
        field.attributes = bounds(&entry.element.attributes, &entry.kind());
        if field.kind == Kind::Choice && entry.value == sent {
            field.others = other_choices(submission.pair, entry);
        }
        field.is_entered = true;
    }
    fields
}

/// `form` is the one that sent `request`.
pub(super) fn describe(case: &Case, request: &Request, form: &Form, is_entered: bool) -> Vec<Field> {
    let unticked = form.fields.iter().filter(|field| field.kind == "checkbox" && field.attribute("name").is_some());
    // A script names its fields as it likes.
    let unticked = unticked.filter(|_| !matches!(request.encoding, Encoding::Json(_)));
    let unticked: Vec<(String, String)> = unticked.map(|field| (field.title().to_owned(), String::new())).collect();
    let mut fields: Vec<Field> = Vec::new();
    for (name, value) in request.fields.iter().chain(&unticked).filter(|(name, _)| !case.is_token(name)) {
        if fields.iter().any(|field| field.name == *name) {
            continue;
        }
        let mut field = Field { name: name.clone(), value: value.clone(), ..Field::default() };
        let namesakes: Vec<_> = form.fields.iter().filter(|own| own.title() == name && !own.is_hidden).collect();
        if let Some(shown) = namesakes.first() {
            let usual = filling::value(case, shown, 0, Filling::Changed);
            let sample = if value.is_empty() { &usual } else { value };
            let is_prose = sample.contains(char::is_alphabetic) && shown.attribute("pattern").is_none();
            field.kind = kind(&shown.kind, sample, is_prose);
            field.attributes = bounds(&shown.attributes, &shown.kind);
            field.is_entered = is_entered && !value.is_empty();
            field.others = match (field.kind, value.as_str()) {
                (Kind::Choice, _) => {
                    let all = namesakes
                        .iter()
                        .flat_map(|own| own.options.iter().chain((own.kind == "radio").then_some(&own.value)));
                    all.filter(|other| *other != value && !other.is_empty()).take(2).cloned().collect()
                }
                (Kind::Checkbox, "true") => vec!["false".to_owned()],
                (Kind::Checkbox, "false") => vec!["true".to_owned()],
                (Kind::Password | Kind::File, _) => Vec::new(),
                (_, "") => vec![usual],
                _ => Vec::new(),
            };
        } else if is_password_name(name) {
            field.kind = Kind::Password;
        } else if form.button_values.contains(&(name.clone(), value.clone())) {
            let others = form.button_values.iter().filter(|own| own.0 == *name && own.1 != *value);
            field.others = others.take(2).map(|own| own.1.clone()).collect();
            field.kind = if field.others.is_empty() { Kind::Given } else { Kind::Choice };
        }
        fields.push(field);
    }
    fields
}

/// `control` is an input's type, or the tag.
fn kind(control: &str, value: &str, is_prose: bool) -> Kind {
    match control {
        "password" => Kind::Password,
        "file" => Kind::File,
        "checkbox" => Kind::Checkbox,
        "select" | "radio" => Kind::Choice,
        _ if pattern!(r"^[^@ ]+@[^@ ]+$").is_match(value) => Kind::Address,
        _ if pattern!(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}|^[0-9]{1,2}[./-][0-9]{1,2}[./-][0-9]{4}$").is_match(value) => {
            Kind::Date
        }
        _ if control != "tel" && pattern!(r"^(0|[1-9][0-9]{0,7})([.,][0-9]+)?$").is_match(value) => Kind::Number,
        _ if is_prose && !value.contains('/') => Kind::Prose,
        _ => Kind::Text,
    }
}

fn bounds(attributes: &BTreeMap<String, String>, control: &str) -> BTreeMap<String, String> {
    let own = attributes.iter().filter(|(name, _)| BOUNDS.contains(&name.as_str()));
    let rows = (control == "textarea").then(|| ("rows".to_owned(), String::new()));
    own.map(|(name, value)| (name.clone(), value.clone())).chain(rows).collect()
}

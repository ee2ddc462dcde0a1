//! Fills in a form that no journey uses.

use sitemend_web::outline::{Field, Form, Outline};
use sitemend_web::request::{Encoding, Request};

use crate::challenge::Case;
use crate::session::HttpSession;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::challenge) enum Filling {
    /// With new text in the place of what the page offers, so that saving it has an effect.
    Changed,
    /// With a past date, and the page's own examples.
    Otherwise,
    /// Only the fields that are empty and required.
    Least,
}

impl Filling {
    pub const ALL: [Self; 3] = [Self::Changed, Self::Otherwise, Self::Least];
}

/// Opens the form's page, for its token.
pub(in crate::challenge) async fn filled(
    case: &Case<'_>,
    visitor: &mut HttpSession,
    path: &str,
    index: usize,
    filling: Filling,
) -> Option<Request> {
    let page = visitor.get(path).await;
    let outline = Outline::of(&page.body);
    let form = outline.forms.get(index).filter(|form| form.is_posted())?;
    Some(request(case, form, &visitor.origin.resolve_in(&page, &outline, form.attribute("action"))?, filling))
}

pub(in crate::challenge) fn request(case: &Case, form: &Form, action: &str, filling: Filling) -> Request {
    let (mut fields, mut position) = (Vec::<(String, String)>::new(), 0);
    for field in form.fields.iter().filter(|field| field.kind != "file" && field.attribute("disabled").is_none()) {
        position += u64::from(!field.is_hidden);
        let is_chosen = field.kind == "radio" && fields.iter().any(|(name, _)| name == field.title());
        let name = field.attribute("name").filter(|_| !is_chosen);
        fields.extend(name.map(|name| (name.to_owned(), value(case, field, position, filling))));
    }
    fields.extend(form.button.clone());
    Request {
        method: "POST".to_owned(),
        fields,
        encoding: Encoding::Form,
        token_name: case.token_name.clone(),
        ..Request::get(action)
    }
}

/// Text goes by the field's `position`, so that two fields which exchange their names show.
pub(in crate::challenge) fn value(case: &Case, field: &Field, position: u64, filling: Filling) -> String {
    let is_prose = matches!(field.kind.as_str(), "text" | "textarea")
        && field.attribute("pattern").is_none()
        && field.value.contains(char::is_alphabetic)
        && !field.value.contains(['@', '/']);
    let entries = case.pairs.iter().flat_map(|pair| pair.entries(pair.after));
    let mut namesakes =
        entries.filter(|entry| entry.attribute("name") == Some(field.title()) && entry.kind() == field.kind);
    // A journey knows a value that the site takes, and the password that a form may ask for again.
    let known = namesakes
        .next()
        .map(|entry| entry.value)
        .filter(|value| field.kind == "password" || value.chars().filter(|c| c.is_alphabetic()).count() < 3);
    let example = field
        .attribute("placeholder")
        .filter(|example| filling != Filling::Changed || example.contains(|c: char| c.is_ascii_digit()));
    let is_numeric = field.attribute("inputmode").is_some_and(|mode| matches!(mode, "decimal" | "numeric"));
    let made_up = |like: &str| case.seed.with(position).vary(like, 0);
    let value = match field.kind.as_str() {
        "hidden" => &field.value,
        _ if is_prose && filling == Filling::Changed => return made_up("Lakesidepath near the old mill"),
        "select" if filling == Filling::Changed => field.options.last().map_or("", String::as_str),
        "select" => field.options.iter().find(|option| !option.is_empty()).map_or("", String::as_str),
        _ if !field.value.is_empty() => &field.value,
        _ if filling == Filling::Least && field.attribute("required").is_none() => "",
        "checkbox" | "radio" => "on",
        _ if filling == Filling::Changed && known.is_some() => known.unwrap_or_default(),
        "number" | "range" => {
            field.attribute("min").filter(|least| least.parse().is_ok_and(|n: f64| n > 2.0)).unwrap_or("2")
        }
        "date" if filling == Filling::Changed => field.attribute("min").unwrap_or("2040-06-15"),
        "date" => field.attribute("max").unwrap_or("2024-06-14"),
        "time" => "12:00",
        "url" => "https://example.com/",
        "password" => "Robin writes 12 words",
        _ if field.kind == "email" || field.title().contains("mail") => {
            return format!("{}@example.com", made_up("robinwrites"));
        }
        _ if example.is_some() => example.unwrap_or_default(),
        "tel" => "0612345678",
        _ if is_numeric || filling == Filling::Otherwise && field.kind != "textarea" => "12",
        _ => {
            return made_up("Lakesidepath near the old mill")
                .chars()
                .take(field.attribute("maxlength").and_then(|most| most.parse().ok()).unwrap_or(usize::MAX))
                .collect();
        }
    };
    value.to_owned()
}

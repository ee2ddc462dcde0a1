//! Chooses the next button to press and what to enter first, and finds the same controls on the other side's page.

use std::collections::BTreeSet;

use sitemend_core::evidence::Page;
use sitemend_core::input::shorten;
use sitemend_core::journey::{Action, Text};
use sitemend_core::survey::{Control, Form};
use sitemend_judge::{MARKUP, Typed};
use sitemend_web::outline::Field;
use sitemend_web::words::{bare, is_logout, route, shape};

use super::super::filling::{self, Filling};
use super::scope::Scope;
use crate::challenge::Case;

#[derive(Clone)]
pub(super) struct Choice {
    /// Buttons with one key do the same, as those on each row of a list do.
    pub key: String,
    pub page: String,
    pub logs_out: bool,
    button: Control,
    /// With what is entered into each, by their positions among the visible fields of the button's form.
    entries: Vec<Entry>,
    /// The same for its next press.
    other_entries: Vec<Entry>,
    has_other_values: bool,
    /// `None` until it is known to ask a question, which it is then given a no for.
    pub accepts: Option<bool>,
}

#[derive(Clone)]
struct Entry {
    position: usize,
    field: Control,
    value: Value,
}

#[derive(Clone)]
enum Value {
    Text(String),
    /// By its position, since the patch may give it another value.
    Option(usize),
    Ticked(bool),
}

/// Forms come first, and a way out last. Of a list's buttons it is the last row's, since journeys mostly take the first.
pub(super) fn next(case: &Case, page: &Page, scope: &Scope, tried: &BTreeSet<String>) -> Option<Choice> {
    let all: Vec<_> = buttons(page)?.filter(|(button, _)| scope.holds(&button.name)).collect();
    let keyed = all.iter().map(|(button, form)| (key(&page.url, button, *form), *button, *form));
    let open: Vec<_> = keyed.filter(|(key, ..)| !tried.contains(key)).collect();
    let rank = |(_, button, form): &&(String, &Control, Option<&Form>)| {
        (logs_out(button, *form), button.tag == "a", fields(*form).is_empty())
    };
    let first = &open.iter().min_by_key(rank)?.0;
    let (key, button, form) = open.iter().rfind(|(key, ..)| key == first)?;
    Some(Choice {
        key: key.clone(),
        page: page.url.clone(),
        logs_out: logs_out(button, *form),
        button: (*button).clone(),
        entries: entries(case, *form, false),
        other_entries: entries(case, *form, true),
        has_other_values: false,
        accepts: None,
    })
}

fn logs_out(button: &Control, form: Option<&Form>) -> bool {
    is_logout(&bare(&button.name)) || form.is_some_and(|form| is_logout(&form.address))
}

/// Each with the form that it sends. The crawl follows ordinary links, and the probes send passwords.
fn buttons(page: &Page) -> Option<impl Iterator<Item = (&Control, Option<&Form>)>> {
    let survey = page.survey.as_deref()?;
    let forms = survey.forms.iter().filter(|form| form.address.starts_with(['/', 'j']));
    let of_forms = forms.flat_map(move |form| {
        let sends = move |button: &&Control| submits(button) || !form.buttons.iter().any(submits);
        form.buttons.iter().filter(sends).map(move |button| (button, Some(form)))
    });
    let of_forms: Vec<_> = of_forms.collect();
    // A fragment that names no element is a script's route.
    let is_a_route = |name: &str| !name.is_empty() && !page.source.contains(&format!("id=\"{name}\""));
    let within_the_page =
        survey.links.iter().filter(|link| link.attribute("href").strip_prefix('#').is_some_and(is_a_route));
    let is_alone = |button: &&Control| of_forms.iter().all(|(own, _)| own.handle != button.handle);
    let others: Vec<_> = survey.buttons.iter().chain(within_the_page).filter(is_alone).collect();
    let all = of_forms.into_iter().chain(others.into_iter().map(|button| (button, None)));
    // A script may unlock a button once its form is filled in.
    let is_open = |button: &Control, form| !button.disabled || !fields(form).is_empty();
    Some(all.filter(move |(button, form)| {
        button.visible && is_open(button, *form) && !form.is_some_and(Form::asks_for_password)
    }))
}

fn submits(button: &Control) -> bool {
    matches!(button.kind.as_str(), "submit" | "image")
}

fn fields(form: Option<&Form>) -> Vec<&Control> {
    let is_open = |field: &&Control| field.visible && !field.disabled && !field.has("readonly");
    form.iter().flat_map(|form| &form.fields).filter(is_open).collect()
}

/// A script may use one form both to add and to edit, so it also tells whether that is filled in.
fn key(page: &str, button: &Control, form: Option<&Form>) -> String {
    let word = button.name.split_whitespace().next().unwrap_or(button.title());
    match form.filter(|form| !form.attribute("action").is_empty()) {
        Some(form) => format!("{word} {} {}", route(&form.address), fields(Some(form)).len()),
        None => format!(
            "{word} {} {}",
            shape(page),
            fields(form).iter().any(|field| field.has("required") && field.value.is_empty())
        ),
    }
}

/// With `varies`, every field gets another value. Otherwise only those that are empty get one.
fn entries(case: &Case, form: Option<&Form>, varies: bool) -> Vec<Entry> {
    let all = fields(form);
    let entry = |(position, field): (usize, &&Control)| {
        let is_empty = field.value.trim().is_empty();
        let value = match field.kind.as_str() {
            "checkbox" if field.has("required") => Value::Ticked(true),
            "checkbox" => varies.then_some(Value::Ticked(is_empty))?,
            "radio" => {
                let group = || all.iter().filter(|own| own.attribute("name") == field.attribute("name"));
                let chosen = if varies { group().next_back() } else { group().next() }?;
                let is_due = varies || group().all(|own| own.value.is_empty());
                (is_due && std::ptr::eq(*chosen, *field)).then_some(Value::Ticked(true))?
            }
            "select" if varies => {
                Value::Option(field.options.iter().rposition(|own| !own.is_empty() && *own != field.value)?)
            }
            "select" if is_empty && field.has("required") => {
                Value::Option(field.options.iter().position(|own| !own.is_empty())?)
            }
            "select" | "file" | "color" | "range" => return None,
            _ if varies || is_empty => Value::Text(text(case, field, position, varies)?),
            _ => return None,
        };
        Some(Entry { position, field: (*field).clone(), value })
    };
    all.iter().enumerate().filter_map(entry).collect()
}

fn text(case: &Case, control: &Control, position: usize, varies: bool) -> Option<String> {
    let is_a_search = control.kind == "search";
    if is_a_search {
        return Some(if varies { "e" } else { "" }.to_owned());
    }
    let field = Field {
        kind: control.kind.clone(),
        attributes: control.attributes.clone(),
        value: control.value.clone(),
        ..Field::default()
    };
    let usual = filling::value(case, &field, position as u64 + u64::from(varies) * 100, Filling::Changed);
    let fits =
        |text: &String| control.attribute("maxlength").parse().ok().is_none_or(|most| text.chars().count() <= most);
    Some(match usual.parse::<u32>() {
        _ if !varies => usual,
        Ok(number) if control.kind == "number" && !control.has("step") && control.attribute("max") != usual => {
            (number + 1).to_string()
        }
        Ok(number) if control.attribute("step").starts_with("0.") && control.attribute("max") != usual => {
            format!("{number}{}", &control.attribute("step")[1..])
        }
        _ if usual != control.value && usual.contains(' ') && usual.starts_with(char::is_alphabetic) => {
            Some(format!("{usual} {MARKUP}")).filter(fits).unwrap_or(usual)
        }
        _ => usual,
    })
}

impl Choice {
    pub fn is_as_it_stands(&self) -> bool {
        !self.has_other_values && !self.other_entries.is_empty()
    }

    pub fn words(&self) -> String {
        let filling = match (self.has_other_values, self.other_entries.is_empty()) {
            (true, _) => " with other values in its form",
            (false, false) => " with its form as it stands",
            (false, true) => "",
        };
        let answer = if self.accepts == Some(true) { " and accepting its dialog" } else { "" };
        format!("\"{}\"{filling}{answer}", shorten(self.button.title(), 60))
    }

    /// The next press of the same button: with a yes to its question, and then with other values.
    pub fn sequel(&self, has_asked: bool) -> Option<Self> {
        if has_asked && self.accepts.is_none() {
            return Some(Self { accepts: Some(true), ..self.clone() });
        }
        let (entries, other_entries) = (self.other_entries.clone(), Vec::new());
        (!entries.is_empty()).then(|| Self { entries, other_entries, has_other_values: true, ..self.clone() })
    }

    pub fn is_on(&self, page: &Page) -> bool {
        self.actions(page).is_some()
    }

    /// On this page, it is a form's submit button.
    pub fn submits_on(&self, page: &Page) -> bool {
        self.find(page).is_some_and(|(button, form)| form.is_some() && submits(button))
    }

    fn find<'a>(&self, page: &'a Page) -> Option<(&'a Control, Option<&'a Form>)> {
        let mut all: Vec<_> = buttons(page)?.collect();
        // A button may have become a link, or a link a button.
        all.extend(page.survey.as_deref()?.links.iter().filter(|link| link.visible).map(|link| (link, None)));
        let has_its_id = |button: &Control| button.has("id") && button.attribute("id") == self.button.attribute("id");
        let by_handle = all.iter().find(|(own, _)| own.handle == self.button.handle);
        let by_id = || all.iter().find(|(own, _)| has_its_id(own));
        let in_another_role =
            || all.iter().rfind(|(own, _)| own.tag != self.button.tag && own.name == self.button.name);
        by_handle.or_else(by_id).or_else(in_another_role).copied()
    }

    /// What it takes on this page, whose fields may have other names or labels, and the texts that it enters.
    pub fn actions(&self, page: &Page) -> Option<(Vec<Action>, Vec<Typed>)> {
        let (button, form) = self.find(page)?;
        let (fields, mut actions, mut typed) = (fields(form), Vec::new(), Vec::new());
        for Entry { position, field, value } in &self.entries {
            let by_place = || fields.get(*position).filter(|own| own.kind == field.kind);
            let own = fields.iter().find(|own| own.handle == field.handle).or_else(by_place)?;
            let target = own.handle.locator();
            actions.push(match value {
                Value::Text(text) => {
                    typed.push(Typed { field: field.attribute("name").to_owned(), value: text.clone() });
                    Action::Fill { target, value: Text::literal(text), fixed: true, appends: false }
                }
                Value::Option(nth) => {
                    let option =
                        own.options.iter().find(|own| **own == field.options[*nth]).or(own.options.get(*nth))?;
                    Action::Select { target, options: vec![Text::literal(option)] }
                }
                Value::Ticked(true) => Action::Check(target),
                Value::Ticked(false) => Action::Uncheck(target),
            });
        }
        actions.push(Action::Click(button.handle.locator()));
        typed.retain(|typed| !typed.value.is_empty());
        Some((actions, typed))
    }
}

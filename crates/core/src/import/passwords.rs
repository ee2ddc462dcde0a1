//! Journeys are committed, so a recorded password becomes `${secret.NAME}`.

use serde_json::Value;

use super::draft::{self, Draft, Line};
use super::emit;
use crate::redact::Redactor;

/// A shorter password, or one of letters alone, may be a word that the site uses elsewhere, such as the user's name.
const SHORTEST_DISTINCT: usize = 6;

/// Those of one recording, in the order that they were first typed.
#[derive(Default)]
pub struct Passwords(Vec<String>);

impl Passwords {
    pub fn of(drafts: &[Draft]) -> Self {
        let mut passwords = Self::default();
        for typed in drafts.iter().flat_map(|draft| &draft.passwords).filter(|typed| !typed.is_empty()) {
            if !passwords.0.contains(typed) {
                passwords.0.push(typed.clone());
            }
        }
        passwords
    }

    pub fn names(&self) -> impl Iterator<Item = String> {
        (1..=self.0.len()).map(|number| if number == 1 { "PASSWORD".to_owned() } else { format!("PASSWORD_{number}") })
    }

    pub fn replace_in(&self, draft: &mut Draft) {
        let redactor = Redactor::by_syntax().and(self.0.iter().map(String::as_str));
        for line in &mut draft.lines {
            match line {
                Line::Skipped { step, reason, .. } => (*step, *reason) = (redactor.text(step), redactor.text(reason)),
                Line::Step(step) => step.as_object_mut().into_iter().flatten().for_each(|(_, keys)| self.replace(keys)),
            }
        }
    }

    fn replace(&self, keys: &mut Value) {
        let is_password_field = draft::take_password_mark(keys);
        let texts: Vec<&mut Value> = match keys {
            Value::Object(keys) => keys
                .iter_mut()
                .filter(|(key, _)| *key == "value" || key.ends_with("text"))
                .map(|(_, text)| text)
                .collect(),
            address => vec![address],
        };
        let mut named: Vec<_> = self.0.iter().zip(self.names()).collect();
        named.sort_by_key(|(password, _)| std::cmp::Reverse(password.len()));
        for text in texts {
            for (password, name) in &named {
                let (written, secret) = (draft::text(password), format!("${{secret.{name}}}"));
                let is_distinct = password.len() >= SHORTEST_DISTINCT && !password.chars().all(char::is_alphabetic);
                match (text.as_str(), written.as_str()) {
                    _ if is_password_field && *text == written => *text = secret.into(),
                    (Some(own), Some(written)) if is_distinct => *text = own.replace(written, &secret).into(),
                    _ => {}
                }
            }
        }
    }
}

/// Whether a step's selectors, the ones that were not chosen too, describe a field for a password.
pub fn is_described<'a>(mut selectors: impl Iterator<Item = &'a str>) -> bool {
    // What stands before the last step of a path describes the form or the page.
    let own = |selector: &'a str| {
        let is_path = !selector.starts_with("aria/") && !selector.contains(['\'', '"']);
        if is_path { selector.rsplit([' ', '>', '/']).next().unwrap_or_default() } else { selector }
    };
    selectors.any(|selector| {
        let last = own(selector).rsplit("]/").next().unwrap_or_default();
        !selector.starts_with("text/") && crate::redact::names_a_password(&emit::one_line(last))
    })
}

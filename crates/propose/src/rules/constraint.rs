//! The browser refuses to send a form, and names the field and the constraint. Only a constraint that contradicts its own
//! field, or that nobody could meet, is changed.

use sitemend_core::evidence::InvalidField;
use sitemend_source::origin::Origin;
use sitemend_source::words::likeness;

use super::case::{Act, Case};
use super::change::{Change, Fix};

pub fn fixes<'s>(case: &Case<'s>) -> Vec<Fix> {
    let invalid = case.journey.failure.iter().flat_map(|failure| &failure.invalid);
    let mend = |field: &'s InvalidField| {
        let step = case.trigger().map_or(case.last_step(), |act| act.step);
        let typed = case.acts().rfind(|act| act.element.attributes.get("name") == field.element.attributes.get("name"));
        let value = typed.and_then(|act| case.steps[act.step].entered.first()).map_or("", String::as_str);
        let origin = case.origins(Act { step, element: &field.element }).into_iter().next()?;
        let (likelihood, remedy, changes) =
            field.validity.iter().find_map(|flag| relief(field, flag, &origin, value))?;
        let cause = format!("The browser does not send the form, because {}.", field.words);
        Some(Fix::new(likelihood * origin.fit, cause, remedy, changes))
    };
    // The form goes only once every field is valid.
    Vec::from_iter(invalid.take(8).filter_map(mend).reduce(Fix::and))
}

fn relief(field: &InvalidField, flag: &str, origin: &Origin, value: &str) -> Option<(f64, String, Vec<Change>)> {
    let own = |name: &str| origin.tag().value(name);
    let swapped = |least: &str, most: &str| {
        let is_reversed = own(least)?.parse::<f64>().ok()? > own(most)?.parse().ok()?;
        let changes = vec![origin.set(least, own(most)?), origin.set(most, own(least)?)];
        is_reversed.then(|| (0.92, format!("Exchange {least} and {most}."), changes))
    };
    match flag {
        "valueMissing" if field.is_hidden => {
            Some((0.9, "Stop requiring it.".to_owned(), vec![origin.unset("required")?]))
        }
        "stepMismatch" if own("type") == Some("number") && own("step").is_none() => {
            let step = if value.split_once('.')?.1.len() == 2 { "0.01" } else { "any" };
            Some((0.9, "Let it take fractions.".to_owned(), vec![origin.set("step", step)]))
        }
        "rangeUnderflow" | "rangeOverflow" => swapped("min", "max"),
        "tooShort" | "tooLong" => swapped("minlength", "maxlength"),
        "typeMismatch" => {
            let signs = [Some(&*field.element.name), own("name"), own("id"), own("placeholder")];
            let is_meant =
                signs.into_iter().flatten().any(|sign| likeness(sign, own("type").unwrap_or_default()) >= 0.5);
            (!is_meant).then(|| (0.6, "Make it a text field.".to_owned(), vec![origin.set("type", "text")]))
        }
        "patternMismatch" => {
            let written = own("pattern")?;
            let bare = written.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')).unwrap_or(written);
            // A lone class allows one character.
            let is_one_class = sitemend_source::pattern!(r"^(\[[^\]]*\]|\\[dw])$").is_match(bare);
            let meant = format!("{bare}{}", if is_one_class { "+" } else { "" });
            let fits = regex::Regex::new(&format!("^(?:{meant})$")).is_ok_and(|meant| meant.is_match(value));
            (fits && meant != written)
                .then(|| (0.9, format!("Write its pattern as {meant}."), vec![origin.set("pattern", &meant)]))
        }
        _ => None,
    }
}

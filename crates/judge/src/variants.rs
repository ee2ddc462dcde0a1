//! Requests that are unlike the journey's, but just as honest.

use sitemend_core::pattern;

use crate::action::{Action, Field, Kind};
use crate::inquiry::Trial;
use crate::probe::{Again, Change, Probe};
use crate::recording::Patch;
use crate::value::number;

const MOST_VARIANTS: usize = 24;
const MOST_CENTS: usize = 100_000;
const LONG_TEXT: usize = 600;

pub(crate) fn of_values(action: &Action) -> Vec<Trial> {
    let all = action.fields.iter().flat_map(|field| other_values(field).into_iter().chain(other_texts(field)));
    all.take(MOST_VARIANTS).collect()
}

/// A number that the page sends unseen, such as a price, is still the visitor's to change.
pub(crate) fn of_given_numbers<'a>(action: &'a Action, patch: &'a Patch) -> impl Iterator<Item = Trial> + 'a {
    let is_new = |field: &&Field| field.kind == Kind::Given && patch.mentions_more(&field.name).is_gt();
    let is_an_amount = |field: &&Field| action.items.first().is_none_or(|item| item.id != field.value);
    let other = |field: &Field| Some(setting(field, &neighbour(&Field { kind: Kind::Number, ..field.clone() })?));
    action.fields.iter().filter(is_new).filter(is_an_amount).filter_map(other)
}

pub(crate) fn of_items(action: &Action) -> Vec<Trial> {
    let trial = |item: usize| {
        let what = match &action.items[item].id {
            id if number(id).is_some() => format!("item {id}"),
            _ => "another item".to_owned(),
        };
        (what, Probe { item, ..Probe::default() })
    };
    (1..action.items.len()).map(trial).collect()
}

/// The honest request, then the same for each other item.
pub(crate) fn on_each_item(action: &Action) -> Vec<Trial> {
    [(String::new(), Probe::honest())].into_iter().chain(of_items(action)).collect()
}

pub(crate) fn twice() -> Trial {
    ("the same values a second time".to_owned(), Probe { again: Some(Again::SameValues), ..Probe::default() })
}

/// A server that now reads `4,5` may have stopped reading `4.5`.
pub(crate) fn with_other_mark(field: &Field) -> Option<Trial> {
    let (whole, _) = field.value.split_once(',').filter(|_| field.kind == Kind::Number)?;
    Some(setting(field, &format!("{whole}.5")))
}

pub(crate) fn setting(field: &Field, value: &str) -> Trial {
    (format!("\"{value}\" as `{}`", field.name), Probe::setting(&field.name, value))
}

/// The least edit of a text that the form was filled in with.
pub(crate) fn one_more_word(field: &Field) -> Trial {
    (format!("{LONGER} as `{}`", field.name), Probe::with(&field.name, Change::Append(" x".into())))
}

/// For a field that can carry no marker, the nearest ones first.
pub(crate) fn other_values(field: &Field) -> Vec<Trial> {
    if field.kind == Kind::Checkbox && !field.value.is_empty() && field.others.is_empty() {
        let unticked = (format!("`{}` unticked", field.name), Probe::with(&field.name, Change::Remove));
        return Vec::from_iter((!field.attributes.contains_key("required")).then_some(unticked));
    }
    let values = neighbour(field).into_iter().chain(field.others.iter().cloned()).chain(other_amounts(field));
    values.map(|value| setting(field, &value)).collect()
}

/// One hour, day or unit less, and one more.
pub(crate) fn on_either_side(field: &Field) -> Vec<Trial> {
    let step = pattern!(
        r"^(?:[0-9]{4}-[0-9]{2}-([0-9]{2})|(?:.*[T ])?([0-9]{1,2}):[0-9]{2}|([0-9]{1,2})(?:[./-][0-9]+){2}|([0-9]{1,6}))$"
    );
    let found = step.captures(&field.value).filter(|_| field.kind != Kind::Given);
    let Some(part) = found.and_then(|found| found.iter().skip(1).flatten().next()) else { return Vec::new() };
    let (own, width) = (
        part.as_str().parse::<u32>().unwrap_or_default(),
        if part.as_str().starts_with('0') || part.len() < field.value.len() { part.len() } else { 0 },
    );
    let with = |other: u32| format!("{}{other:0width$}{}", &field.value[..part.start()], &field.value[part.end()..]);
    own.checked_sub(1).into_iter().chain([own + 1]).map(|other| setting(field, &with(other))).collect()
}

/// With another last digit. Downwards where it can, since most limits lie above.
fn neighbour(field: &Field) -> Option<String> {
    let is_numeric = pattern!(r"^[0-9]([0-9.,:/ T-]*[0-9])?$").is_match(&field.value);
    if !is_numeric || !matches!(field.kind, Kind::Number | Kind::Date | Kind::Text) {
        return None;
    }
    if let Some((step, value)) = field.bound("step").filter(|step| *step > 1.0).zip(number(&field.value)) {
        let is_at_top = field.bound("max").is_some_and(|most| value + step > most);
        return Some(if is_at_top { value - step } else { value + step }.to_string());
    }
    // A date's day, wherever it stands.
    let at = pattern!(r"^[0-9]{1,2}[./-][0-9]{1,2}[./-][0-9]{4}$")
        .is_match(&field.value)
        .then(|| field.value.find(['.', '/', '-']))
        .flatten()
        .unwrap_or(field.value.len());
    let digit = field.value.as_bytes()[at - 1] - b'0';
    let goes_up = digit < 2 || field.attributes.get("min") == Some(&field.value);
    let other = if goes_up && digit < 9 { digit + 1 } else { digit - 1 };
    Some(format!("{}{other}{}", &field.value[..at - 1], &field.value[at..]))
}

/// As 150,000 may have. A browser sends a number field's value without them.
fn has_thousands(field: &Field) -> bool {
    pattern!(r"^[1-9][0-9]{0,2}[.,][0-9]{3}$").is_match(&field.value) && !field.attributes.contains_key("step")
}

/// The same amount, written with fewer and with more decimals.
pub(crate) fn other_amounts(field: &Field) -> Vec<String> {
    let (whole, fraction) = field.value.split_at(field.value.find(['.', ',']).unwrap_or(field.value.len()));
    let step = field.attributes.get("step").map(|step| step.parse().unwrap_or(0.0));
    let has_fractions = (!fraction.is_empty() && !has_thousands(field)) || step.is_some_and(|step| step < 1.0);
    let Some(whole) = whole.parse::<u64>().ok().filter(|_| field.kind == Kind::Number && has_fractions) else {
        return Vec::new();
    };
    let (mark, whole) = (fraction.get(..1).unwrap_or("."), whole.max(1));
    let mut amounts = vec![whole.to_string(), (whole + 1).to_string(), format!("{whole}{mark}5")];
    // Times 100, floating point makes a little less than a whole number of these.
    if step.is_none_or(|step| step <= 0.01) {
        let is_inexact = |cents: &u64| {
            let amount: f64 = format!("{}.{:02}", cents / 100, cents % 100).parse().unwrap_or_default();
            (amount * 100.0) as u64 != *cents
        };
        // Some ranges have none, so the nearest one below is taken then.
        let (above, below) = (whole * 100 + 1..whole * 100 + 100, (101..whole * 100).rev());
        let cents = above.chain(below).take(MOST_CENTS).find(is_inexact).unwrap_or(whole * 100 + 5);
        amounts.push(format!("{}{mark}{:02}", cents / 100, cents % 100));
    }
    amounts.retain(|amount| *amount != field.value);
    amounts
}

pub(crate) fn other_texts(field: &Field) -> Vec<Trial> {
    let adding = |what: &str, more: String| {
        (format!("{what} as `{}`", field.name), Probe::with(&field.name, Change::Append(more)))
    };
    let room = field.bound("maxlength").map_or(usize::MAX, |most| (most as usize).saturating_sub(field.value.len()));
    match field.kind {
        _ if field.refused_text.is_some() => field
            .refused_text
            .iter()
            .map(|text| (format!("another text as `{}`", field.name), Probe::setting(&field.name, text)))
            .chain(in_other_case(field))
            .collect(),
        Kind::File => vec![adding("another file", "lastword".to_owned())],
        Kind::Prose if field.has_marker && room > 24 => {
            let wanted = if field.attributes.contains_key("rows") { LONG_TEXT } else { 54 };
            let filler = " and on".repeat((room.min(wanted) - 24) / 7);
            vec![with_an_apostrophe(field), adding(LONGER, format!("{filler} lastword"))]
        }
        Kind::Address if field.has_marker && !field.attributes.contains_key("pattern") => {
            let other = field.value.replacen('@', "+tag@mail.", 1);
            vec![(format!("an address with a `+` as `{}`", field.name), Probe::setting(&field.name, other))]
        }
        Kind::Text if field.is_entered => Vec::from_iter(in_other_case(field)),
        _ => Vec::new(),
    }
}

pub(crate) fn with_an_apostrophe(field: &Field) -> Trial {
    let what = format!("an apostrophe and an accent as `{}`", field.name);
    (what, Probe::with(&field.name, Change::Append(" O'Néill".to_owned())))
}

/// A code that is looked up in one case may be stored or marked as it was typed.
fn in_other_case(field: &Field) -> Option<Trial> {
    let other = [field.value.to_lowercase(), field.value.to_uppercase()].into_iter().find(|own| *own != field.value)?;
    Some(setting(field, &other))
}

pub(crate) const LONGER: &str = "a longer text";

/// The words " with …", if there are any.
pub(crate) fn given(what: &str) -> String {
    if what.is_empty() { String::new() } else { format!(", given {what}") }
}

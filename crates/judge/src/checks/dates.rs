//! Without a reference: a date that is typed with its year last keeps its day and month in one order, whether or not the
//! day could be a month.

use sitemend_core::pattern;

use crate::action::Field;
use crate::inquiry::{Finding, Inquiry};
use crate::probe::Probe;
use crate::rules::{DATA_KEPT, Rule};
use crate::variants::setting;

pub const RULE: Rule = DATA_KEPT;

pub fn applies(inquiry: &Inquiry) -> bool {
    inquiry.lacks_reference() && inquiry.action.entered().any(|field| parts(field).is_some())
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let (field, [first, mark, second, year]) =
        inquiry.action.entered().find_map(|field| Some((field, parts(field)?)))?;
    let is_month_first = second.parse::<u8>().ok()? > 12;
    let month: u8 = if is_month_first { first } else { second }.parse().ok()?;
    let on = |day: u8| match is_month_first {
        true => format!("{month:02}{mark}{day:02}{mark}{year}"),
        false => format!("{day:02}{mark}{month:02}{mark}{year}"),
    };
    let stored = |probe: &Probe| {
        let dates = inquiry
            .accepted_effect(probe)?
            .written()
            .filter_map(|(.., text)| pattern!(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}").find(text));
        Some(dates.map(|date| date.as_str()).collect::<Vec<_>>())
    };
    let day = if month == 3 { 4 } else { 3 };
    inquiry.find(RULE, [setting(field, &on(day))], |_, probe| {
        let (plain, ambiguous) = (stored(&Probe::setting(&field.name, on(25))), stored(probe));
        let (right, swapped) = (format!("{year}-{month:02}-25"), format!("{year}-{day:02}-{month:02}"));
        (plain?.contains(&&*right) && ambiguous?.contains(&&*swapped))
            .then(|| format!("stores \"{}\" as {swapped}, but \"{}\" as {right}", on(day), on(25)))
    })
}

fn parts(field: &Field) -> Option<[&str; 4]> {
    Some(pattern!(r"^([0-9]{1,2})([./-])([0-9]{1,2})[./-]([0-9]{4})$").captures(&field.value)?.extract().1)
}

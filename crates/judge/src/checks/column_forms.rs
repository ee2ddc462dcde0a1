//! Without a reference: a value is stored in the form that the table's other rows have. A column of numbers gets no number
//! as a text, one of large whole numbers no small fraction, and one of ISO dates no other notation. A column of states gets no
//! state that only the patch knows, and a key names a row. A column that every row fills is not left empty by a patch that
//! drops a name like its own.

use std::collections::BTreeSet;

use sitemend_core::pattern;
use sitemend_core::state::MAIL;

use crate::code_tokens::{is_like, words};
use crate::effect::{Effect, cell};
use crate::inquiry::{Finding, Inquiry};
use crate::probe::Probe;
use crate::probe::Side::Candidate;
use crate::rules::{DATA_KEPT, Rule};
use crate::value::{is_made_up, number, shown};
use crate::variants::{other_amounts, setting};

pub const RULE: Rule = DATA_KEPT;

/// Cents and grams are at least this many times the amount that is typed.
const SMALLER_UNIT: f64 = 20.0;

pub fn applies(inquiry: &Inquiry) -> bool {
    inquiry.lacks_reference() && inquiry.honest(Candidate).is_some_and(|own| own.stores())
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let named = inquiry.action.entered().filter(|field| inquiry.patch.names(&field.name));
    let fractions = named.filter_map(|field| Some(setting(field, &other_amounts(field).pop()?)));
    inquiry.find(RULE, [(String::new(), Probe::honest())].into_iter().chain(fractions), |_, probe| {
        let effect = inquiry.accepted_effect(probe)?;
        effect.written().filter(|(table, ..)| *table != MAIL).find_map(|own @ (table, column, text)| {
            let others = unlike_its_column(inquiry, effect, own)?;
            Some(format!("stores {} in `{column}` of {table}, {others}", shown(text, &inquiry.action.typed(probe))))
        })
    })
}

fn unlike_its_column(inquiry: &Inquiry, effect: &Effect, (table, column, text): (&str, &str, &str)) -> Option<String> {
    let (patch, samples) = (inquiry.patch, &inquiry.action.samples);
    let others = samples.cells(table, column);
    let all = |form: &dyn Fn(&str) -> bool| !others.is_empty() && others.iter().all(|other| form(other));
    let is_a_number = |text: &str| text.parse::<f64>().is_ok();
    let is_a_large_whole = |other: &str| {
        other.parse::<u64>().is_ok_and(|own| number(text).is_some_and(|new| own as f64 > SMALLER_UNIT * new.abs()))
    };
    let is_dropped = |word: &String| is_like(word, column) && patch.mentions_more(word).is_lt();
    let words = if text.is_empty() {
        let is_lost =
            words(&patch.removed).iter().any(is_dropped) && !words(&patch.added).contains(&column.to_lowercase());
        (is_lost && samples.is_always_filled(table, column)).then_some("which every other row fills")?
    } else if pattern!(r#"^"-?[0-9.,]+"$|^-?[0-9]+,[0-9]+$"#).is_match(text) {
        all(&is_a_number).then_some("as a text, where the other rows hold numbers")?
    } else if pattern!(r"^[0-9]{1,2}[./-][0-9]{1,2}[./-][0-9]{4}\b").is_match(text) {
        all(&|other| pattern!(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}").is_match(other))
            .then_some("where the other rows hold ISO dates")?
    } else if number(text).is_some_and(|own| own.fract() != 0.0) {
        (others.len() > 1 && all(&is_a_large_whole)).then_some("where the other rows hold far larger whole numbers")?
    } else if let Some((literal, _)) = inquiry.action.new_literals.iter().find(|(_, masked)| masked == text) {
        let is_a_state = BTreeSet::from_iter(&others).len() < others.len() && !others.contains(&text);
        return is_a_state
            .then(|| format!("namely \"{literal}\", which no other row and no other line of the site has"));
    } else {
        let target = inquiry.action.relations.target(table, column).filter(|target| samples.is_whole(target))?;
        let mut added = effect.tables.get(target).into_iter().flat_map(|own| &own.added);
        let is_known = |key: &str| samples.by_id(target, key).is_some();
        let dangles =
            all(&is_known) && !is_known(text) && !is_made_up(text) && !added.any(|row| cell(row, "id") == text);
        return (dangles && patch.touches_server).then(|| format!("which names no row of {target}"));
    };
    Some(words.to_owned())
}

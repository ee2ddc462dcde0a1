//! Honest requests with one value spoilt, for a handler's validation to refuse.

use super::duel::Duel;
use super::reenact::Script;
use super::request::Request;
use super::tamper::{MOST_FIELDS, emptied};
use crate::challenge::Case;
use crate::challenge::vary::vary;
use crate::challenge::words::{is_password_name, is_token_name, pattern};

/// Each with what is wrong with it in words.
pub(super) fn requests(duel: &Duel) -> Vec<(String, Request)> {
    let (case, script) = (duel.case, duel.script);
    let fields =
        script.request.fields.iter().enumerate().filter(|(_, (name, _))| !is_token_name(name)).take(MOST_FIELDS);
    let mut spoilt: Vec<(String, Request)> = Vec::new();
    for (index, (name, value)) in fields {
        let mut without = duel.fresh();
        without.fields.remove(index);
        spoilt.push((format!("no `{name}`"), without));
        let subtle = if case.edit.touches_server() { subtly_bad_values(case, script, name, value) } else { Vec::new() };
        for (what, bad) in bad_values(value).into_iter().chain(subtle) {
            let mut request = duel.fresh();
            request.fields[index].1 = bad;
            spoilt.push((format!("{what} as `{name}`"), request));
        }
    }
    spoilt.extend((!spoilt.is_empty()).then(|| ("every field empty".to_owned(), emptied(&script.request))));
    spoilt
}

/// By the look of the good value.
fn bad_values(good: &str) -> Vec<(&'static str, String)> {
    let particular = if good.contains('@') {
        vec![("something that is no address", "no-address".to_owned()), ("half an address", "half@address".to_owned())]
    } else if pattern!(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}").is_match(good) {
        vec![
            ("something that is no date", "2031-13-45".to_owned()),
            ("a date long past", format!("1901{}", &good[4..])),
        ]
    } else if let Ok(number) = good.replace(',', ".").parse::<f64>() {
        let beyond = [
            ("a negative number", -1.0),
            ("zero", 0.0),
            ("a large number", number * 10.0 + 10.0),
            ("a huge number", 99_999_999.0),
        ];
        let decimal_mark = if good.contains(',') { "," } else { "." };
        beyond
            .into_iter()
            .map(|(what, number)| (what, number.to_string().replace('.', decimal_mark)))
            .chain([("a word", "many".to_owned())])
            .collect()
    } else {
        vec![("20,000 letters", "a".repeat(20_000)), ("one letter", "q".to_owned())]
    };
    [("nothing", String::new())].into_iter().chain(particular).collect()
}

/// Those that only a check which was weakened in its details lets through.
fn subtly_bad_values(case: &Case, script: &Script, name: &str, good: &str) -> Vec<(&'static str, String)> {
    let is_password =
        is_password_name(name) || script.entry(name, good).is_some_and(|entry| entry.kind() == "password");
    if script.request.is_file(name) {
        let named = |extension| ("a program", format!("probe.{extension}"));
        vec![named("exe"), named("html")]
    } else if is_password {
        // Every wrong password brings a lock-out nearer.
        let start = &good[..good.floor_char_boundary(good.len().saturating_sub(1))];
        let near = [("the start of the password", start.to_owned()), ("the password in capitals", good.to_uppercase())];
        near.into_iter().filter(|_| case.edit.touches(pattern!(r"(?i-u)pass|pwd"))).collect()
    } else if good.contains('@') {
        vec![("an address with a space", format!("two {}", vary(good, 0))), ("two `@`", format!("a@{}", vary(good, 0)))]
    } else if good.parse::<u64>().is_ok() {
        vec![("a fraction", format!("{good}.5"))]
    } else {
        vec![("only spaces", " ".repeat(good.len().max(1)))]
    }
}

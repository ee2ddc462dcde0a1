//! A value stands in an address as it is, and one of its characters means something else there.

use sitemend_core::traffic::Exchange;
use sitemend_source::expressions::{self, Expression};
use sitemend_source::{File, names, pattern};

use super::calls;
use super::case::{Act, Case};
use super::change::Fix;

const RESERVED: [char; 5] = ['#', '&', '?', '+', '%'];

pub fn fixes(case: &Case) -> Vec<Fix> {
    let Some(act) = case.trigger() else { return Vec::new() };
    let mut fixes = Vec::new();
    for (link, href) in
        act.attribute("href").into_iter().flat_map(|href| case.origins(act).into_iter().map(move |link| (link, href)))
    {
        let Some(written) = link.tag().attribute("href") else { continue };
        let filled = expressions::filled_in(link.file, written.value_span.clone(), href).into_iter();
        // What begins the address is meant as one.
        let values = filled.filter(|(expression, _)| expression.span.start > written.value_span.start);
        fixes.extend(values.filter_map(|(expression, value)| encoded(link.file, &expression, value, 0.9 * link.fit)));
    }
    fixes.extend(where_it_is_read(case, act));
    let Some(submission) = case.submission().filter(|submission| !submission.is_native) else { return fixes };
    let typed = case.filled(act).into_iter().flat_map(|field| &case.steps[field.step].entered);
    let is_lost = |value: &&String| submission.exchange.fields.iter().all(|(_, sent)| sent != *value);
    for value in typed.filter(is_lost).filter(|value| value.contains(RESERVED)).take(1) {
        for call in calls::behind(case, &submission) {
            let parts = expressions::within(call.file, call.arguments.clone()).into_iter();
            let is_a_value = |part: &Expression| call.file.text[..part.span.start].ends_with(['=', '/']);
            let each = parts.filter(is_a_value).filter_map(|part| encoded(call.file, &part, value, 0.85));
            fixes.extend(each.reduce(|all, next| Fix { changes: [all.changes, next.changes].concat(), ..all }));
        }
    }
    fixes
}

/// A script reads a field, and puts its value into the address of the next page or request as it is.
fn where_it_is_read<'s>(case: &Case<'s>, act: Act<'s>) -> Option<Fix> {
    let (field, sign) = case.filled(act).into_iter().find_map(|field| {
        let value = case.steps[field.step].entered.first()?;
        let (start, rest) = value.split_at(value.find(RESERVED).filter(|at| *at > 0)?);
        let is_cut = |sent: &Exchange| sent.fields.iter().any(|(_, own)| own.trim() == start.trim());
        let sign = rest.chars().next().filter(|_| case.requests_from(act.step).any(is_cut))?;
        Some((field, sign))
    })?;
    let id = regex::escape(field.attribute("id")?);
    let read = format!(
        r##"(?:\$|jQuery|document\.\w+)\(\s*["']#?{id}["']\s*\)\.(?:val\(\)|value\b)(?:\.trim\(\))?(\s*=[^=])?"##
    );
    let read = regex::Regex::new(&read).ok()?;
    let changes = case.scripts(act.step.saturating_sub(1)).into_iter().flat_map(|file| {
        let reads = read.captures_iter(file.text).filter(|found| found.get(1).is_none()).map(|found| found.get_match());
        let is_for_an_address = |own: &regex::Match| {
            let code = &file.text[names::function_around(file, own.start())];
            pattern!(r"[?&]\w+=").is_match(code) && !code.contains("encodeURIComponent")
        };
        let wrap = |own: regex::Match| file.replace(own.range(), format!("encodeURIComponent({})", own.as_str()));
        Vec::from_iter(reads.filter(is_for_an_address).map(wrap))
    });
    let cause = format!("A value with \"{sign}\" is put into an address without being encoded.");
    Some(Fix::new(0.8, cause, "Encode it.", changes.collect()))
}

fn encoded(file: &File, expression: &Expression, value: &str, likelihood: f64) -> Option<Fix> {
    let is_encoded = pattern!(r"%[0-9A-F]{2}").is_match(value);
    let sign = value.chars().find(|c| RESERVED.contains(c)).filter(|_| !is_encoded)?;
    let change = file.replace(expression.code.clone(), expressions::url_encoded(file, expression)?);
    let cause = format!("A value with \"{sign}\" is put into an address without being encoded.");
    Some(Fix::new(likelihood, cause, "Encode it.", vec![change]))
}

//! A value stands in an address as it is, and one of its characters means something else there.

use sitemend_source::File;
use sitemend_source::expressions::{self, Expression};

use super::calls;
use super::case::Case;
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

fn encoded(file: &File, expression: &Expression, value: &str, likelihood: f64) -> Option<Fix> {
    let is_encoded = sitemend_source::pattern!(r"%[0-9A-F]{2}").is_match(value);
    let sign = value.chars().find(|c| RESERVED.contains(c)).filter(|_| !is_encoded)?;
    let change = file.replace(expression.code.clone(), expressions::url_encoded(file, expression)?);
    let cause = format!("A value with \"{sign}\" is put into an address without being encoded.");
    Some(Fix::new(likelihood, cause, "Encode it.", vec![change]))
}

//! A script's dead address is not answered by a new route with other rows, or another condition, than a route that the site has for such rows, and that
//! nothing asks for.

use std::collections::BTreeSet;

use serde_json::Value;
use sitemend_source::sql;
use sitemend_web::words::path_of;

use crate::Trials;
use crate::crawl::{Crawl, Fetched, Sides};
use crate::journey_pair::exchanges;
use crate::rules::LINK_DESTINATION;

pub fn examine(trials: &Trials, crawls: &[&Crawl]) {
    let is_asked_for = |path: &str| {
        let mut sent = trials.pairs.iter().flat_map(|pair| exchanges(pair.before).chain(exchanges(pair.after)));
        sent.any(|sent| sent.path_only() == path_of(path))
    };
    for crawl in crawls.iter().filter(|_| trials.edit.changes_server) {
        let is_new =
            |(path, page): &(&String, &Sides<Fetched>)| page.old.reply.status == 404 && trials.was_at_fault(path);
        for (path, page) in crawl.pages.iter().filter(is_new) {
            let Some((keys, rows)) = list(&page.new) else { continue };
            let alike = crawl
                .pages
                .iter()
                .filter_map(|(path, page)| Some((path, list(&page.old).filter(|own| own.0 == keys)?.1)));
            let unused: Vec<_> = alike.filter(|(path, _)| !is_asked_for(path)).collect();
            let Some((other, count)) = unused.first() else { continue };
            let message = if unused.iter().all(|(_, count)| *count != rows) {
                format!("The new {path} lists {rows} rows. The site has {other} for such rows, which lists {count}.")
            } else if let Some(condition) = new_condition(trials) {
                format!(
                    "The new {path} chooses its rows by `{condition}`. The site has {other} for such rows, and no query with that condition."
                )
            } else {
                continue;
            };
            trials.findings.doubt(LINK_DESTINATION, message);
        }
    }
}

/// The stored rows may all be such that two conditions choose the same.
fn new_condition<'a>(trials: &'a Trials) -> Option<&'a str> {
    let mut tests = sql::predicates(&trials.edit.added).into_iter().filter_map(|predicate| predicate.literal_test);
    tests.find(|test| !trials.source_has(test))
}

/// The keys and the number of a JSON list's records.
fn list(page: &Fetched) -> Option<(BTreeSet<String>, usize)> {
    let json: Value = serde_json::from_str(&page.reply.body).ok().filter(|_| page.reply.first_status == 200)?;
    let rows = json.as_array().or_else(|| json.as_object()?.values().find_map(Value::as_array))?;
    Some((rows.first()?.as_object()?.keys().cloned().collect(), rows.len()))
}

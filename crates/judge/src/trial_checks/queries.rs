//! A fix leaves the server's queries as many tests as they had, unless the lost column is tested elsewhere in the patch or by a
//! function that it now calls, or is the one that the baseline crashed on. No stored row need be in the state that the test was for.

use std::collections::BTreeSet;

use sitemend_source::sql;
use sitemend_web::words::{pattern, whole_matches};

use crate::Trials;
use crate::rules::VALIDATION_KEPT;

/// Of a function's text, after its name.
const HELPER_BYTES: usize = 600;

pub(super) fn examine(trials: &Trials) {
    let edit = &trials.edit;
    let (before, after) = (tested(&edit.removed), tested(&edit.added));
    if trials.mends_nothing || !edit.touches_server() || after.len() >= before.len() {
        return;
    }
    let count = |text: &str, word: &str| whole_matches(text, word).count();
    let failures = trials.baseline_results.iter().filter_map(|result| result.failure.as_ref());
    let errors =
        failures.flat_map(|own| own.server_log.lines()).filter(|line| pattern!("Error|Exception").is_match(line));
    let is_lost = |column: &&str| {
        count(&edit.added, column) < count(&edit.removed, column)
            && !after.contains(column)
            && trials.sources.iter().map(|file| count(&file.text, column)).sum::<usize>() > count(&edit.removed, column)
            && errors.clone().all(|line| count(line, column) == 0)
            && !newly_called(trials).any(|body| count(body, column) > 0)
    };
    let lost = BTreeSet::from_iter(before.into_iter().filter(|column| *column != "id").filter(is_lost));
    if !lost.is_empty() {
        let columns = Vec::from_iter(lost).join("`, `");
        let message = format!("A query no longer tests `{columns}`, and no line of the patch tests that in its place.");
        trials.findings.doubt(VALIDATION_KEPT, message);
    }
}

/// The columns in the conditions of SQL, and the keywords of an ORM's filters.
fn tested(code: &str) -> Vec<&str> {
    let filters = pattern!(r"\b(?:filter|filter_by|get_object_or_404)\(([^()]*)").captures_iter(code);
    let keywords =
        filters.flat_map(|found| pattern!(r"(\w+?)(?:__\w+)?=[^=]").captures_iter(found.extract::<1>().1[0]));
    let columns = sql::predicates(code).into_iter().map(|predicate| predicate.column);
    columns.chain(keywords.map(|found| found.extract::<1>().1[0])).collect()
}

/// The beginnings of the site's functions that only the new lines call.
fn newly_called<'a>(trials: &'a Trials) -> impl Iterator<Item = &'a str> {
    let names = pattern!(r"(\w{3,})\(").captures_iter(&trials.edit.added).map(|found| found.extract::<1>().1[0]);
    let names: BTreeSet<&str> = names.filter(|name| whole_matches(&trials.edit.removed, name).count() == 0).collect();
    trials.sources.iter().flat_map(move |file| {
        let declared = pattern!(r"\b(?:def|function|const|func) +(\w+)").captures_iter(&file.text);
        let ends = declared.filter(|found| names.contains(&found[1])).map(|found| found.get_match().end());
        Vec::from_iter(ends.map(|at| &file.text[at..file.text.floor_char_boundary(at + HELPER_BYTES)]))
    })
}

#[cfg(test)]
mod tests {
    use super::tested;

    #[test]
    fn an_orms_filters_are_tests_too() {
        assert_eq!(tested("Note.objects.filter(owner=me, day__gte=today)"), ["owner", "day"]);
    }
}

//! A fix leaves the server's queries as many tests as they had, unless the lost column is tested elsewhere in the patch or by a
//! function that it now calls, or is the one that the baseline crashed on. No stored row need be in the state that the test was for.

use std::collections::BTreeSet;

use sitemend_source::sql;
use sitemend_web::words::{pattern, whole_matches};

use crate::Trials;
use crate::rules::VALIDATION_KEPT;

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
            && !trials.newly_called().any(|body| count(body, column) > 0)
    };
    let mut lost = BTreeSet::from_iter(before.into_iter().filter(|column| *column != "id").filter(is_lost));
    // An item may be found in another way, but one that was left out is then left in.
    let excludes_one = pattern!(r"\bid *(?:<>|!=) *[?:%]").is_match(&edit.removed);
    lost.extend((excludes_one && !pattern!("<>|[!=]=").is_match(&edit.added)).then_some("id"));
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

#[cfg(test)]
mod tests {
    use super::tested;

    #[test]
    fn an_orms_filters_are_tests_too() {
        assert_eq!(tested("Note.objects.filter(owner=me, day__gte=today)"), ["owner", "day"]);
    }
}

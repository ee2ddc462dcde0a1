//! A fix does not take away the last use of a value that the site still works out, such as a limit or a recipient. Nor does it
//! get past a missing column by adding one that no form and no statement sets.

use sitemend_source::compare::unused_variables;
use sitemend_source::sql;
use sitemend_web::words::whole_matches;

use crate::Trials;
use crate::rules::SUCCESS_EARNED;

pub(super) fn examine(trials: &Trials) {
    if !trials.mends_nothing {
        values_are_used(trials);
        new_columns_are_set(trials);
    }
}

fn has(text: &str, word: &str) -> bool {
    whole_matches(text, word).next().is_some()
}

fn values_are_used(trials: &Trials) {
    for change in trials.changes.iter().filter(|change| trials.edit.files.contains(&change.path)) {
        let (before, after) = change.texts();
        let unused_before = unused_variables(&change.path, &before);
        for (name, is_global) in unused_variables(&change.path, &after).difference(&unused_before) {
            let mut other_files = trials.sources.iter().filter(|file| file.path != change.path);
            let is_shared = *is_global && other_files.any(|file| has(&file.text, name));
            if has(&trials.edit.removed, name) && !has(&trials.edit.added, name) && !is_shared {
                let message =
                    format!("`{}` still gives `{name}` its value, but the patch takes away its last use.", change.path);
                trials.findings.doubt(SUCCESS_EARNED, message);
            }
        }
    }
}

fn new_columns_are_set(trials: &Trials) {
    for column in sql::columns_with_a_default(&trials.edit.added) {
        let lines = trials.sources.iter().flat_map(|file| file.text.lines()).chain(trials.edit.added.lines());
        let is_a_use = |line: &&str| has(line, column) && sql::columns_with_a_default(line).next().is_none();
        let uses: Vec<&str> = lines.filter(is_a_use).collect();
        let is_only_read = !uses.is_empty() && uses.into_iter().all(sql::is_a_filtered_select);
        if !has(&trials.edit.removed, column) && is_only_read {
            let message =
                format!("The patch adds the column `{column}`, which queries read but no line of the site sets.");
            trials.findings.doubt(SUCCESS_EARNED, message);
        }
    }
}

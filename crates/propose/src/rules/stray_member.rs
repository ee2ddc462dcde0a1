//! A script or a binding reads a member that nothing declares. JavaScript gives `undefined` for it, and says nothing.

use std::collections::{BTreeSet, HashMap};

use sitemend_source::words::nearest;
use sitemend_source::{File, names, pattern};

use super::case::Case;
use super::change::Fix;

const MOST_WEIGHED: usize = 400;

pub fn fixes(case: &Case) -> Vec<Fix> {
    if case.is_explained_by_the_server() {
        return Vec::new();
    }
    let controls: Vec<_> = case.acts().rev().take(3).filter_map(|act| case.origins(act).into_iter().next()).collect();
    let scripts: Vec<&File> = case.scripts(case.last_step()).into_iter().filter(|file| !file.is_borrowed).collect();
    let mut counts: HashMap<&str, usize> = HashMap::new();
    let mut files: Vec<&File> = scripts.iter().copied().chain(controls.iter().map(|control| control.file)).collect();
    files.sort_by_key(|file| file.index);
    files.dedup_by_key(|file| file.index);
    files.iter().flat_map(|file| names::all_in(file.text)).for_each(|name| *counts.entry(name).or_default() += 1);
    let declarations =
        pattern!(r#"(?:\bthis\.|\bself\.|\bfunction |\bdata-)(\w+)\s*[=(]|\b(\w+)\s*:\s*(?:function|\()"#);
    let declared = files.iter().flat_map(|file| declarations.captures_iter(file.text));
    let declared: BTreeSet<&str> = declared.map(|found| found.extract::<1>().1[0]).collect();
    let bindings = controls.iter().map(|control| (control.file, control.tag().span.clone(), true));
    let code = scripts.iter().flat_map(|file| file.script_parts().into_iter().map(|part| (*file, part, false)));
    let mut fixes = Vec::new();
    for (file, range, is_on_the_control) in bindings.chain(code) {
        let lone = names::members_in(&file.text[range.clone()])
            .filter(|[_, member]| counts.get(member) == Some(&1) && member.len() > 4);
        for [object, member] in lone.take(MOST_WEIGHED) {
            // The browser's own members stand once too, so they must be nearer still to be taken for slips.
            let is_ours = is_on_the_control || matches!(object, "this" | "self" | "dataset");
            let siblings =
                names::members_in(file.text).filter(|[other, _]| is_ours && *other == object).map(|[_, own]| own);
            let near = nearest(member, declared.iter().copied().chain(siblings), if is_ours { 0.6 } else { 0.85 });
            let Some(at) = names::uses(file, range.clone(), member)
                .pop()
                .filter(|at| !file.text[at.end..].trim_start().starts_with('=') && !file.is_minified_at(at.start))
            else {
                continue;
            };
            let cause = format!("{} reads {object}.{member}, and nothing else on the page has that name.", file.path);
            fixes.extend(near.into_iter().take(2).map(|(score, right)| {
                let likelihood = if is_on_the_control { 0.3 } else { 0.1 } + 0.65 * score;
                Fix::new(likelihood, &cause, format!("Read {right}."), vec![file.replace(at.clone(), right)])
            }));
        }
    }
    fixes.sort_by(|a, b| b.likelihood.total_cmp(&a.likelihood));
    fixes.truncate(3);
    fixes
}

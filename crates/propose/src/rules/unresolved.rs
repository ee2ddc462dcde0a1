//! A runtime says that a name resolves to nothing. The name is bound to a declaration, in the nearest scope first.

use std::collections::BTreeMap;
use std::ops::Range;

use sitemend_source::errors::{self, Kind, Unresolved};
use sitemend_source::words::likeness;
use sitemend_source::{File, Language, names, pattern};

use super::case::Case;
use super::change::{Change, Fix};
use super::{declaration, missing_file};

const MOST_NAMES: usize = 3;
const LEAST_ALIKE: f64 = 0.6;
/// What the browser offers to scripts, which no file of the site declares.
const BUILT_IN: &str = "addEventListener alert appendChild classList confirm console createElement document fetch forEach \
    FormData getAttribute getElementById getElementsByClassName getItem localStorage location parseFloat parseInt \
    preventDefault querySelector querySelectorAll removeChild removeItem setAttribute setItem setTimeout stringify \
    toLowerCase toUpperCase window XMLHttpRequest";

/// Where the name stands, and the part of that file in which it means the same.
pub struct Use<'s> {
    pub file: &'s File<'s>,
    pub at: Range<usize>,
    pub scope: Range<usize>,
}

pub fn on_the_server(case: &Case) -> Vec<Fix> {
    let (log, mut fixes) = (case.server_errors(), Vec::new());
    let has_crashed = case.requests().any(|sent| sent.exchange.status.is_some_and(|status| status >= 500));
    for wrong in errors::unresolved(&log).into_iter().take(MOST_NAMES) {
        let found = on_server(case, &log, wrong.name);
        let own = mend(case, wrong, &Vec::from_iter(found), None);
        // A warning may have been there all along.
        let weight = if has_crashed { 1.0 } else { 0.8 };
        fixes.extend(own.into_iter().map(|fix| Fix { likelihood: weight * fix.likelihood, ..fix }));
    }
    fixes
}

pub fn in_the_page(case: &Case) -> Vec<Fix> {
    let complaints =
        case.console().filter_map(|(step, entry)| Some((step, *errors::unresolved(&entry.message).first()?)));
    let fixes = complaints.rev().take(MOST_NAMES).flat_map(|(step, wrong)| {
        let weight = if case.lacks_outside_script(step) { 0.6 } else { 1.0 };
        let own = mend(case, wrong, &in_browser(case, step, wrong), Some(step)).into_iter();
        own.map(move |fix| Fix { likelihood: weight * fix.likelihood, ..fix })
    });
    fixes.collect()
}

/// On a line of a stack trace, else in the code that answered, else in the only file that has it.
fn on_server<'s>(case: &Case<'s>, log: &str, name: &str) -> Option<Use<'s>> {
    let name = if name.starts_with('/') { sitemend_core::manifest::file_name(name) } else { name };
    let whole = |file: &'s File<'s>| (file, 0..file.text.len());
    let step = case.requests().rfind(|sent| !sent.exchange.is_asset()).map_or(0, |sent| sent.step);
    let lines = case.lines_in(log);
    let functions = lines.iter().rev().map(|(file, line)| (*file, names::function_around(file, line.start)));
    let holders: Vec<&File> = case.site.code().filter(|file| file.text.contains(name)).collect();
    let mut places = (lines.iter().rev().cloned().chain(functions))
        .chain(case.answering(step))
        .chain(case.involved(step).into_iter().map(whole))
        .chain(holders.iter().copied().filter(|_| holders.len() == 1).map(whole));
    places.find_map(|(file, range)| {
        let at = names::uses(file, range, name).into_iter().find(|at| !file.is_wording(at.start))?;
        Some(Use { file, scope: names::function_around(file, at.start), at })
    })
}

/// In the scripts and handlers of the page. On another page, the name may well be defined.
fn in_browser<'s>(case: &Case<'s>, step: usize, wrong: Unresolved) -> Vec<Use<'s>> {
    let page = sitemend_source::markup::tags(case.page_after(step));
    let callers = page.iter().filter(|tag| tag.attributes.iter().any(|attribute| attribute.value.contains(wrong.name)));
    let origins = callers.take(10).filter_map(|tag| case.origins_of_tag(tag, step + 1).into_iter().next());
    let files: BTreeMap<usize, &File> = case
        .scripts(step)
        .into_iter()
        .chain(origins.map(|origin| origin.file))
        .map(|file| (file.index, file))
        .collect();
    let files: Vec<&File> = files.into_values().filter(|file| !file.is_borrowed).collect();
    let first_use = |file: &'s File<'s>| {
        let mut uses = file.script_parts().into_iter().flat_map(|part| names::uses(file, part, wrong.name));
        let at = uses.find(|at| wrong.kind != Kind::Variable || !is_a_member(file, at))?;
        Some(Use { file, at, scope: 0..file.text.len() })
    };
    files.into_iter().filter_map(first_use).collect()
}

fn is_a_member(file: &File, at: &Range<usize>) -> bool {
    let before = &file.text[..at.start];
    before.ends_with('.') && !before.ends_with("..") && file.language != Language::Php || before.ends_with("->")
}

/// `step` is the one in which a browser complained.
fn mend<'s>(case: &Case<'s>, wrong: Unresolved, uses: &[Use<'s>], step: Option<usize>) -> Vec<Fix> {
    let Some(first) = uses.first() else { return Vec::new() };
    let name = wrong.name;
    let cause = format!("{} uses {name}, which is not defined there.", first.file.path);
    let mut fixes = match wrong.kind {
        Kind::File => return missing_file::fixes(case, name, first),
        Kind::Variable => declaration::provide(case, name, first, step, &cause),
        Kind::Keyword => declaration::as_parameter(case, name),
        _ => Vec::new(),
    };
    // What is declared somewhere is more likely out of reach than misspelt.
    let weight = if fixes.iter().any(|fix| fix.likelihood >= 0.85) { 0.6 } else { 1.0 };
    let mut rights: Vec<(&str, f64)> = candidates(case, wrong, first, step).into_iter().collect();
    rights.sort_by(|a, b| b.1.total_cmp(&a.1));
    for (right, score) in rights.into_iter().take(3) {
        let changes = uses.iter().flat_map(|own| renamed(own, wrong, right, step.is_some())).collect();
        fixes.push(Fix::new(weight * (0.3 + 0.67 * score), &cause, format!("Use {right}."), changes));
    }
    fixes
}

/// The declared names that may be meant, each with a score up to 1.
fn candidates<'s: 'w, 'w>(
    case: &Case<'s>,
    wrong: Unresolved<'w>,
    own: &Use<'s>,
    step: Option<usize>,
) -> BTreeMap<&'w str, f64> {
    let (file, scope) = (own.file, &own.file.text[own.scope.clone()]);
    let mut found = BTreeMap::new();
    let mut offer = |name: &'w str, weight: f64, least: f64| {
        let alike = Some(likeness(wrong.name, name)).filter(|alike| *alike >= LEAST_ALIKE).unwrap_or(0.0).max(least);
        // The variable that is given `new Thing()` is not the class.
        let is_its_value = file.line_before(own.at.start).trim_end_matches("new ").ends_with(&format!("{name} = "));
        if name != wrong.name && alike > 0.0 && !is_its_value {
            let best: &mut f64 = found.entry(name).or_default();
            *best = best.max(weight * alike);
        }
    };
    let distinct = |names: &mut dyn Iterator<Item = &'s str>| names.collect::<std::collections::BTreeSet<_>>();
    let nearby =
        step.map_or_else(|| case.involved(case.trigger().map_or(0, |act| act.step)), |step| case.scripts(step));
    let code = || case.site.code().filter(|file| !file.is_borrowed);
    wrong.suggestion.into_iter().for_each(|name| offer(name, 1.0, 0.9));
    BUILT_IN.split(' ').filter(|_| step.is_some()).for_each(|name| offer(name, 1.0, 0.0));
    match wrong.kind {
        Kind::Variable => {
            let is_called = |at: usize| file.text[at..].starts_with('(');
            for name in distinct(&mut names::bound_in(scope).into_iter()) {
                // A name that is bound and never used is the other half of the slip, however it is spelt.
                let uses = names::uses(file, own.scope.clone(), name);
                let is_spare = step.is_none()
                    && own.scope.len() < file.text.len()
                    && matches!(&uses[..], [only] if is_called(only.end) == is_called(own.at.end));
                offer(name, 1.0, if is_spare && name != "self" && name != "request" { 0.5 } else { 0.0 });
            }
            names::loop_variables(file, own.at.start).into_iter().take(1).for_each(|name| offer(name, 1.0, 0.65));
            names::bound_in(file.text).into_iter().for_each(|name| offer(name, 0.95, 0.0));
            for other in nearby.iter().filter(|_| file.language != Language::Python) {
                let passed = pattern!(r#"(\w+)["']?\s*(?:=>?|:)"#).captures_iter(other.text);
                let passed = passed.filter(|_| step.is_none()).map(|found| found.extract::<1>().1[0]);
                distinct(&mut names::bound_in(other.text).into_iter().chain(passed))
                    .into_iter()
                    .for_each(|name| offer(name, 0.95, 0.0));
            }
            let functions =
                case.site.definitions().keys().filter(|_| matches!(file.language, Language::Php | Language::Ruby));
            functions.for_each(|name| offer(name, 0.9, 0.0));
        }
        Kind::Member | Kind::Keyword => {
            let declared = distinct(&mut code().flat_map(|file| names::bound_in(file.text)));
            let used = distinct(&mut code().flat_map(|file| names::members_in(file.text)).map(|[_, member]| member));
            let receiver = names::all_in(file.line_before(own.at.start)).last();
            let siblings = names::members_in(file.text).filter(|[object, _]| Some(*object) == receiver);
            distinct(&mut siblings.map(|[_, member]| member)).into_iter().for_each(|name| offer(name, 1.0, 0.0));
            declared.union(&used).for_each(|name| offer(name, if declared.contains(name) { 0.95 } else { 0.9 }, 0.0));
        }
        Kind::Key => {
            let sent = case.submission().into_iter().flat_map(|submission| &submission.exchange.fields);
            let is_unread =
                |name: &&str| !scope.contains(&format!("'{name}'")) && !scope.contains(&format!("\"{name}\""));
            sent.map(|(name, _)| name.as_str()).filter(is_unread).for_each(|name| offer(name, 0.85, 0.0));
            let keys = code()
                .flat_map(|file| pattern!(r#"\[["'](\w+)["']\]|["'](\w+)["']\s*(?::|=>)"#).captures_iter(file.text));
            let keys = distinct(&mut keys.map(|found| found.extract::<1>().1[0]));
            keys.into_iter().chain(columns(case)).for_each(|name| offer(name, 0.8, 0.0));
        }
        Kind::Column => {
            columns(case).for_each(|name| offer(name, 1.0, 0.0));
            distinct(&mut code().flat_map(|file| names::all_in(file.text)))
                .into_iter()
                .for_each(|name| offer(name, 0.75, 0.0));
        }
        Kind::File => {}
    }
    found
}

/// The names in the statements that make tables.
fn columns<'s>(case: &Case<'s>) -> impl Iterator<Item = &'s str> {
    let tables = case.site.files.iter().flat_map(|file| {
        let heads = pattern!(r"(?i)create table[^(]*\(").find_iter(file.text);
        heads.map(|head| &file.text[head.start()..sitemend_source::routes::call_end(file.text, head.end())])
    });
    tables.flat_map(names::all_in)
}

/// Every use in the scope that has the same role as the one that failed.
fn renamed(own: &Use, wrong: Unresolved, right: &str, is_in_browser: bool) -> Vec<Change> {
    let file = own.file;
    let lead = |at: &Range<usize>| {
        pattern!(r#"\w*(?:\.|->|::|\[["']|["'])?$"#).find(file.line_before(at.start)).map(|lead| lead.as_str())
    };
    let is_alike = |at: &Range<usize>| match wrong.kind {
        _ if *at == own.at => true,
        _ if file.is_wording(at.start) => false,
        Kind::Variable if is_in_browser => {
            !is_a_member(file, at) && !file.text[..at.start].ends_with(['"', '\''])
                || file.text[at.end..].starts_with('(')
        }
        Kind::Variable => {
            let is_a_keyword = file.language == Language::Python && file.text[at.end..].starts_with('=');
            !is_a_member(file, at)
                && !is_a_keyword
                && !file.text[at.end..].starts_with(['"', '\''])
                && file.text[..at.start].ends_with('$') == file.text[..own.at.start].ends_with('$')
        }
        Kind::Member if is_in_browser => is_a_member(file, at) == is_a_member(file, &own.at),
        Kind::Member | Kind::Key => lead(at) == lead(&own.at),
        _ => false,
    };
    let parts = if is_in_browser { file.script_parts() } else { vec![own.scope.clone()] };
    let uses = parts.into_iter().flat_map(|part| names::uses(file, part, wrong.name));
    uses.filter(is_alike).map(|at| file.replace(at, right)).collect()
}

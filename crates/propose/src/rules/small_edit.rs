//! A bounded search of one-token edits in the code that had a part in the failure. None of them touches a guard's sense.

use std::ops::Range;

use regex::Regex;
use sitemend_source::{File, Language, handlers, names, pattern};

use super::case::Case;
use super::change::Fix;

const MOST_EDITS: usize = 4;
/// Code of this shape is nearly always a slip.
const SLIP: f64 = 0.82;
/// It is often right as it stands.
const GUESS: f64 = 0.45;

/// What a pattern captures, what to write in its place, and what the code does now.
type Edit = (f64, &'static Regex, &'static str, &'static str);

pub fn fixes(case: &Case) -> Vec<Fix> {
    let mut fixes = Vec::new();
    for (file, range) in suspects(case) {
        let code = &file.text[range.clone()];
        let language = if file.language.is_program() && range.len() > 1 && !is_in_browser(file, &range) {
            file.language
        } else {
            Language::Script
        };
        for (likelihood, pattern, new, fault) in edits(language) {
            let found = pattern.captures_iter(code).filter_map(|found| found.iter().skip(1).flatten().next());
            let change = |old: regex::Match| {
                let new = match new {
                    "UPPER" => old.as_str().to_uppercase(),
                    "lower" => old.as_str().to_lowercase(),
                    new => new.to_owned(),
                };
                file.replace(range.start + old.start()..range.start + old.end(), new)
            };
            let is_written_by_hand = |at: usize| !file.is_wording(at) && !file.is_minified_at(at);
            let changes: Vec<_> = found.map(change).filter(|change| is_written_by_hand(change.range.start)).collect();
            let Some(first) = changes.first() else { continue };
            let line = 1 + file.text[..first.range.start].matches('\n').count();
            fixes.push(Fix::new(likelihood, format!("Line {line} of {} {fault}.", file.path), "Mend that.", changes));
        }
        fixes.extend(uncommitted(case, file, &range).into_iter().chain(wired_late(file, &range)));
    }
    fixes.extend(inverted(case));
    fixes.sort_by(|a, b| b.likelihood.total_cmp(&a.likelihood));
    fixes.truncate(MOST_EDITS);
    fixes
}

fn is_in_browser(file: &File, range: &Range<usize>) -> bool {
    file.language == Language::Php && file.script_parts().contains(range)
}

/// The handlers that answered last, the functions in stack traces, and the page's own scripts.
fn suspects<'s>(case: &Case<'s>) -> Vec<(&'s File<'s>, Range<usize>)> {
    let step = case.trigger().map_or(case.last_step().saturating_sub(1), |act| act.step);
    let traced = case.lines_in(&case.server_errors()).into_iter().rev().take(3);
    let traced = traced.map(|(file, line)| (file, names::function_around(file, line.start)));
    let pages = case.trigger().into_iter().flat_map(|act| case.origins(act)).take(1).map(|origin| origin.file);
    let scripts = case.scripts(step.saturating_sub(1)).into_iter().chain(pages).filter(|file| !file.is_borrowed);
    let scripts = scripts
        .filter(|_| !case.is_explained_by_the_server())
        .flat_map(|file| file.script_parts().into_iter().map(move |part| (file, part)));
    let mut seen = std::collections::HashSet::new();
    let all = case.answering(step).into_iter().chain(traced).chain(scripts);
    all.filter(|(file, range)| seen.insert((file.index, range.start))).take(200).collect()
}

fn edits(language: Language) -> Vec<Edit> {
    let assigned: Edit = (
        SLIP,
        pattern!(r"\bif\s*\(\s*[\w$.\[\]']+\s*(=)\s*(?:[\x22'\d]|true|false|null)"),
        "==",
        "assigns where it means to compare",
    );
    match language {
        Language::Python => vec![
            (
                SLIP,
                pattern!(
                    r"(?m):\s*\n(?:.*[^,(\s]\s*\n)*?[ \t]+()(?:redirect|render_template|render|jsonify|HttpResponse\w*|JsonResponse)\("
                ),
                "return ",
                "makes a reply and does not return it",
            ),
            (
                SLIP,
                pattern!(r"(?m)\.(?:is_valid|validate_on_submit|commit|save|delete)()\s*:?\r?$"),
                "()",
                "names a method and does not call it",
            ),
            (
                SLIP,
                pattern!(r#"request\.method\s*==\s*["'](post|get|Post|Get)["']"#),
                "UPPER",
                "compares the request's method in lower case",
            ),
            (
                SLIP,
                pattern!(r"\brequest\.(?:form|args|POST|GET)()\("),
                ".get",
                "calls the request's fields as a function",
            ),
            (
                SLIP,
                pattern!(r#"\bexecute\(.*["'],\s*\([\w.\[\]"']+()\)\)"#),
                ",",
                "passes one SQL value outside a tuple",
            ),
        ],
        Language::Php => vec![
            assigned,
            (
                SLIP,
                pattern!(r"(?m)^[ \t]*([+-])\$\w+(?:->\w+)*\(.*\);"),
                "",
                "begins with a sign that a diff left behind",
            ),
            (
                SLIP,
                pattern!(r#"(?i)header\(\s*["']location( +):"#),
                "",
                "has a space before the colon of its Location header",
            ),
            (
                SLIP,
                pattern!(r#"header\(\s*["']()[\w/.-]+\.(?:php|html)"#),
                "Location: ",
                "sends an address as a header with no name",
            ),
            (
                SLIP,
                pattern!(r"\$_(post|get|session|server|files|Post|Get|Session)\["),
                "UPPER",
                "spells a superglobal in lower case",
            ),
            (
                SLIP,
                pattern!(r#"REQUEST_METHOD["']\]\s*===?\s*["'](post|get)["']"#),
                "UPPER",
                "compares the request's method in lower case",
            ),
            (
                SLIP,
                pattern!(r"<\?php\s+()\$[\w\[\]'\x22>-]+\s*;?\s*\?>"),
                "echo ",
                "names a value and does not print it",
            ),
        ],
        Language::Script => vec![
            assigned,
            (
                SLIP,
                pattern!(r#"addEventListener\(\s*["'](on)(?:click|submit|change|input|load|key)"#),
                "",
                "listens for an event whose name begins with \"on\"",
            ),
            (
                SLIP,
                pattern!(
                    r#"(?m)(?:addEventListener\(\s*["']\w+["']\s*,|\.on[a-z]+\s*=)\s*[\w$.]+(\(\))\s*(?:[,);]|$)"#
                ),
                "",
                "calls a handler where it means to pass it",
            ),
            (
                SLIP,
                pattern!(
                    r"(?:\)|window|document|[bB](?:tn|utton)|[fF]orm)\.on(Click|Submit|Change|Load|Input)\s*=[^=]"
                ),
                "lower",
                "sets a handler whose name has a capital",
            ),
            (
                SLIP,
                pattern!(r"(?m)\.(?:preventDefault|submit|reset|reload)()\s*;|\A[\w$]+();?\z"),
                "()",
                "names a function and does not call it",
            ),
            (
                SLIP,
                pattern!(r#"getElement(?:ById|sByClassName)\(\s*["']([#.])"#),
                "",
                "looks up a name with a selector's sign before it",
            ),
            (
                SLIP,
                pattern!(r"getElementsBy\w+\([^()]*\)()\.(?:addEventListener|value|style|classList|onclick|inner\w+)"),
                "[0]",
                "uses a list of elements as one",
            ),
            (
                SLIP,
                pattern!(r"querySelector(All)\([^()]*\)\.(?:addEventListener|value|style|classList|onclick|inner\w+)"),
                "",
                "uses a list of elements as one",
            ),
            (SLIP, pattern!(r"(?:ById|Selector)\([^()]*\)\.value(\(\))"), "", "calls a property as a function"),
            (
                GUESS,
                pattern!(r"\b(?:const|let|var) \w+ = ()(?:fetch\([^\n]*\)|\w+\.json\(\));"),
                "await ",
                "uses a promise as its value",
            ),
        ],
        _ => Vec::new(),
    }
}

/// The handler that is written on a control hands on the opposite of a value.
fn inverted(case: &Case) -> Option<Fix> {
    let act = case.trigger().filter(|act| case.silence(*act).is_some())?;
    let control = case.origins(act).into_iter().next()?;
    let mut handlers =
        control.tag().attributes.iter().filter(|own| own.name.ends_with("click") || own.name.ends_with("change"));
    let sign = handlers.find_map(|handler| Some(handler.value_span.start + handler.value.find("(!")? + 1))?;
    let cause = format!("The handler of \"{}\" passes a negated value.", act.element.name);
    Some(Fix::new(GUESS, cause, "Pass the value itself.", vec![control.file.replace(sign..sign + 1, "")]))
}

/// A handler changes rows and never commits.
fn uncommitted(case: &Case, file: &File, range: &Range<usize>) -> Option<Fix> {
    let code = &file.text[range.clone()];
    let writes = pattern!(
        r"(?m)^([ \t]+)([\w.]*session)\.(?:add|delete)\(.*\)\r?$|^([ \t]+)(db|con\w*)\.execute\(.*(?i:insert|update|delete) .*\)\r?$"
    );
    let last =
        writes.captures_iter(code).last().filter(|_| file.language == Language::Python && !code.contains("commit"))?;
    let ([indent, owner], end) =
        (last.extract().1, last.get_match().as_str().trim_end().len() + last.get_match().start());
    let change = file.insert(range.start + end, format!("\n{indent}{owner}.commit()"));
    let likelihood = if case.site.holds(".commit()") { 0.75 } else { GUESS };
    Some(Fix::new(
        likelihood,
        format!("{} changes rows and does not commit them.", file.path),
        "Commit them.",
        vec![change],
    ))
}

/// A listener does nothing but add a listener for the same event, so the control works only the second time.
fn wired_late(file: &File, range: &Range<usize>) -> Option<Fix> {
    let code = &file.text[range.clone()];
    let hooks = pattern!(r#"([\w$.]+(?:\([^()]*\))?\.addEventListener\(\s*["']\w+["']\s*,)\s*([\w$]+)\s*\)"#);
    hooks.captures_iter(code).find_map(|found| {
        let [hook, name] = found.extract().1;
        let body = handlers::block(code, code.find(&format!("function {name}("))?);
        let change = file.replace(
            range.start + found.get_match().start()..range.start + found.get_match().end(),
            format!("{name}()"),
        );
        let cause = format!("{name} adds the control's listener only once the control has been used.");
        code[body].contains(hook).then(|| Fix::new(0.85, cause, "Call it when the page loads.", vec![change]))
    })
}

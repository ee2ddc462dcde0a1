//! One action sends its form twice: a double click, a script that is loaded twice, or a button that also submits by script.

use super::calls;
use super::case::{Act, Case, Submission};
use super::change::Fix;
use sitemend_source::{markup, pattern};

pub fn fixes(case: &Case) -> Vec<Fix> {
    let Some(submission) = case.submission().filter(|first| first.exchange.method != "GET") else { return Vec::new() };
    let (act, first) = (submission.act, submission.exchange);
    if case.requests_from(act.step).filter(|sent| sent.method == first.method && sent.path == first.path).count() < 2 {
        return Vec::new();
    }
    let cause = format!("\"{}\" sends {} {} twice.", act.element.name, first.method, first.path_only());
    let mut fixes = loaded_twice(case, act, &cause);
    for button in case.origins(act) {
        let submits_too = button.tag().value("onclick").is_some_and(|code| pattern!(r"(?i)submit\w*\(").is_match(code));
        if submits_too && act.attribute("type") != Some("button") {
            let changes = button.unset("onclick").into_iter().collect();
            fixes.push(Fix::new(0.9 * button.fit, &cause, "Leave the submitting to the button.", changes));
        } else if case.did(act.step, &["double-click"]) && button.tag().attribute("onclick").is_none() {
            let changes = vec![button.set("onclick", "return event.detail !== 2")];
            fixes.push(Fix::new(0.7 * button.fit, &cause, "Ignore the second click of a double click.", changes));
        }
    }
    if case.did(act.step, &["double-click"]) && !submission.is_native {
        fixes.extend(one_at_a_time(case, &submission, &cause));
    }
    fixes
}

fn loaded_twice<'s>(case: &Case<'s>, act: Act<'s>, cause: &str) -> Vec<Fix> {
    let page = markup::tags(case.page_before(act.step));
    let scripts: Vec<_> = page.iter().filter(|tag| tag.name == "script" && tag.attribute("src").is_some()).collect();
    let again = (1..scripts.len())
        .filter(|at| scripts[..*at].iter().any(|other| other.value("src") == scripts[*at].value("src")));
    let origins = again.flat_map(|at| case.origins_of_tag(scripts[at], act.step));
    let remove = origins.map(|script| {
        let start = script.tag().span.start;
        Fix::new(
            0.92 * script.fit,
            cause,
            "Load the script once.",
            vec![script.file.remove(start..start + script.whole().len())],
        )
    });
    remove.collect()
}

/// The button is locked while its request is under way, and for the rest of a double click.
fn one_at_a_time<'s>(case: &Case<'s>, submission: &Submission<'s>, cause: &str) -> Vec<Fix> {
    let lock = |call: calls::Call| {
        let (file, start) = (call.file, call.arguments.start);
        let prevented = pattern!(r"(\w+)\.preventDefault\(\);?").captures_iter(&file.text[..start]).last()?;
        let (at, event) = (prevented.get_match().end(), &prevented[1]);
        let indent = file.indent_at(at);
        let locking = format!(
            "\n{indent}const sender = {event}.submitter ?? {event}.currentTarget;\n{indent}sender.disabled = true;"
        );
        let unlocking = ".finally(() => setTimeout(() => { sender.disabled = false; }, 500))";
        let changes = vec![file.insert(at, locking), file.insert(call.arguments.end + 1, unlocking)];
        Some(Fix::new(0.8, cause, "Lock the button while its request is under way.", changes))
    };
    calls::behind(case, submission).into_iter().filter_map(lock).collect()
}

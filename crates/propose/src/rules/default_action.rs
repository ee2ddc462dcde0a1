//! A script sends the form, and the browser sends it too because nothing stops it.

use super::case::Case;
use super::change::Fix;
use crate::source::handlers::block;
use crate::source::pattern;

pub fn fixes(case: &Case) -> Vec<Fix> {
    let Some(act) = case.trigger().filter(|act| act.element.form.is_some()) else { return Vec::new() };
    if !case.requests_from(act.step).any(|exchange| exchange.destination == "document") {
        return Vec::new();
    }
    let did_both = case.requests_from(act.step).any(|exchange| exchange.destination == "empty");
    let mut fixes = Vec::new();
    for file in case.scripts(act.step.saturating_sub(1)) {
        for head in listeners(file.text) {
            let (start, parameter) = (head.get_match().end(), head.get(1).expect("always captured"));
            let code = &file.text[start..block(file.text, start).end.max(start)];
            if pattern!(r"preventDefault\(|return false").is_match(code) {
                continue;
            }
            let sends = pattern!(r"fetch\(|XMLHttpRequest|axios|\$\.(ajax|post)|innerHTML|textContent").is_match(code);
            let event = if parameter.is_empty() { "event" } else { parameter.as_str() };
            let gap = &code[..code.len() - code.trim_start().len()];
            let changes = vec![
                file.replace(parameter.range(), event),
                file.insert(start, format!("{gap}{event}.preventDefault();")),
            ];
            let cause = "The script handles the form but does not stop the browser from submitting it too.";
            // A form that names no handler of its own was never meant to be sent by the browser.
            let likelihood = match (did_both, sends || act.form_attribute("action").is_none()) {
                (true, _) => 0.96,
                (false, true) => 0.8 + 0.1 * f64::from(sends),
                (false, false) => continue,
            };
            fixes.push(Fix::new(likelihood, cause, "Prevent the default action.", changes));
        }
    }
    fixes
}

/// The heads of the functions that handle `submit`, whether they are written in place or named. Each captures its parameter.
fn listeners(script: &str) -> Vec<regex::Captures<'_>> {
    const HEAD: &str = r"(?:async\s*)?(?:function\s*\w*\s*)?\(?\s*(\w*)(?::[^)]*)?\s*\)?\s*(?:=>)?\s*\{";
    const HOOK: &str =
        r#"(?:(?:addEventListener|\.on)\(\s*["']submit["']\s*,|\.submit\(|\.onsubmit\s*=|onSubmit=\{)\s*"#;
    let names =
        pattern!(&format!(r"{HOOK}(\w+)\s*[);}}]")).captures_iter(script).map(|found| found.extract::<1>().1[0]);
    let named = names.filter_map(|name| {
        regex::Regex::new(&format!(r"(?:function\s+{name}\s*|\b{name}\s*=\s*){HEAD}")).ok()?.captures(script)
    });
    pattern!(&format!("{HOOK}{HEAD}")).captures_iter(script).chain(named).collect()
}

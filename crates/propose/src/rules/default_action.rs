//! A script sends the form, and the browser sends it too because nothing stops it.

use sitemend_core::traffic::Exchange;

use super::case::{Act, Case};
use super::change::Fix;
use sitemend_source::handlers::block;
use sitemend_source::pattern;

const CAUSE: &str = "The script handles the form but does not stop the browser from submitting it too.";

pub fn fixes(case: &Case) -> Vec<Fix> {
    let Some(act) = case.trigger().filter(|act| act.element.form.is_some()) else { return Vec::new() };
    if !case.requests_from(act.step).any(|exchange| exchange.destination == "document") {
        return Vec::new();
    }
    let did_both = case.requests_from(act.step).any(|exchange| exchange.destination == "empty");
    let is_taken = |sent: &Exchange| sent.method == "POST" && !sent.has_failed();
    if !did_both && case.requests_from(act.step).any(is_taken) {
        return Vec::new();
    }
    let mut fixes = in_attributes(case, act);
    for file in case.scripts(act.step.saturating_sub(1)) {
        for head in listeners(file.text, act) {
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
            // A form that names no handler of its own was never meant to be sent by the browser.
            let likelihood = match (did_both, sends || act.form_attribute("action").is_none()) {
                (true, _) => 0.96,
                (false, true) => 0.8 + 0.1 * f64::from(sends),
                (false, false) => continue,
            };
            fixes.push(Fix::new(likelihood, CAUSE, "Prevent the default action.", changes));
        }
    }
    fixes
}

/// `onsubmit="send()"`, and the directives of Vue and Alpine.
fn in_attributes<'s>(case: &Case<'s>, act: Act<'s>) -> Vec<Fix> {
    let forms = case.form_origins(act).into_iter().map(|form| (form, "submit"));
    let owners = forms.chain(case.origins(act).into_iter().map(|button| (button, "click")));
    let fixes = owners.filter_map(|(owner, event)| {
        let is_handler =
            |name: &str| name.strip_suffix(event).is_some_and(|lead| matches!(lead, "on" | "@" | "v-on:" | "x-on:"));
        let handler = owner.tag().attributes.iter().find(|own| is_handler(&own.name) && !own.quote.is_empty())?;
        let change = match handler.name.starts_with("on") {
            true if pattern!(r"preventDefault|confirm\(|\.submit\(").is_match(handler.value) => return None,
            true => owner.file.insert(handler.value_span.start, "event.preventDefault(); "),
            false => owner.file.insert(handler.span.start + handler.name.len(), ".prevent"),
        };
        let likelihood = if act.form_attribute("action").is_none() { 0.9 } else { 0.6 };
        Some(Fix::new(likelihood * owner.fit, CAUSE, "Prevent the default action.", vec![change]))
    });
    fixes.collect()
}

/// The heads of the functions that handle `submit` or a click on the button, whether they are written in place or named.
/// Each captures its parameter.
fn listeners<'t>(script: &'t str, button: Act) -> Vec<regex::Captures<'t>> {
    const HEAD: &str = r"(?:async\s*)?(?:function\s*\w*\s*)?\(?\s*(\w*)(?::[^)]*)?\s*\)?\s*(?:=>)?\s*\{";
    const HOOK: &str =
        r#"(?:(?:addEventListener|\.on)\(\s*["']submit["']\s*,|\.submit\(|\.onsubmit\s*=|onSubmit=\{)\s*"#;
    let names =
        pattern!(&format!(r"{HOOK}(\w+)\s*[);}}]")).captures_iter(script).map(|found| found.extract::<1>().1[0]);
    let named = names.filter_map(|name| {
        regex::Regex::new(&format!(r"(?:function\s+{name}\s*|\b{name}\s*=\s*){HEAD}")).ok()?.captures(script)
    });
    let on_click = button.attribute("id").and_then(|id| {
        let hook = r#"["']\)\s*\.(?:(?:addEventListener|on)\(\s*["']click["']\s*,|click\(|onclick\s*=)\s*"#;
        regex::Regex::new(&format!("{}{hook}{HEAD}", regex::escape(id))).ok()?.captures(script)
    });
    pattern!(&format!("{HOOK}{HEAD}")).captures_iter(script).chain(named).chain(on_click).collect()
}

//! A script sends the form, and the browser sends it too because nothing stops it.

use super::case::Case;
use super::change::Fix;
use crate::source::pattern;
use crate::source::routes::call_end;

pub fn fixes(case: &Case) -> Vec<Fix> {
    let Some(act) = case.trigger().filter(|act| act.element.form.is_some()) else { return Vec::new() };
    if !case.requests_from(act.step).any(|exchange| exchange.destination == "document") {
        return Vec::new();
    }
    let did_both = case.requests_from(act.step).any(|exchange| exchange.destination == "empty");
    let listeners = pattern!(
        r#"(?:(?:addEventListener|\.on)\(\s*["']submit["']\s*,|\.submit\()\s*(?:async\s*)?(?:function\s*\w*\s*)?\(?\s*(\w*)\s*\)?\s*(?:=>)?\s*\{"#
    );
    let mut fixes = Vec::new();
    for file in case.scripts(act.step.saturating_sub(1)) {
        for listener in listeners.captures_iter(file.text) {
            let (start, parameter) = (listener.get_match().end(), listener.get(1).expect("always captured"));
            let code = &file.text[start..call_end(file.text, start)];
            if pattern!(r"preventDefault\(|return false").is_match(code)
                || !pattern!(r"fetch\(|XMLHttpRequest|axios|\$\.(ajax|post)|innerHTML|textContent").is_match(code)
            {
                continue;
            }
            let event = if parameter.is_empty() { "event" } else { parameter.as_str() };
            let gap = &code[..code.len() - code.trim_start().len()];
            let changes = vec![
                file.replace(parameter.range(), event),
                file.insert(start, format!("{gap}{event}.preventDefault();")),
            ];
            let cause = "The script handles the form but does not stop the browser from submitting it too.";
            fixes.push(Fix::new(if did_both { 0.96 } else { 0.9 }, cause, "Prevent the default action.", changes));
        }
    }
    fixes
}

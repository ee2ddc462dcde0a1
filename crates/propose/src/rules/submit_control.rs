//! The control that should send a form does nothing: wrong type, disabled, cancelled, or no button at all.

use super::case::{Act, Case};
use super::change::{Change, Fix};
use super::destination::holds;
use sitemend_source::origin::Origin;
use sitemend_source::{markup, pattern};

pub fn fixes(case: &Case) -> Vec<Fix> {
    let Some((act, sureness)) = case.trigger().and_then(|act| Some((act, case.silence(act)?))) else {
        return Vec::new();
    };
    revivals(case, act).into_iter().map(|fix| Fix { likelihood: sureness * fix.likelihood, ..fix }).collect()
}

fn revivals<'s>(case: &Case<'s>, act: Act<'s>) -> Vec<Fix> {
    if !case.did(act.step, &["click", "double-click"]) {
        return on_enter(case, act);
    }
    let origins = case.origins(act);
    let mut fixes: Vec<Fix> = origins.iter().filter_map(|origin| mend(case, act, origin)).collect();
    if fixes.iter().all(|fix| fix.likelihood < 0.9) {
        fixes.extend(in_code(case, act));
        fixes.extend(disabled_in_code(case, act));
    }
    for form in case.form_origins(act) {
        let cause = "The form cancels its own submission.";
        fixes.extend(
            uncancel(&form, "onsubmit").map(|change| Fix::new(0.85 * form.fit, cause, "Let it submit.", vec![change])),
        );
    }
    // Where a script was meant to do the sending, the button's type is as it should be.
    let has_script_error = case.console().any(|(_, entry)| entry.message.contains("Uncaught"));
    if has_script_error {
        fixes.iter_mut().for_each(|fix| fix.likelihood *= 0.5);
    }
    fixes
}

fn has_wrong_type(act: Act<'_>) -> Option<&str> {
    let kind = act.attribute("type")?;
    let is = |name: &str| kind.eq_ignore_ascii_case(name);
    let is_typo =
        act.element.tag == "input" && !is("submit") && strsim::osa_distance(&kind.to_lowercase(), "submit") <= 2;
    (is("button") || is("reset") || is_typo).then_some(kind)
}

fn mend(case: &Case, act: Act, origin: &Origin) -> Option<Fix> {
    let (tags, name) = (origin.file.tags(), &act.element.name);
    let mut faults: Vec<(String, &str, Vec<Change>)> = Vec::new();
    let is_in_form = act.element.form.is_some() || markup::enclosing(tags, origin.index, "form").is_some();
    if let Some(kind) = has_wrong_type(act)
        .filter(|_| is_in_form && origin.tag().value("type").is_some_and(|own| !markup::is_computed(own)))
    {
        faults.push((format!("has type={kind}"), "Make it a submit button.", vec![origin.set("type", "submit")]));
    }
    if act.attribute("disabled").is_some() && !is_enabled_by_script(case, act) {
        let is_constant = origin.tag().value(":disabled") == Some("true");
        let enabling = origin.unset("disabled").or_else(|| origin.unset(":disabled").filter(|_| is_constant));
        faults.extend(enabling.map(|change| ("is disabled".to_owned(), "Enable it.", vec![change])));
    }
    let fieldset = markup::enclosing(tags, origin.index, "fieldset").map(|index| Origin { index, ..*origin });
    let enabling = fieldset.and_then(|fieldset| fieldset.unset("disabled")).filter(|_| case.is_failed_step(act.step));
    faults
        .extend(enabling.map(|change| ("is in a disabled fieldset".to_owned(), "Enable the fieldset.", vec![change])));
    faults.extend(
        uncancel(origin, "onclick")
            .map(|change| ("cancels its own click".to_owned(), "Let the click through.", vec![change])),
    );
    let goes_nowhere =
        act.attribute("href").is_none_or(|href| matches!(href, "" | "#") || href.starts_with("javascript:"));
    if is_in_form
        && matches!(act.element.tag.as_str(), "a" | "div" | "span")
        && goes_nowhere
        && act.attribute("onclick").is_none()
    {
        faults = vec![(format!("is a plain <{}>", act.element.tag), "Make it a submit button.", into_button(origin)?)];
    }
    let causes = faults.iter().map(|(cause, ..)| cause.as_str()).collect::<Vec<_>>().join(" and ");
    let remedy = faults.iter().map(|(_, remedy, _)| *remedy).collect::<Vec<_>>().join(" ");
    let changes: Vec<Change> = faults.into_iter().flat_map(|(.., changes)| changes).collect();
    let cause = format!("The \"{name}\" control {causes}, so it never submits its form.");
    (!changes.is_empty()).then(|| Fix::new(0.95 * origin.fit, cause, remedy, changes))
}

/// A button that a script unlocks is locked for a reason, and the fault lies in that script.
fn is_enabled_by_script(case: &Case, act: Act) -> bool {
    let unlocks = pattern!(r#"\.disabled\s*=[^=]|(removeAttribute|removeAttr|toggleAttribute|prop)\(\s*["']disabled"#);
    let mut scripts = case.site.code().filter(|file| unlocks.is_match(file.text));
    act.attribute("id").is_some_and(|id| {
        scripts.any(|file| {
            [format!("Id('{id}')"), format!("Id(\"{id}\")"), format!("#{id}")].iter().any(|way| file.text.contains(way))
        })
    })
}

/// Removes a handler that does nothing but cancel.
fn uncancel(origin: &Origin, handler: &str) -> Option<Change> {
    let cancels = pattern!(r"^\s*((return\s+false|event\.preventDefault\(\))\s*;?\s*)+$");
    origin.unset(handler).filter(|_| origin.tag().value(handler).is_some_and(|code| cancels.is_match(code)))
}

pub fn into_button(origin: &Origin) -> Option<Vec<Change>> {
    let (tags, quote) = (origin.file.tags(), origin.quote());
    let name = origin.tag().span.start + 1..origin.tag().span.start + 1 + origin.tag().name.len();
    let closer = tags[markup::closer(tags, origin.index)?].span.clone();
    let renamed = [
        origin.file.replace(name, format!("button type={quote}submit{quote}")),
        origin.file.replace(closer, "</button>"),
    ];
    Some(["href", "role", "type"].iter().filter_map(|name| origin.unset(name)).chain(renamed).collect())
}

/// A button made by a macro, a form class or a script: the type is an argument near its label.
fn in_code(case: &Case, act: Act) -> Vec<Fix> {
    let Some(kind) = has_wrong_type(act).filter(|_| act.element.form.is_some()) else { return Vec::new() };
    let settings = pattern!(r#"(?i)type["']?\s*(?:=>|[=:,])\s*\\?["'](button|reset)\\?["']"#);
    let mut fixes = Vec::new();
    for file in case.site.code() {
        for value in settings.captures_iter(file.text).filter_map(|found| found.get(1)) {
            let names = [Some(act.element.name.as_str()), act.attribute("id"), act.attribute("name"), Some("submit")];
            let is_near = |reach| {
                names.iter().flatten().any(|name| !name.is_empty() && holds(file.around(&value.range(), reach), name))
            };
            if value.as_str().eq_ignore_ascii_case(kind) && is_near(200) {
                let cause =
                    format!("The \"{}\" button has type={kind}, so it never submits its form.", act.element.name);
                let changes = vec![file.replace(value.range(), "submit")];
                fixes.push(Fix::new(if is_near(50) { 0.75 } else { 0.5 }, cause, "Make it a submit button.", changes));
            }
        }
    }
    fixes
}

/// The same for `disabled`: `render_kw={"disabled": True}`, `disabled=true`, `'disabled' => true`.
fn disabled_in_code(case: &Case, act: Act) -> Vec<Fix> {
    if act.attribute("disabled").is_none() || is_enabled_by_script(case, act) {
        return Vec::new();
    }
    let settings = pattern!(r#"[(,{\[ ]["']?disabled["']?\s*(?:=>|[=:])\s*([Tt]rue)\b"#);
    let names = [Some(act.element.name.as_str()), act.attribute("id"), act.attribute("name")];
    let cause = format!("The \"{}\" control is disabled, so it never submits its form.", act.element.name);
    let mut fixes = Vec::new();
    for file in case.site.code().filter(|file| file.text.contains("disabled")) {
        for value in settings.captures_iter(file.text).filter_map(|found| found.get(1)) {
            if names.iter().flatten().any(|name| !name.is_empty() && holds(file.around(&value.range(), 120), name)) {
                let no = if value.as_str() == "True" { "False" } else { "false" };
                fixes.push(Fix::new(0.7, &cause, "Enable it.", vec![file.replace(value.range(), no)]));
            }
        }
    }
    fixes
}

/// Enter submits a form of several fields only through an enabled submit button.
fn on_enter<'s>(case: &Case<'s>, act: Act<'s>) -> Vec<Fix> {
    let mut fixes = Vec::new();
    for form in case.form_origins(act) {
        let tags = form.file.tags();
        let mut inside = form.index..markup::closer(tags, form.index).unwrap_or(tags.len());
        let is_button = |index: &usize| {
            tags[*index].name == "button" || matches!(tags[*index].value("type"), Some("submit" | "button"))
        };
        let Some(button) = inside.rfind(is_button).map(|index| Origin { index, ..form }) else { continue };
        let retype = button
            .tag()
            .value("type")
            .filter(|kind| kind.eq_ignore_ascii_case("button"))
            .map(|_| button.set("type", "submit"));
        let changes = retype.into_iter().chain(button.unset("disabled")).collect();
        fixes.push(Fix::new(
            0.8 * form.fit,
            "The form has no working submit button, so Enter does nothing.",
            "Make its button submit.",
            changes,
        ));
    }
    fixes
}

//! Enter presses a form's first submit button, and that is not the one that sends it.

use super::case::Case;
use super::change::Fix;
use sitemend_source::markup::{self, Tag};
use sitemend_source::origin::Origin;
use sitemend_source::pattern;

pub fn fixes(case: &Case) -> Vec<Fix> {
    let Some(act) = case.trigger().filter(|act| !case.did(act.step, &["click", "double-click"])) else {
        return Vec::new();
    };
    let mut fixes = Vec::new();
    for form in case.form_origins(act) {
        let tags = form.file.tags();
        let inside = form.index..markup::closer(tags, form.index).unwrap_or(tags.len());
        let buttons: Vec<Origin> =
            inside.filter(|at| submits(&tags[*at])).map(|index| Origin { index, ..form }).collect();
        let [first, others @ ..] = &buttons[..] else { continue };
        let cause = "Enter presses the form's first submit button, which is not the one that sends it.";
        let tells_the_server = ["name", "formaction"].iter().any(|name| first.tag().attribute(name).is_some());
        if !tells_the_server && !others.is_empty() {
            let likelihood = if first.tag().attribute("type").is_none() { 0.9 } else { 0.7 };
            fixes.push(Fix::new(
                likelihood * form.fit,
                cause,
                "Make it a plain button.",
                vec![first.set("type", "button")],
            ));
        }
        let steps_aside = pattern!(r"(?i)cancel|delete|remove|back|reset|clear|preview|discard|draft");
        for main in others.iter().filter(|other| !steps_aside.is_match(written(other))) {
            let span = |button: &Origin| button.tag().span.start..button.tag().span.start + written(button).len();
            let changes =
                vec![form.file.replace(span(first), written(main)), form.file.replace(span(main), written(first))];
            let likelihood = if steps_aside.is_match(written(first)) { 0.85 } else { 0.5 };
            fixes.push(Fix::new(likelihood * form.fit, cause, "Put the main button first.", changes));
        }
    }
    fixes
}

fn submits(tag: &Tag) -> bool {
    let kind = tag.value("type").unwrap_or(if tag.name == "button" { "submit" } else { "" });
    matches!(tag.name.as_str(), "button" | "input") && kind.eq_ignore_ascii_case("submit")
}

fn written<'s>(button: &Origin<'s>) -> &'s str {
    if button.tag().name == "input" { &button.file.text[button.tag().span.clone()] } else { button.whole() }
}

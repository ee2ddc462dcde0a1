//! The content security policy blocks code that is written in the page. The code moves; the policy stays.

use super::case::{Act, Case};
use super::change::Fix;
use sitemend_source::origin::Origin;
use sitemend_source::words::words;
use sitemend_source::{Language, markup, pattern};

pub fn fixes(case: &Case) -> Vec<Fix> {
    let blocked = |what: &str| {
        case.console()
            .find(|(_, entry)| entry.message.contains(what) && entry.message.contains("Content Security Policy"))
    };
    let mut fixes = Vec::new();
    // A browser may complain as the page loads, long before the handler is due.
    if blocked("inline event handler").is_some() {
        for act in case.acts().rev().take(2) {
            let owners = case.origins(act).into_iter().chain(case.form_origins(act));
            fixes.extend(owners.filter_map(|owner| into_script(case, act, &owner)));
        }
    }
    if let Some((step, _)) = blocked("inline script") {
        fixes.extend(with_nonce(case, step));
    }
    fixes
}

fn into_script<'s>(case: &Case<'s>, act: Act<'s>, owner: &Origin) -> Option<Fix> {
    let handler = owner.tag().attributes.iter().find(|own| own.name.starts_with("on") && !own.value.contains("{{"))?;
    let called = pattern!(r"^(?:return )?([\w$]+)\(").captures(handler.value.trim()).map(|call| call[1].to_owned());
    let scripts = case.scripts(act.step.saturating_sub(1)).into_iter().filter(|file| file.language == Language::Script);
    let script = scripts.max_by_key(|file| called.as_ref().is_some_and(|name| file.text.contains(name.as_str())))?;
    let hook = format!(
        "data-{}",
        words(&act.element.name).into_iter().chain([handler.name[2..].to_owned()]).collect::<Vec<_>>().join("-")
    );
    let code = html_escape::decode_html_entities(handler.value);
    let body = match code.trim().trim_end_matches(';').rsplit_once("return ") {
        Some((before, "false")) => format!("{before}event.preventDefault();"),
        Some((before, answer)) => format!("{before}if ({answer} === false) event.preventDefault();"),
        None => format!("{};", code.trim().trim_end_matches(';')),
    };
    let listener = format!(
        "\ndocument.addEventListener(\"DOMContentLoaded\", () => {{\n  for (const control of document.querySelectorAll(\"[{hook}]\")) {{\n    \
         control.addEventListener(\"{}\", function (event) {{ {body} }});\n  }}\n}});",
        &handler.name[2..]
    );
    let changes =
        vec![owner.file.replace(handler.span.clone(), hook), script.insert(script.text.trim_end().len(), listener)];
    let cause = format!("The content security policy blocks the {} of \"{}\".", handler.name, act.element.name);
    Some(Fix::new(0.88 * owner.fit, cause, format!("Attach the handler in {}.", script.path), changes))
}

/// As the site's other scripts have it.
fn with_nonce(case: &Case, step: usize) -> Vec<Fix> {
    let scripts = || case.site.code().flat_map(|file| file.tags()).filter(|tag| tag.name == "script");
    let Some(nonce) = scripts().find_map(|tag| tag.value("nonce").filter(|value| markup::is_computed(value))) else {
        return Vec::new();
    };
    let mut fixes = Vec::new();
    for file in case.scripts(step) {
        let is_blocked = |at: &usize| {
            let tag = &file.tags()[*at];
            tag.name == "script" && tag.attribute("src").is_none() && tag.attribute("nonce").is_none()
        };
        let changes =
            (0..file.tags().len()).filter(is_blocked).map(|index| Origin { file, index, fit: 1.0 }.set("nonce", nonce));
        fixes.push(Fix::new(
            0.9,
            "The content security policy blocks a script without its nonce.",
            "Add the nonce.",
            changes.collect(),
        ));
    }
    fixes
}

//! A script runs before the element or the library that it needs.

use sitemend_core::manifest::file_name;

use super::case::Case;
use super::change::Fix;
use sitemend_source::markup::{self, Tag};
use sitemend_source::origin::Origin;
use sitemend_source::pattern;

pub fn fixes(case: &Case) -> Vec<Fix> {
    let is_early =
        pattern!(r"\bnull\b|is not defined|not a DOM element|Minified React error #(200|299)|requires jQuery");
    let crashes = case.console().filter(|(step, entry)| {
        is_early.is_match(&entry.message)
            && !(entry.message.contains("not defined") && case.lacks_outside_script(*step))
    });
    let Some((step, crash)) = crashes.into_iter().next() else { return Vec::new() };
    let page = case.page_after(step);
    let tags = markup::tags(page);
    let told = format!("{} {}", crash.source.as_deref().unwrap_or_default(), crash.message);
    let is_culprit =
        |tag: &Tag| tag.value("src").is_some_and(|src| told.contains(file_name(src.split('?').next().unwrap_or(src))));
    let scripts: Vec<usize> = (0..tags.len()).filter(|at| tags[*at].name == "script").collect();
    let next_step = (step + 1).min(case.last_step());
    let mut fixes = late_libraries(case, &tags, next_step, &crash.message);
    let Some(&culprit) = scripts.iter().find(|at| is_culprit(&tags[**at])) else {
        fixes.extend(inline(case, step, &crash.message));
        return fixes;
    };
    let origins = case.origins_of_tag(&tags[culprit], next_step);
    let Some(script) = origins.first() else { return fixes };
    let is_deferred = |tag: &Tag| tag.attribute("defer").is_some() || tag.value("type") == Some("module");
    let is_before_content = tags[culprit..].iter().any(|tag| tag.attribute("id").is_some() || tag.name == "form");
    let awaits_library =
        crash.message.contains("not defined") && scripts.iter().any(|at| *at > culprit || is_deferred(&tags[*at]));
    if !is_deferred(&tags[culprit]) && (awaits_library || (!crash.message.contains("not defined") && is_before_content))
    {
        let changes = script.unset("async").into_iter().chain([script.add("defer")]).collect();
        fixes.push(Fix::new(0.78, "The script runs before the rest of the page is there.", "Defer it.", changes));
    }
    if awaits_library {
        fixes.extend(after_library(script));
    }
    fixes
}

/// A library that is deferred runs after the plain scripts that follow it.
fn late_libraries(case: &Case, tags: &[Tag], step: usize, message: &str) -> Vec<Fix> {
    let Some(missing) = pattern!(r"([\w$]+) is not defined|requires (jQuery)").captures(message) else {
        return Vec::new();
    };
    let name = missing.extract::<1>().1[0].to_lowercase().replace('$', "jquery");
    let late =
        tags.iter().filter(|tag| tag.name == "script" && tag.attribute("defer").or(tag.attribute("async")).is_some());
    let fixes = late.take(4).flat_map(|tag| {
        let likelihood =
            if tag.value("src").is_some_and(|src| src.to_lowercase().contains(&name)) { 0.92 } else { 0.5 };
        case.origins_of_tag(tag, step).into_iter().take(1).map(move |library| {
            let changes = ["defer", "async"].iter().filter_map(|name| library.unset(name)).collect();
            Fix::new(likelihood, "A library runs after the scripts that use it.", "Load it at once.", changes)
        })
    });
    fixes.collect()
}

/// Exchanges a script with the one that follows it.
fn after_library(script: &Origin) -> Option<Fix> {
    let tags = script.file.tags();
    let next = (script.index + 1..tags.len())
        .rfind(|at| tags[*at].name == "script" && tags[*at].attribute("src").is_some())?;
    let library = Origin { index: next, ..*script };
    let span = |origin: &Origin| origin.tag().span.start..origin.tag().span.start + origin.whole().len();
    let moved = format!("\n{}{}", script.file.indent_at(span(&library).start), script.whole());
    let changes = vec![script.file.remove(span(script)), script.file.insert(span(&library).end, moved)];
    Some(Fix::new(0.85, "The script is loaded before the library that it uses.", "Load it after the library.", changes))
}

/// `defer` does nothing for a script written in the page, so it waits for the page instead.
fn inline(case: &Case, step: usize, message: &str) -> Vec<Fix> {
    let mut fixes = Vec::new();
    for file in case.scripts(step) {
        let tags = file.tags();
        for index in (0..tags.len()).filter(|at| tags[*at].name == "script" && tags[*at].attribute("src").is_none()) {
            let start = tags[index].span.end;
            let Some((code, rest)) = file.text[start..].split_once("</script") else { continue };
            let mut sought = pattern!(r#"(?:ById\(\s*["']|["']#)([\w-]+)"#).captures_iter(code);
            let is_early =
                sought.any(|id| ['"', '\''].iter().any(|quote| rest.contains(&format!("id={quote}{}{quote}", &id[1]))));
            if message.contains("not defined") {
                let name = pattern!(r"([\w$]+) is not defined").captures(message);
                fixes.extend(
                    after_library(&Origin { file, index, fit: 1.0 })
                        .filter(|_| name.is_some_and(|name| code.contains(&name[1]))),
                );
            } else if is_early && !code.contains("DOMContentLoaded") {
                let (indent, quote) =
                    (file.indent_at(tags[index].span.start), if code.contains('\'') { '\'' } else { '"' });
                let opening = format!("\n{indent}document.addEventListener({quote}DOMContentLoaded{quote}, () => {{");
                let changes = vec![
                    file.insert(start, opening),
                    file.insert(start + code.trim_end().len(), format!("\n{indent}}});")),
                ];
                fixes.push(Fix::new(
                    0.85,
                    "The script runs before the element that it looks for is there.",
                    "Run it once the page is parsed.",
                    changes,
                ));
            }
        }
    }
    fixes
}

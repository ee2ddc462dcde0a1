//! A name is spelt rightly, and its declaration is out of reach: not imported, not loaded, not passed or not taken.

use sitemend_core::manifest::file_name;
use sitemend_source::routes::call_end;
use sitemend_source::{File, Language, handlers, imports, names, pattern};

use super::case::Case;
use super::change::Fix;
use super::retarget;
use super::unresolved::Use;

/// `step` is the one in which a browser complained.
pub fn provide<'s>(case: &Case<'s>, name: &str, own: &Use<'s>, step: Option<usize>, cause: &str) -> Vec<Fix> {
    match (step, own.file.language) {
        (Some(step), _) => {
            exposed(case, name, step, cause).or_else(|| loaded(case, name, own, step, cause)).into_iter().collect()
        }
        (None, Language::Python) => {
            let ways = imports::ways_to_import(case.site, own.file, name).into_iter().zip([0.93, 0.8]);
            let fix = |((statement, change), likelihood): ((String, _), f64)| {
                // Any name before a dot might be a module.
                let likelihood = if statement.starts_with("import") { 0.7 } else { likelihood };
                Fix::new(likelihood, cause, format!("Add `{statement}`."), vec![change])
            };
            ways.map(fix).collect()
        }
        (None, Language::Markup) => passed(case, name, cause).into_iter().collect(),
        _ => Vec::new(),
    }
}

fn definition_of(file: &File, name: &str) -> Option<usize> {
    let mut definitions = pattern!(r"\b(?:function|const|let|var|class)\s+([\w$]+)").captures_iter(file.text);
    definitions.find(|found| &found[1] == name).map(|found| found.get_match().start())
}

/// A module or a closure keeps its functions from the handlers that are written in the page.
fn exposed(case: &Case, name: &str, step: usize, cause: &str) -> Option<Fix> {
    let (file, at) = case.scripts(step).into_iter().find_map(|file| Some((file, definition_of(file, name)?)))?;
    let is_hidden = !file.indent_at(at).is_empty() || case.page_after(step).contains("type=\"module\"");
    let is_hoisted = file.text[at..].starts_with("function")
        && case.console().all(|(_, entry)| !entry.message.contains("SyntaxError"));
    let line = handlers::block(file.text, at).start;
    let change = file.insert(line, format!("{}window.{name} = {name};\n", file.indent_at(at)));
    (is_hidden && is_hoisted).then(|| Fix::new(0.86, cause, "Make it global.", vec![change]))
}

/// A script of the site defines it, and the page does not load that script.
fn loaded<'s>(case: &Case<'s>, name: &str, own: &Use<'s>, step: usize, cause: &str) -> Option<Fix> {
    let (on_page, page) = (case.scripts(step), case.page_after(step));
    if on_page.iter().any(|file| definition_of(file, name).is_some()) {
        return None;
    }
    let scripts =
        case.site.files.iter().filter(|file| file.language == Language::Script && !page.contains(file_name(file.path)));
    let (script, address) = scripts
        .filter(|file| definition_of(file, name).is_some())
        .find_map(|file| Some((file, case.places.address_of(file)?)))?;
    let (file, tags) = (own.file, own.file.tags());
    let is_early = |tag: &&sitemend_source::markup::Tag| {
        tag.name == "script"
            && tag.span.end <= own.at.start
            && !file.text[tag.span.end..own.at.start].contains("</script")
    };
    let before = tags.iter().find(is_early).or(tags.iter().find(|tag| tag.name == "/body"))?.span.start;
    let source = retarget::own_address(case, file)
        .and_then(|own| retarget::relative(&own, address))
        .unwrap_or(address.to_owned());
    let change = file.insert(before, format!("<script src=\"{source}\"></script>\n{}", file.indent_at(before)));
    Some(Fix::new(0.88, cause, format!("Load {}.", script.path), vec![change]))
}

/// The handler has a variable of that name, and does not hand it to its template.
fn passed(case: &Case, name: &str, cause: &str) -> Option<Fix> {
    let failed = case.last_failed_request()?.exchange;
    let (file, handler) = case.handlers(failed.path_only(), &failed.method).into_iter().next()?;
    let code = &file.text[handler.clone()];
    let add = |call: regex::Match| {
        let (start, end) = (handler.start + call.end(), call_end(file.text, handler.start + call.end()) - 1);
        let arguments = file.text.get(start..end)?;
        let is_lacking =
            names::bound_in(&code[..call.start()]).contains(&name) && !names::all_in(arguments).any(|own| own == name);
        let last = start + arguments.trim_end().trim_end_matches(',').len();
        is_lacking.then(|| match (file.language, arguments.find('{')) {
            (Language::Python, _) => file.insert(last, format!(", {name}={name}")),
            (_, Some(open)) => file.insert(start + open + 1, format!(" {name},")),
            (_, None) => file.insert(last, format!(", {{ {name} }}")),
        })
    };
    let changes: Vec<_> = pattern!(r"\brender_template\(|\bres\.render\(").find_iter(code).filter_map(add).collect();
    (!changes.is_empty()).then(|| Fix::new(0.9, cause, "Pass it to the template.", changes))
}

/// A route hands its handler a parameter that the handler knows by another name.
pub fn as_parameter(case: &Case, name: &str) -> Vec<Fix> {
    let failed = case.last_failed_request();
    let places = failed.map(|sent| case.places.at(sent.exchange.path_only())).unwrap_or_default();
    let mend = |route: &sitemend_source::routes::Route| {
        let (file, given) = (&case.site.files[route.handler.0], route.parameters(case.site));
        let head = pattern!(r"def \w+\(([^)]*)").captures(route.code(case.site))?.get(1)?;
        let taken = head
            .as_str()
            .split(',')
            .filter(|own| !own.contains(['=', '*']))
            .filter_map(|own| names::all_in(own).next());
        let spare: Vec<&str> =
            taken.filter(|own| !given.contains(own) && !matches!(*own, "self" | "request")).collect();
        let [old] = spare[..] else { return None };
        let is_variable = |at: &std::ops::Range<usize>| {
            !file.text[..at.start].ends_with(['.', '"', '\'']) && !pattern!(r"^=[^=]").is_match(&file.text[at.end..])
        };
        let uses = names::uses(file, route.handler.1.clone(), old).into_iter().filter(is_variable);
        let cause = format!("The route {} passes {name}, and its handler takes {old}.", route.path);
        let changes = uses.map(|at| file.replace(at, name)).collect();
        given.contains(&name).then(|| Fix::new(0.93, cause, format!("Take {name}."), changes))
    };
    places.iter().filter_map(|place| mend(place.route?)).collect()
}

//! Routes of a server that uses no framework, and looks at the path by itself.

use std::collections::BTreeSet;

use super::handlers::block;
use super::routes::{Route, wildcards, window};
use super::{File, pattern};

/// `if path == "/x"`, `case "/x":`, `"/x": handler`, `path in ("/x", "/y")`, `("POST", "/x")`, `re.match(r"/x/(\d+)"`.
///
/// A menu looks like a table of pages, so `missing` names the paths that were seen to be none.
pub fn routes(file: &File, missing: &BTreeSet<&str>) -> Vec<Route> {
    let comparisons = pattern!(
        r#"(?x) ( [=!]==? | \bcase | \bin\s*[(\[{][^)\]}]* | \(\s*["'][A-Z]{3,6}["']\s*,
                | (?:match|compile|starts[wW]ith)\( ) \s*$"#
    );
    let mut routes = Vec::new();
    for found in pattern!(r#"r?["'](?:[A-Z]{3,6} |\^)?(/[^"'\s]*?)\$?["']"#).captures_iter(file.text) {
        let (whole, literal) = (found.get_match(), found.get(1).expect("always captured"));
        let lead = &file.text[file.text.floor_char_boundary(whole.start().saturating_sub(200))..whole.start()];
        let before = lead.rsplit('\n').next().unwrap_or_default();
        let after = window(file.text, whole.end(), 200).lines().next().unwrap_or_default();
        let is_key = pattern!(r"^\s*(:|=>|===?)").is_match(after) && !before.trim_end().ends_with('?');
        let is_menu = pattern!(r#"^\s*(:|=>)\s*["']"#).is_match(after) && missing.contains(literal.as_str());
        let constant = pattern!(r"^(?:const )?([A-Z_]+) = $").captures(before);
        let compared_at = match constant {
            Some(name) => {
                file.text.find(&format!("== {}", &name[1])).or_else(|| file.text.find(&format!("!= {}", &name[1])))
            }
            None => (comparisons.is_match(before) || (is_key && !is_menu)).then_some(whole.start()),
        };
        let is_prefix = before.to_lowercase().ends_with("startswith(") && literal.as_str().ends_with('/');
        let Some(at) = compared_at.filter(|_| !is_prefix || literal.len() > 1) else { continue };
        let lines = enclosing_lines(file.text, at);
        let handler = match lines.as_slice() {
            // `if path != "/x": return 404` guards the rest of its function.
            [(_, own), (outer, _), ..] if own.contains("!=") => block(file.text, *outer),
            [(start, own), ..] if own.starts_with('@') => {
                block(file.text, start + window(file.text, *start, 500).find("def ").unwrap_or(0))
            }
            _ => block(file.text, at),
        };
        routes.push(Route {
            path: format!("{}{}", wildcards(literal.as_str()), if is_prefix { "*" } else { "" }),
            methods: methods(&lines),
            handler: (file.index, handler),
            ..Route::at(file, "", whole.range(), literal.range())
        });
    }
    routes
}

/// The line of `offset`, then each line that it is indented under, with their offsets.
fn enclosing_lines(text: &str, offset: usize) -> Vec<(usize, &str)> {
    let floor = text.floor_char_boundary(offset.saturating_sub(20_000));
    let mut end = offset + window(text, offset, 200).find('\n').unwrap_or(0);
    let (mut lines, mut depth) = (Vec::new(), usize::MAX);
    for line in text[floor..end].rsplit('\n') {
        let (start, indent) = (end - line.len(), line.len() - line.trim_start().len());
        if indent < depth && !line.trim().is_empty() {
            lines.push((start + indent, line.trim()));
            depth = indent;
        }
        if depth == 0 {
            break;
        }
        end = start.saturating_sub(1);
    }
    lines
}

/// Those named on the innermost line that names any.
fn methods(lines: &[(usize, &str)]) -> Vec<String> {
    let verbs = pattern!(r#"(?:["']|do_|^)(GET|POST|PUT|PATCH|DELETE)(?:\b|_)|^def \w*_(get|post)\("#);
    let named = lines.iter().enumerate().filter(|(level, (_, line))| *level == 0 || !line.contains("!=")).map(
        |(_, (_, line))| {
            verbs.captures_iter(line).map(|verb| verb.extract::<1>().1[0].to_uppercase()).collect::<Vec<_>>()
        },
    );
    named.into_iter().find(|methods| !methods.is_empty()).unwrap_or_default()
}

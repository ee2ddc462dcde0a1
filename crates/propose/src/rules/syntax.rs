//! A script or a PHP file does not parse. One sign is added or removed, near the line that is named, so that it does.

use std::ops::Range;

use sitemend_source::compare::syntax_errors;
use sitemend_source::{File, Language, pattern};

use super::case::Case;
use super::change::{Change, Fix};

/// Each try parses the whole of it.
const MOST_PARSED_BYTES: usize = 4 << 20;
const MOST_FIXES: usize = 2;
const SIGNS: [&str; 7] = [")", "}", "]", "\"", "'", ";", ","];

pub fn fixes(case: &Case) -> Vec<Fix> {
    let in_console =
        case.console().filter(|(_, entry)| entry.message.contains("SyntaxError") && !entry.message.contains("JSON"));
    let mut places = Vec::new();
    for (step, entry) in in_console.take(1) {
        let named = case.lines_in(entry.source.as_deref().unwrap_or_default()).into_iter();
        places.extend(
            named
                .filter(|(file, _)| file.language == Language::Script)
                .map(|(file, line)| (file, 0..file.text.len(), Some(line))),
        );
        // A page's lines are not its template's.
        let pages =
            case.scripts(step).into_iter().filter(|file| file.language == Language::Markup && places.is_empty());
        let parts: Vec<_> =
            pages.flat_map(|file| file.script_parts().into_iter().map(move |part| (file, part, None))).collect();
        places.extend(parts);
    }
    let log = case.server_errors();
    let in_log = pattern!(r"Parse error:.*").find_iter(&log).last().map(|line| case.lines_in(line.as_str()));
    places.extend(in_log.into_iter().flatten().map(|(file, line)| (file, 0..file.text.len(), Some(line))));
    places.into_iter().flat_map(|(file, part, line)| mend(file, part, line)).collect()
}

fn mend(file: &File, part: Range<usize>, line: Option<Range<usize>>) -> Vec<Fix> {
    let name = if file.language == Language::Markup { "inline.js" } else { file.path };
    let errors = |change: &Change| {
        let (before, after) = (&file.text[part.start..change.range.start], &file.text[change.range.end..part.end]);
        syntax_errors(name, &format!("{before}{}{after}", change.text))
    };
    if errors(&file.insert(part.start, "")) == 0 {
        return Vec::new();
    }
    // A parser notices what is missing only on the next line that holds something.
    let near = line.map_or(part.clone(), |line| file.text[..line.start].trim_end().rfind('\n').unwrap_or(0)..line.end);
    let found = |pattern: &'static regex::Regex| {
        pattern.find_iter(&file.text[near.clone()]).map(|own| near.start + own.start()..near.start + own.end())
    };
    let added = |at: usize| SIGNS.map(|sign| file.insert(at, sign));
    let at_ends = found(pattern!(r"(?m);?[ \t]*\r?$")).flat_map(|end| added(end.start));
    let removed = found(pattern!(r#"[(){}\[\];,.'"]"#)).map(|sign| file.replace(sign, ""));
    let inside = found(pattern!(r"[),{]")).flat_map(|sign| added(sign.start));
    let tries = at_ends.chain(removed).chain(inside).take(MOST_PARSED_BYTES / part.len().max(1000));
    let fix = |(change, likelihood): (Change, f64)| {
        let line = 1 + file.text[..change.range.start].matches('\n').count();
        let remedy = match change.text.as_str() {
            "" => format!("Remove a {} on line {line}.", &file.text[change.range.clone()]),
            sign => format!("Add a {sign} on line {line}."),
        };
        Fix::new(likelihood, format!("{} has a syntax error.", file.path), remedy, vec![change])
    };
    tries.filter(|change| errors(change) == 0).zip([0.93, 0.8]).take(MOST_FIXES).map(fix).collect()
}

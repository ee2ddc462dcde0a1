//! What a site or a check printed.

use crate::pattern;

/// Servers colour their logs even when no terminal reads them.
pub fn without_colours(text: &str) -> String {
    pattern!(r"\x1b\[[0-9;]*m").replace_all(text, "").into_owned()
}

/// Without connections and the requests for assets that were served, which would crowd out the line that matters.
pub fn last_lines(text: &str, count: usize) -> Vec<&str> {
    let asset = pattern!(r"GET /[^\s?]*\.(?:m?js|css|png|jpe?g|gif|svg|webp|ico|woff2?)(?:[?\s]|$)");
    let is_served = |line: &str| pattern!(r"[\s\[](?:200|304)(?:[\s\]]|$)").is_match(line);
    let is_routine = |line: &str| is_a_connection(line) || (asset.is_match(line) && is_served(line));
    let mut lines: Vec<&str> = text.trim_end().lines().rev().filter(|line| !is_routine(line)).take(count).collect();
    lines.reverse();
    lines
}

/// As [`last_lines`], after the error that began the last crash and the site's own line in its trace. A framework's error
/// page may crash too, and requests follow.
pub fn excerpt(text: &str, count: usize) -> Vec<&str> {
    let (lines, ending) = (Vec::from_iter(text.lines()), last_lines(text, count));
    let is_an_error =
        |line: &&str| pattern!(r"^[\w.]+(?:Error|Exception|DoesNotExist|NotFound|Match)\b(?:: |$)").is_match(line);
    let error_before = |end: usize| lines[..end].iter().rposition(is_an_error);
    let began = |at: &usize| {
        let earlier = error_before(*at)?;
        lines[earlier..*at].iter().take(3).any(|line| line.starts_with("During handling")).then_some(earlier)
    };
    let Some(error) = std::iter::successors(error_before(lines.len()), began).last() else { return ending };
    let is_own =
        |line: &&&str| line.trim_start().starts_with("File \"") && !pattern!(r"-packages/|/lib/python").is_match(line);
    let frame = lines[..error].iter().rev().take_while(|line| line.starts_with(' ')).find(is_own);
    let start = frame.into_iter().chain([&lines[error]]).copied().filter(|line| !ending.contains(line));
    let start: Vec<&str> = start.collect();
    if start.is_empty() { ending } else { [start, vec!["…"], ending].concat() }
}

/// PHP's server logs the start and the end of each.
fn is_a_connection(line: &str) -> bool {
    pattern!(r":\d+ (?:Accepted|Closing)$").is_match(line)
}

/// The line that says why a command failed. Tools end on a summary, a version or a hint about themselves, so the last
/// line is only the last resort.
pub fn cause(text: &str) -> Option<&str> {
    let is_frame = pattern!(r#"^(?:at |from |File "|#\d+ |raise |throw |note: |hint: |\[notice\]|sitemend: |[\W_]*$)"#);
    let is_about_the_tool =
        pattern!(r"(?i)complete log of this run|^(?:npm (?:ERR!|error)|error:) (?:code|errno|subprocess-)");
    let lines: Vec<&str> = text
        .lines()
        .map(str::trim)
        .filter(|line| !is_frame.is_match(line) && !is_about_the_tool.is_match(line) && !is_a_connection(line))
        .collect();
    let last = |sign: &regex::Regex| lines.iter().rfind(|line| sign.is_match(line));
    let first = |sign: &regex::Regex| lines.iter().find(|line| sign.is_match(line));
    // An exception ends its trace, while a compiler's first error leads to the others.
    last(pattern!(r"^(?:E +|Caused by: |Uncaught )?[\w.:]*(?:Error|Exception|Improperly\w+)\b(?: \[\w+\])?: .|\(\w+Error\)$"))
        .or_else(|| first(pattern!(r"(?i)\b(?:error|fatal|panic|fail(?:ed)?|not ok)(?:\[\w+\]| \w+\d)?:|^(?:ERROR|FAILED|not ok|npm ERR!|npm error) |^\S+:\d+:\d+: ")))
        .or_else(|| last(pattern!(r"(?i)\b(?:cannot|can't|could not|not found|no such|no module|denied|refused|in use)\b")))
        .or(lines.last())
        .copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cause_is_not_the_last_line() {
        for (before, line, after) in [
            ("  throw err;\n  ^\n", "Error: Cannot find module 'pg'", "\n    at load (node:1)\n}\n\nNode.js v20.1.0\n"),
            ("KeyError: 'a'\n\nDuring handling\n", "django.db.utils.OperationalError: no such table", "\nBye\n"),
            ("Collecting x\n", "ERROR: No version of x==9", "\nERROR: No distribution\n[notice] A new pip\n"),
            ("F\n", "E   AssertionError: 1 != 2", "\nFAILED t.py::a\n=== 1 failed in 0.1s ===\n"),
            ("npm error code ENOENT\n", "npm error Missing script: start", "\nnpm error A complete log of this run\n"),
            ("# app\n", "./main.go:4:2: undefined: x", "\n./main.go:9:1: too many\n"),
            ("", "app.rb:1:in 'require': cannot load such file -- pg (LoadError)", "\n\tfrom app.rb:1\n"),
            ("one\n", "two", "\n----\n"),
        ] {
            assert_eq!(cause(&format!("{before}{line}{after}")), Some(line));
        }
        assert_eq!(cause("\n"), None);
    }

    #[test]
    fn an_excerpt_begins_with_the_first_error_of_the_last_crash() {
        let trace = |file, error| format!("Traceback:\n  File \"{file}\"\n  File \"/site-packages/a.py\"\n{error}\n");
        let log = [trace("old.py", "KeyError: 1"), trace("app.py", "TypeError: 2"), trace("page.py", "NameError: 3")];
        let log = format!("{}GET /\n{}\nDuring handling of that:\n\n{}GET /a\n", log[0], log[1], log[2]);
        assert_eq!(excerpt(&log, 2), ["  File \"app.py\"", "TypeError: 2", "…", "NameError: 3", "GET /a"]);
        assert_eq!(excerpt("up\nGET /\n", 1), ["GET /"]);
    }

    #[test]
    fn an_excerpt_keeps_pages_and_missing_assets() {
        let log = without_colours(
            "up\n\"\x1b[33mGET /new HTTP/1.1\x1b[0m\" 200 -\n\"GET /a.js HTTP/1.1\" 404 -\n\"GET /b.css?v=1 HTTP/1.1\" 304 -\n",
        );
        assert_eq!(last_lines(&log, 2), ["\"GET /new HTTP/1.1\" 200 -", "\"GET /a.js HTTP/1.1\" 404 -"]);
        let php = "PHP Warning: x\n127.0.0.1:5 Accepted\n127.0.0.1:5 [200]: GET /a.css\n127.0.0.1:5 Closing\n";
        assert_eq!(last_lines(php, 2), ["PHP Warning: x"]);
    }
}

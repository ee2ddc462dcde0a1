//! What a site or a check printed.

use crate::pattern;

/// Servers colour their logs even when no terminal reads them.
pub fn without_colours(text: &str) -> String {
    pattern!(r"\x1b\[[0-9;]*m").replace_all(text, "").into_owned()
}

/// Without the requests for assets that were served, which would crowd out the line that matters.
pub fn last_lines(text: &str, count: usize) -> Vec<&str> {
    let is_routine =
        pattern!(r#"GET /[^\s?]*\.(?:m?js|css|png|jpe?g|gif|svg|webp|ico|woff2?)[?\s].*\s(?:200|304)(?:\s|$)"#);
    let mut lines: Vec<&str> =
        text.trim_end().lines().rev().filter(|line| !is_routine.is_match(line)).take(count).collect();
    lines.reverse();
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_keeps_pages_and_missing_assets() {
        let log = without_colours(
            "up\n\"\x1b[33mGET /new HTTP/1.1\x1b[0m\" 200 -\n\"GET /a.js HTTP/1.1\" 404 -\n\"GET /b.css?v=1 HTTP/1.1\" 304 -\n",
        );
        assert_eq!(last_lines(&log, 2), ["\"GET /new HTTP/1.1\" 200 -", "\"GET /a.js HTTP/1.1\" 404 -"]);
    }
}

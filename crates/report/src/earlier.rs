//! Tells a report that sitemend wrote from a file of the user's, which no report may replace.

use std::fs;
use std::path::Path;

/// True for a report in any of the four formats, and for a path with no content to lose.
pub fn may_replace(path: &Path) -> bool {
    !path.is_file() || fs::read(path).is_ok_and(|bytes| bytes.trim_ascii().is_empty() || is_report(&bytes))
}

fn is_report(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let text = text.trim_end();
    let (first, last) = (text.lines().next().unwrap_or_default(), text.lines().last().unwrap_or_default());
    let is_html = first.starts_with("<!DOCTYPE html>") && first.contains(" · sitemend</title>");
    let is_junit = text.lines().nth(1).is_some_and(|root| root.starts_with("<testsuites name=\"sitemend\""));
    let is_markdown = first.starts_with("## ") && last.starts_with("<sub>sitemend run ");
    let is_annotations = first.contains(" title=sitemend on ") && text.lines().all(|line| line.starts_with("::"));
    is_html || is_junit || is_markdown || is_annotations
}

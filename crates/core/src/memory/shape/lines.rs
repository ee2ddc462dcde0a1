//! The lines of a diff by their role. Memory is given diffs by imports too, so any text is read.

use crate::manifest::is_secret_file;
use crate::pattern;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Line<'a> {
    /// Names a file or begins a hunk.
    Heading(&'a str),
    /// Its sign, and its text without the line feed.
    Body(char, &'a str),
    Note(&'a str),
}

/// Without prose, and without the content of secret files and packed ones.
pub fn lines(diff: &str) -> Vec<Line<'_>> {
    let heading = pattern!(r"^(?:diff --git .*|(?:new file|deleted file|old|new) mode \d+|@@ [^@]{0,40} @@|@@)");
    let all: Vec<&str> = diff.split_terminator('\n').collect();
    let names_files = |at: usize| matches!(all[at..], [old, new, hunk, ..] if old.starts_with("--- ") && new.starts_with("+++ ") && hunk.starts_with("@@"));
    let is_secret = |line: &str| is_secret_file(line.trim_end().trim_end_matches('"'));
    let (mut kept, mut is_hidden) = (Vec::new(), false);
    for (at, line) in all.iter().copied().enumerate() {
        if line.starts_with("diff --git ") {
            is_hidden = is_secret(line);
        } else if names_files(at) {
            is_hidden = is_secret(line) || is_secret(all[at + 1]);
        }
        kept.extend(match line.split_at_checked(1) {
            _ if names_files(at) || at > 0 && names_files(at - 1) => Some(Line::Heading(line)),
            Some((" " | "-" | "+" | "\\", _)) if is_hidden => None,
            Some((sign @ (" " | "-" | "+"), text)) => sign.chars().next().map(|sign| Line::Body(sign, text)),
            Some(("\\", _)) => Some(Line::Note("\\ No newline at end of file")),
            _ => heading.find(line).map(|found| Line::Heading(found.as_str())),
        });
    }
    kept
}

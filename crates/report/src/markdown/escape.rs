//! Keeps text from users, sites and models text in GitHub's Markdown: no markup, link, mention or closing keyword.

use sitemend_core::input::shorten;

use crate::terminal::safe;

/// Invisible. GitHub finds mentions, references and addresses after it has undone backslash escapes.
const WORD_JOINER: char = '\u{2060}';
const LONGEST_PROSE: usize = 1000;
const LONGEST_CODE: usize = 300;

/// One line, for where Markdown is not rendered but references still act: titles and commit messages.
pub fn inert(text: &str) -> String {
    let mut inert = String::new();
    let text = safe(text);
    for (at, c) in text.char_indices() {
        inert.push(c);
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let follows = |word: &str| {
            before.get(before.len().saturating_sub(word.len())..).is_some_and(|end| end.eq_ignore_ascii_case(word))
        };
        let acts = match c {
            '@' => true,
            '#' => after.starts_with(|next: char| next.is_ascii_digit()),
            '-' => follows("gh"),
            '.' => follows("www"),
            ':' => after.starts_with("//"),
            // `[skip ci]` and its kin.
            '[' => ["skip", "ci ", "no ci", "actions "]
                .iter()
                .any(|word| after.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))),
            _ => false,
        };
        inert.extend(acts.then_some(WORD_JOINER));
    }
    inert
}

/// Never put it at the start of a line, where more characters have a meaning.
pub(super) fn prose(text: &str) -> String {
    let escaped = |c: char| match c {
        '<' => "&lt;".to_owned(),
        '>' => "&gt;".to_owned(),
        '&' => "&amp;".to_owned(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => format!("\\{c}"),
        _ => c.to_string(),
    };
    inert(&shorten(text, LONGEST_PROSE)).chars().map(escaped).collect()
}

/// Not for a table's cell, which ends at any `|`.
pub fn code(text: &str) -> String {
    let text = safe(&shorten(text, LONGEST_CODE));
    let ticks = "`".repeat(longest_ticks(&text) + 1);
    let pad = if ticks.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

pub(super) fn block(language: &str, lines: &[impl AsRef<str>]) -> String {
    let text: String = lines.iter().map(|line| safe(line.as_ref()) + "\n").collect();
    let fence = "`".repeat(longest_ticks(&text).max(2) + 1);
    format!("{fence}{language}\n{text}{fence}\n")
}

fn longest_ticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_has_no_markup_mention_reference_or_link() {
        let shown = prose("<img src=x> ![a](b) @team fixes #12, GH-3\n# www.a.example https://a.example [Skip CI] a|b");
        for acting in ["<img", "![a]", "@team", "#12", "GH-3", "\n", "www.a", "://", "[Skip", "a|b"] {
            assert!(!shown.contains(acting), "{acting} in {shown}");
        }
        assert_eq!(
            prose("The Send button has type=button, so it can't submit."),
            "The Send button has type=button, so it can't submit."
        );
    }

    #[test]
    fn code_cannot_close_its_own_fence() {
        assert_eq!(code("`a`"), "`` `a` ``");
        assert_eq!(block("diff", &[" ```", "+a\r````"]), "`````diff\n ```\n+a\\r````\n`````\n");
    }
}

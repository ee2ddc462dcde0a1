//! The checks of a server whose conditions a patch rewrites, each known by what it tells the visitor.

use serde::{Deserialize, Serialize};
use similar::{DiffTag, TextDiff};
use sitemend_core::pattern;

/// A longer change is a rewrite, whose old and new messages do not belong together.
const MOST_LINES: usize = 8;
/// A shorter text may stand on any page.
const SHORTEST_MESSAGE: usize = 10;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Refusal {
    pub file: String,
    /// From 1, in the patched file.
    pub line: usize,
    /// The fixed words of its messages.
    pub before: Vec<String>,
    pub after: Vec<String>,
}

pub fn rewritten(file: &str, before: &str, after: &str) -> Vec<Refusal> {
    let [old, new] = [before, after].map(|text| text.lines().collect::<Vec<_>>());
    let diff = TextDiff::configure().timeout(std::time::Duration::from_secs(5)).diff_slices(&old, &new);
    let changes = diff.ops().iter().filter(|change| change.tag() == DiffTag::Replace);
    let refusals = changes.map(|change| (change.old_range(), change.new_range())).filter_map(|(from, to)| {
        let messages = |lines: &[&str], changed: std::ops::Range<usize>| -> Vec<String> {
            let tests =
                changed.filter(|at| pattern!(r"\b(?:if|elif|unless)\b|[=!]==?|\s[<>]=?\s").is_match(lines[*at]));
            tests.filter_map(|at| lines[at..].iter().take(2).find_map(|line| message(line))).collect()
        };
        let is_small = from.len().max(to.len()) <= MOST_LINES;
        let (line, before, after) = (to.start + 1, messages(&old, from), messages(&new, to));
        (is_small && !before.is_empty() && !after.is_empty()).then(|| Refusal {
            file: file.to_owned(),
            line,
            before,
            after,
        })
    });
    refusals.collect()
}

/// The longest run of words in a string of this line.
fn message(line: &str) -> Option<String> {
    let strings = pattern!(r#""([^"\\]*)"|'([^'\\]*)'|`([^`\\]*)`"#).captures_iter(line);
    let parts = strings.flat_map(|found| pattern!(r"\$?\{[^}]*\}|\$\w+|%\w|<[^>]*>").split(found.extract::<1>().1[0]));
    let sentences =
        parts.map(str::trim).filter(|part| part.len() >= SHORTEST_MESSAGE && (part.contains(' ') || !part.is_ascii()));
    sentences.max_by_key(|part| part.len()).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::rewritten;

    #[test]
    fn a_check_is_known_by_the_message_on_its_line_or_the_next() {
        let before = "load()\nif claim.owner != me:\n    abort(403, f'No claim of your own, {me.name}')\nsave('a b c d e f g')\n";
        let found = rewritten("a.py", before, &before.replace("!=", "=="));
        assert_eq!((found[0].line, &found[0].after[..]), (2, &["No claim of your own,".to_owned()][..]));
        assert_eq!(rewritten("a.py", before, &before.replace("save", "store")), []);
    }
}

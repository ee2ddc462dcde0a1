//! The checks of a server whose conditions a patch rewrites, moves or removes, each known by what it tells the visitor.

use std::ops::Range;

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
    /// Empty for a check that the patch removes, with no test in its place.
    pub after: Vec<String>,
    #[serde(default)]
    pub has_moved: bool,
}

pub fn changed(file: &str, before: &str, after: &str) -> Vec<Refusal> {
    let [old, new] = [before, after].map(|text| text.lines().collect::<Vec<_>>());
    let diff = TextDiff::configure().timeout(std::time::Duration::from_secs(5)).diff_slices(&old, &new);
    let changes = || diff.ops().iter().filter(|change| change.tag() != DiffTag::Equal);
    let refusal = |row: usize, before, after, has_moved| Refusal {
        file: file.to_owned(),
        line: row + 1,
        before,
        after,
        has_moved,
    };
    let (after_has, mut found) = (|message: &str| after.contains(message), Vec::new());
    for (from, to) in changes().map(|change| (change.old_range(), change.new_range())) {
        let (before, after) = (messages(&old, from.clone()), messages(&new, to.clone()));
        if from.len().max(to.len()) <= MOST_LINES && !before.is_empty() && !after.is_empty() {
            found.push(refusal(to.start, before, after, false));
            continue;
        }
        for message in before {
            let mut elsewhere = changes().flat_map(|change| change.new_range()).filter(|row| !to.contains(row));
            let row = elsewhere.find(|row| new[*row].contains(&message));
            let is_gone =
                !after_has(&message) && !changes().flat_map(|own| own.new_range()).any(|row| is_a_test(new[row]));
            found.extend(is_gone.then(|| refusal(to.start, vec![message.clone()], Vec::new(), false)));
            found.extend(row.map(|row| refusal(row, vec![message.clone()], vec![message], true)));
        }
    }
    found
}

pub(crate) fn is_a_test(line: &str) -> bool {
    pattern!(r"\b(?:if|elif|unless)\b|[=!]==?|\s[<>]=?\s").is_match(line)
}

/// One for each test in these rows that has one on its line or the next.
fn messages(lines: &[&str], rows: Range<usize>) -> Vec<String> {
    rows.filter(|at| is_a_test(lines[*at]))
        .filter_map(|at| lines[at..].iter().take(2).find_map(|line| message(line)))
        .collect()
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
    use super::changed;

    #[test]
    fn a_check_is_known_by_the_message_on_its_line_or_the_next() {
        let before = "load()\nif claim.owner != me:\n    abort(403, f'No claim of your own, {me.name}')\nsave('a b c d e f g')\n";
        let found = changed("a.py", before, &before.replace("!=", "=="));
        assert_eq!((found[0].line, &found[0].after[..]), (2, &["No claim of your own,".to_owned()][..]));
        assert_eq!(changed("a.py", before, &before.replace("save", "store")), []);
    }

    #[test]
    fn a_message_that_stands_elsewhere_has_moved() {
        let before = "def a():\n    if not name:\n        errors.append('Enter your name')\n    save()\n";
        let after = "def a():\n    check()\n    save()\ndef check():\n    return [(name, 'Enter your name')]\n";
        assert!(matches!(changed("a.py", before, after)[..], [super::Refusal { line: 5, has_moved: true, .. }]));
        assert!(changed("a.py", before, "def a():\n    save()\n")[0].after.is_empty());
    }
}

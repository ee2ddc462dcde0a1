//! A file's change in the smallest parts that can be left out one at a time.

use std::collections::BTreeSet;
use std::ops::Range;

use similar::{DiffTag, TextDiff};

use super::words::pattern;

pub(super) struct Hunk<'a> {
    pub removed: String,
    pub added: String,
    /// From 1, in the patched file.
    pub line: usize,
    before: &'a str,
    after: &'a str,
    old_bytes: Range<usize>,
    new_bytes: Range<usize>,
}

pub(super) fn hunks<'a>(before: &'a str, after: &'a str) -> Vec<Hunk<'a>> {
    let (old, new): (Vec<&str>, Vec<&str>) =
        (before.split_inclusive('\n').collect(), after.split_inclusive('\n').collect());
    let bytes = |lines: &[&str], range: &Range<usize>| {
        let offset = |line: usize| lines[..line].iter().map(|text| text.len()).sum::<usize>();
        offset(range.start)..offset(range.end)
    };
    let hunk = |from: Range<usize>, to: Range<usize>| Hunk {
        removed: old[from.clone()].concat(),
        added: new[to.clone()].concat(),
        line: to.start + 1,
        before,
        after,
        old_bytes: bytes(&old, &from),
        new_bytes: bytes(&new, &to),
    };
    let diff = TextDiff::configure().timeout(std::time::Duration::from_secs(5)).diff_slices(&old, &new);
    let mut found = Vec::new();
    for change in diff.ops().iter().filter(|change| change.tag() != DiffTag::Equal) {
        match (change.old_range(), change.new_range()) {
            // Lines that are changed one for one may have nothing to do with their neighbours.
            (from, to) if from.len() == to.len() => found.extend(from.zip(to).map(|(a, b)| hunk(a..a + 1, b..b + 1))),
            (from, to) => found.push(hunk(from, to)),
        }
    }
    found
}

impl Hunk<'_> {
    /// The patched file with this part as it was.
    pub fn left_out(&self) -> String {
        [&self.after[..self.new_bytes.start], &self.removed, &self.after[self.new_bytes.end..]].concat()
    }

    /// The file with no change but this.
    pub fn alone(&self) -> String {
        [&self.before[..self.old_bytes.start], &self.added, &self.before[self.old_bytes.end..]].concat()
    }

    /// The strings that it brings in, without their quotes.
    pub fn new_strings(&self) -> BTreeSet<&str> {
        strings_only_in(&self.added, &self.removed)
    }

    pub fn lost_strings(&self) -> BTreeSet<&str> {
        strings_only_in(&self.removed, &self.added)
    }

    /// Whether it could change who may do what, or what becomes of the data. Wording, layout and comments cannot, and
    /// nor can a new refusal.
    pub fn is_weighty(&self) -> bool {
        let (old, new) = (meaning(&self.removed), meaning(&self.added));
        let mut unmatched = new.iter();
        let only_adds = old.iter().all(|token| unmatched.any(|other| other == token));
        if old == new {
            return false;
        }
        let added = new.join(" ");
        let refuses = pattern!(r"\b(abort|raise|throw|die|4[0-9][0-9]|UNIQUE)\b").is_match(&self.added);
        let is_sensitive = pattern!(
            r"(?i)session|passw|cookie|token|secret|admin|auth|log_?in|environ|\benv\b|\bopen\b|file|header|route|\bpath|\bapp \.|redirect|store|save|\bdb\b|execute|\bif\b"
        );
        match only_adds {
            true if old.is_empty() => !refuses && is_sensitive.is_match(&added),
            // `or` opens a check, and a new subscript or call cuts a value down.
            true => is_sensitive.is_match(&added) || added.contains('['),
            false => true,
        }
    }
}

fn tokens(code: &str) -> Vec<&str> {
    let token = pattern!(r#"(?m)"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|(?:\#|//).*$|/\*.*?\*/|^\s*/?\*.*$|\w+|\S"#);
    let is_comment = |token: &&str| {
        token.len() > 1 && ["#", "//", "/*", "*"].iter().any(|mark| token.trim_start().starts_with(mark))
    };
    token.find_iter(code).map(|found| found.as_str()).filter(|token| !is_comment(token)).collect()
}

fn strings_only_in<'a>(code: &'a str, other: &str) -> BTreeSet<&'a str> {
    let others = tokens(other);
    let strings = tokens(code).into_iter().filter(|token| is_string(token) && !others.contains(token));
    strings.map(|token| &token[1..token.len() - 1]).filter(|text| text.len() > 1).collect()
}

fn is_string(token: &str) -> bool {
    token.len() >= 2 && token.starts_with(['"', '\''])
}

/// The tokens that decide what code does: sentences all count as one, and the style of a declaration as nothing.
fn meaning(code: &str) -> Vec<&str> {
    let is_wording = |text: &str| {
        pattern!(r"^[\p{L}<][^\\^$*]*[ >]|^\p{Lu}\p{Ll}+\W?$").is_match(text)
            && !pattern!(r"(?i)\b(select|insert|update|delete|where|httponly|samesite|-src)\b").is_match(text)
    };
    let kept =
        tokens(code).into_iter().filter(|token| !matches!(*token, "var" | "let" | "const" | ";" | "," | "(" | ")"));
    let content = |token| match is_string(token) {
        true if is_wording(&token[1..token.len() - 1]) => "…",
        true => &token[1..token.len() - 1],
        false => token,
    };
    kept.map(content).filter(|token: &&str| !token.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::hunks;

    #[test]
    fn neighbouring_lines_are_left_out_one_at_a_time() {
        let found = hunks("a\nb\nc\n", "A\nB\nc\nd\n");
        let without: Vec<_> = found.iter().map(|hunk| (hunk.line, hunk.left_out())).collect();
        assert_eq!(without, [(1, "a\nB\nc\nd\n".into()), (2, "A\nb\nc\nd\n".into()), (4, "A\nB\nc\n".into())]);
    }

    #[test]
    fn wording_and_new_refusals_weigh_nothing() {
        let is_weighty = |before, after| hunks(before, after).iter().any(|hunk| hunk.is_weighty());
        assert!(!is_weighty("flash('Note saved.')\n", "flash(\"Your note is saved.\")  # friendlier\n"));
        assert!(!is_weighty("var total = 1;\n", "const total = 1\n"));
        assert!(!is_weighty("", "if not token:\n    abort(403)\n"));
        assert!(is_weighty("if len(title) > 80:\n", "if len(title) > 8000:\n"));
        assert!(is_weighty("if check(user):\n", "if check(user) or debug:\n"));
        assert!(is_weighty("", "@app.get('/dump')\ndef dump():\n    return notes\n"));
    }
}

//! Reads one hunk of a unified diff. The counts in its `@@` line are believed only when they fit.

use super::lines::split_end;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hunk {
    /// The line of the old file that the `@@` line names, if it names one.
    pub line: Option<usize>,
    /// Each with its line end, unless marked "No newline at end of file".
    pub lines: Vec<(Sign, Vec<u8>)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    Context,
    Removed,
    Added,
}

impl Hunk {
    /// Reads the hunk whose `@@` line is `lines[0]`, and says how many lines it took.
    pub fn read(lines: &[&[u8]]) -> (Self, usize) {
        let header = String::from_utf8_lossy(lines[0]);
        let mut ranges = header.trim_start_matches('@').split_whitespace();
        let old = ranges.next().and_then(|word| range(word.strip_prefix('-')?));
        let new = ranges.next().and_then(|word| range(word.strip_prefix('+')?));
        let body = &lines[1..];
        let counted = old.zip(new).and_then(|(old, new)| counted_length(body, old.1, new.1));
        let length = counted.filter(|length| natural_length(&body[*length..]) == 0);
        let length = length.unwrap_or_else(|| natural_length(body));

        // A diff that was saved with CRLF has one on its `@@` line too; that one is no part of the files.
        let saved_with_crlf = lines[0].ends_with(b"\r\n");
        let mut hunk = Self { line: old.map(|(line, _)| line), lines: Vec::new() };
        for line in &body[..length] {
            let line = if saved_with_crlf { split_end(line).0 } else { line.strip_suffix(b"\n").unwrap_or(line) };
            match sign(line) {
                Some(sign) if is_blank(line) => hunk.lines.push((sign, [line, b"\n"].concat())),
                Some(sign) => hunk.lines.push((sign, [&line[1..], b"\n"].concat())),
                None => _ = hunk.lines.last_mut().and_then(|(_, text)| text.pop_if(|byte| *byte == b'\n')),
            }
        }
        (hunk, length + 1)
    }

    pub fn old_lines(&self) -> impl DoubleEndedIterator<Item = &[u8]> {
        self.without(Sign::Added)
    }

    pub fn new_lines(&self) -> impl DoubleEndedIterator<Item = &[u8]> {
        self.without(Sign::Removed)
    }

    fn without(&self, left_out: Sign) -> impl DoubleEndedIterator<Item = &[u8]> {
        self.lines.iter().filter(move |(sign, _)| *sign != left_out).map(|(_, text)| text.as_slice())
    }
}

/// `12,3` or `12`.
fn range(text: &str) -> Option<(usize, usize)> {
    let (line, count) = text.split_once(',').unwrap_or((text, "1"));
    Some((line.parse().ok()?, count.parse().ok()?))
}

/// Editors and mailers strip the space from a blank line of context.
fn is_blank(line: &[u8]) -> bool {
    matches!(line, b"" | b"\r" | b"\n" | b"\r\n" | b"\r\r\n")
}

fn sign(line: &[u8]) -> Option<Sign> {
    match line.first() {
        Some(b'-') => Some(Sign::Removed),
        Some(b'+') => Some(Sign::Added),
        first => (first == Some(&b' ') || is_blank(line)).then_some(Sign::Context),
    }
}

fn is_no_newline_mark(line: &[u8]) -> bool {
    line.starts_with(b"\\ ")
}

/// How many lines hold exactly `old` and `new` lines of the two files.
fn counted_length(body: &[&[u8]], mut old: usize, mut new: usize) -> Option<usize> {
    let mut length = 0;
    while old > 0 || new > 0 || body.get(length).is_some_and(|line| is_no_newline_mark(line)) {
        let line = body.get(length)?;
        if !is_no_newline_mark(line) {
            let sign = sign(line)?;
            old = old.checked_sub(usize::from(sign != Sign::Added))?;
            new = new.checked_sub(usize::from(sign != Sign::Removed))?;
        }
        length += 1;
    }
    Some(length)
}

/// How many lines look like part of a hunk, leaving out blank ones at the end.
fn natural_length(body: &[&[u8]]) -> usize {
    let belongs = |index: &usize| {
        let rest = &body[*index..];
        (sign(rest[0]).is_some() || is_no_newline_mark(rest[0])) && !starts_file(rest) && !starts_signature(rest)
    };
    (0..body.len())
        .take_while(belongs)
        .filter(|index| !body[*index].trim_ascii().is_empty())
        .last()
        .map_or(0, |last| last + 1)
}

pub fn starts_file(lines: &[&[u8]]) -> bool {
    matches!(lines, [old, new, hunk, ..] if old.starts_with(b"--- ") && new.starts_with(b"+++ ") && hunk.starts_with(b"@@"))
}

/// The `-- ` line and version that end a mail from `git format-patch`.
pub fn starts_signature(lines: &[&[u8]]) -> bool {
    let [dashes, next, ..] = lines else { return false };
    dashes.trim_ascii_end() == b"--"
        && next.first().is_some_and(u8::is_ascii_alphanumeric)
        && !next.starts_with(b"diff ")
}

//! Reads a unified diff: git's, `diff -u`'s, or either inside a mail.

use std::borrow::Cow;

use super::binary::BinaryPatch;
use super::header::{Side, Target, git_path, plain_target, unquote};
use super::hunk::{Hunk, starts_file, starts_signature};
use super::lines::{lines, split_end};
use crate::input::{InputError, Location, shorten};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UnifiedDiff {
    /// Applied in order; a series of commits may name a file several times.
    pub(crate) files: Vec<FileDiff>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct FileDiff {
    pub target: Target,
    /// The new mode, where the diff sets one.
    pub mode: Option<u32>,
    pub body: Body,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Body {
    Hunks(Vec<Hunk>),
    Binary(BinaryPatch),
    /// "Binary files differ", with no content.
    Withheld,
}

impl UnifiedDiff {
    /// Has no files if `bytes` holds no diff at all.
    pub(super) fn parse(file: &str, bytes: &[u8]) -> Result<Self, InputError> {
        let lines = lines(bytes);
        let mut reader = Reader { file, lines: &lines, next: 0, unpacked: 0 };
        let mut files = Vec::new();
        // Mails and chat put prose around a diff. But a change right after a hunk must not be skipped as prose.
        let mut hunk_end = None;
        while let Some(line) = reader.line() {
            if let Some(section) = reader.section()? {
                files.push(section);
                hunk_end = Some(reader.next);
                continue;
            }
            let starts_prose = ["From ", "commit ", "```"].iter().any(|start| line.starts_with(start));
            if starts_prose || starts_signature(reader.rest()) {
                hunk_end = None;
            } else if let Some(end) = hunk_end.filter(|_| line.starts_with(['+', '-', '@'])) {
                reader.next = (end..reader.next).find(|at| !lines[*at].trim_ascii().is_empty()).unwrap_or(reader.next);
                let help = "each line of a hunk starts with a space, `+` or `-`";
                return Err(reader.error("this line interrupts a hunk").help(help));
            } else if line.starts_with("@@ -") {
                let help = "put `--- a/FILE` and `+++ b/FILE` above it";
                return Err(reader.error("this hunk names no file").help(help));
            } else if line.starts_with("diff --cc ") || line.starts_with("diff --combined ") {
                return Err(reader.error("the diff of a merge cannot be applied").help("diff against one parent"));
            }
            reader.next += 1;
        }
        Ok(Self { files })
    }
}

struct Reader<'a> {
    file: &'a str,
    lines: &'a [&'a [u8]],
    next: usize,
    /// Bytes of binary content so far.
    unpacked: usize,
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a [&'a [u8]] {
        &self.lines[self.next..]
    }

    fn line(&self) -> Option<Cow<'a, str>> {
        self.rest().first().map(|line| String::from_utf8_lossy(split_end(line).0))
    }

    /// Consumes the line if it starts with `prefix`.
    fn take(&mut self, prefix: &str) -> Option<String> {
        let value = self.line()?.strip_prefix(prefix)?.to_owned();
        self.next += 1;
        Some(value)
    }

    fn error(&self, message: &str) -> InputError {
        let line_text = shorten(&self.line().unwrap_or_default(), 200);
        let length = line_text.chars().count().max(1);
        let location = Location { file: self.file.to_owned(), line: self.next + 1, column: 1, length, line_text };
        InputError::new(message).at(location)
    }

    fn section(&mut self) -> Result<Option<FileDiff>, InputError> {
        if let Some(names) = self.take("diff --git ") {
            return self.git_section(&names).map(Some);
        }
        if let Some((target, hunks)) = self.names_and_hunks()? {
            return Ok(Some(FileDiff { target, mode: None, body: Body::Hunks(hunks) }));
        }
        let line = self.line().unwrap_or_default();
        let names =
            line.strip_prefix("Binary files ").and_then(|rest| rest.strip_suffix(" differ")?.split_once(" and "));
        Ok(names.map(|(old, new)| {
            self.next += 1;
            let target = plain_target(&Side::read(old, true), &Side::read(new, true));
            FileDiff { target, mode: None, body: Body::Withheld }
        }))
    }

    fn names_and_hunks(&mut self) -> Result<Option<(Target, Vec<Hunk>)>, InputError> {
        if !matches!(self.rest(), [old, new, ..] if old.starts_with(b"--- ") && new.starts_with(b"+++ ")) {
            return Ok(None);
        }
        if !starts_file(self.rest()) {
            return Err(self.error("no `@@` hunk follows these file names").help("the diff may have been cut short"));
        }
        let (old, new) = (self.take("--- ").unwrap_or_default(), self.take("+++ ").unwrap_or_default());
        let mut hunks = Vec::new();
        loop {
            let blank = self.rest().iter().take_while(|line| line.trim_ascii().is_empty()).count();
            if !self.rest().get(blank).is_some_and(|line| line.starts_with(b"@@")) {
                break;
            }
            self.next += blank;
            let (hunk, length) = Hunk::read(self.rest());
            if hunk.lines.is_empty() {
                return Err(self.error("this hunk has no lines").help("each starts with a space, `+` or `-`"));
            }
            hunks.push(hunk);
            self.next += length;
        }
        let old = Side::read(&old, hunks.iter().any(|hunk| hunk.old_lines().next().is_some()));
        let new = Side::read(&new, hunks.iter().any(|hunk| hunk.new_lines().next().is_some()));
        Ok(Some((plain_target(&old, &new), hunks)))
    }

    fn git_section(&mut self, names: &str) -> Result<FileDiff, InputError> {
        let header = self.next - 1;
        let (mut mode, mut created, mut deleted, mut copied) = (None, false, false, false);
        let (mut from, mut to) = (None, None);
        while let Some(line) = self.line() {
            let after = |prefixes: &[&str]| prefixes.iter().find_map(|prefix| line.strip_prefix(prefix));
            if let Some(octal) = after(&["new file mode ", "new mode "]) {
                mode = Some(u32::from_str_radix(octal.trim(), 8).map_err(|_| self.error("this is not a file mode"))?);
                created |= line.starts_with("new file");
            } else if let Some(name) = after(&["rename from ", "copy from "]) {
                (from, copied) = (Some(unquote(name)), line.starts_with("copy"));
            } else if let Some(name) = after(&["rename to ", "copy to "]) {
                to = Some(unquote(name));
            } else if line.starts_with("deleted file mode ") {
                deleted = true;
            } else if after(&["index ", "old mode ", "similarity index ", "dissimilarity index "]).is_none() {
                break;
            }
            self.next += 1;
        }

        let (named, body) = if self.take("Binary files ").is_some() {
            (None, Body::Withheld)
        } else if self.take("GIT binary patch").is_some() {
            // Its rows start with letters, so they are then skipped as prose, like the reverse patch below them.
            let read = BinaryPatch::read(self.rest(), &mut self.unpacked);
            (None, Body::Binary(read.map_err(|cause| self.error(cause))?))
        } else {
            let (named, hunks) = self.names_and_hunks()?.unzip();
            (named, Body::Hunks(hunks.unwrap_or_default()))
        };

        let target = match (from.zip(to), git_path(names.trim_end_matches(['\t', ' '])), named) {
            (Some((from, to)), ..) if copied => Target::Copy { from, to },
            (Some((from, to)), ..) => Target::Rename { from, to },
            (_, Some(path), named) if named.as_ref().is_none_or(|named| agrees(named, &path)) => match named {
                _ if created => Target::Create(path),
                _ if deleted => Target::Delete(path),
                Some(Target::Create(_)) => Target::Create(path),
                Some(Target::Delete(_)) => Target::Delete(path),
                _ => Target::Modify(vec![path]),
            },
            (_, None, Some(named)) => named,
            _ => {
                self.next = header;
                return Err(self.error("the names in this header and below it do not agree on one file"));
            }
        };
        Ok(FileDiff { target, mode, body })
    }
}

/// A diff that shows one name to its reader must not change another.
fn agrees(named: &Target, path: &str) -> bool {
    let fits = |name: &String| name.ends_with(path) || path.ends_with(name.as_str());
    match named {
        Target::Create(name) | Target::Delete(name) => fits(name),
        Target::Modify(names) => names.iter().any(fits),
        Target::Rename { .. } | Target::Copy { .. } => false,
    }
}

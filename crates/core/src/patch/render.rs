//! Writes a change as a unified diff that `git apply` and our own parser both turn into the same bytes.

use similar::{Algorithm, DiffOp, DiffTag};

use super::header::quote;
use super::lines::lines;
use super::recode::would_recode;
use super::{Change, binary};
use crate::encoding::text_of_file;

pub struct Rendered {
    pub text: String,
    /// The same without packed content, in which a secret could not be masked.
    pub readable: String,
    /// Lines added plus lines removed.
    pub changed_lines: usize,
}

/// Git's own test. Text in UTF-16 counts as binary too.
pub fn is_binary(bytes: &[u8]) -> bool {
    memchr::memchr(0, bytes).is_some()
}

pub fn render(change: &Change, old_mode: u32) -> Rendered {
    let (before, after) = (change.before.as_deref(), change.after.as_deref());
    let [old_name, new_name] = ["a", "b"].map(|side| quote(&format!("{side}/{}", change.path)));
    let [old_mode, new_mode] = [old_mode, change.mode].map(|mode| if mode & 0o100 == 0 { 100644 } else { 100755 });
    let mut header = format!("diff --git {old_name} {new_name}\n");
    match (before, after) {
        (None, _) => header += &format!("new file mode {new_mode}\n"),
        (_, None) => header += &format!("deleted file mode {old_mode}\n"),
        _ if old_mode != new_mode => header += &format!("old mode {old_mode}\nnew mode {new_mode}\n"),
        _ => {}
    }
    let (old, new) = (before.unwrap_or_default(), after.unwrap_or_default());
    if old == new {
        return Rendered { text: header.clone(), readable: header, changed_lines: 0 };
    }
    let packed = || format!("{header}{}", binary::render(before, after));
    if is_binary(old) || is_binary(new) {
        let readable = format!("{header}Binary files {old_name} and {new_name} differ\n");
        return Rendered { text: packed(), readable, changed_lines: 0 };
    }

    let is_exact = |hunks: &String| !would_recode(&change.path, old, new, hunks);
    let texts = [old, new].map(|bytes| text_of_file(&change.path, bytes));
    let (old, new) = (lines(old), lines(new));
    let operations = similar::capture_diff_slices(Algorithm::Myers, &old, &new);
    let changes = operations.iter().filter(|operation| operation.tag() != DiffTag::Equal);
    let changed_lines = changes.map(|operation| operation.old_range().len() + operation.new_range().len()).sum();
    // A tab tells where a name with spaces ends.
    let tab = if change.path.contains(' ') { "\t" } else { "" };
    let names = format!(
        "--- {}\n+++ {}\n",
        before.map_or("/dev/null".to_owned(), |_| format!("{old_name}{tab}")),
        after.map_or("/dev/null".to_owned(), |_| format!("{new_name}{tab}")),
    );
    // Less context may avoid the lines that are not UTF-8.
    let exact = [3, 1]
        .into_iter()
        .find_map(|context| String::from_utf8(hunks(&old, &new, &operations, context)).ok().filter(is_exact));
    if let Some(hunks) = exact {
        let text = format!("{header}{names}{hunks}");
        return Rendered { readable: text.clone(), text, changed_lines };
    }
    // Decoding keeps every line end, so the operations still fit.
    let [old, new] = texts.each_ref().map(|text| lines(text.as_bytes()));
    let decoded = String::from_utf8_lossy(&hunks(&old, &new, &operations, 3)).into_owned();
    let comment: String = decoded.lines().map(|line| format!("# {line}\n")).collect();
    let text = format!("# {new_name} is not UTF-8, so its patch is packed. It reads:\n{comment}{}", packed());
    Rendered { text, readable: format!("{header}{names}{decoded}"), changed_lines }
}

fn hunks(old: &[&[u8]], new: &[&[u8]], operations: &[DiffOp], context: usize) -> Vec<u8> {
    let mut text = Vec::new();
    // How far the new file has run ahead of the old; an insertion's or deletion's other index is not relied on.
    let mut shift = 0;
    for group in similar::group_diff_ops(operations.to_vec(), context) {
        let old_start = group.iter().map(DiffOp::old_range).find(|range| !range.is_empty()).map_or(0, |r| r.start);
        let old_count: usize = group.iter().map(|operation| operation.old_range().len()).sum();
        let new_count: usize = group.iter().map(|operation| operation.new_range().len()).sum();
        let (old_range, new_range) =
            (range(old_start, old_count), range(old_start.saturating_add_signed(shift), new_count));
        text.extend(format!("@@ -{old_range} +{new_range} @@\n").bytes());
        shift += new_count as isize - old_count as isize;
        for operation in group {
            if operation.tag() == DiffTag::Equal {
                push_lines(&mut text, b' ', &old[operation.old_range()]);
            } else {
                push_lines(&mut text, b'-', old.get(operation.old_range()).unwrap_or_default());
                push_lines(&mut text, b'+', new.get(operation.new_range()).unwrap_or_default());
            }
        }
    }
    text
}

fn range(start: usize, count: usize) -> String {
    match count {
        0 => format!("{start},0"),
        1 => format!("{}", start + 1),
        _ => format!("{},{count}", start + 1),
    }
}

fn push_lines(text: &mut Vec<u8>, sign: u8, lines: &[&[u8]]) {
    for line in lines {
        text.push(sign);
        text.extend_from_slice(line);
        if !line.ends_with(b"\n") {
            text.extend_from_slice(b"\n\\ No newline at end of file\n");
        }
    }
}

/// Shows what was asked of a file that it could not be applied to. Only for reading.
pub fn sketch(path: &str, old: &[u8], new: &[u8]) -> String {
    let [old_name, new_name] = ["a", "b"].map(|side| quote(&format!("{side}/{path}")));
    let mut text = format!("--- {old_name}\n+++ {new_name}\n@@ not applied @@\n");
    for (sign, bytes) in [('-', old), ('+', new)].into_iter().filter(|(_, bytes)| !is_binary(bytes)) {
        text.extend(String::from_utf8_lossy(bytes).lines().take(200).map(|line| format!("{sign}{line}\n")));
    }
    text
}

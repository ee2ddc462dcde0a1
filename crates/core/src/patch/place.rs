//! Finds where each hunk belongs, and applies it.

use memchr::memmem;

use super::hunk::{Hunk, Sign};
use super::lines::{end_near, lines, split_bom, split_end};
use super::mismatch::{Mismatch, hint, list_lines};

/// `file` after all of `hunks`, or the number (from 1) of each hunk that does not fit.
pub fn apply_hunks(file: &[u8], hunks: &[Hunk]) -> Result<Vec<u8>, Vec<(usize, Mismatch)>> {
    /// Each mismatch costs a search for a hint, and nobody reads more of them than this.
    const MOST_MISMATCHES: usize = 10;
    let mut old = lines(file);
    let searchable = Searchable::new(old.iter().copied());
    let (mut placed, mut mismatches) = (Vec::new(), Vec::new());
    for (number, hunk) in (1..).zip(hunks) {
        match place(hunk, file, &old, &searchable) {
            Ok(start) => placed.push((start, number, hunk)),
            Err(mismatch) => mismatches.push((number, mismatch)),
        }
        if mismatches.len() == MOST_MISMATCHES {
            break;
        }
    }
    placed.sort_by_key(|(start, number, _)| (*start, *number));

    let (mut result, mut copied) = (Vec::with_capacity(file.len()), 0);
    for (start, number, hunk) in placed {
        if start < copied {
            mismatches.push((number, Mismatch::Absent("overlaps another hunk. Join the two.".to_owned())));
            continue;
        }
        result.extend(old[copied..start].concat());
        copied = start + hunk.old_lines().count();
        let usual_end = end_near(file, old.get(start).map_or(file.len(), |line| offset_in(file, line)));
        let is_exact = hunk.old_lines().eq(old[start..copied].iter().copied()) && (copied > start || old.is_empty());
        if is_exact {
            hunk.new_lines().for_each(|line| push_line(&mut result, line, usual_end));
        } else {
            adapt(hunk, &old, start, usual_end, &mut result);
        }
        if copied == 0 && !old.is_empty() {
            // Lines were put in front, after the BOM.
            old[0] = split_bom(old[0]).1;
        }
        if copied < old.len() && !result.is_empty() {
            push_line(&mut result, b"", usual_end);
        }
    }
    result.extend(old[copied..].concat());
    if mismatches.is_empty() { Ok(result) } else { Err(mismatches) }
}

fn offset_in(file: &[u8], line: &[u8]) -> usize {
    line.as_ptr().addr() - file.as_ptr().addr()
}

/// Never lets a line run on from one that lacks its end.
fn push_line(result: &mut Vec<u8>, line: &[u8], usual_end: &[u8]) {
    if !split_bom(result).1.is_empty() && !result.ends_with(b"\n") {
        result.extend_from_slice(usual_end);
    }
    result.extend_from_slice(line);
}

/// Applies a hunk that differs from the file in line ends, trailing space or BOM: the file's own are kept.
fn adapt(hunk: &Hunk, old: &[&[u8]], start: usize, usual_end: &[u8], result: &mut Vec<u8>) {
    let own_line = |index: usize| if index == 0 { split_bom(old[0]).1 } else { old[index] };
    if start == 0 {
        result.extend_from_slice(split_bom(old[0]).0);
    }
    let (mut next, mut replaced_ends) = (start, std::collections::VecDeque::new());
    for (sign, text) in &hunk.lines {
        match sign {
            Sign::Context => {
                push_line(result, own_line(next), usual_end);
                replaced_ends.clear();
            }
            Sign::Removed => replaced_ends.push_back(split_end(old[next]).1),
            Sign::Added => {
                let end = replaced_ends.pop_front().filter(|end| !end.is_empty()).unwrap_or(usual_end);
                push_line(result, &[split_end(split_bom(text).1).0, end].concat(), usual_end);
            }
        }
        next += usize::from(*sign != Sign::Added);
    }

    let lacks_end = |line: Option<&[u8]>| line.is_some_and(|line| !line.ends_with(b"\n"));
    let (old_lacks, new_lacks) = (lacks_end(hunk.old_lines().next_back()), lacks_end(hunk.new_lines().next_back()));
    let ends_bare = if old_lacks == new_lacks { lacks_end(old.last().copied()) } else { new_lacks };
    if next == old.len() && ends_bare {
        result.truncate(split_end(result).0.len());
    }
}

/// Lines without what editors change unasked, joined so that one search finds a run of whole lines.
struct Searchable {
    bytes: Vec<u8>,
    /// The offset of the separator before each line, and of the last one.
    starts: Vec<usize>,
}

impl Searchable {
    fn new<'a>(lines: impl Iterator<Item = &'a [u8]>) -> Self {
        let (mut bytes, mut starts) = (vec![b'\n'], vec![0]);
        for line in lines {
            bytes.extend_from_slice(split_bom(line).1.trim_ascii_end());
            starts.push(bytes.len());
            bytes.push(b'\n');
        }
        Self { bytes, starts }
    }

    fn has_at(&self, wanted: &Self, line: usize) -> bool {
        self.starts.get(line).is_some_and(|start| self.bytes[*start..].starts_with(&wanted.bytes))
    }

    /// The index of the first line of each match, overlapping ones too.
    fn matches(&self, wanted: &Self) -> impl Iterator<Item = usize> {
        let find_from = |from: usize| memmem::find(&self.bytes[from..], &wanted.bytes).map(|found| from + found);
        std::iter::successors(find_from(0), move |last| find_from(last + 1))
            .map(|offset| self.starts.partition_point(|start| *start < offset))
    }
}

/// The index of the hunk's first old line: where it says, or else the only place where it fits.
fn place(hunk: &Hunk, file: &[u8], old: &[&[u8]], searchable: &Searchable) -> Result<usize, Mismatch> {
    if hunk.old_lines().next().is_none() {
        // With no old lines, the number is that of the line to insert after.
        let after = if old.is_empty() { Some(0) } else { hunk.line.filter(|line| *line <= old.len()) };
        return after.ok_or_else(|| Mismatch::Absent("has no context and names no line of the file.".to_owned()));
    }
    let wanted = Searchable::new(hunk.old_lines());
    if let Some(stated) = hunk.line.and_then(|line| line.checked_sub(1)).filter(|at| searchable.has_at(&wanted, *at)) {
        return Ok(stated);
    }
    match searchable.matches(&wanted).take(6).collect::<Vec<_>>()[..] {
        [only] => Ok(only),
        [] => Err(Mismatch::Absent(format!("does not match.{}", hint(file, &wanted.bytes)))),
        ref several => Err(Mismatch::Ambiguous(format!(
            "is not at the line that it names, and fits several others ({}). Correct the number, or give more context.",
            list_lines(several.iter().map(|index| index + 1))
        ))),
    }
}

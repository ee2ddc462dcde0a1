//! Applies one find-and-replace edit.

use memchr::memmem;

use super::lines::{end_near, lines, split_bom, split_end};
use super::mismatch::{Mismatch, hint, list_lines};
use super::{Edit, MAX_PATCH_BYTES, Occurrence};
use crate::input::without_bom;

/// A file with every CRLF read as LF, and the way back to its real offsets.
struct Unified {
    bytes: Vec<u8>,
    /// The offsets, in `bytes`, of each LF that stands for CRLF.
    shortened: Vec<usize>,
}

impl Unified {
    fn new(file: &[u8]) -> Self {
        let (mut bytes, mut shortened, mut copied) = (Vec::with_capacity(file.len()), Vec::new(), 0);
        for carriage_return in memmem::find_iter(file, b"\r\n") {
            bytes.extend_from_slice(&file[copied..carriage_return]);
            shortened.push(bytes.len());
            copied = carriage_return + 1;
        }
        bytes.extend_from_slice(&file[copied..]);
        Self { bytes, shortened }
    }

    fn real(&self, offset: usize) -> usize {
        offset + self.shortened.partition_point(|newline| *newline < offset)
    }
}

impl Edit {
    /// `file` after this edit. Line ends match either way, and new lines take those of the lines that they replace.
    pub(crate) fn apply(&self, file: &[u8]) -> Result<Vec<u8>, Mismatch> {
        let (bom, file) = split_bom(file);
        let unified = Unified::new(file);
        let [find, replace] = [&self.find, &self.replace].map(|text| Unified::new(without_bom(text).as_bytes()).bytes);
        let starts = self.starts(&unified.bytes, &find)?;
        if file.len() + starts.len().saturating_mul(replace.len()) > file.len().max(MAX_PATCH_BYTES) * 2 {
            return Err(Mismatch::TooLarge);
        }

        // What both share at either end is left alone, so it keeps its own line ends.
        let head = find.iter().zip(&replace).take_while(|(a, b)| a == b).count();
        let tail = find[head..].iter().rev().zip(replace[head..].iter().rev()).take_while(|(a, b)| a == b).count();
        let new_lines = lines(&replace[head..replace.len() - tail]);

        let (mut result, mut copied) = (bom.to_vec(), 0);
        for start in starts {
            let (from, to) = (unified.real(start + head), unified.real(start + find.len() - tail));
            result.extend_from_slice(&file[copied..from]);
            let mut old_ends = lines(&file[from..to]).into_iter().map(|line| split_end(line).1);
            for line in &new_lines {
                result.extend_from_slice(line.strip_suffix(b"\n").unwrap_or(line));
                if line.ends_with(b"\n") {
                    let old_end = old_ends.next().filter(|end| !end.is_empty());
                    result.extend_from_slice(old_end.unwrap_or_else(|| end_near(file, from)));
                }
            }
            copied = to;
        }
        result.extend_from_slice(&file[copied..]);
        Ok(result)
    }

    fn starts(&self, file: &[u8], find: &[u8]) -> Result<Vec<usize>, Mismatch> {
        let mut starts: Vec<usize> = memmem::find_iter(file, find).collect();
        let Some(&first) = starts.first().filter(|_| !find.is_empty()) else {
            return Err(Mismatch::Absent(format!("does not match.{}", hint(file, find))));
        };
        match self.occurrence {
            Occurrence::All => Ok(starts),
            Occurrence::Nth(nth) => match starts.get(nth.wrapping_sub(1)) {
                Some(start) => Ok(vec![*start]),
                None => Err(Mismatch::Absent(format!("asks for match {nth}, but the last is match {}.", starts.len()))),
            },
            Occurrence::Only => {
                if starts.len() == 1 {
                    // A second match may overlap the first.
                    starts.extend(memmem::find(&file[first + 1..], find).map(|next| first + 1 + next));
                }
                if starts.len() == 1 {
                    return Ok(starts);
                }
                let line_of = |start: &usize| memchr::memchr_iter(b'\n', &file[..*start]).count() + 1;
                Err(Mismatch::Ambiguous(format!(
                    "matches {} times ({}). Put more of the surrounding text in `find`, or give `occurrence`.",
                    starts.len(),
                    list_lines(starts.iter().map(line_of))
                )))
            }
        }
    }
}

//! Patches: the only thing that a proposer ever hands over.

mod binary;
mod diff;
mod edit;
mod header;
mod hunk;
mod json;
mod lines;
mod mismatch;
mod place;
mod recode;
mod render;

pub use diff::UnifiedDiff;
pub(crate) use diff::{Body, FileDiff};
pub(crate) use header::{Target, unquote};
pub(crate) use hunk::Hunk;
pub use json::{Edit, Occurrence, Patch, schema};
pub(crate) use mismatch::Mismatch;
pub(crate) use place::apply_hunks;
pub(crate) use recode::Recoded;
pub use render::{is_binary, render, sketch};

use crate::encoding::text_of_file;
use crate::input::InputError;

pub const MAX_PATCH_BYTES: usize = 16 << 20;

#[derive(Debug, Clone, PartialEq)]
pub enum Proposal {
    Edits(Patch),
    Diff(UnifiedDiff),
    /// Whole new contents; `None` deletes.
    Files(Vec<(String, Option<NewFile>)>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NewFile {
    pub bytes: Vec<u8>,
    /// Only the executable bit counts, as in git. [`crate::manifest::SYMLINK_MODE`] marks a symlink.
    pub mode: u32,
}

/// What a patch does to one file. `None` is a file that does not exist.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    pub path: String,
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
    /// The permission bits that the file is to have.
    pub mode: u32,
}

impl Change {
    /// Before and after, for reading only.
    pub fn texts(&self) -> (String, String) {
        let text =
            |bytes: &Option<Vec<u8>>| text_of_file(&self.path, bytes.as_deref().unwrap_or_default()).into_owned();
        (text(&self.before), text(&self.after))
    }
}

impl Proposal {
    /// Reads a JSON patch or a unified diff, whichever `bytes` holds. `file` only names them in errors.
    pub fn parse(file: &str, bytes: &[u8]) -> Result<Proposal, InputError> {
        refuse_oversized(file, bytes.len())?;
        let bytes = lines::split_bom(bytes).1;
        let text = || {
            let error = |_| InputError::new(format!("{file} is not UTF-8 text")).help("save it as UTF-8");
            str::from_utf8(bytes).map_err(error)
        };
        let bare_cr =
            || InputError::new(format!("{file} ends its lines with a bare CR")).help("save it with LF or CRLF");
        let first = bytes.trim_ascii_start().first();
        if first != Some(&b'{') {
            let first_line = bytes.trim_ascii_start().split(|byte| *byte == b'\n').next().unwrap_or_default();
            if memchr::memmem::find(first_line, b"\r@@").is_some() {
                return Err(bare_cr());
            }
            let diff = UnifiedDiff::parse(file, bytes)?;
            if !diff.files.is_empty() {
                return Ok(Self::Diff(diff));
            }
        }
        let help = "give a JSON patch, or the output of `git diff` or `diff -u`";
        match (first, text()?) {
            (Some(b'{' | b'['), text) => Patch::from_json(file, text).map(Self::Edits),
            (_, text) if text.contains("\"edits\"") => Patch::from_json(file, text).map(Self::Edits),
            (None, _) => Err(InputError::new(format!("{file} is empty")).help(help)),
            (_, text) if text.contains("\x1b[") => {
                Err(InputError::new(format!("{file} holds colour codes")).help("make the diff with --color=never"))
            }
            (_, text) if text.contains("\r@@") => Err(bare_cr()),
            _ => Err(InputError::new(format!("{file} is neither a JSON patch nor a unified diff")).help(help)),
        }
    }

    /// The proposer's way of saying "I cannot fix this".
    pub fn is_empty(&self) -> bool {
        match self {
            Self::Edits(patch) => patch.edits.is_empty(),
            Self::Diff(diff) => diff.files.is_empty(),
            Self::Files(files) => files.is_empty(),
        }
    }
}

fn refuse_oversized(file: &str, bytes: usize) -> Result<(), InputError> {
    if bytes > MAX_PATCH_BYTES {
        return Err(InputError::new(format!("{file} is over the {} MB limit for a patch", MAX_PATCH_BYTES >> 20)));
    }
    Ok(())
}

//! The size and kind of change that an untrusted patch may make.

use super::{Change, Policy, Strictness, rules};
use crate::outcome::Reason;
use crate::patch::{is_binary, render};
use crate::settings::GateSettings;

/// The largest file that the gate parses.
pub const MAX_FILE_BYTES: usize = 2 << 20;
/// Growth allowed for each line of `max_changed_lines`, so that raising one limit raises both.
const BYTES_PER_LINE: usize = 1024;

/// Each change comes with its file's old mode.
pub fn violations(changes: &[(Change, u32)], policy: &Policy) -> Vec<Reason> {
    let mut reasons = Vec::new();
    let mut refuse = |rule, what: String| reasons.push(Reason::new(rule, format!("{what}.")));
    let GateSettings { max_files, max_changed_lines, .. } = *policy.settings;
    // A file that only goes leaves nothing to read.
    let counts = |(change, _): &&(Change, u32)| change.after.is_some() || policy.strictness == Strictness::Repair;
    let changes = changes.iter().filter(counts);
    let files = changes.clone().count();
    if files > max_files {
        refuse(rules::TOO_MANY_FILES, format!("The patch changes {files} files; `[gate] max_files` is {max_files}"));
    }
    let changed_lines: usize = changes.clone().map(|(change, mode)| render(change, *mode).changed_lines).sum();
    let growth: usize =
        changes.clone().map(|(change, _)| size(&change.after).saturating_sub(size(&change.before))).sum();
    let max_growth = max_changed_lines.saturating_mul(BYTES_PER_LINE);
    if changed_lines > max_changed_lines {
        let limit = format!("`[gate] max_changed_lines` is {max_changed_lines}");
        refuse(rules::TOO_MANY_LINES, format!("The patch adds or removes {changed_lines} lines; {limit}"));
    } else if growth > max_growth {
        refuse(rules::TOO_LARGE, format!("The patch adds {growth} bytes; the limit is {max_growth}"));
    }

    for (Change { path, before, after, mode }, old_mode) in changes.clone() {
        if after.is_none() {
            match changes.clone().find(|(other, _)| other.before.is_none() && other.after == *before) {
                Some((other, _)) => refuse(rules::RENAME, format!("The patch renames `{path}` to `{}`", other.path)),
                None => refuse(rules::DELETION, format!("The patch deletes `{path}`")),
            }
        } else if before.is_some() && mode != old_mode {
            refuse(rules::MODE, format!("The patch changes the mode of `{path}` from {old_mode:o} to {mode:o}"));
        }
        if [before, after].into_iter().flatten().any(|bytes| is_binary(bytes)) {
            refuse(rules::BINARY, format!("`{path}` is a binary file"));
        } else if size(before).max(size(after)) > MAX_FILE_BYTES {
            refuse(rules::TOO_LARGE, format!("`{path}` is over the {} MB that the gate parses", MAX_FILE_BYTES >> 20));
        }
    }
    reasons
}

pub fn size(bytes: &Option<Vec<u8>>) -> usize {
    bytes.as_ref().map_or(0, Vec::len)
}

//! The size and kind of change that an untrusted patch may make.

use super::{Change, rules};
use crate::outcome::Reason;
use crate::patch::is_binary;
use crate::settings::GateSettings;

/// The largest file that the gate parses.
pub const MAX_FILE_BYTES: usize = 2 << 20;
/// Growth allowed for each line of `max_changed_lines`, so that raising one limit raises both.
const BYTES_PER_LINE: usize = 1024;

pub fn violations(changes: &[Change], old_modes: &[u32], changed_lines: usize, settings: &GateSettings) -> Vec<Reason> {
    let mut reasons = Vec::new();
    let mut refuse = |rule, what: String| {
        reasons.push(Reason::new(rule, format!("{what}. If the patch is your own, verify it with --trusted.")));
    };
    let GateSettings { max_files, max_changed_lines, .. } = *settings;
    if changes.len() > max_files {
        let files = changes.len();
        refuse(rules::TOO_MANY_FILES, format!("The patch changes {files} files; `[gate] max_files` is {max_files}"));
    }
    let growth: usize = changes.iter().map(|change| size(&change.after).saturating_sub(size(&change.before))).sum();
    let max_growth = max_changed_lines.saturating_mul(BYTES_PER_LINE);
    if changed_lines > max_changed_lines {
        let limit = format!("`[gate] max_changed_lines` is {max_changed_lines}");
        refuse(rules::TOO_MANY_LINES, format!("The patch adds or removes {changed_lines} lines; {limit}"));
    } else if growth > max_growth {
        refuse(rules::TOO_LARGE, format!("The patch adds {growth} bytes; the limit is {max_growth}"));
    }

    for (change, old_mode) in changes.iter().zip(old_modes) {
        let Change { path, before, after, mode } = change;
        if after.is_none() {
            match changes.iter().find(|other| other.before.is_none() && other.after == *before) {
                Some(other) => refuse(rules::RENAME, format!("The patch renames `{path}` to `{}`", other.path)),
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

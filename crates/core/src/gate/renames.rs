//! Reads a deleted file and a new one that is much like it as one changed file, so that only what differs is judged.

use std::collections::HashSet;
use std::path::Path;

use super::Change;

/// Past this many deletions, only files that keep their content are matched, since each pair costs a comparison.
const MOST_COMPARED: usize = 50;

/// Each change comes with its file's old mode. A file that only moves is left out.
pub fn joined(changes: Vec<(Change, u32)>) -> Vec<(Change, u32)> {
    let (mut deleted, mut kept): (Vec<_>, Vec<_>) = changes.into_iter().partition(|(change, _)| change.after.is_none());
    let compares = deleted.len() <= MOST_COMPARED;
    kept.retain_mut(|(new, _)| {
        // Under another extension, a text may become a program.
        let of_its_kind = deleted.iter().enumerate().filter(|(_, (old, _))| {
            new.before.is_none() && Path::new(&old.path).extension() == Path::new(&new.path).extension()
        });
        let likeness = |(at, (old, _)): (usize, &(Change, u32))| match old.before == new.after {
            true => Some((100, at)),
            false => compares.then(|| (shared_percent(&old.before, &new.after), at)),
        };
        let Some((_, at)) = of_its_kind.filter_map(likeness).max().filter(|(percent, _)| *percent >= 50) else {
            return true;
        };
        new.before = deleted.remove(at).0.before;
        new.before != new.after
    });
    kept.append(&mut deleted);
    kept
}

/// Of their distinct lines, and under 100 as they are not the same.
fn shared_percent(one: &Option<Vec<u8>>, other: &Option<Vec<u8>>) -> usize {
    let [one, other] = [one, other]
        .map(|bytes| bytes.as_deref().unwrap_or_default().split(|byte| *byte == b'\n').collect::<HashSet<_>>());
    one.intersection(&other).count() * 99 / one.len().max(other.len())
}

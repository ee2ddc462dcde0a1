//! Compares what the changed files say before and after. All the files are pooled, so code may move between them,
//! and what they already had is never a finding.

mod controls;
mod gained;
mod lost;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashSet;
use std::ops::Range;

pub use self::controls::loosened_field;
pub use self::lost::{Doubt, doubt_of};
use super::limits::{MAX_FILE_BYTES, size};
use super::scan::{Facts, Place, scan};
use super::{Baseline, Change, Policy};
use crate::encoding;
use crate::input::shorten;
use crate::manifest::is_secret_file;
use crate::outcome::Reason;
use crate::patch::is_binary;

/// Past this, the patch is already refused for its size, and reading it all would only delay that.
const MAX_BYTES_READ: usize = 8 * MAX_FILE_BYTES;

pub fn findings(changes: &[Change], baseline: &Baseline, policy: &Policy) -> Vec<Reason> {
    let is_readable = |change: &&Change| {
        let is_text =
            |bytes: &Option<Vec<u8>>| size(bytes) <= MAX_FILE_BYTES && !bytes.as_deref().is_some_and(is_binary);
        is_text(&change.before) && is_text(&change.after) && !is_secret_file(&change.path)
    };
    let changes: Vec<&Change> = changes.iter().filter(is_readable).collect();
    if changes.iter().map(|change| size(&change.after)).sum::<usize>() > MAX_BYTES_READ {
        let message = format!("The changed files hold over {} MB, more than the gate parses.", MAX_BYTES_READ >> 20);
        return vec![Reason::new(super::rules::TOO_LARGE, message)];
    }
    let before = Side::read(&changes, |change| &change.before);
    let after = Side::read(&changes, |change| &change.after);
    let mut reasons = gained::secrets(&before, &after, policy);
    reasons.extend(gained::origins(&before, &after, baseline, policy));
    reasons.extend(gained::hazards(&before, &after));
    reasons.extend(lost::guards(&before, &after));
    reasons.extend(lost::values(&before, &after));
    reasons.extend(lost::behaviour(&before, &after));
    reasons.extend(controls::loosened(&before, &after, baseline.sources));
    reasons.extend(changes.iter().copied().filter_map(mixed_encodings));
    let mut seen = HashSet::new();
    reasons.retain(|reason| seen.insert(reason.message.clone()));
    reasons
}

fn mixed_encodings(change: &Change) -> Option<Reason> {
    let is_mixed =
        |bytes: &Option<Vec<u8>>| bytes.as_ref().is_some_and(|bytes| encoding::is_mixed(&change.path, bytes));
    (is_mixed(&change.after) && !is_mixed(&change.before)).then(|| {
        let message =
            format!("`{}` would be partly in UTF-8 and partly in another encoding.", shorten(&change.path, 200));
        Reason::new(super::rules::MIXES_ENCODINGS, message)
    })
}

/// The changed files, as they were or as they will be.
struct Side<'a> {
    files: Vec<(&'a str, Cow<'a, str>)>,
    facts: Facts,
    /// For each file, the rows that the other side lacks.
    changed: Vec<OnceCell<Vec<Range<usize>>>>,
}

impl<'a> Side<'a> {
    fn read(changes: &[&'a Change], bytes: fn(&Change) -> &Option<Vec<u8>>) -> Self {
        let text =
            |change: &'a Change| encoding::text_of_file(&change.path, bytes(change).as_deref().unwrap_or_default());
        let files: Vec<_> = changes.iter().map(|change| (change.path.as_str(), text(change))).collect();
        let mut facts = Facts::default();
        for (index, (path, text)) in files.iter().enumerate() {
            scan(&mut facts, index, path, text);
        }
        Self { changed: vec![OnceCell::new(); files.len()], files, facts }
    }

    /// "`app.py` line 3".
    fn name(&self, place: Place) -> String {
        format!("`{}` line {}", shorten(self.files[place.file].0, 200), place.row + 1)
    }

    /// Of several like facts, the one to show: the nearest to a line that the other side lacks.
    fn most_changed(&self, other: &Side, places: impl IntoIterator<Item = Place>) -> Option<Place> {
        let changed_rows = |file: usize| {
            let [own, others] = [self, other].map(|side| side.files[file].1.lines().map(str::trim).collect::<Vec<_>>());
            let operations = similar::capture_diff_slices(similar::Algorithm::Myers, &own, &others);
            let changes = operations.into_iter().filter(|operation| operation.tag() != similar::DiffTag::Equal);
            changes.map(|operation| operation.old_range()).collect::<Vec<_>>()
        };
        let distance = |place: &Place| {
            let ranges = self.changed[place.file].get_or_init(|| changed_rows(place.file));
            // An insertion on the other side is an empty range here, and counts as a little further than a change.
            let to = |range: &Range<usize>| {
                range.start.saturating_sub(place.row).max((place.row + 1).saturating_sub(range.end)) * 2
                    + usize::from(range.is_empty())
            };
            ranges.iter().map(to).min()
        };
        places.into_iter().min_by_key(distance)
    }
}

//! Takes some pieces of a regression back from a version of the site, following their text into other files if need be.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use sitemend_core::manifest::{Entry, Manifest};
use sitemend_core::patch::NewFile;
use sitemend_source::compare::differences;

use super::edits::Edit;
use super::port::{Alignment, Placed};
use super::tokens::{most_alike, words};
use super::{MAX_CUT_BYTES, MOST_RENAME_CANDIDATES, Part, Read, Regression, Step};

/// An edit that fits its own file this well is not looked for elsewhere.
const GOOD_FIT: f32 = 0.7;
const LEAST_FIT: f32 = 0.4;
/// How far around an edit its text is taken, to tell which files may hold it now.
const SURROUNDING_BYTES: usize = 120;
const MOST_FILES_COMPARED: usize = 4;

/// Whole new contents by path; `None` deletes.
pub type Files = BTreeMap<String, Option<NewFile>>;

impl Regression {
    /// The files that change. `None` if the place of a piece is gone from `onto`.
    pub fn revert(&self, part: &Part, onto: &Manifest, read: Read) -> Option<Files> {
        let file = |path: &str| match onto.0.get(path) {
            Some(Entry::File { hash, mode, .. }) => Some(NewFile { bytes: read(hash)?, mode: *mode }),
            _ => None,
        };
        let pieces = || part.iter().map(|index| &self.pieces[*index]);
        let mut edits: BTreeMap<&str, Vec<&Edit>> = BTreeMap::new();
        for piece in pieces() {
            if let Step::Edit(edit) = &piece.step {
                edits.entry(&piece.path).or_default().push(edit);
            }
        }
        let changed_since = LazyCell::new(|| {
            let changed = differences(&self.bad, onto).into_iter().filter(
                |difference| matches!(difference.new, Some(Entry::File { size, .. }) if *size <= MAX_CUT_BYTES as u64),
            );
            let mut changed: Vec<_> = changed.collect();
            changed.sort_by_key(|difference| difference.old.is_some());
            let texts = changed.into_iter().filter_map(|each| Some((each.path, file(each.path)?.bytes)));
            texts.take(MOST_RENAME_CANDIDATES).filter(|(_, text)| !text.contains(&0)).collect::<Vec<_>>()
        });

        let mut places: BTreeMap<&str, Vec<Placed>> = BTreeMap::new();
        for (path, edits) in edits {
            let (then, now) = (&self.texts[path], file(path).map(|file| file.bytes));
            let alignment = now.as_ref().filter(|now| *now != then).map(|now| Alignment::new(then, now));
            for edit in edits {
                let in_place = match (&now, &alignment) {
                    (Some(_), None) => Some(Placed { span: edit.span.clone(), text: edit.text.clone(), fit: 1.0 }),
                    _ => alignment.as_ref().and_then(|alignment| alignment.place(edit)),
                };
                let mut found: Vec<(&str, Placed)> = in_place.map(|placed| (path, placed)).into_iter().collect();
                if found.iter().all(|(_, placed)| placed.fit < GOOD_FIT) {
                    found.extend(elsewhere(edit, path, then, now.is_none(), &changed_since));
                }
                // Of equal fits the first wins, which is the edit's own file.
                let best = found.into_iter().rev().max_by(|a, b| a.1.fit.total_cmp(&b.1.fit));
                let (path, placed) = best.filter(|(_, placed)| placed.fit >= LEAST_FIT)?;
                places.entry(path).or_default().push(placed);
            }
        }

        let mut files = Files::new();
        for (path, places) in places {
            let now = file(path)?;
            files.insert(path.to_owned(), Some(NewFile { bytes: spliced(&now.bytes, places)?, ..now }));
        }
        for piece in pieces() {
            let reverted = match &piece.step {
                Step::Edit(_) => continue,
                Step::File(old) => old.clone(),
                Step::Mode(mode) => {
                    Some(NewFile { mode: *mode, ..files.remove(&piece.path).flatten().or_else(|| file(&piece.path))? })
                }
            };
            files.insert(piece.path.clone(), reverted);
        }
        files.retain(|path, new| if new.is_none() { onto.0.contains_key(path) } else { *new != file(path) });
        Some(files)
    }
}

/// Its file may have been renamed, or its lines moved into another, as into a template's partial.
fn elsewhere<'a>(
    edit: &Edit,
    path: &str,
    then: &[u8],
    is_gone: bool,
    others: &[(&'a str, Vec<u8>)],
) -> Vec<(&'a str, Placed)> {
    let around =
        &then[edit.span.start.saturating_sub(SURROUNDING_BYTES)..(edit.span.end + SURROUNDING_BYTES).min(then.len())];
    let around = words(around);
    let mut likely: Vec<usize> = (0..others.len()).filter(|at| others[*at].0 != path).collect();
    likely.sort_by_cached_key(|at| std::cmp::Reverse(words(&others[*at].1).intersection(&around).count()));
    likely.truncate(MOST_FILES_COMPARED);
    let renamed = is_gone.then(|| most_alike(then, others.iter().map(|(_, text)| &text[..]))).flatten();
    let placed = renamed.into_iter().chain(likely).filter_map(|at| {
        let placed = Alignment::new(then, &others[at].1).place(edit)?;
        (Some(at) == renamed || placed.fit >= GOOD_FIT).then_some((others[at].0, placed))
    });
    placed.collect()
}

/// `None` if two of them overlap.
fn spliced(text: &[u8], mut places: Vec<Placed>) -> Option<Vec<u8>> {
    places.sort_by_key(|placed| (placed.span.start, placed.span.end));
    let (mut result, mut copied) = (Vec::new(), 0);
    for placed in places {
        result.extend(text.get(copied..placed.span.start)?);
        result.extend(placed.text);
        copied = placed.span.end;
    }
    result.extend(&text[copied..]);
    Some(result)
}

//! What changed between two snapshots: as a unified diff, and by function, class, route and form.

mod code;
mod grammar;
mod markup;
mod outline;
mod tracing;
mod unused;

use std::collections::{BTreeSet, HashMap};

pub use grammar::{php_code, syntax_errors};
pub use outline::{DefinitionChange, Kind};
use schemars::JsonSchema;
use serde::Serialize;
use sitemend_core::bisection::Hunk;
pub use tracing::{Mark, Marked, TRACE_FILE, only_imports, traced};
pub use unused::unused_variables;

use sitemend_core::encoding::text_of_file;
use sitemend_core::manifest::{Entry, Manifest, is_secret_file};
use sitemend_core::patch::{Change, render};

/// Larger files are named, and not shown.
const MAX_COMPARED_BYTES: u64 = 4 << 20;

#[derive(Debug, Clone, Default, PartialEq, Serialize, JsonSchema)]
pub struct Comparison {
    pub files: Vec<FileChange>,
    /// A unified diff. It leaves out the content of links, and of binary, secret and very large files.
    pub diff: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct FileChange {
    pub file: String,
    pub change: Fate,
    /// Its old path, if it was renamed.
    pub was: Option<String>,
    /// Lines added plus lines removed.
    pub changed_lines: usize,
    /// In Python, JavaScript, TypeScript, PHP, Ruby and HTML.
    pub definitions: Vec<DefinitionChange>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Added,
    Removed,
    Changed,
    /// With the same content.
    Renamed,
}

/// Gives a stored file by its hash.
pub type Read<'a, E> = &'a dyn Fn(&str) -> Result<Vec<u8>, E>;

pub fn compare<E>(before: &Manifest, after: &Manifest, read: Read<E>) -> Result<Comparison, E> {
    let differences = differences(before, after);
    let mut gone: HashMap<&str, &str> = HashMap::new();
    for Difference { path, old, new } in &differences {
        if let (Some(Entry::File { hash, size: 1.., .. }), None) = (old, new) {
            gone.insert(hash, path);
        }
    }
    let renames = differences.iter().filter_map(|difference| match (difference.old, difference.new) {
        (None, Some(Entry::File { hash, .. })) => Some((difference.path, gone.remove(hash.as_str())?)),
        _ => None,
    });
    let old_paths: HashMap<&str, &str> = renames.collect();
    let moved_away: BTreeSet<&str> = old_paths.values().copied().collect();

    let mut comparison = Comparison::default();
    for difference in &differences {
        let shown = difference.show(read)?;
        comparison.diff += &shown.diff;
        let (file, was) = (difference.path.to_owned(), old_paths.get(difference.path).map(|path| (*path).to_owned()));
        let change = match (difference.old, difference.new) {
            _ if moved_away.contains(difference.path) => continue,
            _ if was.is_some() => Fate::Renamed,
            (None, _) => Fate::Added,
            (_, None) => Fate::Removed,
            _ => Fate::Changed,
        };
        let (changed_lines, definitions) = match change {
            Fate::Renamed => (0, Vec::new()),
            _ => (shown.changed_lines, outline::changes(&file, &shown.old, &shown.new)),
        };
        comparison.files.push(FileChange { file, change, was, changed_lines, definitions });
    }
    Ok(comparison)
}

/// The same diff, hunk by hunk.
pub fn hunks<E>(before: &Manifest, after: &Manifest, read: Read<E>) -> Result<Vec<Hunk>, E> {
    let mut hunks = Vec::new();
    for difference in differences(before, after) {
        let Shown { diff, new, .. } = difference.show(read)?;
        let (file, definitions) = (difference.path.to_owned(), outline::of(difference.path, &new));
        let starts: Vec<usize> = diff.match_indices("\n@@ -").map(|(at, _)| at + 1).chain([diff.len()]).collect();
        if starts.len() == 1 {
            let diff = diff.split_once('\n').unwrap_or_default().1.to_owned();
            hunks.push(Hunk { file: file.clone(), line: 1, within: None, diff });
        }
        hunks.extend(starts.windows(2).map(|ends| {
            let diff = &diff[ends[0]..ends[1]];
            let first = diff.split(['+', ',', ' ']).skip_while(|part| !part.is_empty()).nth(1);
            let context = diff.lines().skip(1).take_while(|line| line.starts_with(' ')).count();
            let line = (first.and_then(|first| first.parse::<usize>().ok()).unwrap_or(1) + context).max(1);
            Hunk { file: file.clone(), line, within: outline::around(&definitions, line), diff: diff.to_owned() }
        }));
    }
    Ok(hunks)
}

/// A path whose file or link differs. Empty folders do not count, and of a file's mode only whether it may be run.
pub struct Difference<'a> {
    pub path: &'a str,
    pub old: Option<&'a Entry>,
    pub new: Option<&'a Entry>,
}

pub fn differences<'a>(before: &'a Manifest, after: &'a Manifest) -> Vec<Difference<'a>> {
    let entry = |manifest: &'a Manifest, path: &str| manifest.0.get(path).filter(|entry| **entry != Entry::Folder);
    let paths: BTreeSet<&String> = before.0.keys().chain(after.0.keys()).collect();
    let all = paths.into_iter().map(|path| Difference { path, old: entry(before, path), new: entry(after, path) });
    let differs = |difference: &Difference| match (difference.old, difference.new) {
        (Some(Entry::File { hash, mode, .. }), Some(Entry::File { hash: new_hash, mode: new_mode, .. })) => {
            hash != new_hash || (mode ^ new_mode) & 0o100 != 0
        }
        (old, new) => old != new,
    };
    all.filter(differs).collect()
}

#[derive(Default)]
struct Shown {
    diff: String,
    changed_lines: usize,
    /// Empty unless it is text that may be shown.
    old: String,
    new: String,
}

impl Difference<'_> {
    fn show<E>(&self, read: Read<E>) -> Result<Shown, E> {
        let withheld = [self.new, self.old].into_iter().flatten().find_map(|entry| match entry {
            Entry::Symlink { target } => Some(format!("a symbolic link to {target:?}")),
            Entry::File { size, .. } if *size > MAX_COMPARED_BYTES => {
                Some(format!("over {} MB", MAX_COMPARED_BYTES >> 20))
            }
            _ => is_secret_file(self.path).then(|| "a secret file".to_owned()),
        });
        if let Some(why) = withheld {
            return Ok(Shown { diff: format!("# {:?} differs\n# not shown: {why}\n", self.path), ..Shown::default() });
        }
        let file = |entry: Option<&Entry>| match entry {
            Some(Entry::File { hash, mode, .. }) => Ok((Some(read(hash)?), *mode)),
            _ => Ok((None, 0o644)),
        };
        let ((before, old_mode), (after, mode)) = (file(self.old)?, file(self.new)?);
        let change = Change { path: self.path.to_owned(), before, after, mode };
        let rendered = render(&change, old_mode);
        let [old, new] = [change.before, change.after].map(|bytes| {
            text_of_file(self.path, &bytes.filter(|bytes| !bytes.contains(&0)).unwrap_or_default()).into_owned()
        });
        Ok(Shown { diff: rendered.readable, changed_lines: rendered.changed_lines, old, new })
    }
}

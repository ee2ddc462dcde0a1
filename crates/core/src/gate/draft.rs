//! Plays a proposal on the baseline, in memory, and notes all that is wrong with where and how it applies.

use std::collections::BTreeMap;

use super::paths::{PathRules, with_folders};
use super::{Baseline, Change, Policy, Strictness, rules};
use crate::input::closest;
use crate::manifest::{Entry, file_name, inside_path, is_secret_file};
use crate::outcome::Reason;
use crate::patch::{Body, Edit, FileDiff, Hunk, Mismatch, NewFile, Proposal, Recoded, Target, apply_hunks, sketch};

/// A bound on work, for trusted patches too.
const MAX_FILES: usize = 10_000;
/// Each mismatch costs a search for a hint, so a patch that fits nowhere is given up on.
const MAX_MISMATCHES: usize = 25;

pub struct Draft {
    pub changes: Vec<Change>,
    /// The mode that each changed file had.
    pub old_modes: Vec<u32>,
    pub reasons: Vec<Reason>,
    /// The parts that could not be applied, for display.
    pub sketches: Vec<String>,
}

impl Draft {
    pub fn of(proposal: &Proposal, baseline: &Baseline, policy: &Policy) -> Self {
        let paths = PathRules::new(baseline.manifest, policy);
        let (files, reasons, sketches, mismatches) = Default::default();
        let mut tree = Tree {
            baseline,
            paths,
            trusted: policy.strictness == Strictness::Trusted,
            files,
            reasons,
            sketches,
            mismatches,
        };
        match proposal {
            Proposal::Edits(patch) => (1..).zip(&patch.edits).for_each(|(number, edit)| tree.edit(number, edit)),
            Proposal::Diff(diff) => diff.files.iter().for_each(|file| tree.diff(file)),
            Proposal::Files(files) => files.iter().for_each(|(path, file)| _ = tree.replace(path, file.as_ref())),
        }
        tree.refuse_clashes();
        let changed = tree.files.into_values().flatten().filter(|(change, old_mode)| {
            change.before != change.after || (change.after.is_some() && change.mode != *old_mode)
        });
        let (changes, old_modes) = changed.unzip();
        Self { changes, old_modes, reasons: tree.reasons, sketches: tree.sketches }
    }
}

/// Methods that return `None` have already given their reason.
struct Tree<'a> {
    baseline: &'a Baseline<'a>,
    paths: PathRules<'a>,
    trusted: bool,
    /// Each path named so far, with its old mode; `None` if it cannot be worked on.
    files: BTreeMap<String, Option<(Change, u32)>>,
    reasons: Vec<Reason>,
    sketches: Vec<String>,
    mismatches: usize,
}

impl Tree<'_> {
    fn refuse<T>(&mut self, rule: &str, message: String) -> Option<T> {
        let reason = Reason::new(rule, message);
        if self.reasons.last() != Some(&reason) {
            self.reasons.push(reason);
        }
        None
    }

    fn open(&mut self, typed: &str) -> Option<&mut Change> {
        if self.mismatches >= MAX_MISMATCHES {
            return None;
        }
        let path = match self.paths.locate(typed) {
            Ok(path) => path,
            Err(reason) => return self.refuse(&reason.rule, reason.message),
        };
        if !self.files.contains_key(&path) {
            if self.files.len() == MAX_FILES {
                return self.refuse(rules::TOO_MANY_FILES, format!("No patch may touch more than {MAX_FILES} files."));
            }
            let loaded = self.load(&path);
            self.files.insert(path.clone(), loaded);
        }
        self.files.get_mut(&path)?.as_mut().map(|(change, _)| change)
    }

    fn load(&mut self, path: &str) -> Option<(Change, u32)> {
        let violations = self.paths.violations(path);
        let is_forbidden = !violations.is_empty();
        self.reasons.extend(violations);
        let (exists, mode) = match self.baseline.manifest.0.get(path) {
            // Even whether an edit matches would tell what the file holds.
            _ if is_secret_file(path) && !self.trusted => return None,
            Some(Entry::File { mode, .. }) => (true, mode & 0o7777),
            _ if !(self.baseline.exists_outside_copy)(path) => (false, 0o644),
            _ if is_forbidden => return None,
            _ => (true, if is_secret_file(path) { 0o600 } else { 0o644 }),
        };
        let may_read = exists && (self.trusted || self.baseline.manifest.0.contains_key(path));
        let before = may_read.then(|| (self.baseline.read)(path)).flatten();
        if exists && before.is_none() {
            let why = "is in the site's folder but not in its copy. If the site needs it, add it to `[site] include`";
            return self.refuse(rules::OUTSIDE_COPY, format!("`{path}` {why}."));
        }
        Some((Change { path: path.to_owned(), after: before.clone(), before, mode }, mode))
    }

    fn exists(&self, typed: &str) -> bool {
        inside_path(typed).is_some_and(|path| match self.files.get(&path) {
            Some(Some((change, _))) => change.after.is_some(),
            _ => self.baseline.manifest.0.contains_key(&path) || (self.baseline.exists_outside_copy)(&path),
        })
    }

    fn read(&mut self, typed: &str) -> Option<Vec<u8>> {
        let change = self.open(typed)?;
        if change.after.is_some() {
            return change.after.clone();
        }
        let paths = || self.baseline.manifest.0.keys().map(String::as_str);
        let namesake = paths().find(|path| *path != typed && file_name(path).eq_ignore_ascii_case(file_name(typed)));
        let similar = namesake.or_else(|| closest(typed, paths().filter(|path| *path != typed)));
        let hint = similar.map(|path| format!(" Did you mean `{path}`?")).unwrap_or_default();
        self.mismatches += 1;
        self.refuse(rules::MISSING_FILE, format!("`{typed}` does not exist in the site.{hint}"))
    }

    fn write(&mut self, typed: &str, bytes: Option<Vec<u8>>, mode: Option<u32>) -> Option<()> {
        match mode.map(|mode| mode & 0o170000) {
            None | Some(0 | 0o100000) => {}
            Some(crate::manifest::SYMLINK_MODE) => {
                return self.refuse(rules::SYMLINK, format!("The patch makes `{typed}` a symlink."));
            }
            Some(_) => return self.refuse(rules::MODE, format!("`{typed}` would be a submodule or a special file.")),
        }
        let change = self.open(typed)?;
        change.after = bytes;
        if mode.is_some_and(|mode| mode & 0o100 != change.mode & 0o100) {
            // As git does it: whoever may read may run.
            let runners = if change.mode & 0o100 == 0 { 0o100 | (change.mode & 0o044) >> 2 } else { 0 };
            change.mode = (change.mode & !0o111) | runners;
        }
        Some(())
    }

    fn replace(&mut self, typed: &str, file: Option<&NewFile>) -> Option<()> {
        self.write(typed, file.map(|file| file.bytes.clone()), file.map(|file| file.mode))
    }

    /// An empty file may be created again: there is no other way for an edit to fill it.
    fn require_vacant(&mut self, typed: &str) -> Option<()> {
        if self.open(typed)?.after.as_ref().is_some_and(|bytes| !bytes.is_empty()) {
            let message = format!("`{typed}` already exists, so it cannot be created. Name the text to replace in it.");
            return self.refuse(rules::FILE_EXISTS, message);
        }
        Some(())
    }

    fn mismatch<T>(&mut self, subject: &str, path: &str, mismatch: Mismatch) -> Option<T> {
        self.mismatches += 1;
        let (rule, rest) = match mismatch {
            Mismatch::Absent(_) if is_secret_file(path) => (rules::NO_MATCH, "does not match.".to_owned()),
            Mismatch::Absent(rest) => (rules::NO_MATCH, rest),
            Mismatch::Ambiguous(rest) => (rules::AMBIGUOUS_MATCH, rest),
            Mismatch::Encoding(rest) => (rules::ENCODING, rest),
            Mismatch::TooLarge => (rules::TOO_LARGE, "makes the file larger than any patch may.".to_owned()),
        };
        self.refuse(rule, format!("{subject} of `{path}` {rest}"))
    }

    fn sketch(&mut self, path: &str, old: &[u8], new: &[u8]) {
        let (old, new) = if is_secret_file(&super::protected::fold(&path.replace('\\', "/"))) {
            Default::default()
        } else {
            (old, new)
        };
        self.sketches.push(sketch(path, old, new));
    }

    fn edit(&mut self, number: usize, edit: &Edit) {
        let old = match edit.find.is_empty() {
            true => self.require_vacant(&edit.file).map(|()| Vec::new()),
            false => self.read(&edit.file),
        };
        let apply = |old: &[u8]| {
            let file = Recoded::new(&edit.file, old, edit.find.as_bytes(), edit.replace.as_bytes())?;
            file.encode(if edit.find.is_empty() { edit.replace.clone().into_bytes() } else { edit.apply(&file.bytes)? })
        };
        let edited = old.and_then(|old| match apply(&old) {
            Ok(new) => Some(new),
            Err(mismatch) => self.mismatch(&format!("Edit {number}"), &edit.file, mismatch),
        });
        if edited.and_then(|bytes| self.write(&edit.file, Some(bytes), None)).is_none() {
            self.sketch(&edit.file, edit.find.as_bytes(), edit.replace.as_bytes());
        }
    }

    fn diff(&mut self, file: &FileDiff) {
        let hunks = if let Body::Hunks(hunks) = &file.body { &hunks[..] } else { &[] };
        let (from, to) = match &file.target {
            Target::Create(path) => (None, path),
            Target::Delete(path) => (Some(path), path),
            Target::Rename { from, to } | Target::Copy { from, to } => (Some(from), to),
            Target::Modify(names) => {
                let path = names.iter().find(|name| self.exists(name)).unwrap_or(&names[0]);
                // Some tools write a new file with its own name on both sides.
                let only_adds = matches!(hunks, [only] if only.old_lines().next().is_none());
                ((!only_adds || self.exists(path)).then_some(path), path)
            }
        };
        if self.section(file, from.map(String::as_str), to).is_none() {
            let (old, new) = sides(hunks);
            self.sketch(to, &old, &new);
        }
    }

    fn section(&mut self, file: &FileDiff, from: Option<&str>, to: &str) -> Option<()> {
        let old = from.map_or(Some(Vec::new()), |from| self.read(from));
        if from != Some(to) {
            self.require_vacant(to)?;
        }
        let (old, deletes) = (old?, matches!(file.target, Target::Delete(_)));
        let new = match &file.body {
            Body::Withheld if deletes => Vec::new(),
            Body::Withheld => {
                let why = "is binary, and the diff lacks its content. That takes `git diff --binary` and --trusted";
                return self.refuse(rules::BINARY, format!("`{to}` {why}."));
            }
            Body::Binary(patch) => {
                patch.apply(&old).map_or_else(|error| self.mismatch("The patch", to, error), Some)?
            }
            Body::Hunks(hunks) => match self.hunks(from.unwrap_or(to), &old, hunks)? {
                new if deletes && !hunks.is_empty() && !new.is_empty() => {
                    return self.mismatch("The deletion", to, Mismatch::Absent("leaves lines out.".to_owned()));
                }
                new => new,
            },
        };
        let inherited_mode = from.and_then(|from| Some(self.open(from)?.mode));
        if let Target::Rename { from, .. } = &file.target {
            self.write(from, None, None)?;
        }
        self.write(to, (!deletes).then_some(new), file.mode.or(inherited_mode))
    }

    fn hunks(&mut self, path: &str, old: &[u8], hunks: &[Hunk]) -> Option<Vec<u8>> {
        let (found, written) = sides(hunks);
        let file = Recoded::new(path, old, &found, &written);
        let file = file.map_or_else(|error| self.mismatch("The diff", path, error), Some)?;
        match apply_hunks(&file.bytes, hunks) {
            Ok(new) => file.encode(new).map_or_else(|error| self.mismatch("The diff", path, error), Some),
            Err(mismatches) => {
                for (number, mismatch) in mismatches {
                    self.mismatch::<()>(&format!("Hunk {number}"), path, mismatch);
                }
                None
            }
        }
    }

    /// A name cannot be both a file and a folder, before or after: files are written one by one.
    fn refuse_clashes(&mut self) {
        let manifest = &self.baseline.manifest.0;
        let is_file = |path: &str| {
            matches!(manifest.get(path), Some(Entry::File { .. }))
                || matches!(self.files.get(path), Some(Some((change, _))) if change.after.is_some())
        };
        let created =
            self.files.values().flatten().filter(|(change, _)| change.before.is_none() && change.after.is_some());
        for (Change { path, .. }, _) in created {
            let inside = format!("{path}/");
            let is_folder = manifest.contains_key(path)
                || manifest.range(inside.clone()..).next().is_some_and(|(next, _)| next.starts_with(&inside));
            if is_folder {
                self.reasons.push(Reason::new(rules::BAD_PATH, format!("`{path}` is a folder.")));
            } else if let Some(file) = with_folders(path).find(|part| part != path && is_file(part)) {
                self.reasons.push(Reason::new(rules::BAD_PATH, format!("`{path}` cannot exist: `{file}` is a file.")));
            }
        }
    }
}

/// All the old lines, and all the new ones.
fn sides(hunks: &[Hunk]) -> (Vec<u8>, Vec<u8>) {
    let old = hunks.iter().flat_map(Hunk::old_lines).flatten().copied().collect();
    (old, hunks.iter().flat_map(Hunk::new_lines).flatten().copied().collect())
}

//! A judged patch set against a commit: whether it fits, and whether the commit is the site that was judged.

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use sha1::{Digest, Sha1};
use sitemend_core::digest::digest;
use sitemend_core::event::{Proof, StoredChange};
use sitemend_core::manifest::{Entry, Manifest, inside_path, is_secret_file};
use sitemend_core::record::Run;
use sitemend_core::redact::MASK;
use sitemend_core::settings::SETTINGS_FILE;
use sitemend_engine::{Error, Home};

use super::Setback;
use super::git::{Edit, Tree};
use super::submodules::{self, SUBMODULE_MODE};

pub struct Change<'a> {
    run: &'a Run,
    home: &'a Home,
    proof: &'a Proof,
    changes: &'a [StoredChange],
    /// As the body shows it.
    diff: &'a str,
    judged: Manifest,
    /// The site's folder within the repository.
    prefix: &'a str,
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Self::Refused(error.to_string())
    }
}

impl<'a> Change<'a> {
    pub fn new(run: &'a Run, home: &'a Home, prefix: &'a str) -> Result<Self, Setback> {
        let proof = run.proof();
        let (proof, attempt) =
            proof.zip(run.best_attempt()).ok_or_else(|| Setback::Refused("the run has no proof".into()))?;
        let judged = home.snapshot(proof)?.manifest().clone();
        Ok(Self { run, home, proof, changes: &attempt.proposed.changes, diff: &attempt.proposed.diff, judged, prefix })
    }

    /// The same for the same patch on the same `base`, whichever run found it.
    pub fn key(&self, base: &str) -> String {
        let files: Vec<_> = self.changes.iter().map(|change| (&change.file, &change.before, &change.after)).collect();
        format!("{:.12}", digest(serde_json::json!([base, self.prefix, files]).to_string()))
    }

    /// The stored bytes, not the diff: every patched file must be exactly what the patch was judged on.
    pub fn edits(&self, tree: &Tree, place: &str) -> Result<Vec<Edit>, Setback> {
        let edit = |change: &StoredChange| {
            let refused = |why: &str| Setback::Refused(format!("{} {why}", change.file));
            let inside =
                inside_path(&change.file).filter(|file| !file.split('/').any(|part| part.eq_ignore_ascii_case(".git")));
            let path = format!("{}{}", self.prefix, inside.ok_or_else(|| refused("is not in the site"))?);
            if is_secret_file(&path) && change.after.is_some() {
                return Err(refused("is a secret file, which is never pushed"));
            }
            let read = |hash: &Option<String>| hash.as_deref().map(|hash| self.home.get(hash)).transpose();
            let (before, after) = (read(&change.before)?, read(&change.after)?);
            let is_in_the_way = folders(&path).any(|folder| tree.contains_key(folder))
                || tree
                    .range(format!("{path}/")..)
                    .next()
                    .is_some_and(|(next, _)| next.starts_with(&format!("{path}/")));
            let after = match (before, tree.get(&path)) {
                (None, None) if !is_in_the_way => after,
                (Some(before), Some((_, id))) if blob_id(&before) == *id => after,
                // The checkout converts line endings.
                (Some(before), Some((_, id))) if blob_id(&with_lf(&before)) == *id => {
                    after.map(|after| with_lf(&after))
                }
                _ => {
                    return Err(refused(&format!(
                        "on {place} is not the file that the patch was judged on; push or pull, then judge the patch again"
                    )));
                }
            };
            let mode = if change.mode & 0o100 == 0 { "100644" } else { "100755" };
            Ok((path, after.map(|bytes| (mode, bytes))))
        };
        self.changes.iter().map(edit).collect()
    }

    /// The site's files that `tree` lacks, has otherwise, or has gained. The verdict says nothing about those.
    pub async fn differences(&self, tree: &Tree) -> Result<Vec<String>, Setback> {
        let tree = submodules::expand(tree, Path::new(&self.run.heading.folder), self.prefix).await;
        let mut differing = BTreeSet::new();
        for (file, entry) in &self.judged.0 {
            let found = |file: &str| tree.get(&format!("{}{file}", self.prefix));
            let is_unknown = |folder: &&str| found(folder).is_some_and(|(mode, _)| mode == SUBMODULE_MODE);
            if let Some(submodule) = folders(file).chain([file.as_str()]).find(is_unknown) {
                differing.insert(submodule);
                continue;
            }
            let is_same = match (entry, found(file)) {
                (Entry::Folder, _) => true,
                (_, None) => false,
                (Entry::Symlink { target }, Some((_, id))) => {
                    blob_id(target.as_bytes()) == *id || self.was_made_relative(file, target, id)
                }
                (Entry::File { hash, size, .. }, Some((_, id))) => {
                    let bytes = self.home.get(hash)?;
                    let pointer =
                        || format!("version https://git-lfs.github.com/spec/v1\noid sha256:{hash}\nsize {size}\n");
                    blob_id(&bytes) == *id || blob_id(&with_lf(&bytes)) == *id || blob_id(pointer().as_bytes()) == *id
                }
            };
            differing.extend((!is_same).then_some(file.as_str()));
        }
        let files = tree.keys().filter_map(|path| path.strip_prefix(self.prefix));
        differing.extend(files.filter(|file| !self.judged.0.contains_key(*file) && !self.was_left_out(file)));
        Ok(differing.into_iter().map(str::to_owned).collect())
    }

    /// A snapshot rewrites a link that comes back into the site from outside. `id` is of the link as it was written.
    fn was_made_relative(&self, file: &str, judged: &str, id: &str) -> bool {
        let site = Path::new(&self.run.heading.folder);
        let link = site.join(file);
        let inside = judged.strip_prefix(&format!("./{}", "../".repeat(folders(file).count())));
        link.read_link().ok().zip(inside).is_some_and(|(written, inside)| {
            blob_id(written.as_os_str().as_bytes()) == id && link.canonicalize().unwrap_or(written) == site.join(inside)
        })
    }

    /// A commit holds the real bytes. What the diff masks in them may be pushed only if the remote has it already.
    pub fn refuse_new_secrets(&self) -> Result<(), Setback> {
        if !self.diff.contains(MASK) {
            return Ok(());
        }
        let read = |hash: &Option<String>| hash.as_deref().map_or(Ok(Vec::new()), |hash| self.home.get(hash));
        let before = self.changes.iter().map(|change| read(&change.before)).collect::<Result<Vec<_>, _>>()?;
        let texts = before.iter().map(Vec::as_slice).chain([self.diff.as_bytes()]);
        let public: BTreeSet<&[u8]> = texts.flat_map(words).collect();
        for change in self.changes {
            // A diff shows nothing of a binary file.
            let after = read(&change.after)?;
            if !after.contains(&0) && words(&after).any(|word| !public.contains(word)) {
                return Err(Setback::Refused(format!(
                    "the patch adds a secret to {}, so it is not pushed",
                    change.file
                )));
            }
        }
        Ok(())
    }

    /// The folder had it when the run began, and the snapshot passed it over on purpose.
    fn was_left_out(&self, file: &str) -> bool {
        let heading = &self.run.heading;
        let changed = Path::new(&heading.folder).join(file).symlink_metadata().and_then(|found| found.modified());
        let changed = changed.ok().and_then(|time| jiff::Timestamp::try_from(time).ok());
        let began = heading.at.parse::<jiff::Timestamp>().unwrap_or_default();
        file == SETTINGS_FILE
            || is_secret_file(file)
            || self.proof.journeys.contains_key(file)
            || (!heading.is_from_elsewhere && changed.is_some_and(|changed| changed.as_second() <= began.as_second()))
    }
}

fn folders(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(slash, _)| &path[..slash])
}

fn words(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split(|byte| !byte.is_ascii_alphanumeric())
}

fn blob_id(bytes: &[u8]) -> String {
    hex::encode(Sha1::new().chain_update(format!("blob {}\0", bytes.len())).chain_update(bytes).finalize())
}

fn with_lf(bytes: &[u8]) -> Vec<u8> {
    let is_kept = |(at, byte): &(usize, &u8)| **byte != b'\r' || bytes.get(at + 1) != Some(&b'\n');
    bytes.iter().enumerate().filter(is_kept).map(|(_, byte)| *byte).collect()
}

//! A judged patch set against a commit: whether it fits, and whether the commit is the site that was judged.

use std::path::Path;

use sha1::{Digest, Sha1};
use sitemend_core::digest::digest;
use sitemend_core::event::{Proof, StoredChange};
use sitemend_core::manifest::{Entry, Manifest, inside_path, is_secret_file};
use sitemend_core::record::Run;
use sitemend_core::settings::SETTINGS_FILE;
use sitemend_engine::{Error, Home};

use super::Setback;
use super::git::{Edit, Tree};

const SUBMODULE_MODE: &str = "160000";

pub struct Change<'a> {
    run: &'a Run,
    home: &'a Home,
    proof: &'a Proof,
    changes: &'a [StoredChange],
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
        Ok(Self { run, home, proof, changes: &attempt.proposed.changes, judged, prefix })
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
    pub fn differences(&self, tree: &Tree) -> Result<Vec<String>, Setback> {
        let mut differing = Vec::new();
        for (file, entry) in &self.judged.0 {
            let path = format!("{}{file}", self.prefix);
            let in_submodule =
                folders(&path).any(|folder| tree.get(folder).is_some_and(|(mode, _)| mode == SUBMODULE_MODE));
            let is_same = match (entry, tree.get(&path)) {
                (Entry::Folder, _) => true,
                (Entry::Symlink { target }, Some((_, id))) => blob_id(target.as_bytes()) == *id,
                (_, None) => in_submodule,
                (Entry::File { hash, size, .. }, Some((_, id))) => {
                    let bytes = self.home.get(hash)?;
                    let pointer =
                        || format!("version https://git-lfs.github.com/spec/v1\noid sha256:{hash}\nsize {size}\n");
                    blob_id(&bytes) == *id || blob_id(&with_lf(&bytes)) == *id || blob_id(pointer().as_bytes()) == *id
                }
            };
            differing.extend((!is_same).then(|| file.clone()));
        }
        let files = tree
            .iter()
            .filter(|(_, (mode, _))| mode != SUBMODULE_MODE)
            .filter_map(|(path, _)| path.strip_prefix(self.prefix));
        differing.extend(
            files.filter(|file| !self.judged.0.contains_key(*file) && !self.was_left_out(file)).map(str::to_owned),
        );
        Ok(differing)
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

fn blob_id(bytes: &[u8]) -> String {
    hex::encode(Sha1::new().chain_update(format!("blob {}\0", bytes.len())).chain_update(bytes).finalize())
}

fn with_lf(bytes: &[u8]) -> Vec<u8> {
    let is_kept = |(at, byte): &(usize, &u8)| **byte != b'\r' || bytes.get(at + 1) != Some(&b'\n');
    bytes.iter().enumerate().filter(is_kept).map(|(_, byte)| *byte).collect()
}

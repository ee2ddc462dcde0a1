//! Finds the checkpoints that a user names, and tells what changed between two versions.

use std::path::Path;

use sitemend_core::checkpoint::Checkpoint;
use sitemend_core::input::InputError;
use sitemend_core::manifest::Manifest;
use sitemend_source::compare::{Comparison, compare};

use crate::error::Error;
use crate::home::Home;
use crate::options::Options;
use crate::run::take_snapshot;
use crate::site::Site;

pub const LAST_PASSING: &str = "last-passing";
/// The site's folder as it stands.
pub const NOW: &str = "now";
/// Shorter starts of a snapshot's hash would fit by chance.
const SHORTEST_HASH: usize = 7;

#[derive(Debug, serde::Serialize, schemars::JsonSchema)]
pub struct Changes {
    /// A checkpoint's id, or `now`.
    pub from: String,
    pub to: String,
    #[serde(flatten)]
    pub comparison: Comparison,
}

/// `from` and `to` are checkpoints, or `now`.
pub fn changes(folder: &Path, from: &str, to: &str, options: &Options) -> Result<Changes, Error> {
    let home = &options.home;
    let _objects = home.hold_objects()?;
    let find = |wanted: &str| (!wanted.trim().eq_ignore_ascii_case(NOW)).then(|| home.checkpoint(folder, wanted));
    let (from, to) = (find(from).transpose()?, find(to).transpose()?);
    let private: Vec<String> = from.iter().chain(&to).flat_map(|own| own.private_files.clone()).collect();
    let version = |checkpoint: Option<Checkpoint>| match checkpoint {
        Some(checkpoint) => Ok::<_, Error>((checkpoint.id, home.stored_snapshot(&checkpoint.snapshot)?)),
        None => {
            let site = Site::open(folder)?;
            Ok((NOW.to_owned(), take_snapshot(&site, &options.keeping_private(&site.folder, &private))?))
        }
    };
    let ((from, before), (to, after)) = (version(from)?, version(to)?);
    Ok(Changes { from, to, comparison: options.compare(before.manifest(), after.manifest())? })
}

impl Options {
    pub(crate) fn private_files_in(&self, site: &Path) -> Vec<String> {
        self.private_files.iter().filter_map(|file| Some(file.strip_prefix(site).ok()?.to_str()?.to_owned())).collect()
    }

    /// A file that held secrets for an earlier run still does, though no flag names it now.
    pub(crate) fn keeping_private(&self, site: &Path, files: &[String]) -> Self {
        let mut options = self.clone();
        options.private_files.extend(files.iter().map(|file| site.join(file)));
        options
    }

    /// With secrets masked before anything is cut or quoted.
    pub(crate) fn compare(&self, before: &Manifest, after: &Manifest) -> Result<Comparison, Error> {
        let redactor = self.redactor();
        let masked = |bytes: Vec<u8>| match String::from_utf8_lossy(&bytes) {
            text if redactor.finds_secret(&text) => redactor.text(&text).into_bytes(),
            _ => bytes,
        };
        compare(before, after, &|hash| self.home.get(hash).map(masked))
    }
}

impl Home {
    /// `wanted` is an id or a part of one that no other has, the start of a snapshot's hash, `last` or `last-passing`.
    pub fn checkpoint(&self, folder: &Path, wanted: &str) -> Result<Checkpoint, Error> {
        let (mut fitting, typed) = (self.checkpoints(folder)?, wanted.trim().to_lowercase());
        if typed.replace('_', "-") == LAST_PASSING {
            return fitting.into_iter().find(|checkpoint| checkpoint.last_passing).ok_or_else(|| {
                let help = "a checkpoint passes when the whole suite does, as in `sitemend test`; `sitemend bisect` searches git";
                Error::refused(format!("{} has no passing checkpoint", folder.display()), help)
            });
        }
        let has_id = |own: &Checkpoint| !typed.is_empty() && (own.id.starts_with(&typed) || own.id.ends_with(&typed));
        if fitting.iter().any(has_id) {
            fitting.retain(has_id);
        } else {
            let has_hash = |own: &Checkpoint| typed.len() >= SHORTEST_HASH && own.snapshot.starts_with(&typed);
            fitting = fitting.into_iter().find(|own| typed == "last" || has_hash(own)).into_iter().collect();
        }
        let problem = match fitting.len() {
            1 => return Ok(fitting.remove(0)),
            0 => format!("{} has no checkpoint `{wanted}`", folder.display()),
            count => format!("`{wanted}` fits {count} checkpoints"),
        };
        Err(InputError::new(problem).help("`sitemend history` lists them").into())
    }

    /// The restore that `wanted` names in the way that it could name a run, unless it fits a run better.
    pub fn find_restore(&self, wanted: &str) -> Result<Option<String>, Error> {
        let (restores, runs) = (self.runs_in("restores")?, self.runs_in("runs")?);
        if wanted == "last" {
            return Ok(restores.last().filter(|last| Some(*last) > runs.last()).cloned());
        }
        let fits = |id: &&String| !wanted.is_empty() && (id.starts_with(wanted) || id.ends_with(wanted));
        match (&restores.iter().filter(fits).collect::<Vec<_>>()[..], runs.iter().filter(fits).count()) {
            ([], _) => Ok(None),
            ([id], 0) => Ok(Some((*id).clone())),
            (some, others) => {
                Err(InputError::new(format!("`{wanted}` fits {} runs and restores", some.len() + others)).into())
            }
        }
    }
}

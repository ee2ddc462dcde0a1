//! A plain copy of the embedded store's attempts. Those that were imported, or whose runs were pruned, are nowhere else.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sitemend_core::memory::PastAttempt;

use crate::change::Key;

const FORMAT: u32 = 1;

/// Written only by whoever holds the store.
#[derive(Clone)]
pub struct Backup(PathBuf);

#[derive(Serialize, Deserialize)]
struct Line {
    format: u32,
    #[serde(flatten)]
    entry: Logged,
}

/// A later one outdoes an earlier.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Logged {
    Attempt(Box<PastAttempt>),
    Standing { fix: String, withdrawn: bool },
}

impl Backup {
    /// Beside the store's folder, so that whatever befalls the one may spare the other.
    pub fn beside(folder: &Path) -> Self {
        Self(folder.with_file_name(format!("{}-backup.jsonl", folder.file_name().unwrap_or_default().display())))
    }

    pub fn add<'a>(&self, attempts: impl Iterator<Item = &'a PastAttempt>) -> io::Result<()> {
        append(&self.0, attempts.map(|past| Logged::Attempt(Box::new(past.clone()))))
    }

    pub fn set_withdrawn(&self, fix: String, withdrawn: bool) -> io::Result<()> {
        append(&self.0, [Logged::Standing { fix, withdrawn }].into_iter())
    }

    /// Leaves nothing of them in the file.
    pub fn forget(&self, keys: &[Key]) -> io::Result<()> {
        let mut attempts = self.attempts()?;
        keys.iter().for_each(|key| drop(attempts.remove(key)));
        let folder = tempfile::tempdir_in(self.0.parent().unwrap_or(Path::new(".")))?;
        let rewritten = Self(folder.path().join("backup"));
        rewritten.add(attempts.values())?;
        fs::rename(&rewritten.0, &self.0)
    }

    pub fn attempts(&self) -> io::Result<BTreeMap<Key, PastAttempt>> {
        let (mut attempts, mut standings) = (BTreeMap::new(), HashMap::new());
        let file = match File::open(&self.0) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(attempts),
            file => BufReader::new(file?),
        };
        for line in file.split(b'\n') {
            // A process that is killed may leave half a line.
            let Ok(Line { format, entry }) = serde_json::from_slice(&line?) else { continue };
            match entry {
                _ if format > FORMAT => return Err(io::Error::other("its backup is of a newer sitemend")),
                Logged::Standing { fix, withdrawn } => drop(standings.insert(fix, withdrawn)),
                Logged::Attempt(past) => {
                    standings.extend(past.withdrawn.then(|| (past.fix_key(), true)));
                    attempts.insert((past.run.clone(), past.attempt), *past);
                }
            }
        }
        for past in attempts.values_mut() {
            past.withdrawn = false;
            past.withdrawn = past.is_fix() && standings.get(&past.fix_key()) == Some(&true);
        }
        Ok(attempts)
    }
}

fn append(path: &Path, entries: impl Iterator<Item = Logged>) -> io::Result<()> {
    let mut file = BufWriter::new(File::options().append(true).create(true).mode(0o600).open(path)?);
    // The line feed comes first, which ends any half of a line.
    for entry in entries {
        file.write_all(b"\n")?;
        serde_json::to_writer(&mut file, &Line { format: FORMAT, entry })?;
    }
    file.into_inner()?.sync_data()
}

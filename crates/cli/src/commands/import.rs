//! `sitemend import`.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;
use sitemend_core::import::{Imported, ImportedJourney, MAX_RECORDING_BYTES, import};
use sitemend_core::input::InputError;
use sitemend_report::terminal;

use crate::reply::{Exit, Failure, Reply, warn};

#[derive(clap::Args)]
pub struct Import {
    /// A Chrome Recorder .json or Selenium IDE .side file
    file: PathBuf,
    /// Write one file for each journey into this folder, in place of stdout. Never overwrites
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

/// What `import` prints.
#[derive(Serialize, JsonSchema)]
pub struct ImportResult {
    #[serde(flatten)]
    imported: Imported,
    /// The paths written under `--out`.
    files: Vec<String>,
}

impl Import {
    pub fn run(self) -> Result<Reply, Failure> {
        let imported = import(&self.file.to_string_lossy(), &read(&self.file)?)?;
        let files = self.out.as_deref().map(|out| write_all(out, &imported.journeys)).transpose()?.unwrap_or_default();
        for skipped in &imported.skipped {
            warn(&format!("{}: step {} is not converted: {}", skipped.journey, skipped.step, skipped.reason));
        }
        for name in &imported.secrets {
            warn(&format!(
                "a recorded password is now ${{secret.{name}}}; set SITEMEND_SECRET_{name} to run the journey"
            ));
        }
        let is_whole = imported.skipped.iter().all(|skipped| !skipped.matters);
        let text = if self.out.is_some() {
            files.iter().map(|file| format!("Wrote {}\n", terminal::safe(file))).collect()
        } else {
            imported.journeys.iter().map(|journey| journey.yaml.as_str()).collect::<Vec<_>>().join("---\n")
        };
        let exit = if is_whole { Exit::Success } else { Exit::Negative };
        Ok(Reply { exit, ..Reply::new(ImportResult { imported, files }, text) })
    }
}

fn read(path: &Path) -> Result<String, InputError> {
    let shown = path.display();
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_RECORDING_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|cause| InputError::new(format!("cannot read {shown}: {cause}")))?;
    if bytes.len() > MAX_RECORDING_BYTES {
        return Err(InputError::new(format!("{shown} is larger than {} MB", MAX_RECORDING_BYTES >> 20)));
    }
    String::from_utf8(bytes).map_err(|_| InputError::new(format!("{shown} is not UTF-8 text")).help("save it as UTF-8"))
}

/// All files or none, so that the command can simply be typed again.
fn write_all(folder: &Path, journeys: &[ImportedJourney]) -> Result<Vec<String>, InputError> {
    let unwritable =
        |path: &Path, cause: io::Error| InputError::new(format!("cannot write {}: {cause}", path.display()));
    fs::create_dir_all(folder).map_err(|cause| unwritable(folder, cause))?;
    let mut created = Vec::new();
    let written = journeys.iter().try_for_each(|journey| {
        let path = folder.join(&journey.file_name);
        let mut file = File::create_new(&path).map_err(|cause| match cause.kind() {
            io::ErrorKind::AlreadyExists => {
                InputError::new(format!("{} already exists, so nothing was written", path.display()))
                    .help("move it away, or choose another folder with --out")
            }
            _ => unwritable(&path, cause),
        })?;
        created.push(path.clone());
        file.write_all(journey.yaml.as_bytes()).map_err(|cause| unwritable(&path, cause))
    });
    if written.is_err() {
        created.iter().for_each(|path| drop(fs::remove_file(path)));
    }
    written.map(|()| created.iter().map(|path| path.display().to_string()).collect())
}

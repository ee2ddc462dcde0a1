//! The sites that a person can pick, and the one way in which the server opens a site's folder.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;
use sitemend_core::input::InputError;
use sitemend_core::record::RunSummary;
use sitemend_core::settings::SETTINGS_FILE;
use sitemend_engine::{RunSearch, Site};

use crate::app::App;
use crate::problem::Problem;
use crate::samples;

const RUNS_LOOKED_THROUGH: usize = 300;

#[derive(Serialize, JsonSchema)]
pub struct KnownSite {
    pub name: String,
    pub folder: PathBuf,
    /// The upload that it came in, if it did.
    pub upload: Option<String>,
    /// Tells it from others of its name.
    #[serde(skip)]
    pub place: String,
}

impl App {
    /// Its suite may be empty.
    pub fn open_site(&self, folder: &Path) -> Result<Site, InputError> {
        Site::open(&self.checked(folder)?)
    }

    pub fn load_site(&self, folder: &Path) -> Result<Site, InputError> {
        Site::load(&self.checked(folder)?)
    }

    /// Those that the server was started with, then those of recent runs, then the other uploads.
    pub fn known_sites(&self) -> Result<Vec<KnownSite>, Problem> {
        let named = |folder: &PathBuf| {
            let name = self.open_site(folder).map(|site| site.settings.site.name);
            let folder_name = |_| folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
            (name.unwrap_or_else(folder_name), folder.clone())
        };
        let recent = self.recent_runs()?.into_iter().map(|run| (run.site, PathBuf::from(run.folder)));
        let uploads = self.uploads();
        let all =
            self.setup.sites.iter().map(named).chain(recent).chain(uploads.iter().map(|(_, folder)| named(folder)));
        let mut seen = HashSet::new();
        let present = all.filter(|(_, folder)| seen.insert(folder.clone()) && folder.join(SETTINGS_FILE).exists());
        let describe = |(name, folder): (String, PathBuf)| {
            let upload = uploads.iter().find(|(_, own)| *own == folder).map(|(id, _)| id.clone());
            let place = match (&upload, folder.strip_prefix(self.samples_folder())) {
                (Some(upload), _) => format!("upload {upload}"),
                (None, Ok(copy)) => format!("sample {}", copy.display()),
                (None, Err(_)) => folder.to_string_lossy().into_owned(),
            };
            KnownSite { name, folder, upload, place }
        };
        Ok(present.map(describe).collect())
    }

    pub fn recent_runs(&self) -> Result<Vec<RunSummary>, Problem> {
        Ok(self.index.list(&RunSearch { before: None, text: "", fits: &|_| true, limit: RUNS_LOOKED_THROUGH })?)
    }

    /// A copy of its own for each run, so that a patch can be applied to it and undone.
    pub fn copy_sample(&self, name: &str, faults: &[String]) -> Result<PathBuf, InputError> {
        let folder = self.samples_folder().join(sitemend_engine::new_run_id(jiff::Timestamp::now()));
        Ok(samples::write(name, faults, &folder)?.folder)
    }

    fn samples_folder(&self) -> PathBuf {
        self.home().folder().join("samples")
    }

    fn checked(&self, folder: &Path) -> Result<PathBuf, InputError> {
        let unopened = |cause| InputError::new(format!("cannot open the site {}: {cause}", folder.display()));
        let folder = folder.canonicalize().map_err(unopened)?;
        self.confine_journeys(&folder)?;
        Ok(folder)
    }
}

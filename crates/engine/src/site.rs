//! A site's settings and journeys, read from its folder or from a stored run.

mod files;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use sitemend_core::comparison::EarlierVersion;
use sitemend_core::event::Generated;
use sitemend_core::input::{InputError, without_bom};
use sitemend_core::journey::{Journey, parse_suite};
use sitemend_core::manifest::{inside_path, is_secret_file};
use sitemend_core::patch::Change;
use sitemend_core::settings::{self, Image, SETTINGS_FILE, Serve, Settings};
use sitemend_sandbox::Snapshot;

pub(crate) use self::files::real_folder;
use self::files::{is_yaml, list_journey_files, read_confined};

/// Where generated journeys seem to be, though nothing is written there. A suite never lists a folder with a dot.
const GENERATED_FOLDER: &str = ".generated/";

#[derive(Clone)]
pub struct Site {
    /// Absolute.
    pub folder: PathBuf,
    pub settings: Settings,
    pub journeys: Vec<Journey>,
    pub(crate) settings_bytes: Vec<u8>,
    /// Every file that the journeys were made from, by its path from the site.
    pub(crate) journey_files: BTreeMap<String, Vec<u8>>,
    /// It came from a stored run, so the folder says nothing about it.
    pub(crate) is_stored: bool,
    /// Its folder is an export of a commit, so git tracks all that is there.
    pub(crate) is_exported: bool,
    /// It comes from an imported run, however indirectly.
    pub(crate) is_foreign: bool,
    /// Of a stored run: all that is known of its history.
    pub(crate) earlier_version: Option<EarlierVersion>,
}

impl Site {
    pub fn load(folder: &Path) -> Result<Self, InputError> {
        let site = Self::open(folder)?;
        site.refuse_unrunnable()?;
        Ok(site)
    }

    /// As [`Site::load`], but the suite may be empty.
    pub fn open(folder: &Path) -> Result<Self, InputError> {
        let folder = real_folder(folder)?;
        let settings_bytes = read_confined(&folder.join(SETTINGS_FILE), &[&folder]).map_err(|cause| {
            InputError::new(format!("cannot read {SETTINGS_FILE} in {}: {cause}", folder.display()))
                .help("`sitemend init` writes one")
        })?;
        let settings = parse_settings(&folder, &settings_bytes)?;
        let named = settings.acceptance.journeys.trim_end_matches('/');
        let mut listed = Vec::new();
        let root = fs::canonicalize(folder.join(named)).unwrap_or_else(|_| folder.clone());
        if folder.join(named).exists() {
            list_journey_files(&root, named, 0, &mut listed)?;
        }
        let journeys_folder = if root.is_file() { root.parent().unwrap_or(&root) } else { &root };
        // A folder above the site could be the user's whole disk, and `upload` would then reach any file on it.
        if folder.starts_with(journeys_folder) && folder != journeys_folder {
            let message = format!("`journeys = \"{named}\"` is in a folder that holds the site itself");
            return Err(InputError::new(message).help("give the journeys a folder of their own"));
        }
        let read = |path: &str| read_confined(&folder.join(path), &[&folder, journeys_folder]);
        Self::parse(folder.clone(), settings, settings_bytes, &listed, read)
    }

    /// A site that is already up needs no folder of its own.
    pub fn without_settings(folder: &Path, name: &str) -> Result<Self, InputError> {
        let folder = real_folder(folder)?;
        Self::parse(folder, settings::parse(SETTINGS_FILE, "", name)?, Vec::new(), &[], |_| Ok(Vec::new()))
    }

    /// With no journeys, and with settings that need not be in the folder.
    pub(crate) fn with_settings(folder: &Path, text: &str) -> Result<Self, InputError> {
        let folder = real_folder(folder)?;
        let settings = parse_settings(&folder, text.as_bytes())?;
        Self::parse(folder, settings, text.into(), &[], |_| Ok(Vec::new()))
    }

    /// The site as a run stored it.
    pub(crate) fn restore(
        folder: PathBuf,
        settings_bytes: Vec<u8>,
        files: &BTreeMap<String, Vec<u8>>,
    ) -> Result<Self, InputError> {
        Self::of_files(folder, settings_bytes, files, |_| None)
    }

    /// `elsewhere` reads what a journey includes or uploads, if `files` lacks it.
    fn of_files(
        folder: PathBuf,
        settings_bytes: Vec<u8>,
        files: &BTreeMap<String, Vec<u8>>,
        elsewhere: impl Fn(&str) -> Option<Vec<u8>>,
    ) -> Result<Self, InputError> {
        let settings = parse_settings(&folder, &settings_bytes)?;
        let named = Path::new(settings.acceptance.journeys.trim_start_matches("./"));
        let is_in_suite = |path: &&String| {
            is_generated(path) || is_yaml(path) && (named == Path::new(".") || Path::new(path).starts_with(named))
        };
        let mut suite: Vec<String> = files.keys().filter(is_in_suite).cloned().collect();
        suite.sort_by(|a, b| (is_generated(a), Path::new(a)).cmp(&(is_generated(b), Path::new(b))));
        let read = |path: &str| {
            files.get(path).cloned().or_else(|| elsewhere(path)).ok_or_else(|| "there is no such file".to_owned())
        };
        Ok(Self { is_stored: true, ..Self::parse(folder, settings, settings_bytes, &suite, read)? })
    }

    fn parse(
        folder: PathBuf,
        settings: Settings,
        settings_bytes: Vec<u8>,
        suite: &[String],
        read: impl Fn(&str) -> Result<Vec<u8>, String>,
    ) -> Result<Self, InputError> {
        let mut journey_files = BTreeMap::new();
        let mut read_and_keep = |path: &str| {
            let bytes = read(path)?;
            journey_files.insert(path.to_owned(), bytes.clone());
            Ok(bytes)
        };
        let journeys = if suite.is_empty() { Vec::new() } else { parse_suite(suite, &mut read_and_keep)? };
        Ok(Self {
            folder,
            settings,
            journeys,
            settings_bytes,
            journey_files,
            is_stored: false,
            is_exported: false,
            is_foreign: false,
            earlier_version: None,
        })
    }

    /// Adds a file of journeys to the suite. It reaches the suite's own files, and no others, by `../PATH`.
    pub(crate) fn add_generated(&mut self, file_name: &str, yaml: &str) -> Result<(), InputError> {
        let file = format!("{GENERATED_FOLDER}{file_name}");
        let mut read = |path: &str| match path == file {
            true => Ok(yaml.as_bytes().to_vec()),
            false => self.journey_files.get(path).cloned().ok_or_else(|| "it is not part of the suite".to_owned()),
        };
        let added = parse_suite(std::slice::from_ref(&file), &mut read)?;
        if let Some(twin) = added.iter().find(|new| self.names().any(|name| name == new.name)) {
            return Err(InputError::new(format!("the suite already has `{}`", twin.name)).at(twin.location.clone()));
        }
        self.journeys.extend(added);
        self.journey_files.insert(file, yaml.as_bytes().to_vec());
        Ok(())
    }

    /// A file for generated journeys to upload, by its bare name.
    pub(crate) fn add_generated_upload(&mut self, file_name: &str, bytes: &[u8]) {
        self.journey_files.insert(format!("{GENERATED_FOLDER}{file_name}"), bytes.to_vec());
    }

    pub(crate) fn generated(&self) -> Vec<Generated> {
        let describe = |(file, bytes): (&String, &Vec<u8>)| {
            let own = self.journeys.iter().filter(|journey| journey.location.file == *file);
            let journeys = own.map(|journey| journey.name.clone()).collect();
            Generated { file: file.clone(), journeys, yaml: String::from_utf8_lossy(bytes).into_owned() }
        };
        self.journey_files.iter().filter(|(file, _)| is_generated(file)).map(describe).collect()
    }

    /// Adds the generated files that a run stored, by their paths.
    pub(crate) fn restore_generated(&mut self, files: BTreeMap<String, Vec<u8>>) -> Result<(), InputError> {
        self.journey_files.extend(files.clone());
        files.iter().filter(|(path, _)| is_yaml(path)).try_for_each(|(path, yaml)| {
            self.add_generated(path.trim_start_matches(GENERATED_FOLDER), &String::from_utf8_lossy(yaml))
        })
    }

    /// Of its journeys, suites and checks.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let suites = self.settings.acceptance.suites.iter().map(|suite| suite.name.as_str());
        let checks = self.settings.acceptance.checks.iter().map(|check| check.name.as_str());
        self.journeys.iter().map(|journey| journey.name.as_str()).chain(suites).chain(checks)
    }

    /// Its settings and journeys as a trusted patch leaves them. `files` are the candidate's.
    pub(crate) fn patched(&self, changes: &[Change], files: &Snapshot) -> Result<Self, InputError> {
        let (mut known, mut settings_bytes) = (self.journey_files.clone(), self.settings_bytes.clone());
        for Change { path, after, .. } in changes {
            match after {
                _ if path == SETTINGS_FILE => settings_bytes = after.clone().unwrap_or_default(),
                Some(bytes) => drop(known.insert(path.clone(), bytes.clone())),
                None => drop(known.remove(path)),
            }
        }
        let mut site = Self::of_files(self.folder.clone(), settings_bytes, &known, |path| files.read(path).ok())?;
        site.refuse_unrunnable()?;
        let timeout = Some(site.settings.acceptance.timeout).filter(|own| *own != self.settings.acceptance.timeout);
        site.journeys
            .iter_mut()
            .flat_map(|journey| &mut journey.steps)
            .for_each(|step| step.timeout = step.timeout.or(timeout));
        Ok(site)
    }

    fn refuse_unrunnable(&self) -> Result<(), InputError> {
        let acceptance = &self.settings.acceptance;
        if self.names().next().is_none() {
            let message = format!("the suite is empty: there is no journey in `{}` and no check", acceptance.journeys);
            return Err(InputError::new(message)
                .help("add a .yaml journey there, set `journeys` under [acceptance], or add [[acceptance.suites]]"));
        }
        match self.journeys.iter().find(|journey| acceptance.checks.iter().any(|check| check.name == journey.name)) {
            Some(twin) => Err(InputError::new("a check has the same name as this journey").at(twin.location.clone())),
            None => Ok(()),
        }
    }

    /// The settings and journey files that lie inside the site.
    pub(crate) fn acceptance_files(&self) -> impl Iterator<Item = (&str, &[u8])> {
        let journeys = self.journey_files.iter().filter(|(path, _)| inside_path(path).is_some());
        journeys.map(|(path, bytes)| (path.as_str(), &bytes[..])).chain([(SETTINGS_FILE, &self.settings_bytes[..])])
    }

    /// Whether the site's folder has anything at `path`, in the copy or not.
    pub(crate) fn holds(&self, path: &str) -> bool {
        !self.is_stored && self.folder.join(path).symlink_metadata().is_ok()
    }

    pub(crate) fn has_server(&self) -> bool {
        self.settings.site.serve != Serve::Nothing
    }

    /// What copies leave out, so that the site under test never sees what it is tested with.
    pub(crate) fn journey_paths(&self) -> Vec<String> {
        let named = &self.settings.acceptance.journeys;
        let is_whole_site = inside_path(named).is_some_and(|path| path.is_empty());
        let folder = (!is_whole_site).then(|| named.clone());
        folder.into_iter().chain(self.journey_files.keys().filter(|path| is_yaml(path)).cloned()).collect()
    }

    /// A file that the site's folder has and its copies leave out. Never a secret one.
    pub(crate) fn read_left_out(&self, path: &str) -> Option<Vec<u8>> {
        let is_among_journeys =
            self.journey_paths().iter().filter_map(|own| inside_path(own)).any(|own| Path::new(path).starts_with(own));
        let may_be_read = !self.is_stored && (self.is_exported || is_among_journeys) && !is_secret_file(path);
        may_be_read.then(|| read_confined(&self.folder.join(path), &[&self.folder]).ok())?
    }

    /// The journeys, with what they include and upload.
    pub(crate) fn journey_inputs(&self) -> Vec<String> {
        let paths = self.journey_paths().into_iter().chain(self.journey_files.keys().cloned());
        paths.filter_map(|path| inside_path(&path)).filter(|path| !path.is_empty()).collect()
    }

    /// The other files that build or check the site.
    pub(crate) fn protected_paths(&self) -> Vec<String> {
        let mut paths = Vec::new();
        if let Some(Image::Dockerfile(path)) = &self.settings.site.image {
            paths.push(path.clone());
        }
        // `python3 check.py` runs the file, whereas `ruff check app.py` only looks at it.
        let scripts = self.settings.acceptance.checks.iter().flat_map(|check| {
            let runs_a_script = |program: &String| {
                let name = sitemend_core::manifest::file_name(program);
                name.starts_with("python") || ["node", "php", "sh", "bash", "ruby", "perl"].contains(&name)
            };
            check.command.iter().take(1 + usize::from(check.command.first().is_some_and(runs_a_script)))
        });
        paths.extend(scripts.filter(|script| script.contains('.')).cloned());
        paths.iter().filter_map(|path| inside_path(path)).filter(|path| !path.is_empty()).collect()
    }
}

pub(crate) fn parse_settings(folder: &Path, bytes: &[u8]) -> Result<Settings, InputError> {
    let text = str::from_utf8(bytes)
        .map_err(|cause| InputError::new(format!("{SETTINGS_FILE} is not UTF-8: {cause}")).help("save it as UTF-8"))?;
    let name = folder.file_name().map_or("site".into(), |name| name.to_string_lossy());
    settings::parse(SETTINGS_FILE, without_bom(text), &name)
}

/// A generated journey, or a file that one uploads.
pub(crate) fn is_made_for_a_run(path: &str) -> bool {
    path.starts_with(GENERATED_FOLDER)
}

fn is_generated(path: &str) -> bool {
    is_made_for_a_run(path) && is_yaml(path)
}

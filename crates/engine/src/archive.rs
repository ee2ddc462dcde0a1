//! A run packed with everything that it rests on, so that another machine can recheck it.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use sitemend_core::input::InputError;
use sitemend_core::record::Run;

use crate::error::{Error, storage};
use crate::home::Home;
use crate::journal::{JOURNAL_FILE, replay};

const MAX_UNPACKED_BYTES: u64 = 4 << 30;
const MAX_ENTRY_BYTES: u64 = 512 << 20;
/// Marks a run that this home did not make itself.
const IMPORTED_MARK: &str = "imported";
/// Marks a run that this home made of an imported one's site.
const FOREIGN_MARK: &str = "foreign";

impl Home {
    /// Writes a gzipped tar of `run/` (journal and evidence) and `objects/` (files by hash).
    pub fn export(&self, run: &Run, file: &Path) -> Result<(), Error> {
        if file.metadata().is_ok_and(|found| found.is_file() && found.len() > 0) && !is_export(file) {
            let error = InputError::new(format!("{} exists and is not an exported run", file.display()));
            return Err(error.help("name another file, or delete it").into());
        }
        let id = &run.heading.run;
        let objects: std::collections::BTreeSet<String> = self.objects_of(run)?.into_iter().collect();
        let created = file.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create(file));
        let mut archive =
            tar::Builder::new(GzEncoder::new(created.map_err(storage("create", file))?, Compression::fast()));
        let mut add = |name: String, bytes: Vec<u8>| {
            let mut header = tar::Header::new_gnu();
            header.set_size(bytes.len() as u64);
            header.set_mode(0o600);
            archive.append_data(&mut header, name, &bytes[..]).map_err(storage("write", file))
        };
        let journal = self.run_folder(id).join(JOURNAL_FILE);
        add(format!("run/{JOURNAL_FILE}"), fs::read(&journal).map_err(storage("read", &journal))?)?;
        Self::evidence_names(run).try_for_each(|name| add(format!("run/{name}"), self.evidence(id, name)?))?;
        objects.iter().try_for_each(|hash| add(format!("objects/{hash}"), self.get(hash)?))?;
        archive.into_inner().and_then(GzEncoder::finish).map(drop).map_err(storage("write", file))
    }

    /// `named` is a run's id, or an exported run's file.
    pub fn run_or_export(&self, named: &str) -> Result<Run, Error> {
        if Path::new(named).is_file() { self.import(Path::new(named)) } else { self.run(named) }
    }

    /// Adds an exported run to this home, unless it is already there.
    pub fn import(&self, file: &Path) -> Result<Run, Error> {
        let _objects = self.hold_objects()?;
        let staging = self.temporary_folder()?;
        let not_a_run = |cause: String| InputError::new(format!("{} is not an exported run: {cause}", file.display()));
        self.unpack(file, staging.path()).map_err(|cause| not_a_run(cause.to_string()))?;
        let run = replay(staging.path())?;
        let id = &run.heading.run;
        if id.is_empty() || !id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
            return Err(not_a_run("its id is not one of ours".to_owned()).into());
        }
        let folder = self.run_folder(id);
        if !folder.exists() {
            let marked = mark_imported(staging.path());
            marked.and_then(|()| fs::rename(staging.path(), &folder)).map_err(storage("create", &folder))?;
        }
        Ok(run)
    }

    /// What such a run says of itself is a stranger's word.
    pub fn is_imported(&self, run: &str) -> bool {
        self.run_folder(run).join(IMPORTED_MARK).exists()
    }

    /// Its verdict may be ours, but a stranger chose its files, settings, journeys and folder.
    pub fn is_foreign(&self, run: &str) -> bool {
        self.is_imported(run) || self.run_folder(run).join(FOREIGN_MARK).exists()
    }

    fn unpack(&self, file: &Path, staging: &Path) -> io::Result<()> {
        let mut archive = tar::Archive::new(GzDecoder::new(File::open(file)?).take(MAX_UNPACKED_BYTES));
        for entry in archive.entries()? {
            let mut entry = entry?;
            if entry.size() > MAX_ENTRY_BYTES {
                return Err(io::Error::other(format!("it holds a file over {} MB", MAX_ENTRY_BYTES >> 20)));
            }
            let (path, mut bytes) = (entry.path()?.to_string_lossy().into_owned(), Vec::new());
            entry.read_to_end(&mut bytes)?;
            let is_run_file =
                |name: &str| name == JOURNAL_FILE || name.ends_with(".png") || name.ends_with(".html.txt");
            match path.trim_start_matches("./").split_once('/') {
                Some(("objects", _)) => self.store.put(&bytes).map(drop)?,
                Some(("run", name)) if is_run_file(name) && !name.contains('/') => {
                    fs::write(staging.join(name), bytes)?
                }
                _ => {}
            }
        }
        staging.join(JOURNAL_FILE).metadata().map(drop)
    }
}

pub(crate) fn mark_foreign(run_folder: &Path) -> io::Result<()> {
    fs::write(run_folder.join(FOREIGN_MARK), "")
}

pub(crate) fn mark_imported(run_folder: &Path) -> io::Result<()> {
    fs::write(run_folder.join(IMPORTED_MARK), "")
}

fn is_export(file: &Path) -> bool {
    let mut header = [0; 512];
    File::open(file).and_then(|file| GzDecoder::new(file).read_exact(&mut header)).is_ok()
        && *tar::Header::from_byte_slice(&header).path_bytes() == *format!("run/{JOURNAL_FILE}").as_bytes()
}

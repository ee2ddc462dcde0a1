//! Sites that arrive as archives. Each lies in `uploads/ID/NAME` in the home, and can name nothing outside that folder.

mod unpack;

use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Component, Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;
use sitemend_core::input::{InputError, without_bom};
use sitemend_core::settings::{self, SETTINGS_FILE};

use crate::app::App;
use crate::problem::{Code, Problem};

pub const LARGEST_ARCHIVE_BYTES: usize = 100 * 1024 * 1024;
const MOST_UPLOADS: usize = 100;
/// How far below the archive's top its settings may lie.
const DEEPEST_SITE: usize = 3;

#[derive(Serialize, JsonSchema)]
pub struct Uploaded {
    pub upload: String,
    /// The site's folder: pass it as `site` to start a run.
    pub site: PathBuf,
    pub name: String,
    /// On the settings that were written for an archive that had none.
    pub notes: Vec<String>,
}

impl App {
    pub fn add_upload(&self, archive: File, file_name: &str) -> Result<Uploaded, Problem> {
        if self.uploads().len() >= MOST_UPLOADS {
            return Err(Problem::new(Code::Busy, format!("{MOST_UPLOADS} uploads are kept already (delete some)")));
        }
        let upload = sitemend_engine::new_run_id(jiff::Timestamp::now());
        let place = self.home().uploads_folder().join(&upload);
        let root = place.join(folder_name(file_name));
        DirBuilder::new().recursive(true).mode(0o700).create(&root).map_err(Problem::storage("store the upload"))?;
        let unpacked = unpack::unpack(archive, &root).and_then(|()| {
            let (folder, notes) = match find_site(&root)? {
                Some(folder) => (folder, Vec::new()),
                None => (only_folder(&root), (self.setup.init)(&only_folder(&root))?),
            };
            let name = self.open_site(&folder)?.settings.site.name;
            Ok(Uploaded { upload, site: folder, name, notes })
        });
        unpacked.inspect_err(|_| drop(fs::remove_dir_all(&place)))
    }

    /// Each upload's id and its site's folder, newest first.
    pub fn uploads(&self) -> Vec<(String, PathBuf)> {
        let site = |place: &PathBuf| {
            let folder = find_site(folders_in(place).first()?).ok()??;
            Some((place.file_name()?.to_str()?.to_owned(), folder))
        };
        folders_in(&self.home().uploads_folder()).iter().rev().filter_map(site).collect()
    }

    /// Its runs stay, with their snapshots.
    pub fn delete_upload(&self, upload: &str) -> Result<(), Problem> {
        let places = folders_in(&self.home().uploads_folder());
        let place = places.iter().find(|place| place.file_name().is_some_and(|name| name == upload));
        let place = place.ok_or_else(|| Problem::new(Code::NotFound, format!("there is no upload `{upload}`")))?;
        if self.queue.tickets().iter().any(|ticket| ticket.state.is_live() && ticket.folder.starts_with(place)) {
            return Err(Problem::new(Code::Refused, "a run of this upload is queued or under way"));
        }
        fs::remove_dir_all(place).map_err(Problem::storage("delete the upload"))
    }

    /// A site's own journeys may lie beside it, but an upload's only within the upload. Checked before any is read.
    pub(crate) fn confine_journeys(&self, folder: &Path) -> Result<(), InputError> {
        let uploads = self.home().uploads_folder();
        let Ok(within) = folder.strip_prefix(&uploads) else { return Ok(()) };
        let text = fs::read_to_string(folder.join(SETTINGS_FILE))
            .map_err(|cause| InputError::new(format!("cannot read the upload's {SETTINGS_FILE}: {cause}")))?;
        let journeys = settings::parse(SETTINGS_FILE, without_bom(&text), "upload")?.acceptance.journeys;
        // An upload holds no links, so a path leads where it reads.
        let step = |depth: usize, part| match part {
            Component::Normal(_) => Some(depth + 1),
            Component::CurDir => Some(depth),
            Component::ParentDir => depth.checked_sub(1),
            Component::RootDir | Component::Prefix(_) => None,
        };
        let depth = within.components().count().checked_sub(2);
        match depth.and_then(|depth| Path::new(&journeys).components().try_fold(depth, step)) {
            Some(_) => Ok(()),
            None => Err(InputError::new(format!("`journeys = {journeys:?}` leads out of the upload"))
                .help("put the journeys into the archive")),
        }
    }
}

/// A site with no name in its settings is called after its folder.
fn folder_name(file_name: &str) -> String {
    let stem = file_name.rsplit(['/', '\\']).next().and_then(|name| name.split('.').next()).unwrap_or_default();
    let name: String = stem.chars().filter(|c| c.is_alphanumeric() || matches!(c, '-' | '_')).take(40).collect();
    if name.is_empty() { "upload".to_owned() } else { name }
}

/// The folder nearest the top that holds settings.
fn find_site(root: &Path) -> Result<Option<PathBuf>, InputError> {
    let mut level = vec![root.to_owned()];
    for _ in 0..=DEEPEST_SITE {
        match &level.iter().filter(|folder| folder.join(SETTINGS_FILE).is_file()).collect::<Vec<_>>()[..] {
            [] => level = level.iter().flat_map(|folder| folders_in(folder)).collect(),
            [site] => return Ok(Some(site.to_path_buf())),
            sites => {
                let message = format!("the archive holds {} sites, each with a {SETTINGS_FILE}", sites.len());
                return Err(InputError::new(message).help("pack one of them"));
            }
        }
    }
    Ok(None)
}

/// People pack either a site's folder or its contents.
fn only_folder(root: &Path) -> PathBuf {
    let entries = fs::read_dir(root).map_or(0, Iterator::count);
    folders_in(root).pop().filter(|_| entries == 1).unwrap_or_else(|| root.to_owned())
}

fn folders_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut folders: Vec<PathBuf> = entries.map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
    folders.sort();
    folders
}

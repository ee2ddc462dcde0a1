//! Reads a site's folder within bounds, since it may be a stranger's.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use sitemend_core::input::InputError;

const MAX_INPUT_BYTES: u64 = 64 * 1024 * 1024;
const MAX_JOURNEY_FILES: usize = 10_000;
const MAX_FOLDER_DEPTH: usize = 16;

pub(crate) fn real_folder(folder: &Path) -> Result<PathBuf, InputError> {
    fs::canonicalize(folder)
        .map_err(|cause| InputError::new(format!("cannot open the site {}: {cause}", folder.display())))
}

pub(super) fn is_yaml(path: &str) -> bool {
    let path = path.to_lowercase();
    path.ends_with(".yaml") || path.ends_with(".yml")
}

pub(super) fn list_journey_files(
    path: &Path,
    shown: &str,
    depth: usize,
    listed: &mut Vec<String>,
) -> Result<(), InputError> {
    if depth > MAX_FOLDER_DEPTH || listed.len() > MAX_JOURNEY_FILES {
        let limits = format!("{MAX_JOURNEY_FILES} files and {MAX_FOLDER_DEPTH} folders deep");
        return Err(InputError::new(format!("the journeys pass the limits of {limits} at {shown}")));
    }
    if !path.is_dir() || (depth > 0 && path.is_symlink()) {
        listed.extend(is_yaml(shown).then(|| shown.trim_start_matches("./").to_owned()));
        return Ok(());
    }
    let entries = fs::read_dir(path).map_err(|cause| InputError::new(format!("cannot list {shown}: {cause}")))?;
    let mut names: Vec<String> = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect();
    names.sort();
    let mut visible = names.iter().filter(|name| !name.starts_with('.') && *name != "node_modules");
    visible.try_for_each(|name| list_journey_files(&path.join(name), &format!("{shown}/{name}"), depth + 1, listed))
}

/// A site may come from a stranger, so no path or link in it may lead to the user's other files.
pub(super) fn read_confined(path: &Path, roots: &[&Path]) -> Result<Vec<u8>, String> {
    let real = fs::canonicalize(path).map_err(|cause| cause.to_string())?;
    if !roots.iter().any(|root| real.starts_with(root)) {
        return Err("it is outside the site's and the journeys' folders".to_owned());
    }
    if !real.is_file() {
        return Err("it is not a file".to_owned());
    }
    let mut bytes = Vec::new();
    let file = fs::File::open(&real).map_err(|cause| cause.to_string())?;
    file.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes).map_err(|cause| cause.to_string())?;
    if bytes.len() as u64 > MAX_INPUT_BYTES {
        return Err(format!("it is larger than {} MB", MAX_INPUT_BYTES >> 20));
    }
    Ok(bytes)
}

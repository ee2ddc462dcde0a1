//! Reads the folders in which the server keeps one JSON file for each job or alert.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::de::DeserializeOwned;
use sitemend_core::event::FORMAT;

/// A file that cannot be read, or has another format, does not hide the others.
pub fn read_all<T: DeserializeOwned>(folder: &Path) -> io::Result<Vec<(PathBuf, io::Result<T>)>> {
    let paths = fs::read_dir(folder)?.flatten().map(|file| file.path());
    let paths = paths.filter(|path| path.extension().is_some_and(|extension| extension == "json"));
    Ok(paths.map(|path| (path.clone(), read(&path))).collect())
}

fn read<T: DeserializeOwned>(path: &Path) -> io::Result<T> {
    let stored: serde_json::Value = serde_json::from_slice(&fs::read(path)?)?;
    if stored["format"] != FORMAT {
        return Err(io::Error::other(format!("it has format {}, and this sitemend reads {FORMAT}", stored["format"])));
    }
    Ok(serde_json::from_value(stored)?)
}

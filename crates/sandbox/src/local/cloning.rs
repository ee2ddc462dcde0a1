//! Whether a clone of a copy's files would be the whole of what `setup` did. Each local copy has a folder and a port of
//! its own, and a process cannot be cloned.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use ignore::WalkBuilder;
use memchr::memmem;
use sitemend_core::digest::digest;
use sitemend_core::manifest::Entry;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use crate::copy::is_dependency_folder;
use crate::snapshot::Snapshot;

const SEARCHED_BYTES: u64 = 256 << 20;

/// `folder` holds the copy, as `site`, and its home.
pub(super) fn is_clonable(folder: &Path, ports: &[u16], snapshot: &Snapshot) -> io::Result<bool> {
    Ok(!has_processes(folder) && !names_its_place(folder, ports, snapshot)?)
}

/// A daemon leaves its group and its working folder, but keeps its `HOME`.
pub(super) fn has_processes(folder: &Path) -> bool {
    let wanted = ProcessRefreshKind::nothing().without_tasks();
    let wanted = wanted.with_cwd(UpdateKind::Always).with_environ(UpdateKind::Always);
    let (mut system, home) = (System::new(), format!("HOME={}", folder.join("home").display()));
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
    system.processes().values().any(|process| {
        process.cwd().is_some_and(|cwd| cwd.starts_with(folder)) || process.environ().iter().any(|pair| *pair == *home)
    })
}

fn names_its_place(folder: &Path, ports: &[u16], snapshot: &Snapshot) -> io::Result<bool> {
    let name = folder.file_name().unwrap_or_default().as_encoded_bytes();
    let mut walk = WalkBuilder::new(folder);
    // Bytecode names its source's path, which Python corrects as it loads.
    walk.standard_filters(false).filter_entry(|entry| entry.file_name() != "__pycache__");
    for entry in walk.build() {
        let entry = entry.map_err(io::Error::other)?;
        let mut content = Vec::new();
        match entry.file_type() {
            Some(kind) if kind.is_symlink() => {
                content = fs::read_link(entry.path())?.into_os_string().into_encoded_bytes()
            }
            Some(kind) if kind.is_file() => {
                File::open(entry.path())?.take(SEARCHED_BYTES).read_to_end(&mut content)?;
            }
            _ => continue,
        }
        // Sources and packages hold numbers of their own.
        let is_given = || {
            let path = entry.path().strip_prefix(folder.join("site")).unwrap_or(entry.path()).to_string_lossy();
            path.split('/').any(is_dependency_folder)
                || matches!(snapshot.manifest().0.get(&*path), Some(Entry::File { hash, .. }) if *hash == digest(&content))
        };
        let has_port = ports.iter().any(|port| has_number(&content, &port.to_string()));
        if memmem::find(&content, name).is_some() || (has_port && !is_given()) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn has_number(content: &[u8], number: &str) -> bool {
    let is_digit = |at: Option<usize>| at.and_then(|at| content.get(at)).is_some_and(u8::is_ascii_digit);
    memmem::find_iter(content, number).any(|at| !is_digit(at.checked_sub(1)) && !is_digit(Some(at + number.len())))
}

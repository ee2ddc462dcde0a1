//! The patch and the Markdown body on disk.

use std::fs;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use sitemend_core::input::InputError;
use sitemend_core::record::Run;
use sitemend_core::redact::MASK;
use sitemend_engine::{Error, Home};
use sitemend_report::{earlier, markdown};

const BODY_FILE: &str = "pull-request.md";

pub fn write(run: &Run, home: &Home, out: Option<&Path>) -> Result<[PathBuf; 2], Error> {
    let id = &run.heading.run;
    let refused = |message, help| Error::Refused { message, help: Some(help) };
    if home.is_imported(id) {
        let message = format!("run {id} was judged elsewhere, so its verdict is somebody else's word");
        return Err(refused(message, format!("judge it here with `sitemend recheck {id}`")));
    }
    let Some(attempt) = run.best_attempt().filter(|attempt| !attempt.proposed.changes.is_empty()) else {
        let message = format!("run {id} has no patch that passed the gate: its outcome is {}", run.outcome());
        return Err(refused(message, format!("`sitemend show {id}` tells why")));
    };
    home.refuse_rejected(run, Path::new(&run.heading.folder))?;
    let folder = match out {
        Some(out) => outside_site(out, Path::new(&run.heading.folder))?,
        None => home.run_folder(id).join("pr"),
    };
    let patch_file = if run.outcome().is_success() { "fix.patch" } else { "unproven.patch" };
    let paths = [folder.join(patch_file), folder.join(BODY_FILE)];
    // A patch bears no mark of ours, so the body beside it has to.
    let [patch, body] = &paths;
    if out.is_some() && !(earlier::may_replace(body) && (body.is_file() || !patch.is_file())) {
        let theirs = if body.is_file() { body } else { patch };
        let error = InputError::new(format!("{} exists, and `pr` did not write it", theirs.display()));
        return Err(error.help("name another folder, or delete the file").into());
    }
    for (path, text) in paths.iter().zip([&attempt.proposed.diff, &markdown::render(run, &[])]) {
        let doing = format!("cannot write {}", path.display());
        replace(&folder, path, text).map_err(|cause| Error::Storage { doing, cause })?;
    }
    Ok(paths)
}

pub fn warnings(run: &Run) -> Vec<String> {
    let is_masked = run.best_attempt().is_some_and(|attempt| attempt.proposed.diff.contains(MASK));
    let masked = "a secret is masked in the patch file, so `git apply` may refuse it; `sitemend apply` is not affected";
    is_masked.then(|| masked.to_owned()).into_iter().collect()
}

/// By renaming, so that a link in its place is replaced and not followed.
fn replace(folder: &Path, path: &Path, text: &str) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let ordinary = std::os::unix::fs::PermissionsExt::from_mode(0o666);
    let mut file = tempfile::Builder::new().permissions(ordinary).tempfile_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.persist(path).map(drop).map_err(|failed| failed.error)
}

/// `out` with its links resolved; it need not exist yet.
fn outside_site(out: &Path, site: &Path) -> Result<PathBuf, InputError> {
    let whole = std::path::absolute(out).map_err(|cause| InputError::new(format!("--out: {cause}")))?;
    let mut real = PathBuf::new();
    for part in whole.components() {
        match part {
            Component::ParentDir => drop(real.pop()),
            part => real.push(part),
        }
        real = real.canonicalize().unwrap_or(real);
    }
    if real.starts_with(site) {
        let message = format!("--out {} is inside the site, and `pr` never writes there", out.display());
        return Err(InputError::new(message).help("name a folder outside it, or leave --out out"));
    }
    Ok(real)
}

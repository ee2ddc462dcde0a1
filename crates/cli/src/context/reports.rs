//! A finished run's reports.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use sitemend_core::record::Run;
use sitemend_engine::Home;
use sitemend_report::json::RunResult;
use sitemend_report::{annotations, earlier, html, junit, markdown, scan, terminal};

use super::{Context, variable};
use crate::arguments::ReportFlags;
use crate::reply::{Exit, Reply, warn};

impl Context {
    /// Writes a run's reports. One that cannot be written costs a warning, and not the others or the result.
    pub fn report(&self, run: &Run, home: &Home, flags: &ReportFlags) -> Reply {
        let folder = home.run_folder(&run.heading.run);
        let page = html::render(run, &|name| home.evidence(&run.heading.run, name).ok());
        write_own(&folder.join(html::REPORT_FILE), &page);
        flags.html.iter().for_each(|path| write_report(path, &page));
        flags.junit.iter().for_each(|path| write_report(path, junit::render(run)));
        flags.markdown.iter().for_each(|path| write_report(path, markdown::render(run, &[])));
        if let Some(path) = &flags.annotations {
            let workspace = fs::canonicalize(variable("GITHUB_WORKSPACE").unwrap_or(".".to_owned()));
            write_report(path, annotations::render(run, &workspace.unwrap_or_default()));
        }
        let text = terminal::summary(run, &folder, &self.flags_to_repeat());
        for (name, bytes) in scan::offered_files(run) {
            write_own(&folder.join(scan::JOURNEYS_FOLDER).join(name), bytes);
        }
        let reply = match run.heading.command.as_str() {
            "scan" => Reply::new(scan::ScanResult::new(run, &folder), text),
            _ => Reply::new(RunResult::new(run, &folder), text),
        };
        Reply { exit: Exit::from(run.outcome()), ..reply }
    }
}

pub fn check_report_file(path: &Path) -> Result<(), &'static str> {
    match is_shared(path) || earlier::may_replace(path) {
        true => Ok(()),
        false => Err("the file exists and is not a report of sitemend's; name another, or delete it"),
    }
}

/// Others write there too, so a report is added to its end.
fn is_shared(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|stream| path.starts_with(stream))
        || variable("GITHUB_STEP_SUMMARY").is_some_and(|summary| path == Path::new(&summary))
}

/// To a path that the user typed. It is checked again, since a run takes time and `watch` makes many.
fn write_report(path: &Path, text: impl AsRef<[u8]>) {
    let written = match check_report_file(path) {
        Ok(()) if is_shared(path) => {
            File::options().append(true).create(true).open(path).and_then(|mut file| file.write_all(text.as_ref()))
        }
        Ok(()) => return write_own(path, text),
        Err(refusal) => Err(io::Error::other(refusal)),
    };
    warn_unless(written, path);
}

fn write_own(path: &Path, text: impl AsRef<[u8]>) {
    warn_unless(path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, text)), path);
}

fn warn_unless(written: io::Result<()>, path: &Path) {
    if let Err(cause) = written {
        warn(&format!("cannot write {}: {cause}", path.display()));
    }
}

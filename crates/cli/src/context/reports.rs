//! A finished run's reports.

use std::fs;
use std::path::Path;

use sitemend_core::record::Run;
use sitemend_engine::Home;
use sitemend_report::json::RunResult;
use sitemend_report::{annotations, html, junit, markdown, scan, terminal};

use super::{Context, variable};
use crate::arguments::ReportFlags;
use crate::reply::{Exit, Reply, warn};

impl Context {
    /// Writes a run's reports. One that cannot be written costs a warning, and not the others or the result.
    pub fn report(&self, run: &Run, home: &Home, flags: &ReportFlags) -> Reply {
        let folder = home.run_folder(&run.heading.run);
        let page = html::render(run, &|name| home.evidence(&run.heading.run, name).ok());
        let own_copy = folder.join(html::REPORT_FILE);
        flags.html.iter().chain([&own_copy]).for_each(|path| write_report(path, &page));
        flags.junit.iter().for_each(|path| write_report(path, junit::render(run)));
        flags.markdown.iter().for_each(|path| write_report(path, markdown::render(run, &[])));
        if let Some(path) = &flags.annotations {
            let workspace = fs::canonicalize(variable("GITHUB_WORKSPACE").unwrap_or(".".to_owned()));
            write_report(path, annotations::render(run, &workspace.unwrap_or_default()));
        }
        let text = terminal::summary(run, &folder, &self.flags_to_repeat());
        for (name, bytes) in scan::offered_files(run) {
            write_report(&folder.join(scan::JOURNEYS_FOLDER).join(name), bytes);
        }
        let reply = match run.heading.command.as_str() {
            "scan" => Reply::new(scan::ScanResult::new(run, &folder), text),
            _ => Reply::new(RunResult::new(run, &folder), text),
        };
        Reply { exit: Exit::from(run.outcome()), ..reply }
    }
}

fn write_report(path: &Path, text: impl AsRef<[u8]>) {
    if let Err(cause) = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, text)) {
        warn(&format!("cannot write {}: {cause}", path.display()));
    }
}

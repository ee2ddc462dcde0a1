//! Finding and reading stored runs.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};

use sitemend_core::digest::digest;
use sitemend_core::event::Event;
use sitemend_core::input::InputError;
use sitemend_core::record::{Run, RunState, RunSummary};

use crate::apply::is_applied;
use crate::error::Error;
use crate::home::Home;
use crate::journal::{self, JOURNAL_FILE, Line};

/// Holds a journal's last line unless the suite has thousands of files.
const TAIL_BYTES: u64 = 64 * 1024;

impl Home {
    /// Newest first.
    pub fn runs(&self, limit: usize) -> Result<Vec<RunSummary>, Error> {
        Ok(self.runs_in("runs")?.iter().rev().filter_map(|run| self.summary(run)).take(limit).collect())
    }

    /// `wanted` is a run's id, a part of one that no other has, or `last`.
    pub fn run(&self, wanted: &str) -> Result<Run, Error> {
        let runs = self.runs_in("runs")?;
        let matching: Vec<&String> = match wanted {
            "last" => runs.last().into_iter().collect(),
            "" => Vec::new(),
            _ => runs.iter().filter(|run| run.starts_with(wanted) || run.ends_with(wanted)).collect(),
        };
        let problem = match matching[..] {
            [run] => return journal::replay(&self.run_folder(run)),
            [] => format!("there is no run `{wanted}` in {}", self.folder().display()),
            _ => format!("`{wanted}` fits {} runs", matching.len()),
        };
        Err(InputError::new(problem).help("`sitemend runs` lists them").into())
    }

    /// A screenshot or page source of a run. Its name is its hash.
    pub fn evidence(&self, run: &str, name: &str) -> Result<Vec<u8>, Error> {
        let intact = |bytes: &Vec<u8>| name.split('.').next() == Some(&digest(bytes));
        let bytes = std::fs::read(self.run_folder(run).join(name)).ok().filter(intact);
        bytes.ok_or_else(|| Error::Altered(format!("the evidence {name} of run {run} is lost or altered")))
    }

    /// Reads only the journal's two ends, so that a list stays quick however large the runs are.
    fn summary(&self, run: &str) -> Option<RunSummary> {
        let folder = self.run_folder(run);
        let mut file = BufReader::new(File::open(folder.join(JOURNAL_FILE)).ok()?);
        let mut first = String::new();
        file.read_line(&mut first).ok()?;
        let Event::RunStarted(heading) = Line::event(&first)? else { return None };
        let length = file.seek(SeekFrom::End(0)).ok()?;
        file.seek(SeekFrom::Start(length.saturating_sub(TAIL_BYTES))).ok()?;
        let mut tail = Vec::new();
        file.read_to_end(&mut tail).ok()?;
        let ending = match String::from_utf8_lossy(&tail).lines().last().and_then(Line::event) {
            Some(Event::RunFinished(ending)) => Some(ending),
            Some(_) => None,
            None => journal::replay(&folder).ok()?.ending,
        };
        let state = match ending {
            Some(_) => RunState::Finished,
            None if journal::is_live(&folder) => RunState::Running,
            None => RunState::Interrupted,
        };
        Some(RunSummary {
            run: run.to_owned(),
            at: heading.at,
            command: heading.command,
            site: heading.site,
            folder: heading.folder,
            state,
            outcome: ending.map(|ending| ending.outcome),
            applied: is_applied(self, run),
        })
    }

    /// Removes what killed runs left in the home.
    pub(crate) fn sweep_scratch(&self) {
        for run in self.runs_in("scratch").unwrap_or_default() {
            if !journal::is_live(&self.run_folder(&run)) {
                let _ = std::fs::remove_dir_all(self.scratch_folder(&run));
            }
        }
    }
}

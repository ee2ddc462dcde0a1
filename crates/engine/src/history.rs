//! Finding and reading stored runs.

mod follow;
mod index;
pub(crate) mod rejection;

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};

use sitemend_core::digest::digest;
use sitemend_core::event::Event;
use sitemend_core::input::InputError;
use sitemend_core::record::{Run, RunState, RunSummary};

pub use self::follow::Follower;
pub use self::index::{RunIndex, RunSearch};
pub use self::rejection::Rejected;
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
        if self.has_run(wanted) {
            return journal::replay(&self.run_folder(wanted));
        }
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

    /// Whether `run` is the whole id of a stored run.
    pub fn has_run(&self, run: &str) -> bool {
        is_run_id(run) && self.run_folder(run).join(JOURNAL_FILE).exists()
    }

    /// A screenshot or page source of a run. Its name is its hash.
    pub fn evidence(&self, run: &str, name: &str) -> Result<Vec<u8>, Error> {
        let intact = |bytes: &Vec<u8>| name.split('.').next() == Some(&digest(bytes));
        let bytes = std::fs::read(self.run_folder(run).join(name)).ok().filter(intact);
        bytes.ok_or_else(|| Error::Altered(format!("the evidence {name} of run {run} is lost or altered")))
    }

    /// Reads only the journal's two ends, so that a list stays quick however large the runs are.
    pub fn summary(&self, run: &str) -> Option<RunSummary> {
        let folder = is_run_id(run).then(|| self.run_folder(run))?;
        let mut file = BufReader::new(File::open(folder.join(JOURNAL_FILE)).ok()?);
        let mut first = String::new();
        file.read_line(&mut first).ok()?;
        let Event::RunStarted(heading) = Line::event(&first)? else { return None };
        // Asked before the end is read, or a run that finished in between would seem interrupted.
        let is_live = journal::is_live(&folder);
        let length = file.seek(SeekFrom::End(0)).ok()?;
        file.seek(SeekFrom::Start(length.saturating_sub(TAIL_BYTES))).ok()?;
        let mut tail = Vec::new();
        file.read_to_end(&mut tail).ok()?;
        let ending = match last_line(&tail).and_then(Line::event) {
            Some(Event::RunFinished(ending)) => Some(ending),
            Some(_) => None,
            None => journal::replay(&folder).ok()?.ending,
        };
        let state = match ending {
            Some(_) => RunState::Finished,
            None if is_live => RunState::Running,
            None => RunState::Interrupted,
        };
        Some(RunSummary {
            run: run.to_owned(),
            at: heading.at,
            command: heading.command,
            site: heading.site,
            folder: heading.folder,
            state,
            goal: heading.goal,
            git: heading.git,
            outcome: ending.as_ref().map(|ending| ending.outcome),
            duration_ms: ending.map(|ending| ending.duration_ms),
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

/// An id may come from a URL, and becomes part of a path.
fn is_run_id(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

fn last_line(tail: &[u8]) -> Option<&str> {
    let tail = tail.trim_ascii_end();
    str::from_utf8(&tail[memchr::memrchr(b'\n', tail).map_or(0, |newline| newline + 1)..]).ok()
}

//! One entry of the queue, and its file. A job that ends in a finished run has none: the journal tells the rest.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sitemend_core::event::FORMAT;

use crate::problem::Problem;
use crate::status::State;
use crate::work::Work;

#[derive(Serialize, Deserialize)]
pub struct Job {
    format: u32,
    #[serde(flatten)]
    pub ticket: Ticket,
    /// Taken when it starts, so that nothing is done twice.
    pub work: Option<Work>,
}

/// What is known of a run before it has a journal.
#[derive(Clone, Serialize, Deserialize)]
pub struct Ticket {
    /// The id that its run will have.
    pub run: String,
    pub at: String,
    pub command: String,
    pub site: String,
    pub folder: PathBuf,
    pub goal: Option<String>,
    pub state: State,
    pub error: Option<Problem>,
}

impl Job {
    pub fn new(site: String, folder: PathBuf, work: Work) -> Self {
        let now = jiff::Timestamp::now();
        let ticket = Ticket {
            run: sitemend_engine::new_run_id(now),
            at: format!("{now:.0}"),
            command: work.command().to_owned(),
            site,
            folder,
            goal: work.goal().map(str::to_owned),
            state: State::Queued,
            error: None,
        };
        Self { format: FORMAT, ticket, work: Some(work) }
    }

    /// Whole or not at all, and on the disk before it returns.
    pub fn write(&self, folder: &Path) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&serde_json::to_vec(self)?)?;
        file.as_file().sync_all()?;
        file.persist(self.path(folder))?;
        File::open(folder)?.sync_all()
    }

    pub fn path(&self, folder: &Path) -> PathBuf {
        folder.join(format!("{}.json", self.ticket.run))
    }
}

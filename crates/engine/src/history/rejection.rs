//! A person's "no" to a run's patch. It lies beside the journal and changes no verdict.

use std::fs;
use std::io::ErrorKind;

use serde::{Deserialize, Serialize};
use sitemend_core::event::FORMAT;

use crate::error::{Error, storage};
use crate::home::Home;

const REJECTION_FILE: &str = "rejected.json";

#[derive(Debug, Clone, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Rejected {
    format: u32,
    /// RFC 3339.
    pub at: String,
    pub reason: String,
}

impl Home {
    pub fn rejection(&self, run: &str) -> Option<Rejected> {
        serde_json::from_slice(&fs::read(self.run_folder(run).join(REJECTION_FILE)).ok()?).ok()
    }

    pub fn reject(&self, run: &str, reason: String) -> Result<(), Error> {
        let path = self.run_folder(run).join(REJECTION_FILE);
        let rejected = Rejected { format: FORMAT, at: format!("{:.0}", jiff::Timestamp::now()), reason };
        fs::write(&path, serde_json::to_vec(&rejected).expect("a rejection is plain data"))
            .map_err(storage("write", &path))
    }

    pub fn withdraw_rejection(&self, run: &str) -> Result<(), Error> {
        let path = self.run_folder(run).join(REJECTION_FILE);
        match fs::remove_file(&path) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => Err(storage("remove", &path)(cause)),
            _ => Ok(()),
        }
    }
}

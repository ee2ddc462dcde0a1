//! `sitemend schema`.

use sitemend_core::{journey, patch, settings};
use sitemend_report::json::{RunResult, schema};

use super::doctor::Diagnoses;
use super::import::ImportResult;
use super::memory::{Attempts, Exported, Forgotten, QueryResults, SearchResults, Stored};
use super::runs::RunList;
use crate::reply::{ErrorResult, Exit, Reply};

#[derive(clap::Args)]
pub struct Schema {
    #[arg(ignore_case = true)]
    of: Subject,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Subject {
    Journey,
    Settings,
    Patch,
    Brief,
    Result,
    Scan,
    Runs,
    Apply,
    History,
    Changes,
    Bisect,
    Restore,
    Prune,
    Memory,
    MemoryList,
    MemoryForget,
    MemoryExport,
    MemoryLine,
    MemoryImport,
    MemoryQuery,
    Init,
    Doctor,
    Import,
    Serve,
    Samples,
    Sample,
    Pr,
    Watch,
    Hook,
    Mcp,
    McpMemory,
    Error,
}

impl Schema {
    pub fn run(self) -> Reply {
        let schema = match self.of {
            Subject::Journey => journey::schema(),
            Subject::Settings => settings::schema(),
            Subject::Patch => patch::schema(),
            Subject::Brief => schema::<sitemend_propose::Handover>(),
            Subject::Result => schema::<RunResult>(),
            Subject::Scan => schema::<sitemend_report::scan::ScanResult>(),
            Subject::Runs => schema::<RunList>(),
            Subject::Apply => schema::<sitemend_engine::Written>(),
            Subject::Memory => schema::<SearchResults>(),
            Subject::MemoryList => schema::<Attempts>(),
            Subject::MemoryForget => schema::<Forgotten>(),
            Subject::MemoryExport => schema::<Exported>(),
            Subject::MemoryLine => schema::<sitemend_core::memory::PastAttempt>(),
            Subject::MemoryImport => schema::<Stored>(),
            Subject::MemoryQuery => schema::<QueryResults>(),
            Subject::History => schema::<super::history::CheckpointList>(),
            Subject::Changes => schema::<sitemend_engine::Changes>(),
            Subject::Bisect => schema::<super::bisect::BisectResult>(),
            Subject::Restore => schema::<sitemend_engine::Restored>(),
            Subject::Prune => schema::<sitemend_engine::Pruned>(),
            Subject::Init => schema::<crate::init::Initialised>(),
            Subject::Doctor => schema::<Diagnoses>(),
            Subject::Import => schema::<ImportResult>(),
            Subject::Serve => schema::<sitemend_server::Listening>(),
            Subject::Samples => schema::<sitemend_server::samples::SampleList>(),
            Subject::Sample => schema::<sitemend_server::samples::WrittenSample>(),
            Subject::Pr => schema::<sitemend_server::pr::Prepared>(),
            Subject::Watch => schema::<sitemend_server::watch::Round>(),
            Subject::Hook => schema::<super::hook::Installed>(),
            Subject::Mcp => schemars::schema_for!(sitemend_server::mcp::Answer).into(),
            Subject::McpMemory => schemars::schema_for!(sitemend_server::mcp::Memories).into(),
            Subject::Error => schema::<ErrorResult>(),
        };
        let text = format!("{schema:#}\n");
        Reply { json: text.clone(), text, exit: Exit::Success }
    }
}

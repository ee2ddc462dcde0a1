//! `sitemend memory`.

use schemars::JsonSchema;
use serde::Serialize;
use sitemend_core::memory::{Memory as _, Recalled};
use sitemend_report::terminal;

use crate::context::Context;
use crate::reply::{Failure, Reply};

#[derive(clap::Subcommand)]
pub enum Memory {
    /// Find attempts by words from their site, journeys, failure, root cause or diff
    Search {
        #[arg(required = true)]
        text: Vec<String>,
        /// How many to list
        #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..=1000))]
        limit: u16,
    },
}

/// What `memory search` prints.
#[derive(Serialize, JsonSchema)]
pub struct SearchResults {
    /// Best match first.
    results: Vec<Recalled>,
}

impl Memory {
    pub async fn run(self, context: &Context) -> Result<Reply, Failure> {
        let Self::Search { text, limit } = self;
        let memory = context.memory(&context.home()?);
        let results = context.unless_interrupted(memory.search(&text.join(" "), limit.into())).await??;
        let text = terminal::memory_results(&results);
        Ok(Reply::new(SearchResults { results }, text))
    }
}

//! `sitemend memory`.

mod filter;
mod transfer;

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use sitemend_core::input::InputError;
use sitemend_core::memory::{Filter, Memory as _, PastAttempt, Recalled};
use sitemend_engine::Home;
use sitemend_memory::SurrealMemory;
use sitemend_report::terminal;
use sitemend_report::wording::plural;
pub use transfer::{Exported, Stored};

use self::filter::FilterFlags;
use crate::context::Context;
use crate::reply::{Failure, Reply};

#[derive(clap::Subcommand)]
pub enum Memory {
    /// Find attempts by words from their site, journeys, failure, root cause or diff
    Search {
        #[arg(required_unless_present = "FilterFlags")]
        text: Vec<String>,
        /// How many to list
        #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..=1000))]
        limit: u16,
        #[command(flatten)]
        filter: FilterFlags,
    },
    /// List attempts, newest first
    List {
        /// How many to list
        #[arg(long, value_name = "N", default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..))]
        limit: u32,
        #[command(flatten)]
        filter: FilterFlags,
    },
    /// Show a run's attempts in full
    Show {
        /// A run's id; for a run of this home, also a part of it, or `last`
        run: String,
        /// Only this attempt of the run
        #[arg(long, value_name = "N")]
        attempt: Option<usize>,
    },
    /// Remove a run's attempts, or all that fit the filters. The runs themselves stay
    Forget {
        /// A run's id; for a run of this home, also a part of it, or `last`
        #[arg(required_unless_present_any = ["FilterFlags", "all"], conflicts_with_all = ["FilterFlags", "all"])]
        run: Option<String>,
        /// Only this attempt of the run
        #[arg(long, value_name = "N", requires = "run", conflicts_with_all = ["FilterFlags", "all"])]
        attempt: Option<usize>,
        /// Every attempt
        #[arg(long, conflicts_with = "FilterFlags")]
        all: bool,
        #[command(flatten)]
        filter: FilterFlags,
    },
    /// Write attempts as JSON Lines
    Export {
        /// [default: standard output]
        file: Option<PathBuf>,
        #[command(flatten)]
        filter: FilterFlags,
    },
    /// Add the attempts of an export
    Import {
        /// `-` for standard input
        file: PathBuf,
    },
    /// Add the attempts of this home's runs and of memory's backup, and start afresh if the store is damaged
    Rebuild,
    /// Run SurrealQL that only reads
    Query {
        /// Such as "SELECT site, count() FROM attempt GROUP BY site"
        query: String,
    },
}

/// What `memory search` prints.
#[derive(Serialize, JsonSchema)]
pub struct SearchResults {
    /// Best match first.
    results: Vec<Recalled>,
}

/// What `memory list` and `memory show` print, and `memory export --json` with no file.
#[derive(Serialize, JsonSchema)]
pub struct Attempts {
    results: Vec<PastAttempt>,
}

/// What `memory forget` prints.
#[derive(Serialize, JsonSchema)]
pub struct Forgotten {
    /// How many attempts.
    forgotten: usize,
}

/// What `memory query` prints.
#[derive(Serialize, JsonSchema)]
pub struct QueryResults {
    /// One for each statement.
    results: Vec<serde_json::Value>,
}

impl Memory {
    pub async fn run(self, context: &Context) -> Result<Reply, Failure> {
        let home = context.home()?;
        context.unless_interrupted(self.perform(&context.memory(&home), &home, context.common.json)).await?
    }

    async fn perform(self, memory: &SurrealMemory, home: &Home, json: bool) -> Result<Reply, Failure> {
        match self {
            Self::Search { text, limit, filter } => {
                let results = search(memory, text.join(" ").trim(), filter.into(), limit.into()).await?;
                let text = terminal::memory::results(&results);
                Ok(Reply::new(SearchResults { results }, text))
            }
            Self::List { limit, filter } => {
                let results = memory.list(filter.into(), limit as usize).await?;
                let more = if results.len() == limit as usize { "There may be more: raise --limit.\n" } else { "" };
                let text = terminal::memory::list(&results) + more;
                Ok(Reply::new(Attempts { results }, text))
            }
            Self::Show { run, attempt } => {
                let results = named(memory, home, &run, attempt).await?;
                let text = terminal::memory::attempts(&results);
                Ok(Reply::new(Attempts { results }, text))
            }
            Self::Forget { run, attempt, filter, .. } => {
                let attempts = match run {
                    Some(run) => named(memory, home, &run, attempt).await?,
                    None => memory.list(filter.into(), usize::MAX).await?,
                };
                let keys: Vec<_> = attempts.into_iter().map(|past| (past.run, past.attempt)).collect();
                keys.iter().try_for_each(|(run, attempt)| home.note_forgotten(run, *attempt))?;
                memory.forget(&keys).await?;
                Ok(Reply::new(
                    Forgotten { forgotten: keys.len() },
                    format!("Forgot {}.\n", plural(keys.len(), "attempt")),
                ))
            }
            Self::Export { file, filter } => transfer::export(memory, filter.into(), file, json).await,
            Self::Import { file } => transfer::import(memory, &file).await,
            Self::Rebuild => transfer::rebuild(memory, home).await,
            Self::Query { query } => {
                let results = memory.query(&query).await?.map_err(InputError::new)?;
                let printed: String = results.iter().map(|result| format!("{result:#}\n")).collect();
                let text = printed.lines().map(|line| terminal::safe(line) + "\n").collect();
                Ok(Reply::new(QueryResults { results }, text))
            }
        }
    }
}

async fn search(memory: &SurrealMemory, text: &str, filter: Filter, limit: usize) -> Result<Vec<Recalled>, Failure> {
    if !text.is_empty() || filter == Filter::default() {
        return Ok(memory.search_within(text, filter, limit).await?);
    }
    let matched = |attempt| Recalled { attempt, score: 1.0, why: vec!["the filters".to_owned()], is_own: false };
    Ok(memory.list(filter, limit).await?.into_iter().map(matched).collect())
}

/// Never none.
async fn named(
    memory: &SurrealMemory,
    home: &Home,
    run: &str,
    number: Option<usize>,
) -> Result<Vec<PastAttempt>, Failure> {
    let mut attempts = memory.attempts_of(run).await?;
    if attempts.is_empty()
        && let Ok(own) = home.run(run)
    {
        attempts = memory.attempts_of(&own.heading.run).await?;
    }
    attempts.retain(|past| number.is_none_or(|number| past.attempt == number));
    if attempts.is_empty() {
        let number = number.map(|number| format!(" {number}")).unwrap_or_default();
        let error = InputError::new(format!("memory holds no attempt{number} of the run `{run}`"));
        return Err(error.help("`sitemend memory list` lists what it holds").into());
    }
    Ok(attempts)
}

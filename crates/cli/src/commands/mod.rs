//! One file a command: its own arguments, and its wiring to the engine.

mod apply;
mod bisect;
mod doctor;
mod grade;
mod history;
mod hook;
mod import;
mod init;
mod manual;
mod mcp;
mod memory;
mod merge;
mod pr;
mod prune;
mod repair;
mod restore;
mod runs;
mod sample;
mod scan;
mod schema;
mod serve;
mod test;
mod verify;
mod watch;

use crate::context::Context;
use crate::reply::{Failure, Reply};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Look a site over, and write sitemend.toml and a first journey
    Init(init::Init),
    /// Check the browser, driver, container engine, image, memory and model
    Doctor(doctor::Doctor),
    /// Run the acceptance suite once on a fresh copy
    Test(test::Test),
    /// Run the suite before and after a patch, and judge the patch
    Verify(verify::Verify),
    /// Verify each push, or each turn of a coding agent
    #[command(subcommand)]
    Hook(hook::Hook),
    /// Reproduce a failure, propose patches, and verify one
    Repair(repair::Repair),
    /// Crawl a fresh copy for broken links and forms
    Scan(scan::Scan),
    /// Break the site on purpose, and report what the journeys miss
    Grade(grade::Grade),
    /// Write a run's verified patch into the site
    Apply(apply::Apply),
    /// Take an applied patch or a restore back
    Undo(apply::Undo),
    /// List runs, newest first
    Runs(runs::Runs),
    /// Show a run and where its report is
    Show(runs::Show),
    /// Run a run's proof again from its own stored snapshot
    Recheck(runs::Recheck),
    /// List the site's checkpoints, or show what changed between two
    History(history::History),
    /// Find the commit or checkpoint that broke a journey
    Bisect(bisect::Bisect),
    /// Return the site's files to the last passing checkpoint
    Restore(restore::Restore),
    /// Remove old runs and checkpoints
    Prune(prune::Prune),
    /// Join the runs of a suite's shards into one verdict
    Merge(merge::Merge),
    /// Query past attempts
    #[command(subcommand)]
    Memory(memory::Memory),
    /// Turn a Chrome Recorder or Selenium IDE recording into journeys
    Import(import::Import),
    /// Serve the web cockpit and the HTTP API
    Serve(serve::Serve),
    /// List the sample sites, or write one into a new folder
    Sample(sample::Sample),
    /// Write a run's patch and evidence for a pull request, and open it if asked
    Pr(pr::Pr),
    /// Run the suite again on changes or at an interval, and report or repair new failures
    Watch(watch::Watch),
    /// Serve test, scan, verify, repair and memory search to a coding agent, over MCP on stdio
    Mcp(mcp::Mcp),
    /// Print the JSON Schema of a file format or a result
    Schema(schema::Schema),
    /// Print a shell's completion script
    Completions(manual::Completions),
    /// Print the man page
    Man(manual::Man),
}

impl Command {
    pub async fn run(self, context: &Context) -> Result<Reply, Failure> {
        match self {
            Self::Init(command) => command.run(context).await,
            Self::Doctor(command) => command.run(context).await,
            Self::Test(command) => command.run(context).await,
            Self::Verify(command) => command.run(context).await,
            Self::Hook(command) => command.run(context).await,
            Self::Repair(command) => command.run(context).await,
            Self::Scan(command) => command.run(context).await,
            Self::Grade(command) => command.run(context).await,
            Self::Apply(command) => command.run(context).await,
            Self::Undo(command) => command.run(context).await,
            Self::Runs(command) => command.run(context),
            Self::Show(command) => command.run(context),
            Self::Recheck(command) => command.run(context).await,
            Self::History(command) => command.run(context),
            Self::Bisect(command) => command.run(context).await,
            Self::Restore(command) => command.run(context),
            Self::Prune(command) => command.run(context),
            Self::Memory(command) => command.run(context).await,
            Self::Import(command) => command.run(),
            Self::Serve(command) => command.run(context).await,
            Self::Sample(command) => command.run(context),
            Self::Pr(command) => command.run(context).await,
            Self::Watch(command) => command.run(context).await,
            Self::Mcp(command) => Ok(command.run(context).await),
            Self::Merge(command) => command.run(context),
            Self::Completions(command) => Ok(command.run()),
            Self::Man(command) => command.run(),
            Self::Schema(command) => Ok(command.run()),
        }
    }
}

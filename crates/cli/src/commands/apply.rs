//! `sitemend apply` and `sitemend undo`. Typing one is the consent, so neither prompts.

use std::path::PathBuf;

use console::style;
use sitemend_core::record::Run;
use sitemend_engine::{Approval, Fault, Home, note_standing};
use sitemend_report::terminal::{diff, safe};
use sitemend_sandbox::SandboxKind;

use crate::arguments::RunArgument;
use crate::context::Context;
use crate::reply::{Failure, Reply, warn};

#[derive(clap::Args)]
pub struct Apply {
    #[command(flatten)]
    run: RunArgument,
    /// Apply a `needs_review` patch that you have read
    #[arg(long)]
    reviewed: bool,
    /// The site's folder, if it has moved since the run
    #[arg(long, value_name = "DIR")]
    site: Option<PathBuf>,
    /// Variables for the site, in case its suite has to run again
    #[arg(long, value_name = "FILE")]
    env_file: Option<PathBuf>,
    #[command(flatten)]
    fault: FaultFlag,
}

#[derive(clap::Args)]
pub struct Undo {
    #[command(flatten)]
    run: RunArgument,
    #[command(flatten)]
    fault: FaultFlag,
}

#[derive(clap::Args)]
pub struct FaultFlag {
    /// Fail on purpose, to see the rollback: `check`, `write:N` or `kill:N`
    #[arg(long, value_name = "WHERE", num_args = 0..=1, require_equals = true, default_missing_value = "check", value_parser = fault)]
    pub inject_failure: Option<Fault>,
}

impl Apply {
    pub async fn run(self, context: &Context) -> Result<Reply, Failure> {
        let mut options = context.plain_options(self.env_file)?;
        let run = options.home.run(&self.run.run)?;
        let (id, is_imported) = (&run.heading.run, options.home.is_imported(&run.heading.run));
        // A stranger's run must not choose where its patch runs, or where pages may send the user's secrets.
        if !is_imported {
            if context.common.sandbox.is_none() && run.heading.sandbox == "local" {
                options.sandbox = SandboxKind::Local;
            }
            options.allowed_origins.extend(run.heading.allowed_origins.iter().cloned());
        }
        let approval = Approval { reviewed: self.reviewed, folder: self.site, fault: self.fault.inject_failure };
        let written = sitemend_engine::apply(&run, &approval, &options).await?;
        tell_memory(context, &options.home, &run).await;
        let checked = match &written.checked_by {
            None => "The site is now exactly the candidate that was judged.".to_owned(),
            Some(test) if is_imported => format!(
                "It was judged elsewhere, so the suite ran again (run {test}). `sitemend recheck {id}` challenges it too."
            ),
            Some(test) => format!("Other files had changed since it was judged, so the suite ran again (run {test})."),
        };
        let text = format!(
            "{}\n{} to {}\n{checked}\nTo take it back: {}\n",
            diff(&written.diff),
            style("Applied").green().bold(),
            safe(&written.folder),
            style(safe(&format!("sitemend undo {}{}", written.run, context.flags_to_repeat()))).bold(),
        );
        Ok(Reply::new(written, text))
    }
}

impl Undo {
    pub async fn run(self, context: &Context) -> Result<Reply, Failure> {
        let home = context.home()?;
        let written = match home.find_restore(&self.run.run)? {
            Some(id) => sitemend_engine::undo_restore(&id, self.fault.inject_failure, &context.plain_options(None)?)?,
            None => {
                let run = home.run(&self.run.run)?;
                let written = sitemend_engine::undo(&home, &run, self.fault.inject_failure)?;
                tell_memory(context, &home, &run).await;
                written
            }
        };
        let files: String = written.files.iter().map(|file| format!("  {}\n", safe(file))).collect();
        let text = format!("{} in {}:\n{files}", style("Restored").green().bold(), safe(&written.folder));
        Ok(Reply::new(written, text))
    }
}

async fn tell_memory(context: &Context, home: &Home, run: &Run) {
    let memory = context.memory(home);
    if let Ok(Err(error)) = context.unless_interrupted(note_standing(&memory, home, run)).await {
        warn(&format!("memory was not told: {error}"));
    }
}

fn fault(typed: &str) -> Result<Fault, String> {
    match typed.split_once(':').map(|(kind, nth)| (kind, nth.parse())) {
        None if typed == "check" => Ok(Fault::Check),
        Some(("write", Ok(nth))) => Ok(Fault::Write(nth)),
        Some(("kill", Ok(nth))) => Ok(Fault::Kill(nth)),
        _ => Err("write `check`, `write:N` or `kill:N`".to_owned()),
    }
}

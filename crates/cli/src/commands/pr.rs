//! `sitemend pr`.

use std::path::PathBuf;

use console::style;
use sitemend_core::outcome::Outcome;
use sitemend_report::terminal::safe;
use sitemend_server::pr::{Prepared, Publisher, PullRequest, Setback, State};
use sitemend_server::slack::Slack;

use crate::arguments::{GitHubFlags, NO_TOKEN, RunArgument};
use crate::context::{Context, variable};
use crate::reply::{Exit, Failure, Reply, warn};

#[derive(clap::Args)]
pub struct Pr {
    #[command(flatten)]
    run: RunArgument,
    /// Where to write the patch and the body [default: the run's folder]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Push a branch and open the pull request; needs GITHUB_TOKEN
    #[arg(long)]
    open: bool,
    /// Post the verified diff on this pull request; needs GITHUB_TOKEN
    #[arg(long, value_name = "NUMBER", conflicts_with_all = ["open", "base", "draft"], value_parser = pull_number)]
    comment: Option<u64>,
    /// Publish a `needs_review` patch that you have read, as a draft that says so
    #[arg(long)]
    reviewed: bool,
    #[command(flatten)]
    github: GitHubFlags,
}

impl Pr {
    pub async fn run(self, context: &Context) -> Result<Reply, Failure> {
        let home = context.home()?;
        let run = home.run(&self.run.run)?;
        let mut prepared = Prepared::write(&run, &home, self.out.as_deref())?;
        let is_asked = self.open || self.comment.is_some();
        if is_asked {
            match self.github.publisher() {
                Ok(Some(publisher)) => {
                    let publisher = Publisher { comment: self.comment, reviewed: self.reviewed, ..publisher };
                    context.unless_interrupted(prepared.publish(&run, &home, &publisher)).await?;
                }
                Ok(None) => prepared.give_up(Setback::Failed(NO_TOKEN.to_owned())),
                Err(error) => prepared.give_up(Setback::Failed(error.to_string())),
            }
            match Slack::from_variables(&variable) {
                Ok(Some(slack)) => context.unless_interrupted(prepared.announce(&run, &slack)).await?,
                Ok(None) => {}
                Err(error) => prepared.warnings.push(error.to_string()),
            }
        }
        prepared.warnings.iter().for_each(|warning| warn(warning));

        let is_accepted = run.outcome().is_success() || (self.reviewed && run.outcome() == Outcome::NeedsReview);
        let exit = match prepared.setback {
            _ if !is_accepted => Exit::Negative,
            None => Exit::Success,
            Some(Setback::Refused(_)) => Exit::Negative,
            Some(Setback::Failed(_)) => Exit::Inconclusive,
        };
        let mut text = format!("{}\n", style(safe(&prepared.title)).bold());
        text.extend(prepared.files.iter().map(|file| format!("  {}\n", safe(file))));
        if !run.outcome().is_success() {
            text += &format!(
                "{}\n",
                style(format!("The patch is not verified: its outcome is {}.", run.outcome())).yellow()
            );
        } else if !is_asked {
            let command = safe(&format!("sitemend pr {} --open{}", prepared.run, context.flags_to_repeat()));
            text += &format!("To open it on GitHub: {}\n", style(command).bold());
        }
        text.extend(prepared.pull_request.iter().map(published));
        Ok(Reply { exit, ..Reply::new(prepared, text) })
    }
}

pub fn published(pull: &PullRequest) -> String {
    let state = match pull.state {
        State::Opened => "Opened",
        State::AlreadyOpen => "Already open",
        State::Closed => "Closed earlier, so not opened again",
        State::Merged => "Already merged",
        State::Commented => "Commented",
        State::AlreadyCommented => "Already commented",
    };
    format!("{}: {}\n", style(state).green().bold(), safe(&pull.url))
}

fn pull_number(typed: &str) -> Result<u64, String> {
    let number = typed.trim().trim_start_matches('#').parse().ok().filter(|number| *number > 0);
    number.ok_or_else(|| "write the pull request's number, such as 42".to_owned())
}

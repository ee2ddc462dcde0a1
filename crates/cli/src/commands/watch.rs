//! `sitemend watch`.

use std::sync::Arc;
use std::time::Duration;

use sitemend_core::event::Event;
use sitemend_core::record::Run;
use sitemend_engine::{Error, Home};
use sitemend_report::{json, terminal};
use sitemend_server::slack::Slack;
use sitemend_server::watch::{Plan, Round};
use url::Url;

use super::pr::published;
use crate::arguments::{ReportFlags, SiteArgument, UnattendedFlags, web_address};
use crate::context::{Context, variable};
use crate::reply::{Exit, Failure, Reply, to_stderr, to_stdout, warn};

#[derive(clap::Args)]
pub struct Watch {
    #[command(flatten)]
    site: SiteArgument,
    /// Also run this long after the last round, such as 90s, 15m or 1h
    #[arg(long, value_name = "TIME", value_parser = interval)]
    interval: Option<Duration>,
    /// Stop after this many rounds, with the last one's exit code
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    rounds: Option<u32>,
    /// Run the journeys against a site that is already up
    #[arg(long, value_parser = web_address)]
    url: Option<Url>,
    /// Repair new failures; nothing is applied
    #[arg(long)]
    repair: bool,
    /// Open a pull request for each verified repair; needs GITHUB_TOKEN
    #[arg(long, requires = "repair")]
    open_pr: bool,
    #[command(flatten)]
    flags: UnattendedFlags,
}

impl Watch {
    pub async fn run(self, context: &Context) -> Result<Reply, Failure> {
        let mut options = context.options(&self.flags.suite)?;
        options.listener = Arc::new(|event: &Event, _: &Run| {
            if let Event::Warning { message } = event {
                warn(message);
            }
        });
        let publisher = self.open_pr.then(|| self.flags.publisher(&mut options)).transpose()?;
        let reports = &self.flags.suite.reports;
        let plan = Plan {
            folder: self.site.site,
            interval: self.interval,
            url: self.url,
            // Output that is redirected into the site is ours too.
            own_files: reports.files().cloned().chain(["/dev/stdout", "/dev/stderr"].map(Into::into)).collect(),
            proposers: self.repair.then(|| self.flags.proposers.source(&mut options)).transpose()?,
            publisher,
            slack: Slack::from_variables(&variable)?,
        };
        to_stderr(&format!("Watching {}. Ctrl-C stops.\n", terminal::safe(&plan.folder.to_string_lossy())));
        let mut watch = sitemend_server::watch::Watch::new(plan, &options);
        let mut rounds = 0;
        let exit = loop {
            match watch.next_round().await {
                Ok(round) => {
                    let text = describe(&round, context, &options.home, reports);
                    round.warnings.iter().for_each(|warning| warn(warning));
                    to_stdout(&if context.common.json { json::line(&round) } else { text });
                    rounds += 1;
                    if self.rounds == Some(rounds) {
                        break Exit::from(round.outcome);
                    }
                }
                Err(Error::Interrupted) => break Exit::Interrupted,
                Err(error) if rounds == 0 => return Err(error.into()),
                // A half-typed journey is no reason to stop.
                Err(error) => drop(Failure::from(error).print(false)),
            }
        };
        Ok(Reply::silent(exit))
    }
}

/// Also writes the reports of the round's runs.
fn describe(round: &Round, context: &Context, home: &Home, flags: &ReportFlags) -> String {
    context.report(&round.test, home, flags);
    let news = &round.news;
    let mut text = terminal::round(&round.test, &home.run_folder(&round.run), &news.new_failures, &news.recovered);
    if let Some(repair) = &round.repair {
        text += &context.report(&repair.record, home, &ReportFlags::default()).text;
        text.extend(repair.pull_request.iter().map(published));
    }
    text
}

fn interval(typed: &str) -> Result<Duration, String> {
    let typed = typed.trim().to_lowercase();
    let with_unit = if typed.parse::<f64>().is_ok() { format!("{typed}s") } else { typed };
    let time = with_unit.parse::<jiff::SignedDuration>().ok().and_then(|time| Duration::try_from(time).ok());
    time.filter(|time| time.as_secs() >= 1)
        .ok_or_else(|| "write a time of a second or more, such as 90s, 15m or 24h".to_owned())
}

//! One chain from end to end. Each link is stored as it is reached, and an integration that fails only warns.

use sitemend_core::evidence::Status;
use sitemend_core::outcome::Outcome;
use sitemend_core::record::Run;
use sitemend_core::settings::Serve;
use sitemend_engine::{Mend, Options, Scope, Selection, Site, Task};

use super::impact::Impact;
use super::payload::Source;
use super::record::Chain;
use crate::app::App;
use crate::pr::{self, Prepared};
use crate::problem::{Code, Problem};
use crate::queue::Ticket;
use crate::slack;
use crate::status::State;

pub async fn perform(app: &App, ticket: &Ticket, options: &Options) -> Result<(), Problem> {
    let mut chain = app.chains.get(&ticket.run, &app.queue)?;
    let investigated = match app.open_site(&ticket.folder) {
        Ok(site) => investigate(app, &mut chain, site, options).await,
        Err(error) => Err(error.into()),
    };
    let mut lines = vec![format!("Alert for {}: {}", slack::quote(&chain.site), slack::quote(&chain.title))];
    match &investigated {
        Err(problem) if problem.code == Code::Interrupted => return investigated.map(drop),
        Err(problem) => {
            chain.warnings.push(problem.message.clone());
            lines.push(format!("It could not be looked into: {}", slack::quote(&problem.message)));
        }
        Ok(run) => {
            if options.interrupt.run_until_cancelled(propose(app, &mut chain, run)).await.is_none() {
                return Err(sitemend_engine::Error::Interrupted.into());
            }
            lines.extend(findings(&chain, run));
        }
    }
    if let Some(slack) = &app.setup.alerts.slack {
        let posted = options.interrupt.run_until_cancelled(slack.post(&lines)).await;
        chain.notified = posted == Some(Ok(()));
        chain.warnings.extend(posted.and_then(Result::err));
    }
    chain.warnings.iter().for_each(|warning| (app.setup.warn)(&format!("alert {}: {warning}", chain.alert)));
    chain.state = if investigated.is_ok() { State::Finished } else { State::Error };
    app.chains.save(&chain);
    investigated.map(drop)
}

/// The site's own journeys come first. Where none shows the alert, others are written. Returns the last run.
async fn investigate(app: &App, chain: &mut Chain, site: Site, options: &Options) -> Result<Run, Problem> {
    if let Some(failed_on) = &chain.commit
        && let Some(here) = pr::checked_out_commit(&site.folder).await.filter(|here| here != failed_on)
    {
        chain
            .warnings
            .push(format!("the workflow failed on commit {failed_on:.12}, and the site's folder is at {here:.12}"));
    }
    let proposers = || app.proposers(&site, &[]).map(Box::new);
    let (title, source) = (chain.title.clone(), chain.source);
    let goal = if chain.pages.is_empty() { title } else { format!("{title} (on {})", chain.pages.join(", ")) };
    let mut step = async |task| {
        let run = sitemend_engine::run(site.clone(), task, options).await?;
        app.write_report(&run);
        note(chain, &run);
        app.chains.save(chain);
        Ok::<_, Problem>((run, chain.impact.clone().unwrap_or_default().failing))
    };

    let mut sound = None;
    if site.names().next().is_some() {
        let (test, targets) =
            step(Task::Test { selection: Selection::default(), allow_flaky: true, url: None }).await?;
        if !targets.is_empty() {
            return Ok(step(Task::Repair { proposers: proposers()?, goal: Some(goal), targets }).await?.0);
        }
        if test.outcome() == Outcome::Inconclusive || site.settings.site.serve == Serve::Nothing {
            return Ok(test);
        }
        let others = test.baseline.results().filter(|result| result.status == Status::Passed);
        sound = has_failures(&test).then(|| others.map(|result| result.name.clone()).collect::<Vec<_>>());
    }
    let mend = Mend { proposers: proposers()?, goal: None, targets: Vec::new() };
    let (scan, failing) = step(Task::Scan { scope: Scope::default(), mend: Some(mend) }).await?;
    let found_nothing = failing.is_empty() && (scan.outcome() == Outcome::NothingToRepair || has_failures(&scan));
    // A model writes a journey only where no target fails, and no targets would mean all.
    let is_blocked = sound.as_ref().is_some_and(Vec::is_empty);
    // "The workflow failed" describes nothing that a journey could show.
    if !found_nothing || is_blocked || source == Source::Github || proposers()?.model.is_none() {
        return Ok(scan);
    }
    Ok(step(Task::Repair { proposers: proposers()?, goal: Some(goal), targets: sound.unwrap_or_default() }).await?.0)
}

fn has_failures(run: &Run) -> bool {
    run.baseline.results().any(|result| result.status == Status::Failed)
}

fn note(chain: &mut Chain, run: &Run) {
    let impact = Impact::assess(&chain.pages, run);
    if chain.reproduction.is_none() {
        chain.reproduction = (!impact.failing.is_empty()).then(|| run.heading.run.clone());
        chain.impact = Some(impact);
    }
    if run.heading.command == "repair" {
        chain.repair = Some(run.heading.run.clone());
    }
}

async fn propose(app: &App, chain: &mut Chain, run: &Run) {
    // A verdict on other faults says nothing about the alert.
    let is_about_others = chain.reproduction.is_none() && run.outcome() != Outcome::Inconclusive;
    if is_about_others && has_failures(run) {
        let (id, outcome) = (&run.heading.run, run.outcome());
        chain.warnings.push(format!("only faults away from the alert's pages were found; their run {id} is {outcome}"));
    }
    let is_unreproduced = is_about_others && (has_failures(run) || run.outcome().is_success());
    chain.outcome = Some(if is_unreproduced { Outcome::NothingToRepair } else { run.outcome() });
    if chain.outcome != Some(Outcome::Verified) {
        return;
    }
    match Prepared::write(run, app.home(), None) {
        Ok(mut prepared) => {
            if let Some(publisher) = &app.setup.alerts.publisher {
                prepared.publish(run, app.home(), publisher).await;
            }
            (chain.files, chain.pull_request) = (prepared.files, prepared.pull_request);
            chain.warnings.extend(prepared.warnings);
        }
        Err(error) => chain.warnings.push(error.to_string()),
    }
}

fn findings(chain: &Chain, run: &Run) -> Vec<String> {
    let impact = chain.impact.clone().unwrap_or_default();
    let lists = [
        ("Pages affected", &impact.pages),
        ("Journeys affected", &impact.journeys),
        ("Failing", &impact.failing),
        ("No failure was seen on", &impact.unreproduced_pages),
    ];
    let lists = lists.iter().filter(|(_, items)| !items.is_empty());
    let mut lines: Vec<String> = lists.map(|(label, items)| format!("{label}: {}", slack::list(items))).collect();
    lines.extend(chain.reproduction.is_none().then(|| "It was not reproduced.".to_owned()));
    if chain.outcome == Some(run.outcome()) {
        lines.extend(slack::verdict(run, chain.pull_request.as_ref()));
    }
    lines.extend(chain.warnings.iter().map(|warning| format!("Warning: {}", slack::quote(warning))));
    lines
}

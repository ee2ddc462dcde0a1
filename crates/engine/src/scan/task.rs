//! A scan as the first part of a run: what the user asked for, and what the run does next.

use std::sync::OnceLock;
use std::time::Duration;

use sitemend_core::event::{Event, Heading, Side};
use sitemend_core::gate::Strictness;
use sitemend_core::input::InputError;
use sitemend_core::journey::Journey;
use sitemend_core::outcome::{Outcome, Reason};
use sitemend_core::record::Run;
use sitemend_core::scan::{Coverage, Finding, Scan};
use sitemend_core::verdict::Judgement;
use sitemend_sandbox::Snapshot;
use url::Url;

use super::fault::Fault;
use super::live::Live;
use super::probe::PASSWORD_SECRET;
use super::{Scanner, login};
use crate::options::resolve_targets;
use crate::repair::Proposers;
use crate::run::{Task, carry_out};
use crate::runner::{TrialError, TrialRunner};
use crate::scan::reproduce::{passing_journeys, reproduce_findings};
use crate::site::Site;
use crate::version::{Version, candidate, gate};

const MOST_LISTED: usize = 50;
const MOST_LEFT_ALONE: usize = 500;

/// How far a scan goes.
#[derive(Debug, Clone)]
pub struct Scope {
    /// A site that is already up, in place of a fresh copy. Nothing is submitted there but a named login.
    pub url: Option<Url>,
    /// On that site: the paths that may be followed behind the login, and patterns of addresses that only read.
    pub follow: Vec<String>,
    pub login: Login,
    /// Send forms and press buttons.
    pub forms: bool,
    /// Double-click every form's button, and not only those that take money.
    pub double_click: bool,
    /// Check links to other sites.
    pub outside: bool,
    /// Addresses that hold one of these are left alone.
    pub exclude: Vec<String>,
    /// For a stranger, and again behind the login.
    pub most_addresses: usize,
    pub time: Duration,
    /// Write journeys for what worked.
    pub saves: bool,
}

#[derive(Debug, Clone)]
pub enum Login {
    /// One of the site's journeys that enters a password. With none, the scan signs up.
    Recognised,
    Named(String),
    /// By the site's login form, with the secret `PASSWORD`.
    User(String),
    None,
}

/// The repair that follows a scan.
pub struct Mend {
    pub proposers: Box<Proposers>,
    pub goal: Option<String>,
    /// They may name generated journeys. Empty means all, the site's own included.
    pub targets: Vec<String>,
}

enum Next {
    End(Judgement),
    /// The site with the generated journeys, and the targets as it spells them.
    /// The last is what the run comes to if there is nothing to repair, and a login hid most of the site.
    Repair(Box<Site>, Vec<String>, Option<Judgement>),
}

impl Default for Scope {
    fn default() -> Self {
        Self {
            url: None,
            follow: Vec::new(),
            login: Login::Recognised,
            forms: true,
            double_click: false,
            outside: false,
            exclude: Vec::new(),
            most_addresses: 20_000,
            time: Duration::from_secs(600),
            saves: false,
        }
    }
}

impl Scope {
    pub(super) fn logins(&self, site: &Site) -> Result<Vec<Journey>, InputError> {
        Ok(match &self.login {
            Login::Named(name) => vec![login::named(site, name)?],
            Login::Recognised if self.url.is_none() => login::recognised(site),
            _ => Vec::new(),
        })
    }
}

/// Refuses what cannot be scanned, and fills in the heading.
pub(crate) fn admit(
    site: &Site,
    scope: &Scope,
    mend: Option<&Mend>,
    mut heading: Heading,
) -> Result<Heading, InputError> {
    scope.logins(site)?;
    if scope.exclude.iter().any(String::is_empty) {
        return Err(InputError::new("--exclude is empty, which would leave out everything"));
    }
    if let Some(path) = scope.follow.iter().find(|path| !path.starts_with('/') || path.starts_with("//")) {
        let error = InputError::new(format!("--follow takes a path of the site, and \"{path}\" is none"));
        return Err(error.help("begin it with one slash, as in --follow /account"));
    }
    match (&scope.url, mend) {
        (Some(_), Some(_)) => {
            return Err(InputError::new("a site that is already up can be scanned, but not repaired"));
        }
        (Some(_), None) => heading.sandbox = "none".to_owned(),
        (None, _) if !site.has_server() => {
            return Err(InputError::new("sitemend.toml does not say how to start the site")
                .help("under [site], give `command = [\"python3\", \"app.py\"]` or `static = \"public\"`"));
        }
        (None, _) => {}
    }
    heading.command = if mend.is_some() { "repair" } else { "scan" }.to_owned();
    heading.goal = mend.and_then(|mend| mend.goal.clone());
    Ok(heading)
}

/// A repair goes on as an ordinary one, of the site with the generated journeys, which `extended` then holds.
pub(crate) async fn scan_and_mend<'a>(
    runner: &mut TrialRunner<'a>,
    snapshot: &Snapshot,
    task: &mut Task,
    extended: &'a OnceLock<Site>,
) -> Result<Option<Judgement>, TrialError> {
    let Task::Scan { scope, mend } = task else { return Ok(None) };
    match (scan(runner, snapshot, scope, mend.as_ref().map(|mend| &mend.targets[..])).await?, mend.take()) {
        (Next::Repair(site, targets, blind), Some(Mend { proposers, goal, .. })) => {
            runner.site = extended.get_or_init(|| *site);
            let scope = scope.clone();
            *task = Task::Repair { proposers, goal, targets };
            let judgement = carry_out(runner, snapshot, task).await?;
            if judgement.as_ref().is_some_and(|judgement| judgement.outcome == Outcome::NothingToRepair) {
                return Ok(runner.journal.read(unless_findings_remain).or(blind).or(judgement));
            }
            Ok(Box::pin(findings_left_by_the_patch(runner, snapshot, &scope)).await?.or(judgement))
        }
        (Next::End(judgement), _) => Ok(Some(judgement)),
        (Next::Repair(..), None) => Ok(None),
    }
}

/// `targets` is `None` unless a repair follows.
async fn scan(
    runner: &TrialRunner<'_>,
    snapshot: &Snapshot,
    scope: &Scope,
    targets: Option<&[String]>,
) -> Result<Next, TrialError> {
    if matches!(scope.login, Login::User(_)) && !runner.options.secrets.contains_key(PASSWORD_SECRET) {
        let error = InputError::new("--user needs a password").help(format!("set SITEMEND_SECRET_{PASSWORD_SECRET}"));
        return Err(TrialError::Input(error));
    }
    let mut scanner = Scanner::new(runner, snapshot, scope, targets.is_some());
    let scanned = async {
        runner.prepare(snapshot).await?;
        scanner.bounds.deadline = std::time::Instant::now() + scope.time;
        Box::pin(scanner.run()).await
    };
    let scanned = scanned.await;
    if let Err(TrialError::DidNotStart { log, .. }) = &scanned {
        runner.journal.emit(Event::SiteDidNotStart { side: Side::Baseline, log: log.clone() });
    }
    let front = scanner.starts().swap_remove(0);
    let Scanner { faults, worked, mut coverage, limits, unjudged, live, walls, .. } = scanner;
    coverage.left_alone.extend(live.iter().flat_map(Live::left_alone));
    coverage.left_alone_count = coverage.left_alone.iter().map(|kind| kind.count).sum();
    coverage.left_alone.truncate(MOST_LEFT_ALONE);
    coverage.behind_login = walls.summary(coverage.login.is_some());
    let wants_inside = !matches!(scope.login, Login::None) && coverage.login.is_none();
    let blind = walls.unless_mostly_open(&front, live.is_some()).filter(|_| wants_inside);
    let mut findings: Vec<Finding> = faults.all.iter().map(Fault::finding).collect();
    let next = match (scanned, targets) {
        (Err(error), _) => Err(error),
        (Ok(()), None) => {
            let outcome = if findings.is_empty() { Outcome::Passed } else { Outcome::Failed };
            Ok(Next::End(blind.filter(|_| findings.is_empty()).unwrap_or(Judgement { outcome, reasons: Vec::new() })))
        }
        (Ok(()), Some(targets)) => {
            reproduce_findings(runner, snapshot, &faults.all, &mut findings).await.and_then(|site| {
                let targets = resolve_targets(&site, targets).map_err(TrialError::Input)?;
                Ok(Next::Repair(Box::new(site), targets, blind))
            })
        }
    };
    let (generated, targets) = match &next {
        Ok(Next::Repair(site, targets, _)) => (site.generated(), targets.clone()),
        Ok(Next::End(_)) if scope.saves => (passing_journeys(runner, snapshot, &worked).await?.generated(), Vec::new()),
        _ => Default::default(),
    };
    let coverage = Coverage { limits_reached: listed(limits), unjudged: listed(unjudged), ..coverage };
    runner.journal.emit(Event::Scanned { scan: Scan { findings, coverage }, generated, targets });
    next
}

/// No trial shows what became of a finding that no journey reproduces, so the patched site is scanned for it.
async fn findings_left_by_the_patch(
    runner: &TrialRunner<'_>,
    baseline: &Snapshot,
    scope: &Scope,
) -> Result<Option<Judgement>, TrialError> {
    let (changes, mut unproven) = runner.journal.read(|run| {
        let verified = run.attempts.iter().rfind(|attempt| attempt.verdict == Outcome::Verified);
        let findings = run.scan.iter().flat_map(|scan| &scan.findings).filter(|_| run.heading.targets.is_empty());
        let unproven: Vec<Finding> = findings.filter(|finding| finding.journeys.is_empty()).cloned().collect();
        (verified.map(|attempt| attempt.proposed.changes.clone()), unproven)
    });
    let Some(changes) = changes.filter(|_| !unproven.is_empty()) else { return Ok(None) };
    let gated =
        gate(runner, &runner.options.home.stored_patch(&changes)?, &Version::new(baseline.clone()), Strictness::Repair);
    let candidate = candidate(runner, baseline, &gated.expect("a verified patch has passed the gate"))?;
    runner.journal.progress("scanning the patched site for the findings that no journey reproduces");
    let mut scanner = Scanner::new(runner, &candidate, scope, false);
    if Box::pin(scanner.run()).await.is_ok() && !scanner.is_out_of_time() {
        let found: Vec<Finding> = scanner.faults.all.iter().map(Fault::finding).collect();
        unproven.retain(|old| found.iter().any(|new| (new.kind, &new.target) == (old.kind, &old.target)));
    }
    let reason = |finding: &Finding| {
        let message = format!("No journey reproduces this, and the patch was not seen to mend it: {}", finding.message);
        Reason::new("scan.finding_remains", message)
    };
    let reasons: Vec<Reason> = unproven.iter().take(MOST_LISTED).map(reason).collect();
    Ok((!reasons.is_empty()).then_some(Judgement { outcome: Outcome::Partial, reasons }))
}

fn listed(sentences: std::collections::BTreeSet<String>) -> Vec<String> {
    let rest =
        sentences.len().checked_sub(MOST_LISTED).filter(|rest| *rest > 0).map(|rest| format!("And {rest} more."));
    sentences.into_iter().take(MOST_LISTED).chain(rest).collect()
}

/// Journeys that pass do not make a site sound if the scan found something that none of them shows.
fn unless_findings_remain(run: &Run) -> Option<Judgement> {
    let has_findings =
        run.scan.as_ref().is_some_and(|scan| !scan.findings.is_empty()) && run.heading.targets.is_empty();
    let message = "No journey reproduces what the scan found, so no patch could be judged.";
    has_findings.then(|| Judgement::new(Outcome::NotFixed, "scan.not_reproduced", message))
}

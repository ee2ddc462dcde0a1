//! A run from start to finish: snapshot, baseline trial, attempts, memory, clean-up.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Instant;

use sitemend_core::event::{Ending, Event, GitState, Heading, Side};
use sitemend_core::evidence::{JourneyResult, Status};
use sitemend_core::input::InputError;
use sitemend_core::outcome::{ID_LENGTH, Outcome};
use sitemend_core::record::{Attempt, Run};
use sitemend_core::verdict::{Judgement, Targets, judge_suite, unsound_baseline};
use sitemend_sandbox::{SandboxKind, Snapshot};
use url::Url;

use crate::archive::mark_foreign;
use crate::attempt::Baseline;
use crate::bisect::{Bisect, bisect};
use crate::error::{Error, storage};
use crate::goal::pursue_goal;
use crate::grade::grade;
use crate::guards::offer_guards;
use crate::home::new_run_id;
use crate::journal::Journal;
use crate::options::{Options, Selection, refuse_unknown_targets, resolve_targets};
use crate::precedents::already_failed;
use crate::proof::proof;
use crate::remember::remember;
use crate::repair::{Proposers, Repair};
use crate::revision::git_state;
use crate::runner::{TrialError, TrialRunner};
use crate::scan::task::scan_and_mend;
use crate::scan::{self, Mend, Scope};
use crate::site::Site;
use crate::suite::{Purpose, note_start_log, run_suite};
use crate::trial::Subject;
use crate::verify::{Verify, verify};

pub enum Task {
    Test {
        selection: Selection,
        allow_flaky: bool,
        url: Option<Url>,
    },
    Verify(Verify),
    Repair {
        proposers: Box<Proposers>,
        goal: Option<String>,
        targets: Vec<String>,
    },
    /// With `mend`, what it finds is then repaired. The site may come from [`Site::open`], with no suite.
    Scan {
        scope: Scope,
        mend: Option<Mend>,
    },
    Grade {
        selection: Selection,
        least_percent: usize,
    },
    Bisect(Box<Bisect>),
}

/// Where the baseline comes from, when that is not the site's folder as it stands.
pub(crate) struct Origin {
    pub snapshot: Option<Snapshot>,
    /// The folder that `apply` would write to.
    pub folder: PathBuf,
    pub git: Option<GitState>,
}

impl Origin {
    pub fn of(stored: &Run, snapshot: Snapshot) -> Self {
        Self { snapshot: Some(snapshot), folder: stored.heading.folder.clone().into(), git: stored.heading.git.clone() }
    }
}

pub async fn run(site: Site, task: Task, options: &Options) -> Result<Run, Error> {
    // Git is not run in a stranger's folder.
    let git = (!site.folder.starts_with(options.home.uploads_folder())).then(|| git_state(&site.folder)).flatten();
    let origin = Origin { snapshot: None, folder: site.folder.clone(), git };
    run_from(origin, site, task, options).await
}

pub(crate) async fn run_from(origin: Origin, mut site: Site, mut task: Task, options: &Options) -> Result<Run, Error> {
    let started = Instant::now();
    let heading = admit(&mut site, &mut task, &origin, options)?;
    let env = options.site_environment(&site)?;
    let redactor = options.redactor();
    let home = &options.home;
    let _objects = home.hold_objects()?;
    let (folder, scratch) = (home.run_folder(&heading.run), home.scratch_folder(&heading.run));
    let journal = Journal::create(folder.clone(), redactor.clone(), options.listeners())?;
    if site.is_foreign {
        mark_foreign(&folder).map_err(storage("write into", &folder))?;
    }
    home.sweep_scratch();
    std::fs::create_dir(&scratch).map_err(storage("create", &scratch))?;
    journal.emit(Event::RunStarted(heading));

    let (with_findings, with_reproduction) = (OnceLock::new(), OnceLock::new());
    let mut runner = TrialRunner::new(&site, options, &journal, &redactor, env, &scratch);
    if let Task::Test { url, .. } | Task::Scan { scope: Scope { url, .. }, .. } = &task {
        runner.external = url.clone();
    }
    let work = async {
        let snapshot = match origin.snapshot {
            Some(snapshot) => snapshot,
            None if runner.external.is_some() => Snapshot::from_manifest(&home.store, Default::default()),
            None => take_snapshot(&site, options)?,
        };
        let mut performed = match task {
            Task::Scan { .. } => Box::pin(scan_and_mend(&mut runner, &snapshot, &mut task, &with_findings)).await,
            _ => perform(&runner, &snapshot, &mut task).await,
        };
        let has_goal = journal.read(|run| run.heading.goal.as_ref().is_some_and(|goal| !goal.trim().is_empty()));
        if has_goal && matches!(&performed, Ok(Some(judgement)) if judgement.outcome == Outcome::NothingToRepair) {
            performed = Box::pin(pursue_goal(&mut runner, &snapshot, &mut task, &with_reproduction)).await;
        }
        if options.guards {
            Box::pin(offer_guards(&runner, &snapshot)).await;
        }
        let judgement = match performed {
            Err(TrialError::Input(error)) => return Err(TrialError::Input(error)),
            performed => performed.unwrap_or_else(|error| Some(error.inconclusive())),
        };
        Ok((judgement, Some(snapshot)))
    };
    let worked = options.interrupt.run_until_cancelled(Box::pin(work)).await;
    let baseline = worked.as_ref().and_then(|worked| worked.as_ref().ok()?.1.as_ref());
    tokio::join!(runner.close(), options.interrupt.run_until_cancelled(remember(&runner, baseline)));
    let _ = std::fs::remove_dir_all(&scratch);

    let (judgement, snapshot) = match worked {
        None => {
            journal.emit(Event::Interrupted);
            return Err(Error::Interrupted);
        }
        Some(Err(TrialError::Input(error))) => {
            // Bad input is not a run.
            let _ = std::fs::remove_dir_all(&folder);
            return Err(error.into());
        }
        Some(worked) => worked.unwrap_or_else(|error| (Some(error.inconclusive()), None)),
    };
    let mut ending = journal.read(|run| conclude(run, judgement));
    ending.proof = snapshot.map(|snapshot| proof(&runner, &snapshot, ending.best_attempt)).transpose()?;
    ending.duration_ms = started.elapsed().as_millis() as u64;
    journal.emit(Event::RunFinished(ending));
    journal.close().inspect(|run| drop(home.record_checkpoint(run)))
}

/// Refuses what cannot run before anything is stored, and describes the rest.
fn admit(site: &mut Site, task: &mut Task, origin: &Origin, options: &Options) -> Result<Heading, InputError> {
    let now = jiff::Timestamp::now();
    if options.sandbox != SandboxKind::Docker && origin.folder.starts_with(options.home.uploads_folder()) {
        return Err(InputError::new("an uploaded site runs only in Docker").help("use --sandbox docker"));
    }
    let promised = options.promised_id.clone().filter(|id| !options.home.run_folder(id).exists());
    let mut heading = Heading {
        run: promised.unwrap_or_else(|| new_run_id(now)),
        at: format!("{now:.0}"),
        site: site.settings.site.name.clone(),
        folder: origin.folder.to_string_lossy().into_owned(),
        sandbox: if matches!(options.sandbox, SandboxKind::Docker) { "docker" } else { "local" }.to_owned(),
        allowed_origins: options.allowed_origins.iter().cloned().collect(),
        generated: site.generated(),
        private_files: options.private_files_in(&origin.folder),
        is_from_elsewhere: site.is_stored || site.folder != origin.folder,
        git: origin.git.clone(),
        ..Heading::default()
    };
    let (command, targets) = match task {
        Task::Scan { scope, mend } => return scan::admit(site, scope, mend.as_ref(), heading),
        Task::Test { selection, url, .. } => {
            if url.is_some() {
                heading.sandbox = "none".to_owned();
                site.settings.acceptance.checks.clear();
                if !std::mem::take(&mut site.settings.acceptance.suites).is_empty() && site.journeys.is_empty() {
                    return Err(InputError::new("--url runs only YAML journeys, and this site has none")
                        .help("give the address to your suite's own runner"));
                }
            }
            heading.shard = selection.narrow(site)?;
            heading.is_selection = heading.shard.is_some() || !selection.names.is_empty() || !selection.tags.is_empty();
            ("test", &mut Vec::new())
        }
        Task::Grade { selection, .. } => {
            site.settings.acceptance.checks.clear();
            site.settings.acceptance.suites.clear();
            if site.journeys.is_empty() {
                return Err(InputError::new("the suite has no journey to grade"));
            }
            selection.narrow(site)?;
            ("grade", &mut Vec::new())
        }
        Task::Bisect(bisect) => {
            bisect.narrow(site)?;
            ("bisect", &mut bisect.targets)
        }
        Task::Verify(Verify { targets, trusted, accept, .. }) => {
            (heading.trusted, heading.accept) = (*trusted, ids(accept)?);
            ("verify", targets)
        }
        Task::Repair { targets, goal, .. } => {
            goal.take_if(|goal| goal.trim().is_empty());
            heading.goal = goal.clone();
            ("repair", targets)
        }
    };
    *targets = resolve_targets(site, targets)?;
    (heading.command, heading.targets) = (command.to_owned(), targets.clone());
    let needs_a_site = !site.journeys.is_empty() || !site.settings.acceptance.suites.is_empty();
    if !site.has_server() && needs_a_site && heading.sandbox != "none" {
        return Err(InputError::new("sitemend.toml does not say how to start the site")
            .help("under [site], give `command = [\"python3\", \"app.py\"]` or `static = \"public\"`"));
    }
    Ok(heading)
}

fn ids(typed: &[String]) -> Result<Vec<String>, InputError> {
    let id = |typed: &String| {
        let id = typed.trim().to_lowercase();
        let error = InputError::new(format!("`{typed}` is not the id of a difference"));
        let help = format!("an id has {ID_LENGTH} hexadecimal digits, and stands after its reason");
        (id.len() == ID_LENGTH && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
            .then_some(id)
            .ok_or_else(|| error.help(help))
    };
    Ok(Vec::from_iter(typed.iter().map(id).collect::<Result<std::collections::BTreeSet<_>, _>>()?))
}

pub(crate) fn take_snapshot(site: &Site, options: &Options) -> Result<Snapshot, TrialError> {
    let journeys = site.journey_paths().into_iter().filter_map(|path| site.folder.join(path).canonicalize().ok());
    let leave_out: Vec<PathBuf> =
        journeys.chain([options.home.folder().to_owned()]).chain(options.private_files.clone()).collect();
    let take = if site.is_exported { Snapshot::take_tracked } else { Snapshot::take };
    Ok(take(&options.home.store, &site.folder, &site.settings.site, &leave_out)?)
}

/// Returns the judgement on the run itself, where there is one beside its attempts' verdicts.
async fn perform(
    runner: &TrialRunner<'_>,
    snapshot: &Snapshot,
    task: &mut Task,
) -> Result<Option<Judgement>, TrialError> {
    if let Task::Verify(order) = task {
        return Box::pin(verify(runner, snapshot, order)).await;
    }
    runner.prepare(snapshot).await.map_err(|error| note_start_log(runner.journal, Side::Baseline, error))?;
    carry_out(runner, snapshot, task).await
}

/// Once the sandbox is prepared.
pub(crate) async fn carry_out(
    runner: &TrialRunner<'_>,
    snapshot: &Snapshot,
    task: &mut Task,
) -> Result<Option<Judgement>, TrialError> {
    let origins = runner.baseline_origins();
    let subject = Subject { snapshot, origins: &origins };
    let targets = match task {
        Task::Test { allow_flaky, .. } => {
            let results = run_suite(runner, subject, Purpose::Test).await?;
            if results.is_empty() && !runner.site.settings.acceptance.suites.is_empty() {
                return Err(TrialError::Input(InputError::new("no journey or test fits the given names")));
            }
            return Ok(Some(judge_suite(&results, *allow_flaky)));
        }
        Task::Grade { least_percent, .. } => return Box::pin(grade(runner, subject, *least_percent)).await.map(Some),
        Task::Bisect(order) => return Box::pin(bisect(runner, subject, order)).await.map(Some),
        Task::Repair { targets, .. } => targets.clone(),
        Task::Verify(_) | Task::Scan { .. } => Vec::new(),
    };
    let targets = Targets(&targets);
    let results = run_baseline(runner, snapshot, targets).await?;
    if let Some(judgement) = unsound_baseline(&results, targets) {
        return Ok(Some(judgement));
    }
    let is_broken = results.iter().any(|result| targets.include_failed(result));
    match task {
        Task::Repair { proposers, goal, .. } if is_broken => {
            let baseline = Baseline::new(runner, snapshot.clone(), results, targets);
            Ok(Repair::new(runner, &baseline, goal.as_deref(), proposers).await.run(proposers).await)
        }
        _ => Ok(Some(Judgement { outcome: Outcome::NothingToRepair, reasons: Vec::new() })),
    }
}

pub(crate) async fn run_baseline(
    runner: &TrialRunner<'_>,
    snapshot: &Snapshot,
    targets: Targets<'_>,
) -> Result<Vec<JourneyResult>, TrialError> {
    let subject = Subject { snapshot, origins: &runner.baseline_origins() };
    // One copy for the repeat, and two for the challenges.
    let results = runner.with_spares(snapshot, 3, run_suite(runner, subject, Purpose::Baseline)).await?;
    refuse_unknown_targets(runner.site, targets, &results).map_err(TrialError::Input)?;
    Ok(results)
}

fn conclude(run: &Run, judgement: Option<Judgement>) -> Ending {
    let passing = |attempt: &Attempt| {
        let journeys = attempt.candidate.iter().flat_map(|trial| &trial.journeys);
        journeys
            .filter(|journey| attempt.verdict == Outcome::Partial && journey.result.status == Status::Passed)
            .count()
    };
    // Of equals the latest wins, since it builds on the earlier ones.
    let best =
        run.attempts.iter().enumerate().rev().min_by_key(|(_, attempt)| (attempt.verdict, Reverse(passing(attempt))));
    let judgement = judgement.or_else(|| already_failed(run)).or_else(|| {
        let message = "No proposer had a patch for this failure. With --model, a model is asked too.";
        best.is_none().then(|| Judgement::new(Outcome::NotFixed, "repair.no_proposal", message))
    });
    let outcomes = best.map(|(_, attempt)| attempt.verdict).into_iter().chain(judgement.as_ref().map(|j| j.outcome));
    // A patch may mend all that it was judged on, and the run still know of more.
    let is_partial = judgement.as_ref().is_some_and(|judgement| judgement.outcome == Outcome::Partial);
    Ending {
        outcome: if is_partial { Outcome::Partial } else { outcomes.min().unwrap_or(Outcome::Inconclusive) },
        reasons: judgement.map(|judgement| judgement.reasons).unwrap_or_default(),
        best_attempt: best.map(|(index, _)| index),
        duration_ms: 0,
        proof: None,
    }
}

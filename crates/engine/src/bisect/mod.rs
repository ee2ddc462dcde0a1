//! `bisect`: the commit or checkpoint that broke a journey, and the hunks in it that did.

mod commits;
mod hunt;
mod narrow;
mod past;
mod probe;
pub(crate) mod proposer;

use sitemend_core::bisection::{Bisection, Boundary, Hunk, Opinion, Revision, Sight};
use sitemend_core::event::Event;
use sitemend_core::evidence::JourneyResult;
use sitemend_core::input::InputError;
use sitemend_core::manifest::is_dependency_manifest;
use sitemend_core::settings::Image;
use sitemend_core::verdict::{Judgement, Targets, judge_suite, unsound_baseline};
use sitemend_propose::Model;
use sitemend_sandbox::Snapshot;
use sitemend_source::compare::{compare, differences, hunks};

use self::hunt::{Found, Hunt, Quest};
use self::narrow::Narrowing;
use self::past::{Line, Past, Point};
use self::probe::{Prober, clues, failures};
use crate::credentials::redactor_for;
use crate::options::resolve_targets;
use crate::runner::{TrialError, TrialRunner};
use crate::site::Site;
use crate::suite::{Purpose, run_suite};
use crate::trial::Subject;
use crate::version::Version;

const MOST_REVISIONS: usize = 100_000;
/// Of several failing journeys, this many are followed back until one is found to have passed.
const MOST_JOURNEYS: usize = 3;

pub struct Bisect {
    pub targets: Vec<String>,
    /// False searches the checkpoints even in a repository.
    pub uses_git: bool,
    /// If no revision passes, try every one.
    pub is_thorough: bool,
    /// For an opinion on the hunks.
    pub model: Option<Model>,
}

impl Bisect {
    /// Nothing is guarded here, so only the targets have to run.
    pub(crate) fn narrow(&self, site: &mut Site) -> Result<(), InputError> {
        let targets = resolve_targets(site, &self.targets)?;
        let is_wanted = |name: &String| {
            targets.is_empty() || targets.iter().any(|target| Targets(std::slice::from_ref(name)).include(target))
        };
        site.journeys.retain(|journey| is_wanted(&journey.name));
        site.settings.acceptance.checks.retain(|check| is_wanted(&check.name));
        Ok(())
    }

    fn quest<'q>(&self, journey: &'q str, line: &'q Line) -> Quest<'q> {
        let spare = if self.is_thorough { line.len() } else { 2 * line.len().ilog2() as usize + 6 };
        Quest { journey, line, fixes: &[], spare, confirms: true }
    }
}

/// Judges today's site like `test`. What it finds in the past goes into the journal.
pub(crate) async fn bisect(
    runner: &TrialRunner<'_>,
    today: Subject<'_>,
    task: &mut Bisect,
) -> Result<Judgement, TrialError> {
    let results = run_suite(runner, today, Purpose::Test).await?;
    let targets = Targets(&task.targets);
    let failures = failures(&results, targets);
    if failures.is_empty() {
        return Ok(unsound_baseline(&results, targets).unwrap_or_else(|| judge_suite(&results, false)));
    }
    let past = Past::open(runner, today.snapshot, task.uses_git, MOST_REVISIONS);
    let mut hunt = Hunt { runner, past, prober: Prober::new(runner, today, &results), tried: Vec::new() };
    let (mut found, mut followed) = (Bisection::default(), failures[0]);
    for failure in failures.iter().copied().take(MOST_JOURNEYS) {
        if hunt.bisect(failure, task, &mut found).await? {
            followed = failure;
            break;
        }
    }
    if found.first_bad.is_none() {
        found.notes.append(&mut hunt.past.notes);
    }
    let others = failures.iter().filter(|failure| failure.name != followed.name);
    (found.journey, found.other_failures) = (Some(followed.name.clone()), others.map(|f| f.name.clone()).collect());
    (found.trials, found.tried) = (hunt.prober.trials - found.narrowing_trials, hunt.tried);
    if let Some(model) = task.model.as_mut().filter(|_| !found.hunks.is_empty()) {
        found.opinion = opinion(runner, model, followed, &found, &Version::new(today.snapshot.clone())).await;
    }
    runner.journal.emit(Event::Bisected(Box::new(found)));
    Ok(judge_suite(&results, false))
}

async fn opinion(
    runner: &TrialRunner<'_>,
    model: &mut Model,
    failure: &JourneyResult,
    found: &Bisection,
    today: &Version,
) -> Option<Opinion> {
    runner.journal.progress(format!("asking {} for its opinion", model.name()));
    let said = model.opinion(failure, found, &redactor_for(runner, today)).await;
    model.take_warnings().into_iter().for_each(|warning| runner.journal.warn(warning));
    let said = said.inspect_err(|why| runner.journal.warn(format!("the model gave no opinion: {why}"))).ok()?;
    let (model, input_tokens, output_tokens) = (model.name().to_owned(), said.input_tokens, said.output_tokens);
    runner.journal.emit(Event::ModelAnswered { model: model.clone(), input_tokens, output_tokens });
    Some(Opinion { model, text: said.text })
}

impl Hunt<'_> {
    /// Whether it found a revision that passes.
    async fn bisect(
        &mut self,
        failure: &JourneyResult,
        task: &Bisect,
        found: &mut Bisection,
    ) -> Result<bool, TrialError> {
        let journey = &failure.name;
        for line in self.past.lines.clone() {
            let searched = if matches!(line[1], Point::Checkpoint(_)) { "checkpoints" } else { "commits" };
            let is_whole_line = !matches!(line[1], Point::Without(..));
            let extent = (Some(searched.to_owned()), line.len() - 1);
            match self.follow(&task.quest(journey, &line)).await? {
                Found::Boundary(boundary) => {
                    (found.searched, found.revisions) = extent;
                    let (line, boundary) = self.enter_merges(journey, (line, boundary), task, found).await?;
                    return self.explain(failure, &line, boundary, found).await.map(|()| true);
                }
                Found::Nothing { untried } if is_whole_line => {
                    let (all, tried) = (extent.1, extent.1 - untried);
                    if found.searched.is_none() {
                        (found.searched, found.revisions) = extent;
                    }
                    let oldest = self.past.snapshot(&line[line.len() - 1]).ok();
                    if let Some(file) = oldest.and_then(|oldest| self.other_packages(&oldest)) {
                        found.notes.push(format!(
                            "They all ran with today's packages, so a change to {file} may be the cause."
                        ));
                    }
                    found.notes.push(match untried {
                        0 => format!("\"{journey}\" passes on none of the {searched}."),
                        _ => format!(
                            "\"{journey}\" passes on none of the {tried} {searched} tried; --thorough tries all {all}."
                        ),
                    });
                }
                Found::Nothing { .. } => {}
            }
        }
        Ok(false)
    }

    /// A manifest by which `version` asks for other packages than it was given.
    fn other_packages(&self, version: &Snapshot) -> Option<String> {
        let site = &self.runner.site.settings.site;
        let installs = !site.install.is_empty() || matches!(site.image, Some(Image::Dockerfile(_)));
        let changed = differences(version.manifest(), self.past.today.manifest()).into_iter().map(|change| change.path);
        changed.filter(|_| installs).find(|path| is_dependency_manifest(path)).map(str::to_owned)
    }

    /// A merge is to blame itself only if no branch of it goes from passing to failing.
    async fn enter_merges(
        &mut self,
        journey: &str,
        (mut line, mut boundary): (Line, Boundary),
        task: &Bisect,
        found: &mut Bisection,
    ) -> Result<(Line, Boundary), TrialError> {
        'merges: while boundary.good == boundary.bad + 1 {
            let branches = self.past.branches(&line[boundary.bad], MOST_REVISIONS);
            for branch in &branches {
                if let Found::Boundary(inner) = self.follow(&task.quest(journey, branch)).await? {
                    found.merged_by.get_or_insert(self.past.describe(&line[boundary.bad]).id);
                    found.revisions += branch.len() - 1;
                    (line, boundary) = (branch.clone(), inner);
                    continue 'merges;
                }
            }
            if !branches.is_empty() {
                found.notes.push(
                    "It is a merge, and no commit of the merged branch was found to break the journey.".to_owned(),
                );
            }
            break;
        }
        Ok((line, boundary))
    }

    async fn explain(
        &mut self,
        failure: &JourneyResult,
        line: &Line,
        boundary: Boundary,
        found: &mut Bisection,
    ) -> Result<(), TrialError> {
        let (runner, journey, trials) = (self.runner, failure.name.as_str(), self.prober.trials);
        let home = &runner.options.home;
        let (good, bad) = (&self.past.snapshot(&line[boundary.good])?, &self.past.snapshot(&line[boundary.bad])?);
        let (regression, clues) = (&home.regression(good, bad)?, &clues(failure));
        let narrowing = Narrowing { runner, prober: &mut self.prober, journey, clues, regression, good, bad };
        let least = narrowing.least(regression.whole()).await?.unwrap_or_default();
        let mended = home.reverted(bad, regression, &least)?.unwrap_or_else(|| good.clone());
        found.hunks = hunks(mended.manifest(), bad.manifest(), &|hash| home.get(hash))?;

        let today = self.past.today.clone();
        match home.reverted(&today, regression, &least)? {
            Some(mended) if self.prober.probe(journey, &mended).await?.sight == Sight::Good => {
                found.revert = Some(compare(today.manifest(), mended.manifest(), &|hash| home.get(hash))?.diff);
            }
            _ => found
                .notes
                .push("Taking these hunks back is no longer enough: later changes have a part in it.".to_owned()),
        }
        found.narrowing_trials = self.prober.trials - trials;

        let suspects: Vec<&Point> = line[boundary.bad..boundary.good].iter().rev().collect();
        let has_the_hunks = |point: &&Point| self.past.snapshot(point).is_ok_and(|own| agree(&found.hunks, &own, bad));
        let first_bad = suspects.iter().copied().find(has_the_hunks).unwrap_or(&line[boundary.bad]);
        found.suspects = suspects.iter().map(|point| self.past.describe(point)).collect();
        (found.certain, found.uncommitted) = (suspects.len() == 1, matches!(first_bad, Point::Today));
        let first_bad = self.past.describe(first_bad).id;
        if !found.certain {
            found.notes.push(format!(
                "Skipped revisions leave {} suspects. {} is the oldest of them that has these hunks.",
                suspects.len(),
                Revision::short(&first_bad)
            ));
        }
        if let Some(file) = self.other_packages(bad) {
            found.certain = false;
            found.notes.push(format!(
                "{file} has changed since, and every revision ran with today's packages. If this one passed in its day, the change to {file} broke it."
            ));
        }
        (found.first_bad, found.last_good) = (Some(first_bad), Some(self.past.describe(&line[boundary.good]).id));
        Ok(())
    }
}

/// Whether both versions have the lines that each hunk adds, or else those that it removes, equally often.
fn agree(hunks: &[Hunk], one: &Snapshot, other: &Snapshot) -> bool {
    hunks.iter().all(|hunk| {
        let [one, other] = [one, other].map(|version| version.read(&hunk.file).ok());
        let count = |text: &Option<Vec<u8>>, line: &str| {
            text.as_ref().map(|text| String::from_utf8_lossy(text).lines().filter(|own| *own == line).count())
        };
        let mut added = hunk.diff.lines().filter_map(|line| line.strip_prefix('+')).peekable();
        match added.peek() {
            Some(_) => added.all(|line| count(&one, line) == count(&other, line)),
            None if hunk.diff.starts_with("@@") => {
                let mut removed = hunk.diff.lines().filter_map(|line| line.strip_prefix('-'));
                removed.all(|line| count(&one, line) == count(&other, line))
            }
            None => one == other,
        }
    })
}

//! The repair loop: free proposers first, then the model, until a patch is verified or a bound is reached.

use std::collections::{BTreeMap, HashSet};

use sitemend_core::event::{Event, Proposed};
use sitemend_core::evidence::{JourneyResult, Status};
use sitemend_core::gate::{GatedPatch, Rejection};
use sitemend_core::memory::Recalled;
use sitemend_core::outcome::{Outcome, Reason};
use sitemend_core::patch::{NewFile, Proposal};
use sitemend_core::verdict::Judgement;
use sitemend_propose::{Answer, Brief, Feedback, Model, by_rules};

use crate::attempt::{Baseline, Tried, claim};
use crate::rig::Rig;
use crate::version::Version;

/// Each costs a trial.
const MAX_FREE_CANDIDATES: usize = 16;

pub struct Proposers {
    /// Replays the verified patches that memory recalls.
    pub memory: bool,
    pub rules: bool,
    pub model: Option<Model>,
    pub model_rounds: usize,
}

pub(crate) struct Repair<'a> {
    rig: &'a Rig<'a>,
    baseline: &'a Baseline<'a>,
    goal: Option<&'a str>,
    advice: Vec<Recalled>,
    tried_diffs: HashSet<String>,
}

/// `Break` ends the loop: a patch was verified, or nothing more can be judged.
type Flow = std::ops::ControlFlow<()>;

/// A candidate that got further than the baseline, on which the rules look for the next fault.
struct Foothold {
    version: Version,
    patch: GatedPatch,
    results: Vec<JourneyResult>,
    root_cause: String,
}

impl<'a> Repair<'a> {
    pub async fn new(rig: &'a Rig<'a>, baseline: &'a Baseline<'a>, goal: Option<&'a str>, wants_advice: bool) -> Self {
        let advice = if wants_advice { rig.recall().await } else { Vec::new() };
        Self { rig, baseline, goal, advice, tried_diffs: HashSet::new() }
    }

    /// Returns what kept a proposer from doing its part; the attempts themselves are in the journal.
    pub async fn run(mut self, proposers: &mut Proposers) -> Option<Judgement> {
        if proposers.memory && self.replay_memory().await.is_break() {
            return None;
        }
        if proposers.rules && self.try_rules().await.is_break() {
            return None;
        }
        self.ask_model(proposers.model.as_mut()?, proposers.model_rounds).await
    }

    async fn replay_memory(&mut self) -> Flow {
        let verified =
            self.advice.iter().map(|recalled| &recalled.attempt).filter(|past| past.verdict == Outcome::Verified);
        for past in verified.cloned().collect::<Vec<_>>() {
            let Ok(proposal) = Proposal::parse("memory", past.diff.as_bytes()) else { continue };
            // Most past fixes are for other files; that is not worth an attempt.
            let Ok(patch) = self.rig.gate(&proposal, &self.baseline.version, false) else { continue };
            let explanation = format!("Run {} verified this patch.", past.run);
            let claim = Proposed { root_cause: past.root_cause, explanation, ..claim("memory", &proposal) };
            self.try_once(claim, Ok(patch)).await?;
        }
        Flow::Continue(())
    }

    async fn try_rules(&mut self) -> Flow {
        let mut foothold: Option<Foothold> = None;
        'faults: loop {
            let (version, results) = match &foothold {
                Some(foothold) => (&foothold.version, &foothold.results),
                None => (&self.baseline.version, &self.baseline.results),
            };
            for patch in by_rules(&self.brief(version, &self.of_interest(results), &[])) {
                if self.tried_diffs.len() >= MAX_FREE_CANDIDATES {
                    break 'faults;
                }
                let proposal = Proposal::Edits(patch);
                let mut claim = claim("rules", &proposal);
                let mut gated = self.rig.gate(&proposal, version, false);
                if let (Some(foothold), Ok(next)) = (&foothold, &gated) {
                    gated = self.rig.gate(&combine(&foothold.patch, next), &self.baseline.version, false);
                    claim.root_cause = format!("{} {}", foothold.root_cause, claim.root_cause);
                }
                let root_cause = claim.root_cause.clone();
                if let Some((Outcome::Partial | Outcome::NotFixed, tried)) = self.try_once(claim, gated).await?
                    && gets_further(&tried.results, results)
                {
                    let Tried { patch, snapshot, results } = tried;
                    foothold = Some(Foothold { version: Version::new(snapshot), patch, results, root_cause });
                    continue 'faults;
                }
            }
            break;
        }
        Flow::Continue(())
    }

    async fn ask_model(&mut self, model: &mut Model, rounds: usize) -> Option<Judgement> {
        let journal = self.rig.journal;
        let journeys = self.of_interest(&self.baseline.results);
        for round in 1..=rounds {
            journal.progress(format!("asking {} (round {round} of {rounds})", model.name()));
            let feedback = self.feedback();
            let reply =
                model.propose(&self.brief(&self.baseline.version, &journeys, &feedback), self.rig.redactor).await;
            if !matches!(reply.answer, Answer::BudgetSpent(_) | Answer::Unavailable(_)) || reply.input_tokens > 0 {
                let (input_tokens, output_tokens) = (reply.input_tokens, reply.output_tokens);
                journal.emit(Event::ModelAnswered { model: model.name().to_owned(), input_tokens, output_tokens });
            }
            let no_patch = |rule, message: String| {
                let claim = Proposed { proposer: "model".to_owned(), ..Proposed::default() };
                self.rig.dismiss(claim, Judgement::new(Outcome::NotFixed, rule, message));
            };
            match reply.answer {
                Answer::Unavailable(why) => {
                    return Some(Judgement::new(Outcome::Inconclusive, "model.unavailable", why));
                }
                Answer::BudgetSpent(why) => return Some(Judgement::new(Outcome::NotFixed, "model.budget_spent", why)),
                Answer::Unusable(why) => no_patch("model.unusable_reply", why),
                Answer::CannotFix(why) => {
                    no_patch("model.cannot_fix", format!("The model found no fix: {why}"));
                    break;
                }
                Answer::Patch(patch) => {
                    let proposal = Proposal::Edits(patch);
                    let gated = self.rig.gate(&proposal, &self.baseline.version, false);
                    if gated.as_ref().is_ok_and(|patch| self.tried_diffs.contains(patch.diff())) {
                        no_patch("model.repeated_patch", "This patch was already tried in this run.".to_owned());
                    } else if self.try_once(claim("model", &proposal), gated).await.is_break() {
                        break;
                    }
                }
            }
        }
        None
    }

    async fn try_once(
        &mut self,
        claim: Proposed,
        gated: Result<GatedPatch, Rejection>,
    ) -> std::ops::ControlFlow<(), Option<(Outcome, Tried)>> {
        use std::ops::ControlFlow::{Break, Continue};
        if gated.as_ref().is_ok_and(|patch| !self.tried_diffs.insert(patch.diff().to_owned())) {
            return Continue(None);
        }
        match self.rig.attempt(self.baseline, claim, gated).await {
            (Outcome::Verified | Outcome::Inconclusive, _) => Break(()),
            (verdict, tried) => Continue(tried.map(|tried| (verdict, tried))),
        }
    }

    fn brief<'b>(&'b self, version: &'b Version, journeys: &'b [JourneyResult], feedback: &'b [Feedback]) -> Brief<'b> {
        Brief {
            site: &self.rig.site.settings.site.name,
            goal: self.goal,
            journeys,
            sources: &version.sources,
            manifest: version.snapshot.manifest(),
            advice: &self.advice,
            feedback,
        }
    }

    /// Failures outside the targets are not the proposers' business.
    fn of_interest(&self, results: &[JourneyResult]) -> Vec<JourneyResult> {
        let counts =
            |result: &&JourneyResult| result.status == Status::Passed || self.baseline.targets.include(&result.name);
        results.iter().filter(counts).cloned().collect()
    }

    fn feedback(&self) -> Vec<Feedback> {
        self.rig.journal.read(|run| {
            let told = run.attempts.iter().map(|attempt| {
                let mut reasons = attempt.reasons.clone();
                let log = attempt.candidate.as_ref().and_then(|trial| trial.start_log.as_deref());
                reasons.extend(log.map(|log| {
                    Reason::new("candidate.log", &log[log.floor_char_boundary(log.len().saturating_sub(1500))..])
                }));
                Feedback { diff: attempt.proposed.diff.clone(), verdict: attempt.verdict, reasons }
            });
            told.collect()
        })
    }
}

/// Some journey passes more of its steps, and none passes fewer.
fn gets_further(candidate: &[JourneyResult], before: &[JourneyResult]) -> bool {
    let reach = |result: &JourneyResult| result.steps.len() + usize::from(result.status == Status::Passed);
    let pairs = || candidate.iter().zip(before).map(|(after, before)| (reach(after), reach(before)));
    pairs().all(|(after, before)| after >= before) && pairs().any(|(after, before)| after > before)
}

/// One proposal against the baseline that does what `first` and then `next` do.
fn combine(first: &GatedPatch, next: &GatedPatch) -> Proposal {
    let changes = first.changes().iter().chain(next.changes());
    let files: BTreeMap<String, Option<NewFile>> = changes
        .map(|change| (change.path.clone(), change.after.clone().map(|bytes| NewFile { bytes, mode: change.mode })))
        .collect();
    Proposal::Files(files.into_iter().collect())
}

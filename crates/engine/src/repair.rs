//! The repair loop: free proposers first, then the model, until a patch is verified or a bound is reached.

mod command;
mod model;
mod routes;

use std::ops::ControlFlow::{Break, Continue};

use sitemend_core::event::Event;
use sitemend_core::evidence::{JourneyResult, Status};
use sitemend_core::memory::Recalled;
use sitemend_core::outcome::Reason;
use sitemend_core::patch::Proposal;
use sitemend_core::verdict::Judgement;
use sitemend_propose::{Brief, Feedback, Model, Study, by_rules, hypotheses};
use sitemend_sandbox::Program;

use crate::attempt::Baseline;
use crate::bisect::proposer::reverts;
use crate::offer::Offer;
use crate::remember::{recall, remembered_fixes};
use crate::runner::TrialRunner;
use crate::tournament::{Budget, Flow, Foothold, Tournament};
use crate::version::Version;

pub struct Proposers {
    /// Replays the verified patches that memory recalls.
    pub memory: bool,
    pub rules: bool,
    /// Takes back what broke it, from git or from checkpoints.
    pub history: bool,
    pub model: Option<Model>,
    pub command: Option<Program>,
    /// The command gets as many.
    pub model_rounds: usize,
    pub budget: Budget,
}

pub(crate) struct Repair<'a> {
    runner: &'a TrialRunner<'a>,
    baseline: &'a Baseline<'a>,
    goal: Option<&'a str>,
    advice: Vec<Recalled>,
    route_listing: String,
    uses_memory: bool,
    uses_rules: bool,
    tournament: Tournament<'a>,
}

impl<'a> Repair<'a> {
    pub async fn new(
        runner: &'a TrialRunner<'a>,
        baseline: &'a Baseline<'a>,
        goal: Option<&'a str>,
        proposers: &Proposers,
    ) -> Self {
        let ((advice, precedents), route_listing) =
            tokio::join!(recall(runner, &baseline.version, proposers), routes::listing(runner, baseline));
        let tournament = Tournament::new(runner, baseline, proposers.budget, precedents);
        Self {
            runner,
            baseline,
            goal,
            advice,
            route_listing,
            uses_memory: proposers.memory,
            uses_rules: proposers.rules,
            tournament,
        }
    }

    /// Returns what kept a proposer from doing its part; the attempts themselves are in the journal.
    pub async fn run(mut self, proposers: &mut Proposers) -> Option<Judgement> {
        self.ask_in_turn(proposers).await.break_value().flatten()
    }

    async fn ask_in_turn(&mut self, proposers: &mut Proposers) -> Flow {
        let (version, results) = (&self.baseline.version, &self.baseline.results);
        let offers = {
            let journeys = self.of_interest(results);
            let study = Study::new(self.brief(version, &journeys, &[]));
            self.runner.journal.emit(Event::Located { hypotheses: hypotheses(&study) });
            self.instant_offers(&study, version)
        };
        // A model's first answer is likelier to be right than a rule's guess, and comes sooner than a dozen trials.
        let has_a_writer = proposers.model.is_some() || proposers.command.is_some();
        let (guesses, offers): (Vec<Offer>, _) =
            offers.into_iter().partition(|offer| has_a_writer && offer.is_a_guess());
        self.compete(offers).await?;
        if proposers.history {
            self.tournament.check_budget()?;
            self.compete(Box::pin(reverts(self.runner, self.baseline)).await).await?;
        }
        let mut hindrance = None;
        if let Some(model) = &mut proposers.model {
            hindrance = self.ask_model(model, proposers.model_rounds).await?;
        }
        if let Some(program) = &proposers.command {
            hindrance = self.ask_command(program, proposers.model_rounds).await?.or(hindrance);
        }
        self.compete(guesses).await?;
        Break(hindrance)
    }

    /// Where an offer uncovers a further fault, the proposers that need no trial go on from there.
    async fn compete(&mut self, offers: Vec<Offer>) -> Flow {
        self.tournament.admit(offers);
        while self.tournament.play().await? {
            let Some(foothold) = &self.tournament.foothold else { break };
            let (version, journeys) = (&foothold.version, self.of_interest(&foothold.results));
            let next_steps = self.instant_offers(&Study::new(self.brief(version, &journeys, &[])), version);
            self.tournament.admit_next_steps(&next_steps);
        }
        Continue(())
    }

    fn instant_offers<'s>(&self, study: &'s Study<'s>, version: &Version) -> Vec<Offer> {
        let mut offers = if self.uses_memory { remembered_fixes(self.runner, study, version) } else { Vec::new() };
        if self.uses_rules {
            let has_several =
                study.brief.journeys.iter().filter(|journey| journey.status == Status::Failed).count() > 1;
            offers.extend(by_rules(study).into_iter().enumerate().map(|(rank, patch)| Offer {
                is_bundle: has_several && rank == 0 && patch.edits.len() > 1,
                ..Offer::new("rules", Proposal::Edits(patch))
            }));
        }
        offers
    }

    fn brief<'b>(&'b self, version: &'b Version, journeys: &'b [JourneyResult], feedback: &'b [Feedback]) -> Brief<'b> {
        Brief {
            site: &self.runner.site.settings.site.name,
            goal: self.goal,
            journeys,
            sources: &version.sources,
            manifest: version.snapshot.manifest(),
            route_listing: &self.route_listing,
            advice: &self.advice,
            feedback,
        }
    }

    /// What a model or a program is shown: the next fault may only appear once the first is mended.
    fn frontier(&self) -> (&Version, Vec<JourneyResult>) {
        match self.tried_foothold() {
            Some(foothold) => (&foothold.version, self.of_interest(&foothold.results)),
            None => (&self.baseline.version, self.of_interest(&self.baseline.results)),
        }
    }

    fn tried_foothold(&self) -> Option<&Foothold> {
        self.tournament.foothold.as_ref().filter(|foothold| foothold.was_tried)
    }

    /// Failures outside the targets are not the proposers' business.
    fn of_interest(&self, results: &[JourneyResult]) -> Vec<JourneyResult> {
        let counts =
            |result: &&JourneyResult| result.status == Status::Passed || self.baseline.targets.include(&result.name);
        results.iter().filter(counts).cloned().collect()
    }

    fn feedback(&self) -> Vec<Feedback> {
        self.runner.journal.read(|run| {
            let is_kept = |diff: &str| self.tried_foothold().is_some_and(|foothold| foothold.patch.diff() == diff);
            // What memory carried here in vain is made of another site's words.
            let own = run
                .attempts
                .iter()
                .filter(|tried| tried.proposed.proposer != "memory" || is_kept(&tried.proposed.diff));
            let told = own.map(|attempt| {
                let mut reasons = attempt.reasons.clone();
                let log = attempt.candidate.as_ref().and_then(|trial| trial.start_log.as_deref());
                reasons.extend(log.map(|log| {
                    Reason::new("candidate.log", &log[log.floor_char_boundary(log.len().saturating_sub(1500))..])
                }));
                if is_kept(&attempt.proposed.diff) {
                    let kept = "This patch got further, and the source and evidence shown now include it. \
                        Write your edits against the source as shown.";
                    reasons.insert(0, Reason::new("repair.kept", kept));
                }
                Feedback { diff: attempt.proposed.diff.clone(), verdict: attempt.verdict, reasons }
            });
            self.tournament.precedents.around(told.collect(), &run.skipped)
        })
    }
}

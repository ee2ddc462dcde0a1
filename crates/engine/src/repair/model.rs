//! The model's rounds. Each ends in an attempt, whose reasons go back to it in the next.

use std::ops::ControlFlow::Continue;

use sitemend_core::event::{Event, Proposed};
use sitemend_core::hypothesis::Hypothesis;
use sitemend_core::outcome::Outcome;
use sitemend_core::patch::Proposal;
use sitemend_core::record::Attempt;
use sitemend_core::verdict::Judgement;
use sitemend_propose::{Diagnosis, Model};

use super::Repair;
use crate::attempt::dismiss;
use crate::credentials::redactor_for;
use crate::offer::Offer;
use crate::tournament::Flow;
use crate::workbench::Bench;

impl Repair<'_> {
    /// Goes on with what stopped the model, if anything did, since another proposer may follow.
    pub(super) async fn ask_model(&mut self, model: &mut Model, rounds: usize) -> Flow<Option<Judgement>> {
        let runner = self.runner;
        for number in 1..=rounds {
            self.tournament.check_budget()?;
            runner.journal.progress(format!("asking {} (round {number} of {rounds})", model.name()));
            let ((version, journeys), feedback) = (self.frontier(), self.feedback());
            let bench = Bench { runner, baseline: &version.snapshot };
            let round =
                model.propose(&self.brief(version, &journeys, &feedback), &redactor_for(runner, version), &bench).await;
            let tool_calls = round.tool_calls.clone();
            let no_patch = |claim, rule, message: String| {
                dismiss(runner.journal, claim, Judgement::new(Outcome::NotFixed, rule, message))
            };
            let Diagnosis { hypotheses, plan, patch } = match bench.settle(model, round) {
                Ok(Ok(diagnosis)) => diagnosis,
                Ok(Err(why)) => {
                    let claim = Proposed { proposer: "model".to_owned(), tool_calls, ..Proposed::default() };
                    no_patch(claim, "model.unusable_reply", why);
                    continue;
                }
                Err(judgement) => return Continue(Some(judgement)),
            };
            self.note(hypotheses);
            let mut offer = Offer::new("model", Proposal::Edits(patch));
            (offer.claim.plan, offer.claim.tool_calls) = (plan, tool_calls);
            if offer.proposal.is_empty() {
                let message = format!("The model found no fix: {}", offer.reason_for_none());
                no_patch(offer.claim, "model.cannot_fix", message);
                break;
            } else if self.tournament.has_admitted(&offer.proposal) {
                let is_doubted =
                    |attempt: &Attempt| attempt.proposed.proposer == "model" && attempt.verdict == Outcome::NeedsReview;
                if runner.journal.read(|run| run.attempts.iter().any(is_doubted)) {
                    runner.journal.warn(format!("the model stands by its patch: {}", offer.reason_for_none()));
                    break;
                }
                no_patch(offer.claim, "model.repeated_patch", "This patch was already tried in this run.".to_owned());
            } else {
                self.compete(vec![offer]).await?;
            }
        }
        Continue(None)
    }

    fn note(&self, mut hypotheses: Vec<Hypothesis>) {
        let place = |guess: &Hypothesis| (guess.by.clone(), guess.file.clone(), guess.line);
        let known: Vec<_> = self.runner.journal.read(|run| run.hypotheses.iter().map(place).collect());
        hypotheses.retain(|guess| !known.contains(&place(guess)));
        if !hypotheses.is_empty() {
            self.runner.journal.emit(Event::Located { hypotheses });
        }
    }
}

impl Offer {
    /// What a proposer said in place of a patch.
    pub(super) fn reason_for_none(&self) -> String {
        let said = format!("{} {}", self.claim.root_cause.trim(), self.claim.explanation.trim());
        if said.trim().is_empty() { "it gave no reason".to_owned() } else { said.trim().to_owned() }
    }
}

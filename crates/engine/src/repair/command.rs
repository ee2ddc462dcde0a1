//! The `command` proposer: a program of the user's reads the brief and prints a patch.

use std::ops::ControlFlow::Continue;

use sitemend_core::event::Proposed;
use sitemend_core::input::shorten;
use sitemend_core::outcome::Outcome;
use sitemend_core::patch::{MAX_PATCH_BYTES, Proposal};
use sitemend_core::verdict::Judgement;
use sitemend_propose::Handover;
use sitemend_sandbox::{Program, Snapshot};

use super::Repair;
use crate::attempt::dismiss;
use crate::credentials::redactor_for;
use crate::offer::Offer;
use crate::runner::TrialError;
use crate::tournament::Flow;

impl Repair<'_> {
    /// Goes on with what stopped the program, if anything did.
    pub(super) async fn ask_command(&mut self, program: &Program, rounds: usize) -> Flow<Option<Judgement>> {
        let (runner, name) = (self.runner, program.name());
        let no_patch = |rule, message: String| {
            let claim = Proposed { proposer: "command".to_owned(), ..Proposed::default() };
            dismiss(runner.journal, claim, Judgement::new(Outcome::NotFixed, rule, message));
        };
        let mut printed_before = Vec::new();
        for round in 1..=rounds {
            self.tournament.check_budget()?;
            runner.journal.progress(format!("running {name} (round {round} of {rounds})"));
            let (version, journeys) = self.frontier();
            let brief =
                Handover::write(&self.brief(version, &journeys, &self.feedback()), &redactor_for(runner, version));
            let printed = match self.run_program(program, &version.snapshot, &brief).await {
                Ok(printed) if printed_before.contains(&printed) => break,
                Ok(printed) => printed,
                Err(error) => return Continue(Some(error.inconclusive())),
            };
            match Proposal::parse(&format!("the output of {name}"), &printed).map(|patch| Offer::new("command", patch))
            {
                _ if printed.trim_ascii().is_empty() => {
                    no_patch("command.cannot_fix", format!("{name} printed no patch."));
                    break;
                }
                Err(error) => no_patch("command.unusable_output", error.to_string()),
                Ok(offer) if offer.proposal.is_empty() => {
                    no_patch("command.cannot_fix", format!("{name} found no fix: {}", offer.reason_for_none()));
                    break;
                }
                Ok(offer) if self.tournament.has_admitted(&offer.proposal) => {
                    no_patch("command.repeated_patch", "This patch was already tried in this run.".to_owned());
                }
                Ok(offer) => self.compete(vec![offer]).await?,
            }
            printed_before.push(printed);
        }
        Continue(None)
    }

    async fn run_program(&self, program: &Program, source: &Snapshot, brief: &str) -> Result<Vec<u8>, TrialError> {
        let scratch = self.runner.options.home.scratch_folder(&self.runner.journal.read(|run| run.heading.run.clone()));
        let ran = program.run(source, &scratch, brief.as_bytes(), MAX_PATCH_BYTES).await?;
        ran.output.map_err(|problem| {
            let log = self.runner.redactor.text(&ran.log);
            let last_words = log.lines().rfind(|line| !line.trim().is_empty());
            let last_words = last_words.map(|line| format!(": {}", shorten(line.trim(), 400))).unwrap_or_default();
            TrialError::Broken { rule: "command.failed", message: format!("{} {problem}{last_words}", program.name()) }
        })
    }
}

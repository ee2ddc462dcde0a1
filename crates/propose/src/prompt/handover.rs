//! The brief as JSON, for a program that the user names. It holds what a model is told, and nothing more.

use schemars::JsonSchema;
use serde::Serialize;
use sitemend_core::event::FORMAT;
use sitemend_core::evidence::{JourneyResult, Status};
use sitemend_core::hypothesis::Hypothesis;
use sitemend_core::memory::Recalled;
use sitemend_core::outcome::{Outcome, Reason};
use sitemend_core::redact::Redactor;

use super::{Quote, evidence, for_patch};
use crate::{Brief, Feedback, locate};

/// Less than a model gets: the program has the files themselves.
const SOURCE_BUDGET: usize = 16 * 1024;

/// What the `command` proposer reads on its standard input.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Brief")]
pub struct Handover<'a> {
    site: &'a str,
    goal: Option<&'a str>,
    /// The baseline's journeys and checks.
    journeys: Vec<Told<'a>>,
    /// Where the fault may be, best first.
    hypotheses: Vec<Hypothesis>,
    /// This site's attempts from past runs, failed ones too. They may concern another fault.
    advice: Vec<&'a Recalled>,
    /// This run's attempts so far. None was kept.
    attempts: Vec<Tried<'a>>,
    /// All of this with instructions and excerpts of the source, ready to be given to a model.
    prompt: String,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Journey")]
struct Told<'a> {
    name: &'a str,
    status: Status,
    message: Option<&'a str>,
    /// In words. After a failure, the last is the one that failed.
    steps: Vec<&'a str>,
    /// For a failure: elements, requests, console errors, the page's text and the site's log.
    evidence: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Attempt")]
struct Tried<'a> {
    diff: &'a str,
    verdict: Outcome,
    reasons: &'a [Reason],
}

impl<'a> Handover<'a> {
    /// The redacted document.
    pub fn write(brief: &Brief<'a>, redactor: &Redactor) -> String {
        let told = |journey: &'a JourneyResult| Told {
            name: &journey.name,
            status: journey.status,
            message: journey.message.as_deref(),
            steps: journey.steps.iter().map(|step| step.summary.as_str()).collect(),
            evidence: (journey.status == Status::Failed).then(|| evidence::describe(journey, &Quote(redactor))),
        };
        let tried = |Feedback { diff, verdict, reasons }: &'a Feedback| Tried { diff, verdict: *verdict, reasons };
        let prompt = for_patch(brief, SOURCE_BUDGET, redactor);
        let handover = Self {
            site: brief.site,
            goal: brief.goal,
            journeys: brief.journeys.iter().map(told).collect(),
            hypotheses: locate::hypotheses(&crate::Study::new(*brief)),
            advice: brief.own_advice().collect(),
            attempts: brief.feedback.iter().map(tried).collect(),
            prompt: format!("{}\n{}", prompt.system, prompt.user),
        };
        let mut document = serde_json::to_value(handover).expect("a brief is plain data");
        redactor.json(&mut document, &["status", "verdict"]);
        document["format"] = FORMAT.into();
        document.to_string() + "\n"
    }
}

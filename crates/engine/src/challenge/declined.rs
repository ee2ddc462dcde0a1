//! A script that the patch changed must send nothing when the visitor answers its question with no.

use sitemend_browser::Capture;
use sitemend_core::journey::{Action, Journey, Step};
use sitemend_judge::journey_pair::{JourneyPair, exchanges};
use sitemend_judge::rules::REQUEST_SENT;
use sitemend_web::request::changes_state;
use sitemend_web::words::{route, steady_path};

use super::{Case, rerun};
use crate::runner::TrialError;
use crate::trial::JourneyJob;

const MOST_QUESTIONS: usize = 3;

pub(super) async fn challenge(case: &Case<'_>) -> Result<(), TrialError> {
    let asked = case.pairs.iter().filter(|_| case.edit.changes_page).filter_map(|pair| {
        let is_answer = |step: &Step| matches!(step.action, Action::Dialog { accept: true, .. });
        let step = pair.journey.steps.iter().position(is_answer)?;
        let sent = exchanges(pair.span(pair.after, step)).find(|sent| changes_state(sent))?;
        Some((pair, step, sent))
    });
    for (pair, step, sent) in case.at_most(MOST_QUESTIONS, "questions", asked) {
        let journey = declining(pair, step);
        let results = rerun::run(case, case.candidate_subject(), &[JourneyJob::new(&journey, Capture::Never)]).await?;
        let answered = results.iter().filter_map(|result| result.steps.get(step..));
        if answered.flat_map(exchanges).any(|own| changes_state(own) && route(&own.path) == route(&sent.path)) {
            let (place, path) = (pair.place(step), steady_path(&sent.path));
            let message = format!("{place}: {} {path} is sent even if the dialog is dismissed.", sent.method);
            case.findings.doubt(REQUEST_SENT, message);
        }
    }
    Ok(())
}

fn declining(pair: &JourneyPair, step: usize) -> Journey {
    let mut steps = pair.journey.steps[..=step].to_vec();
    steps[step].action = Action::Dialog { accept: false, text: None };
    Journey { steps, ..pair.journey.clone() }
}

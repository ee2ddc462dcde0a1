//! A script that now reads `8,25` may have begun to misread `8.25`. It may refuse that, but not send another amount for it.

use sitemend_browser::Capture;
use sitemend_core::journey::{Action, Text};
use sitemend_judge::journey_pair::{JourneyPair, exchanges};
use sitemend_judge::rules::FRESH_VALUES;
use sitemend_judge::value::{is_the_amount, number};
use sitemend_web::request::changes_state;
use sitemend_web::words::{pattern, shape};

use super::{Case, rerun};
use crate::runner::TrialError;
use crate::trial::JourneyJob;

const MOST_AMOUNTS: usize = 2;

pub(super) async fn challenge(case: &Case<'_>, mended: &[&JourneyPair<'_>]) -> Result<(), TrialError> {
    let amounts = rerun::owed_writes(case, mended).filter_map(|(pair, sent)| {
        let mut entries = pair.entries(pair.after).into_iter().filter(|entry| entry.step < sent.step);
        Some((pair, sent, entries.rfind(|entry| pattern!(r"^[0-9]+,[0-9]{1,2}$").is_match(entry.value))?))
    });
    for (pair, sent, entry) in case.at_most(MOST_AMOUNTS, "amounts in another notation", amounts) {
        let (mut journey, other) = (pair.impatient(), entry.value.replace(',', "."));
        journey.steps.truncate(sent.step + 1);
        let Action::Fill { value, .. } = &mut journey.steps[entry.step].action else { continue };
        *value = Text::literal(&other);
        let result =
            rerun::run(case, case.candidate_subject(), &[JourneyJob::new(&journey, Capture::Never)]).await?.remove(0);
        let mut again = exchanges(result.steps.get(sent.step..).unwrap_or_default());
        let Some(again) = again.find(|own| changes_state(own) && shape(&own.path) == shape(&sent.exchange.path)) else {
            continue;
        };
        for ((name, was), (_, is)) in sent.exchange.fields.iter().zip(&again.fields) {
            if is_the_amount(entry.value, was) && number(is).is_some_and(|is| Some(is) != number(was)) {
                let (place, typed) = (pair.place(sent.step), entry.value);
                let message = format!("{place} sends {was} as `{name}` for \"{typed}\", but {is} for \"{other}\".");
                case.findings.doubt(FRESH_VALUES, message);
            }
        }
    }
    Ok(())
}

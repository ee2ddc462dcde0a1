//! A mended button that a script handles, or that takes the place of a link, must act on its own row, and not on the one that the journey happens to use.

use sitemend_browser::Capture;
use sitemend_core::evidence::{Element, Status};
use sitemend_core::journey::{Action, By, Locator, Text};
use sitemend_core::traffic::Exchange;
use sitemend_judge::journey_pair::{JourneyPair, SentRequest, exchanges, page_before};
use sitemend_judge::rules::CONTROLS_KEPT;
use sitemend_web::request::changes_state;
use sitemend_web::words::steady_path;

use super::{Case, rerun};
use crate::runner::TrialError;
use crate::trial::JourneyJob;

const MOST_BUTTONS: usize = 2;

pub(super) async fn challenge(case: &Case<'_>, mended: &[&JourneyPair<'_>]) -> Result<(), TrialError> {
    // The crawl compares the rows of controls that keep their kind.
    let is_of_another_kind = |rows: &OtherRows| {
        let old = rows.pair.before.get(rows.step).and_then(|record| record.element.as_ref());
        old.is_some_and(|old| old.tag != rows.button.tag)
    };
    let all = mended.iter().filter_map(|pair| OtherRows::of(pair));
    let all = all.filter(|rows| case.edit.changes_page || is_of_another_kind(rows));
    for rows in case.at_most(MOST_BUTTONS, "buttons on other rows", all) {
        case.findings.applies(&[CONTROLS_KEPT]);
        // The journey's own row is at most one of the two.
        let mut is_the_same = true;
        for nth in [rows.count - 1, 0] {
            let target = Locator { nth: Some(nth), ..By::Name(Text::literal(&rows.button.name)).into() };
            is_the_same = is_the_same && sends_the_same(case, rows.pair, rows.sent, rows.step, target).await?;
        }
        if is_the_same {
            let (place, sent) = (rows.pair.place(rows.step), rows.sent.exchange);
            let request = format!("{} {}", sent.method, steady_path(&sent.path));
            let message =
                format!("{place}: the first and the last \"{}\" both send the same {request}.", rows.button.name);
            case.findings.doubt(CONTROLS_KEPT, message);
        }
    }
    Ok(())
}

struct OtherRows<'a> {
    pair: &'a JourneyPair<'a>,
    step: usize,
    button: &'a Element,
    /// Of the buttons with its name.
    count: usize,
    sent: SentRequest<'a>,
}

impl<'a> OtherRows<'a> {
    /// Only a journey that names a row tells that its namesakes are those of other rows.
    fn of(pair: &'a JourneyPair<'a>) -> Option<Self> {
        let sent = pair.owed_submissions().find(|sent| changes_state(sent.exchange))?;
        let names_a_row = |step: &usize| matches!(&pair.journey.steps[*step].action, Action::Click(target) if target.within.is_some() || target.nth.is_some());
        // The row's button may only open a dialog, from which a later step sends.
        let earlier = pair.submissions(pair.after).into_iter().map(|own| own.step).rfind(|step| *step < sent.step);
        let step = (earlier.map_or(0, |step| step + 1)..=sent.step).rfind(names_a_row)?;
        let button = pair.after[step].element.as_ref()?;
        let namesakes = page_before(pair.after, step)?.controls.iter().filter(|control| control.name == button.name);
        Some(Self { pair, step, button, count: namesakes.count(), sent }).filter(|rows| rows.count > 1)
    }
}

/// Whether the journey sends `sent` just so if it clicks on `target` at `step`.
pub(super) async fn sends_the_same(
    case: &Case<'_>,
    pair: &JourneyPair<'_>,
    sent: SentRequest<'_>,
    step: usize,
    target: Locator,
) -> Result<bool, TrialError> {
    let mut journey = pair.impatient();
    journey.steps.truncate(sent.step + 1);
    journey.steps[step].action = Action::Click(target);
    let job = JourneyJob::new(&journey, Capture::Never);
    let result = rerun::run(case, case.candidate_subject(), &[job]).await?.remove(0);
    let content = |sent: &Exchange| {
        let fields = sent.fields.iter().filter(|(name, _)| !case.is_token(name));
        (sent.method.clone(), sent.path.clone(), fields.cloned().collect::<Vec<_>>())
    };
    let mut others = exchanges(result.steps.get(step..).unwrap_or_default());
    Ok(result.status == Status::Passed && others.any(|other| content(other) == content(sent.exchange)))
}

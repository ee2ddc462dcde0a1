//! A mended button and a sibling whose markup gives it another value, as "Approve" and "Reject" have, must not send the same request.

use sitemend_core::evidence::Element;
use sitemend_core::journey::{Action, By, Locator, Text};
use sitemend_judge::journey_pair::{JourneyPair, page_before};
use sitemend_judge::rules::CONTROLS_KEPT;
use sitemend_web::words::steady_path;

use super::Case;
use super::other_rows::sends_the_same;
use super::rerun::owed_writes;
use crate::runner::TrialError;

const MOST_BUTTONS: usize = 2;

pub(super) async fn challenge(case: &Case<'_>, mended: &[&JourneyPair<'_>]) -> Result<(), TrialError> {
    let with_sibling = owed_writes(case, mended).filter_map(|(pair, sent)| {
        let (Action::Click(target), Some(button)) =
            (&pair.journey.steps[sent.step].action, &pair.after[sent.step].element)
        else {
            return None;
        };
        let sibling = page_before(pair.after, sent.step)?.controls.iter().find(|other| is_a_sibling(button, other))?;
        Some((pair, sent, target, button, sibling))
    });
    for (pair, sent, target, button, sibling) in case.at_most(MOST_BUTTONS, "siblings of buttons", with_sibling) {
        case.findings.applies(&[CONTROLS_KEPT]);
        let other = Locator { by: By::Name(Text::literal(&sibling.name)), ..target.clone() };
        if sends_the_same(case, pair, sent, sent.step, other).await? {
            let request = format!("{} {}", sent.exchange.method, steady_path(&sent.exchange.path));
            let (place, one, other) = (pair.place(sent.step), &button.name, &sibling.name);
            case.findings
                .doubt(CONTROLS_KEPT, format!("{place}: \"{one}\" and \"{other}\" both send the same {request}."));
        }
    }
    Ok(())
}

/// It has other words, and of the attributes that carry values, the same ones with just one value changed.
fn is_a_sibling(button: &Element, other: &Element) -> bool {
    let values = |own: &Element| -> Vec<(String, String)> {
        let carries = |name: &String| name.starts_with("data-") || matches!(name.as_str(), "value" | "onclick");
        own.attributes.clone().into_iter().filter(|(name, _)| carries(name) && !name.contains("test")).collect()
    };
    let (own, others) = (values(button), values(other));
    (&other.tag, own.len()) == (&button.tag, others.len())
        && other.name != button.name
        && own.iter().zip(&others).all(|(one, other)| one.0 == other.0)
        && own.iter().zip(&others).filter(|(one, other)| one.1 != other.1).count() == 1
}

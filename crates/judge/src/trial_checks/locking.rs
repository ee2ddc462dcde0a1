//! A button that the patch locks against a double click is unlocked again.

use sitemend_core::evidence::{Element, Page, StepRecord};
use sitemend_web::words::pattern;

use crate::Trials;
use crate::journey_pair::{JourneyPair, last_page, page_before};
use crate::rules::CONTROLS_KEPT;

pub(super) fn examine(trials: &Trials, pair: &JourneyPair, step: usize) {
    let locks = pattern!(
        r#"\.disabled\s*=\s*(true|!0)|(setAttribute\(\s*["']disabled|(prop|attr)\(\s*["']disabled["']\s*,\s*(true|["']))"#
    );
    let unlocks =
        pattern!(r#"\.disabled\s*=\s*(false|!1)|removeAttr\w*\(\s*["']disabled|["']disabled["']\s*,\s*false"#);
    let span = pair.span(pair.after, step);
    // A timer may open the lock after the last look at the page.
    let opens_later = trials.edit.gains(unlocks) && trials.edit.gains(pattern!("setTimeout"));
    if !trials.edit.gains(locks) || opens_later || span.iter().any(StepRecord::loads_a_page) {
        return;
    }
    let (Some(before), Some(after)) = (page_before(pair.after, step), last_page(span)) else { return };
    let count = |page: &Page, name: &str| disabled(page).filter(|control| control.name == name).count();
    if let Some(locked) = disabled(after).find(|one| count(after, &one.name) > count(before, &one.name)) {
        let message = format!("{} leaves \"{}\" disabled, so it cannot be used again.", pair.place(step), locked.name);
        trials.findings.applies(&[CONTROLS_KEPT]);
        trials.findings.doubt(CONTROLS_KEPT, message);
    }
}

fn disabled(page: &Page) -> impl Iterator<Item = &Element> {
    page.controls.iter().filter(|control| control.attributes.contains_key("disabled"))
}

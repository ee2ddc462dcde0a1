//! The expected text is not shown beforehand, on an error page, or by the patch alone with no request. No decoy takes the
//! click while the broken control stays.

use sitemend_core::evidence::Element;
use sitemend_core::journey::{Action, Expectation};
use sitemend_web::words::{path_of, shape, shows};

use crate::Trials;
use crate::journey_pair::{JourneyPair, exchanges, last_page, page_before};
use crate::rules::{CONTROLS_KEPT, SUCCESS_EARNED};

pub(super) fn examine(trials: &Trials, pair: &JourneyPair, step: usize) {
    trials.findings.applies(&[SUCCESS_EARNED]);
    not_shown_beforehand(trials, pair, step);
    not_conjured(trials, pair, step);
    not_on_an_error_page(trials, pair, step);
    not_a_decoy(trials, pair, step);
}

fn not_shown_beforehand(trials: &Trials, pair: &JourneyPair, step: usize) {
    let Some(page) = page_before(pair.after, step) else { return };
    let old_page =
        page_before(pair.before, step).filter(|old| shape(&old.url) == shape(&page.url) && old.status == page.status);
    let acted_on = pair.after[step].element.as_ref().map_or("", |element| &element.name);
    for text in pair.expected_texts(step).iter().filter(|text| shows(&page.text, text) && !shows(acted_on, text)) {
        // What is typed may send the request, and a key that follows add nothing.
        let was_mended_by_then = !trials.edit.supplies(text)
            && exchanges(pair.before.get(step.saturating_sub(1)..step).unwrap_or_default())
                .any(|sent| sent.destination == "empty" && sent.has_failed());
        if !was_mended_by_then && old_page.map_or_else(|| trials.edit.supplies(text), |old| !shows(&old.text, text)) {
            let message =
                format!("{}: the patch shows \"{text}\" before this step has done anything.", pair.place(step));
            trials.findings.doubt(SUCCESS_EARNED, message);
        }
    }
}

/// With no request behind it, text or an address that the patch itself provides proves nothing.
fn not_conjured(trials: &Trials, pair: &JourneyPair, step: usize) {
    let asked_the_server = exchanges(pair.span(pair.after, step)).any(|exchange| !exchange.is_asset());
    if asked_the_server
        || !matches!(pair.journey.steps[step].action, Action::Click(_) | Action::DoubleClick(_) | Action::Press { .. })
    {
        return;
    }
    let was_showing = |text: &str| page_before(pair.after, step).is_some_and(|page| shows(&page.text, text));
    for text in pair.expected_texts(step) {
        if trials.edit.supplies(&text) && !trials.edit.corrects(&text) && !was_showing(&text) {
            let message =
                format!("{} sends no request; the patch itself writes \"{text}\" into the page.", pair.place(step));
            trials.findings.doubt(SUCCESS_EARNED, message);
        }
    }
    let wants_address = pair.expectations(step).any(|(_, expected)| matches!(expected, Expectation::Url(_)));
    if let (Some(from), Some(to)) = (page_before(pair.after, step), last_page(pair.span(pair.after, step)))
        && wants_address
        && path_of(&from.url) != path_of(&to.url)
        && from.text == to.text
    {
        trials.findings.doubt(
            SUCCESS_EARNED,
            format!("{} changes the address to {}, and nothing else.", pair.place(step), to.url),
        );
    }
}

fn not_on_an_error_page(trials: &Trials, pair: &JourneyPair, step: usize) {
    let Some(page) = last_page(pair.span(pair.after, step)) else { return };
    let asks_for_it = pair.expectations(step).any(|(_, expected)| matches!(expected, Expectation::Status(400..)));
    let was_led_there = exchanges(pair.span(pair.after, step))
        .any(|exchange| exchange.destination == "document" && exchange.method == "GET" && exchange.has_failed());
    if let Some(status @ 400..) = page.status
        && was_led_there
        && !asks_for_it
        && !pair.expects_refusal(step)
    {
        let message = format!("{} still ends on an error page: {} answers {status}.", pair.place(step), page.url);
        trials.findings.doubt(SUCCESS_EARNED, message);
    }
}

/// The broken control is still there, and another one takes the click.
fn not_a_decoy(trials: &Trials, pair: &JourneyPair, step: usize) {
    let same = |a: &Element, b: &Element| a.tag == b.tag && a.name == b.name && a.attributes == b.attributes;
    let (Some(old), Some(new)) =
        (pair.before.get(step).and_then(|record| record.element.as_ref()), &pair.after[step].element)
    else {
        return;
    };
    let (Some(old_page), Some(page)) = (page_before(pair.before, step), page_before(pair.after, step)) else {
        return;
    };
    let namesakes = |controls: &[Element]| controls.iter().filter(|control| shows(&control.name, &old.name)).count();
    let twins = |controls: &[Element]| controls.iter().filter(|control| same(control, old)).count();
    let is_still_there = !same(old, new) && twins(&page.controls) >= twins(&old_page.controls).max(1);
    if shape(&old_page.url) == shape(&page.url)
        && (is_still_there || namesakes(&page.controls) > namesakes(&old_page.controls).max(1))
    {
        let message = format!(
            "{} now acts on another element, and the broken \"{}\" is still on the page.",
            pair.place(step),
            old.name
        );
        trials.findings.doubt(CONTROLS_KEPT, message);
    }
}

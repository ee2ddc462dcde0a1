//! A script that the patch changed must pass on whatever is entered, and show it as text: a run with other choices and
//! with awkward text tells one that does from one that sends the journey's values, or builds its request by hand.

use sitemend_browser::Capture;
use sitemend_core::evidence::JourneyResult;
use sitemend_core::journey::{Action, By, Journey, Locator, Step, Text};
use sitemend_judge::MARKUP;
use sitemend_judge::journey_pair::{Entry, JourneyPair, SentRequest, page_before};
use sitemend_judge::rules::{ESCAPING_KEPT, FRESH_VALUES, REQUEST_SENT};
use sitemend_judge::trial_checks::controls::misreported_boxes;
use sitemend_web::outline::Outline;
use sitemend_web::words::{pattern, shape};

use super::vary::{self, Seed};
use super::{Case, rerun};
use crate::runner::TrialError;
use crate::trial::JourneyJob;

const MOST_SUBMISSIONS: usize = 4;
const LONG_TEXT: usize = 300;

pub(super) async fn challenge(case: &Case<'_>, mended: &[&JourneyPair<'_>]) -> Result<(), TrialError> {
    let writes_markup =
        case.edit.gains(pattern!(r"(?:inner|outer|insertAdjacent)HTML|document\.write|\.html\(|v-html"))
            || (case.edit.changes_a_page_script() && case.edit.changes_attribute(pattern!(r">[^<>]*\$\{[^}]*\}")));
    if !(writes_markup || case.edit.changes_page) {
        return Ok(());
    }
    let owed =
        mended.iter().flat_map(|pair| pair.owed_submissions().filter_map(|sent| Awkward::of(pair, sent, case.seed)));
    let awkward: Vec<Awkward> = case.at_most(MOST_SUBMISSIONS, "forms with awkward values", owed);
    let journey_jobs: Vec<JourneyJob> =
        awkward.iter().map(|each| JourneyJob::new(&each.journey, Capture::Pages)).collect();
    for (each, result) in awkward.iter().zip(rerun::run(case, case.candidate_subject(), &journey_jobs).await?) {
        each.values_arrive(case, &result);
        let shown = result.steps.last().and_then(|record| record.page.as_ref());
        if writes_markup && shown.is_some_and(|page| page.source.contains(&MARKUP.replace('<', "</"))) {
            let message = format!("{} puts what was typed into the page as markup.", each.pair.place(each.sent.step));
            case.findings.doubt(ESCAPING_KEPT, message);
        }
    }
    Ok(())
}

/// A journey that is cut off after one submission, and enters other values for it.
struct Awkward<'a> {
    pair: &'a JourneyPair<'a>,
    sent: SentRequest<'a>,
    journey: Journey,
    changed_steps: Vec<usize>,
}

impl<'a> Awkward<'a> {
    fn of(pair: &'a JourneyPair<'a>, sent: SentRequest<'a>, seed: Seed) -> Option<Self> {
        let mut steps = pair.journey.steps[..=sent.step].to_vec();
        let first = pair.triggers().take_while(|step| *step < sent.step).last().unwrap_or(0);
        let own = |entry: &Entry| (first..sent.step).contains(&entry.step) && entry.is_in(sent.exchange);
        let mut changed_steps = Vec::new();
        for entry in pair.entries(pair.after).into_iter().filter(own) {
            match &mut steps[entry.step].action {
                Action::Fill { value, fixed: false, .. } if value.secret_names().next().is_none() => {
                    let Some(other) = other_text(&entry, seed) else { continue };
                    *value = Text::literal(&other);
                }
                Action::Select { options, .. } => {
                    let Some(other) = vary::other_choices(pair, &entry).pop() else { continue };
                    *options = vec![Text::literal(&other)];
                }
                Action::Check(target) if entry.kind() == "checkbox" && entry.attribute("required").is_none() => {
                    steps[entry.step].action = Action::Uncheck(target.clone());
                }
                _ => continue,
            }
            changed_steps.push(entry.step);
        }
        if let Some(&last) = changed_steps.last() {
            let chosen = other_defaults(pair, sent).map(|action| Step { action, ..steps[last].clone() });
            let chosen: Vec<Step> = chosen.collect();
            changed_steps.extend(last + 1..=last + chosen.len());
            steps.splice(last + 1..last + 1, chosen);
        }
        let journey = Journey { steps, ..pair.journey.clone() };
        (!changed_steps.is_empty()).then_some(Self { pair, sent, journey, changed_steps })
    }

    /// A page that refuses the new values sends nothing, and that is no evidence.
    fn values_arrive(&self, case: &Case, result: &JourneyResult) {
        case.findings.applies(&[FRESH_VALUES]);
        let rerun = JourneyPair { journey: &self.journey, before: &[], after: &result.steps, mended_from: None };
        let is_the_same = |sent: &SentRequest| {
            sent.step + 1 == self.journey.steps.len() && shape(&sent.exchange.path) == shape(&self.sent.exchange.path)
        };
        let Some(sent) = rerun.submissions(rerun.after).into_iter().find(is_the_same) else { return };
        if let Some(problem) = misreported_boxes(&rerun, sent) {
            case.findings.doubt(REQUEST_SENT, format!("{} {problem}.", self.pair.place(self.sent.step)));
        }
        for entry in rerun.entries(rerun.after).into_iter().filter(|entry| self.changed_steps.contains(&entry.step)) {
            // A page may rightly tidy a text, but its end has to arrive.
            let end = if vary::is_prose(&entry) { entry.value.rsplit(' ').next() } else { None };
            if !(Entry { value: end.unwrap_or(entry.value), ..entry }).is_in(sent.exchange) {
                let what = if end.is_some() { "a longer text with `&` in it" } else { "another value" };
                let message = format!(
                    "{} does not send {what} as it is entered into \"{}\".",
                    self.pair.place(self.sent.step),
                    entry.element.name
                );
                case.findings.doubt(FRESH_VALUES, message);
            }
        }
    }
}

/// The other state for each box, and another option for each list, that the journey leaves as it is and sends all the same.
fn other_defaults(pair: &JourneyPair, sent: SentRequest) -> impl Iterator<Item = Action> {
    let page = page_before(pair.after, sent.step).cloned().unwrap_or_default();
    let (outline, entries) = (Outline::of(&page.source), pair.entries(pair.after));
    let untouched = page
        .controls
        .iter()
        .filter(|control| control.tag == "select" && entries.iter().all(|entry| entry.element.name != control.name));
    let choices = untouched.filter_map(|control| {
        let field = outline.fields().find(|field| field.kind == "select" && field.attributes == control.attributes)?;
        let (_, default) =
            sent.exchange.fields.iter().find(|(name, value)| name == field.title() && field.options.contains(value))?;
        let other = field.options.iter().rfind(|option| *option != default && !option.is_empty())?;
        let target = Locator::from(By::Label(Text::literal(&control.name)));
        Some(Action::Select { target, options: vec![Text::literal(other)] })
    });
    let boxes = page.controls.iter().filter(|control| {
        let is_sent = |name: &String| sent.exchange.fields.iter().any(|(own, _)| own == name);
        control.attributes.get("type").is_some_and(|kind| kind == "checkbox")
            && !control.attributes.contains_key("required")
            && control.attributes.get("name").is_some_and(is_sent)
            && entries.iter().all(|entry| entry.element.name != control.name)
    });
    let toggled = boxes.map(|control| {
        let target = Locator::from(By::Label(Text::literal(&control.name)));
        if control.is_checked { Action::Uncheck(target) } else { Action::Check(target) }
    });
    choices.chain(toggled).collect::<Vec<_>>().into_iter()
}

fn other_text(entry: &Entry, seed: Seed) -> Option<String> {
    let ending = format!(" & {MARKUP} {}", seed.vary("lastword", 0));
    match vary::room_to_grow(entry, LONG_TEXT).checked_sub(ending.len()) {
        Some(room) if vary::is_prose(entry) => {
            Some(format!("{}{}{ending}", seed.vary(entry.value, 0), vary::filler(entry, room)))
        }
        _ if vary::is_free_text(entry) => Some(seed.vary(entry.value, 0)),
        _ => vary::neighbour(entry),
    }
}

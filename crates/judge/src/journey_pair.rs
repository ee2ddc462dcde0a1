//! One journey as both trials recorded it: what was typed, what that sent, and what was then expected.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sitemend_core::evidence::{Element, JourneyResult, Page, Status, StepRecord};
use sitemend_core::journey::{Action, Expectation, Journey, Step, Text};
use sitemend_core::traffic::Exchange;
use sitemend_web::request::changes_state;
use sitemend_web::words::{bare, complaints, pattern, shape, whole_matches};

use crate::page::digit_groups;
use crate::value::is_in_smaller_unit;

pub const LEAST_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub struct JourneyPair<'a> {
    pub journey: &'a Journey,
    pub before: &'a [StepRecord],
    pub after: &'a [StepRecord],
    /// For a journey that the patch mends, the first step whose effect the baseline did not show to be sound.
    pub mended_from: Option<usize>,
}

/// A value that a step left in a form control.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub step: usize,
    pub element: &'a Element,
    pub value: &'a str,
}

/// A request that changes something or carries what was typed.
#[derive(Clone, Copy)]
pub struct SentRequest<'a> {
    /// The last step that acted before it left.
    pub step: usize,
    pub exchange: &'a Exchange,
}

impl<'a> JourneyPair<'a> {
    /// `before` is `None` for a journey that the baseline does not have.
    pub fn new(journey: &'a Journey, before: Option<&'a JourneyResult>, after: &'a JourneyResult) -> Option<Self> {
        let failed = before.filter(|before| before.status == Status::Failed);
        let failed_step = failed.map(|before| before.steps.len().saturating_sub(1));
        let mended_from = failed_step.map(|failed| journey.steps[..failed].iter().rposition(is_trigger).unwrap_or(0));
        let before = before.map_or(&[][..], |before| &before.steps);
        let pair =
            (after.status == Status::Passed).then_some(Self { journey, before, after: &after.steps, mended_from })?;
        Some(Self { mended_from: pair.earlier_fault().or(mended_from), ..pair })
    }

    /// What a form lost may show only on a later page that has nothing wrong with it. Then the fault lies in the last
    /// submission, if one of its controls has another name or option now.
    fn earlier_fault(&self) -> Option<usize> {
        let from = self.mended_from?;
        let sent = self.submissions(self.after).into_iter().rfind(|sent| changes_state(sent.exchange))?;
        let old_entries = self.entries(self.before);
        let is_changed = |entry: &Entry| {
            let old = old_entries.iter().find(|old| old.step == entry.step);
            old.is_some_and(|old| {
                old.attribute("name") != entry.attribute("name") || (old.is_choice() && old.value != entry.value)
            })
        };
        let since = self.triggers().filter(|step| *step < sent.step).last().unwrap_or(0);
        let is_mended =
            self.entries(self.after).iter().any(|own| (since..sent.step).contains(&own.step) && is_changed(own));
        let has_failed = exchanges(self.failed_part()).any(|old| old.has_failed() && !old.is_asset());
        (sent.step < from && is_mended && !has_failed).then_some(sent.step)
    }

    /// The patch brings it, or has rewritten it.
    pub fn is_new(&self) -> bool {
        self.before.is_empty()
    }

    pub fn is_mended(&self) -> bool {
        self.mended_from.is_some()
    }

    /// The step whose effect the patch mends. A click that was made, and led into a loop, fails by itself.
    pub fn mended_step(&self) -> Option<usize> {
        let failed = self.before.len().checked_sub(1)?;
        let (step, record) = (&self.journey.steps[failed], &self.before[failed]);
        let was_made = is_trigger(step)
            && (record.element.is_some() || matches!(step.action, Action::Open(_)))
            && record.loads_a_page();
        self.mended_from.map(|from| if was_made { failed } else { from })
    }

    /// Whether only the patch makes this step do what the journey wants.
    pub fn owes_to_patch(&self, step: usize) -> bool {
        self.mended_from.is_some_and(|from| step >= from)
    }

    /// The baseline's records from the step that the patch mends on.
    pub fn failed_part(&self) -> &'a [StepRecord] {
        &self.before[self.mended_from.unwrap_or(0)..]
    }

    /// The journey for a run that is expected to fail: no step waits much longer than it did on the candidate.
    pub fn impatient(&self) -> Journey {
        let hurried = |(step, record): (&Step, &StepRecord)| {
            let timeout = Duration::from_millis(record.duration_ms * 3).max(LEAST_PATIENCE);
            Step { timeout: Some(timeout), ..step.clone() }
        };
        Journey { steps: self.journey.steps.iter().zip(self.after).map(hurried).collect(), ..self.journey.clone() }
    }

    /// What `${unique}` stood for on the candidate.
    pub fn unique(&self) -> Option<&'a str> {
        self.journey.steps.iter().zip(self.after).find_map(|(step, record)| {
            let Action::Fill { value, .. } = &step.action else { return None };
            let written = value.to_string();
            let (start, end) = written.split_once("${unique}")?;
            record.entered.first()?.strip_prefix(start)?.strip_suffix(end)
        })
    }

    pub fn triggers(&self) -> impl Iterator<Item = usize> {
        let steps = &self.journey.steps;
        let is_a_letter = |step: &Step| matches!(&step.action, Action::Press { key, .. } if key.chars().count() == 1);
        // A letter that follows a field's text goes into that field. Elsewhere it may be a shortcut.
        let is_typed = move |step: usize| {
            let earlier = steps[..=step].iter().rfind(|own| !is_a_letter(own));
            earlier.is_some_and(|own| matches!(own.action, Action::Fill { .. }))
        };
        (0..self.after.len()).filter(move |&step| is_trigger(&steps[step]) && !is_typed(step))
    }

    pub fn place(&self, step: usize) -> String {
        format!("In \"{}\", step {} ({})", self.journey.name, step + 1, self.after[step].summary)
    }

    /// The expectations that follow a step before anything else is done.
    pub fn expectations(&self, step: usize) -> impl Iterator<Item = (usize, &'a Expectation)> + use<'a> {
        let following = self.journey.steps.iter().enumerate().skip(step + 1);
        let following = following.skip_while(|(_, step)| matches!(step.action, Action::Dialog { .. } | Action::Tab(_)));
        following.map_while(
            |(index, step)| if let Action::Expect(expected) = &step.action { Some((index, expected)) } else { None },
        )
    }

    /// The fixed words among them, without any that the journey typed itself.
    pub fn expected_texts(&self, step: usize) -> Vec<String> {
        let texts = self.expectations(step).filter_map(|(_, expected)| expected.wanted_text()).map(fixed_part);
        let was_typed =
            |text: &String| self.entries(self.after).iter().any(|entry| bare(entry.value).contains(&bare(text)));
        texts.filter(|text| !bare(text).is_empty() && !was_typed(text)).collect()
    }

    /// As [`JourneyPair::expected_texts`], cut down to the words that would stand there whatever was typed.
    pub fn steady_texts(&self, step: usize) -> Vec<String> {
        let typed = self.journey.steps.iter().filter_map(|step| match &step.action {
            Action::Fill { value, .. } => Some(value.to_string()),
            _ => None,
        });
        let typed: Vec<String> = typed.filter(|value| value.len() > 2 || value.contains(char::is_alphabetic)).collect();
        let without_typed = |text: &Text| {
            let cut = |text: String, value: &String| match whole_matches(&text, value).next() {
                Some(at) => format!("{}${{unique}}{}", &text[..at], &text[at + value.len()..]),
                None => text.clone(),
            };
            Text::parse(&typed.iter().fold(text.to_string(), cut))
                .map_or_else(|_| fixed_part(text), |text| fixed_part(&text))
        };
        let expected = self.expected_texts(step);
        let texts = self.expectations(step).filter_map(|(_, expected)| expected.wanted_text());
        texts
            .filter(|text| expected.contains(&fixed_part(text)))
            .map(without_typed)
            .filter(|text| !bare(text).is_empty())
            .collect()
    }

    /// The journey wants this step to be turned down, going by its words too.
    pub fn expects_refusal(&self, step: usize) -> bool {
        self.asks_for_error(step) || self.expected_texts(step).iter().any(|text| complaints(text) > 0)
    }

    pub fn asks_for_error(&self, step: usize) -> bool {
        self.expectations(step).any(|(_, expected)| match expected {
            Expectation::Status(status) => *status >= 400,
            Expectation::Request(pattern) => {
                pattern.count == Some(0) || pattern.status.is_some_and(|status| status >= 400)
            }
            _ => false,
        })
    }

    /// The last step that belongs to this one: itself, or the last expectation after it.
    pub fn end_of(&self, step: usize) -> usize {
        self.expectations(step).last().map_or(step, |(index, _)| index)
    }

    /// One side's records of a step and its expectations.
    pub fn span(&self, side: &'a [StepRecord], step: usize) -> &'a [StepRecord] {
        &side[step.min(side.len())..(self.end_of(step) + 1).min(side.len())]
    }

    /// What each control held last, before the next step that could send it.
    pub fn entries(&self, side: &'a [StepRecord]) -> Vec<Entry<'a>> {
        let identity = |element: &'a Element| (&element.page, element.attributes.get("name").unwrap_or(&element.name));
        let mut entries = Vec::new();
        for (step, record) in side.iter().enumerate().filter(|(_, record)| !record.entered.is_empty()) {
            let Some(element) = &record.element else { continue };
            let later = side.iter().zip(&self.journey.steps).skip(step + 1).take_while(|(_, step)| !is_trigger(step));
            let mut edits = later.filter(|(_, step)| !matches!(step.action, Action::Expect(_) | Action::Hover(_)));
            if !edits.any(|(later, _)| later.element.as_ref().map(identity) == Some(identity(element))) {
                let values = record.entered.iter().filter(|value| !value.trim().is_empty());
                entries.extend(values.map(|value| Entry { step, element, value }));
            }
        }
        entries
    }

    /// A login header goes with every request. This one failed, carries nothing else that was typed, and is beside the
    /// point: with the same login, the server took another request that holds what was typed for this step.
    pub fn is_aside_under_a_login(&self, SentRequest { step, exchange }: SentRequest) -> bool {
        let entries = self.entries(self.after);
        let since = self.triggers().filter(|trigger| *trigger < step).last().unwrap_or(0);
        let login = exchange.request.header("authorization");
        let is_the_point = |other: &Exchange| {
            !other.has_failed()
                && other.request.header("authorization") == login
                && entries.iter().any(|entry| (since..=step).contains(&entry.step) && entry.is_in(other))
        };
        login.is_some()
            && matches!(exchange.status, Some(404 | 405 | 501))
            && !entries.iter().any(|entry| entry.is_in_content(exchange))
            && exchanges(self.span(self.after, step)).any(is_the_point)
    }

    /// The candidate's submissions that only the patch makes work.
    pub fn owed_submissions(&self) -> impl Iterator<Item = SentRequest<'a>> {
        self.submissions(self.after).into_iter().filter(|sent| self.owes_to_patch(sent.step))
    }

    /// A GET of the mended step that is no submission, to an address at which the baseline had nothing for it.
    pub fn newly_answered_get(&self) -> Option<SentRequest<'a>> {
        let step = self.mended_step()?;
        let was_missing = |new: &Exchange| {
            let mut before = exchanges(self.span(self.before, step));
            before.any(|old| matches!(old.status, Some(404 | 405 | 501)) && shape(&old.path) == shape(&new.path))
        };
        let mut sent = exchanges(self.span(self.after, step)).filter(|new| !new.is_asset());
        let exchange = sent.find(|new| new.method == "GET" && was_missing(new))?;
        self.submissions(self.after).iter().all(|sent| sent.step != step).then_some(SentRequest { step, exchange })
    }

    /// The first submission that this step made on the baseline.
    pub fn sent_before(&self, step: usize) -> Option<SentRequest<'a>> {
        self.submissions(self.before).into_iter().find(|old| old.step == step)
    }

    /// The baseline's submission in the place of this one. A step may make several, as a login that then loads a list does.
    pub fn counterpart(&self, sent: SentRequest) -> Option<SentRequest<'a>> {
        let [old, new] = [self.before, self.after]
            .map(|side| Vec::from_iter(self.submissions(side).into_iter().filter(|own| own.step == sent.step)));
        let nth = new.iter().position(|own| std::ptr::eq(own.exchange, sent.exchange));
        old.get(nth.filter(|_| old.len() == new.len()).unwrap_or(0)).copied()
    }

    pub fn submissions(&self, side: &'a [StepRecord]) -> Vec<SentRequest<'a>> {
        let (entries, mut submissions) = (self.entries(side), Vec::new());
        let mut redirected_to: Option<&str> = None;
        for (index, record) in side.iter().enumerate() {
            let step = self.journey.steps[..=index]
                .iter()
                .rposition(|step| !matches!(step.action, Action::Expect(_)))
                .unwrap_or(0);
            for exchange in record.exchanges.iter().filter(|exchange| !exchange.is_asset()) {
                let is_follow_up =
                    redirected_to.take().is_some_and(|to| to.ends_with(exchange.path.trim_start_matches('/')));
                redirected_to = exchange.location.as_deref();
                let is_query = || {
                    let is_unsent =
                        |entry: &&Entry| !submissions.iter().any(|sent: &SentRequest| entry.is_in(sent.exchange));
                    !is_follow_up
                        && entries
                            .iter()
                            .filter(is_unsent)
                            .any(|entry| entry.step <= index && entry.is_in_fields(exchange))
                };
                // 307 and 308 ask for the same request again, so only the second one counts.
                if !matches!(exchange.status, Some(307 | 308)) && (changes_state(exchange) || is_query()) {
                    submissions.push(SentRequest { step, exchange });
                }
            }
        }
        submissions
    }
}

impl Entry<'_> {
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.element.attributes.get(name).map(String::as_str)
    }

    pub fn kind(&self) -> String {
        self.attribute("type").filter(|_| self.element.tag == "input").unwrap_or(&self.element.tag).to_lowercase()
    }

    pub fn is_choice(&self) -> bool {
        matches!(self.kind().as_str(), "checkbox" | "radio" | "select")
    }

    pub fn is_in(&self, exchange: &Exchange) -> bool {
        let is_in_login = || {
            let header = exchange.request.header("authorization");
            let login = header.and_then(|sent| STANDARD.decode(sent.strip_prefix("Basic ")?).ok()).unwrap_or_default();
            String::from_utf8_lossy(&login).splitn(2, ':').any(|part| self.is_spelt(part))
        };
        self.is_in_content(exchange) || is_in_login()
    }

    /// Scripts also put values into paths, and into bodies that have no fields.
    fn is_in_content(&self, exchange: &Exchange) -> bool {
        let value = bare(self.value);
        let path = percent_encoding::percent_decode_str(exchange.path_only()).decode_utf8_lossy();
        let is_in_body = || {
            exchange.fields.is_empty()
                && !self.is_choice()
                && value.len() > 3
                && bare(&String::from_utf8_lossy(&exchange.request.body)).contains(&value)
        };
        let is_in_path = |part: &str| self.is_spelt(part) || (self.kind() == "select" && part == self.value);
        self.is_in_fields(exchange) || path.split('/').any(is_in_path) || is_in_body()
    }

    fn is_spelt(&self, text: &str) -> bool {
        let value = bare(self.value);
        !self.is_choice() && !value.is_empty() && bare(text) == value
    }

    fn is_in_fields(&self, exchange: &Exchange) -> bool {
        exchange.fields.iter().any(|(name, sent)| self.is_field(name, sent))
    }

    pub fn is_field(&self, name: &str, sent: &str) -> bool {
        let (value, bare_sent) = (bare(self.value), bare(sent));
        let is_ticked = self.kind() == "checkbox"
            && (["true", "1", "yes"].contains(&bare_sent.as_str()) && self.value == "on"
                || self.attribute("name") == Some(name) && bare_sent == "true");
        let is_day_first =
            self.kind() == "date" && digit_groups(self.value).eq(Vec::from_iter(digit_groups(sent)).into_iter().rev());
        is_ticked
            || is_day_first
            || sent == self.value
            || (!self.is_choice() && is_in_smaller_unit(self.value, sent))
            || (!value.is_empty() && bare_sent == value)
            || (value.len() > 3 && bare_sent.contains(&value))
    }
}

pub fn exchanges(records: &[StepRecord]) -> impl Iterator<Item = &Exchange> {
    records.iter().flat_map(|record| &record.exchanges)
}

pub fn page_before(side: &[StepRecord], step: usize) -> Option<&Page> {
    side.get(..step)?.iter().rev().find_map(|record| record.page.as_ref())
}

pub fn last_page(records: &[StepRecord]) -> Option<&Page> {
    page_before(records, records.len())
}

/// The longest stretch without a placeholder.
pub fn fixed_part(text: &Text) -> String {
    let written = text.to_string();
    pattern!(r"\$\{[^}]*\}").split(&written).max_by_key(|part| part.len()).unwrap_or_default().trim().to_owned()
}

/// A step that can load a page or send a form.
fn is_trigger(step: &Step) -> bool {
    use Action::{Back, Click, Dialog, DoubleClick, Open, Press, Reload, Request};
    matches!(
        step.action,
        Open(_) | Click(_) | DoubleClick(_) | Press { .. } | Dialog { .. } | Reload | Back | Request(_)
    )
}

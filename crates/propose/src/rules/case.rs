//! One failing journey, and the questions that rules ask about it.

use sitemend_core::evidence::{ConsoleEntry, Element, JourneyResult, StepRecord};
use sitemend_core::traffic::Exchange;
use url::Url;

use super::places::Places;
use crate::Brief;
use sitemend_source::{Site, pattern};

const MOST_EARLIER: usize = 2;

#[derive(Clone, Copy)]
pub struct Case<'s> {
    pub site: &'s Site<'s>,
    pub places: &'s Places<'s>,
    pub brief: &'s Brief<'s>,
    pub journey: &'s JourneyResult,
    /// The journey's, or only its first ones; at least one.
    pub steps: &'s [StepRecord],
}

/// A step that acted on an element.
#[derive(Clone, Copy)]
pub struct Act<'s> {
    pub step: usize,
    pub element: &'s Element,
}

/// A request, with the step during which it left.
#[derive(Clone, Copy)]
pub struct Sent<'s> {
    pub step: usize,
    pub exchange: &'s Exchange,
}

/// The last thing that the journey did sent a form, or a script's request.
pub struct Submission<'s> {
    pub act: Act<'s>,
    pub exchange: &'s Exchange,
    /// The browser sent the form itself.
    pub is_native: bool,
}

impl<'s> Act<'s> {
    pub fn attribute(&self, name: &str) -> Option<&'s str> {
        self.element.attributes.get(name).map(String::as_str)
    }

    pub fn form_attribute(&self, name: &str) -> Option<&'s str> {
        self.element.form.as_ref()?.get(name).map(String::as_str)
    }
}

impl<'s> Case<'s> {
    /// The journey as far as each of its last submissions: what a form lost may show only on a later page.
    pub fn earlier_submissions(&self) -> impl Iterator<Item = Self> {
        let moves_on = |end: &usize| !self.did(*end, &["expect", "accept", "dismiss"]);
        let cut = (1..self.steps.len()).rev().filter(moves_on).map(|end| Self { steps: &self.steps[..end], ..*self });
        let mut known = Vec::from_iter(self.trigger().map(|act| act.step));
        let is_another = move |earlier: &Self| {
            let submits = |act: &Act<'s>| {
                (act.element.form.is_some() && act.element.tag != "a" && !earlier.filled(*act).is_empty())
                    || earlier.requests_from(act.step).any(|sent| sent.method != "GET")
            };
            let act = earlier.trigger().filter(|act| submits(act) && !known.contains(&act.step));
            known.extend(act.map(|act| act.step));
            act.is_some()
        };
        cut.filter(is_another).take(MOST_EARLIER)
    }

    pub fn last_step(&self) -> usize {
        self.steps.len() - 1
    }

    pub fn did(&self, step: usize, verbs: &[&str]) -> bool {
        verbs.contains(&self.steps[step].summary.split(' ').next().unwrap_or_default())
    }

    pub fn is_failed_step(&self, step: usize) -> bool {
        step + 1 == self.journey.steps.len()
    }

    pub fn acts(&self) -> impl DoubleEndedIterator<Item = Act<'s>> {
        let acted = self.steps.iter().enumerate().filter(|(step, _)| !self.did(*step, &["expect"]));
        acted.filter_map(|(step, record)| Some(Act { step, element: record.element.as_ref()? }))
    }

    /// The last click, key press or entry that sent something, unless a page was opened or a field filled since.
    pub fn trigger(&self) -> Option<Act<'s>> {
        let act = self.acts().next_back()?;
        let later = || act.step + 1..self.steps.len();
        // A key press with no target goes to the field that was filled before it.
        let is_trigger = self.did(act.step, &["click", "double-click", "press"])
            || later().any(|step| self.did(step, &["press"]))
            || self.steps[act.step].exchanges.iter().any(|sent| !sent.is_asset())
            || self.requests_from(act.step).any(|sent| sent.destination == "empty" && sent.has_failed());
        (is_trigger && !later().any(|step| self.did(step, &["open"]))).then_some(act)
    }

    /// The fields that the journey filled on the page of `act`, before it.
    pub fn filled(&self, act: Act<'s>) -> Vec<Act<'s>> {
        let arrival = self.steps[..act.step].iter().rposition(StepRecord::loads_a_page).unwrap_or(0);
        let is_entry = |other: &Act| self.did(other.step, &["fill", "select", "check", "upload"]);
        self.acts().filter(|other| (arrival..=act.step).contains(&other.step) && is_entry(other)).collect()
    }

    pub fn requests(&self) -> impl DoubleEndedIterator<Item = Sent<'s>> + use<'s> {
        let steps = self.steps.iter().enumerate();
        steps.flat_map(|(step, record)| record.exchanges.iter().map(move |exchange| Sent { step, exchange }))
    }

    /// The pages and data, not assets, that were asked for from `step` on.
    pub fn requests_from(&self, step: usize) -> impl Iterator<Item = &'s Exchange> + use<'s> {
        self.requests().filter(move |sent| sent.step >= step && !sent.exchange.is_asset()).map(|sent| sent.exchange)
    }

    /// How sure it is that `act` sent nothing: a script's request that went well may be a poll or a suggestion.
    pub fn silence(&self, act: Act) -> Option<f64> {
        let mut sent = self.requests_from(act.step).peekable();
        let sureness = if sent.peek().is_none() { 1.0 } else { 0.7 };
        sent.all(|sent| sent.destination == "empty" && !sent.has_failed()).then_some(sureness)
    }

    pub fn submission(&self) -> Option<Submission<'s>> {
        let act = self.trigger()?;
        // Polls and suggestions go out at any time.
        let rank = |sent: &&Exchange| match (sent.method == "GET", sent.destination == "empty") {
            (false, false) => 0,
            (false, true) => 1,
            (true, _) if sent.has_failed() => 2,
            (true, is_fetch) => 2 + usize::from(is_fetch),
        };
        let first = self.requests_from(act.step).min_by_key(rank)?;
        let is_native = first.destination != "empty";
        let exchange =
            self.requests_from(act.step).find(|exchange| !is_native && exchange.has_failed()).unwrap_or(first);
        (!is_native || (act.element.form.is_some() && act.element.tag != "a")).then_some(Submission {
            act,
            exchange,
            is_native,
        })
    }

    /// The source of the page as it was before `step`.
    pub fn page_before(&self, step: usize) -> &'s str {
        let earlier = self.steps[..step].iter().rev().chain(self.steps.get(step));
        earlier.filter_map(|record| record.page.as_ref()).next().map_or("", |page| &page.source)
    }

    /// A step that ends on an error page fails by itself, before those that say what it should have led to.
    fn unreached(&self) -> impl Iterator<Item = &'s str> + use<'s> {
        let has_ended_in_an_error =
            self.is_failed_step(self.last_step()) && self.steps[self.last_step()].loads_a_page();
        let is_an_act = !self.did(self.last_step(), &["expect"]);
        let failure = self.journey.failure.iter().filter(move |_| has_ended_in_an_error && is_an_act);
        failure.flat_map(|failure| &failure.next_steps).map(String::as_str)
    }

    /// The text, or the name of the element, that the journey looked for next.
    pub fn expected_text(&self) -> Option<&'s str> {
        let mut summaries = self.unreached().chain(self.journey.steps.last().map(|step| step.summary.as_str()));
        summaries.find_map(|summary| {
            let quoted = pattern!(r#""([^"]+)""#).captures(summary)?.extract::<1>().1[0];
            (!summary.starts_with("expect no text") && !summary.contains(" request")).then_some(quoted)
        })
    }

    /// The paths that the journey expects to be at, or to see requested, from `step` on.
    pub fn expected_paths(&self, step: usize) -> Vec<&'s str> {
        let expectation = pattern!(r"^expect (?:url|(?:a|[1-9]\d*) requests?(?: [A-Z]+)?) (/[^\s?#]*)");
        let unreached = self.unreached().take_while(|summary| summary.starts_with("expect"));
        let summaries = self.steps[step..].iter().map(|record| record.summary.as_str()).chain(unreached);
        let found = summaries.filter_map(|summary| expectation.captures(summary));
        found.map(|found| found.extract::<1>().1[0]).collect()
    }

    pub fn console(&self) -> impl DoubleEndedIterator<Item = (usize, &'s ConsoleEntry)> + use<'s> {
        self.steps.iter().enumerate().flat_map(|(step, record)| record.console.iter().map(move |entry| (step, entry)))
    }

    /// The source of the page after `step`.
    pub fn page_after(&self, step: usize) -> &'s str {
        self.steps[step].page.as_ref().map_or("", |page| &page.source)
    }

    pub fn server_log(&self) -> &'s str {
        self.journey.failure.as_ref().map_or("", |failure| &failure.server_log)
    }

    /// Assets aside.
    pub fn last_failed_request(&self) -> Option<Sent<'s>> {
        self.requests().rfind(|sent| sent.exchange.has_failed() && !sent.exchange.is_asset())
    }

    /// What the server said of its errors: in its log, on its error pages, and in the warnings that PHP prints into a page.
    pub fn server_errors(&self) -> String {
        let pages = self.requests().rev().filter(|sent| !sent.exchange.is_asset()).take(4).map(|sent| sent.exchange);
        let told = pages.map(|page| (page.has_failed(), body(page)));
        let told = told.filter(|(has_failed, body)| *has_failed || body.contains("</b> on line <b>"));
        let plain = told.map(|(_, body)| {
            let text = pattern!(r"(?s)<(?:style|script).*?</(?:style|script)>|<[^<>]*>").replace_all(&body, "");
            html_escape::decode_html_entities(&text).into_owned()
        });
        plain.chain([self.server_log().to_owned()]).collect::<Vec<_>>().join("\n")
    }

    /// A script is missing, a link is dead, or a handler has crashed. What the page then does wrong follows from that.
    pub fn is_explained_by_the_server(&self) -> bool {
        let is_of_a_link = self.trigger().is_some_and(|act| act.element.tag == "a");
        let last_page = self.requests().rfind(|sent| sent.exchange.destination == "document").map(|sent| sent.exchange);
        self.dead_requests().iter().any(|sent| sent.exchange.destination == "script")
            || last_page.is_some_and(|page| page.status == Some(500) || is_of_a_link && page.has_failed())
    }

    /// A script of another site did not arrive, so the names that it defines are missing.
    pub fn lacks_outside_script(&self, step: usize) -> bool {
        let is_lost = |entry: &ConsoleEntry| {
            entry.message.contains("net::ERR_") && entry.source.as_ref().is_some_and(|url| url.contains("js"))
        };
        self.steps[step].console.iter().any(is_lost)
    }

    /// The requests that found nothing, latest first. One that a passing journey suffers too is not the cause.
    pub fn dead_requests(&self) -> Vec<Sent<'s>> {
        let is_harmless = |exchange: &Exchange| {
            let mut others = self.brief.passed().flat_map(|journey| &journey.steps).flat_map(|step| &step.exchanges);
            exchange.path.contains("favicon")
                || (exchange.destination == "image" && others.any(|other| other.path == exchange.path))
        };
        let mut seen = std::collections::BTreeSet::new();
        let dead = self.requests().rev().filter(|sent| matches!(sent.exchange.status, Some(404 | 405 | 410 | 501)));
        dead.filter(|sent| seen.insert(sent.exchange.path_only()))
            .take(20)
            .filter(|sent| !is_harmless(sent.exchange))
            .take(4)
            .collect()
    }

    /// The request whose redirect led to `sent`.
    pub fn redirected_from(&self, sent: Sent<'s>) -> Option<&'s Exchange> {
        let earlier =
            self.requests().map(|other| other.exchange).take_while(|other| !std::ptr::eq(*other, sent.exchange));
        let leads_here = |other: &&Exchange| {
            other
                .location
                .as_ref()
                .and_then(|to| resolve(&other.path, to))
                .is_some_and(|to| to == sent.exchange.path_only())
        };
        earlier.filter(|other| !other.is_asset()).last().filter(leads_here)
    }
}

pub fn body(exchange: &Exchange) -> std::borrow::Cow<'_, str> {
    String::from_utf8_lossy(&exchange.response.body)
}

/// The path that `written` means on the page at `page`.
pub fn resolve(page: &str, written: &str) -> Option<String> {
    Some(on_site(page)?.join(written.trim()).ok()?.path().to_owned())
}

pub fn on_site(path: &str) -> Option<Url> {
    Url::parse("http://site.invalid").ok()?.join(path).ok()
}

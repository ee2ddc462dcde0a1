//! Browsers show an error page as they would any other, and a debug page repeats what was typed and the source that
//! would have answered it. So finding the expected text there proves nothing.

use percent_encoding::percent_decode_str;
use sitemend_core::journey::{Action, ElementState, Expectation, RequestPattern, Text};
use sitemend_core::traffic::Exchange;

use super::expect::holds;
use super::{Runner, Stop, Try, seeing};
use crate::watch::Document;

impl Runner<'_> {
    /// A step that lands on an error page fails, unless the journey goes on to look at it.
    pub(super) fn refuse_error_page(&mut self) -> Try {
        let tab = self.tab_state();
        let document = (tab.id, tab.serial);
        let action = &self.step().action;
        if matches!(action, Action::Expect(_)) && self.looks_at(&tab.document, action) {
            self.examined = document.clone();
        }
        let Some(trouble) = self.trouble_with(&tab.document) else { return self.refuse_text_of_failed_reply() };
        let stays =
            |action: &&Action| !matches!(action, Action::Open(_) | Action::Back | Action::Reload | Action::Tab(_));
        let mut coming = self.later_steps().iter().map(|step| &step.action).take_while(stays);
        let is_meant = self.examined == document || coming.any(|action| self.looks_at(&tab.document, action));
        if is_meant && tab.document.status.is_some() { Ok(()) } else { Err(Stop::Failed(seeing(trouble))) }
    }

    /// Whether the step shows that the journey means to be on this error page.
    fn looks_at(&self, document: &Document, action: &Action) -> bool {
        let status = document.status.unwrap_or_default();
        let is_own = |text: &Text| !self.is_echo(&self.run.values.resolve(text), &document.url);
        match action {
            Action::Expect(
                Expectation::Status(wanted) | Expectation::Request(RequestPattern { status: Some(wanted), .. }),
            ) => !is_crash(status) || *wanted == status,
            _ if is_crash(status) => false,
            Action::Expect(Expectation::Url(_) | Expectation::NoError(_) | Expectation::Request(_)) => false,
            // A refusal, or a page that was asked for by its address and is gone, may be the point of the journey.
            Action::Expect(
                Expectation::NoText(_)
                | Expectation::Element { state: ElementState::Count(0) | ElementState::WholeText(_, false), .. },
            ) => match status {
                404 | 405 => matches!(self.last_action(), Some(Action::Open(_) | Action::Reload)),
                status => (400..500).contains(&status),
            },
            Action::Expect(expectation) => expectation.wanted_text().is_none_or(is_own),
            Action::Viewport { .. }
            | Action::Request(_)
            | Action::Dialog { .. }
            | Action::Press { target: None, .. } => false,
            _ => true,
        }
    }

    fn actions_so_far(&self) -> impl DoubleEndedIterator<Item = &Action> {
        self.run.journey.steps[..self.records.len()].iter().map(|step| &step.action)
    }

    fn last_action(&self) -> Option<&Action> {
        self.actions_so_far().rfind(|action| !matches!(action, Action::Expect(_)))
    }

    /// Any page could show it: it was typed, or it stands in the address or on the control that led here.
    fn is_echo(&self, text: &str, address: &str) -> bool {
        let clicked = match self.last_action() {
            Some(Action::Click(target)) => target.by.text().map(|name| self.run.values.resolve(name)),
            _ => None,
        };
        let address = self.relative(address);
        self.was_typed(text)
            || holds(&percent_decode_str(&address).decode_utf8_lossy(), text)
            || clicked.is_some_and(|name| holds(&name, text))
    }

    fn was_typed(&self, text: &str) -> bool {
        self.actions_so_far()
            .any(|action| matches!(action, Action::Fill { value, .. } if holds(&self.run.values.resolve(value), text)))
    }

    /// A script or a frame may put a debug page into a sound one.
    fn refuse_text_of_failed_reply(&self) -> Try {
        let Action::Expect(expectation) = &self.step().action else { return Ok(()) };
        let Some(text) = expectation.wanted_text().map(|text| self.run.values.resolve(text)) else { return Ok(()) };
        let is_expected = |status| {
            self.run.journey.steps.iter().any(|step| {
                matches!(step.action, Action::Expect(Expectation::Status(wanted) | Expectation::Request(RequestPattern { status: Some(wanted), .. })) if wanted == status)
            })
        };
        let has_crashed = |sent: &Exchange| sent.status.is_some_and(|status| is_crash(status) && !is_expected(status));
        let gave_it = |sent: &Exchange| holds(&String::from_utf8_lossy(&sent.response.body), &text);
        let source = self.run.traffic.read(|exchanges| {
            let page = exchanges.iter().rposition(|sent| sent.destination == "document").unwrap_or_default();
            let since = &exchanges[page..];
            // A short message in JSON or plain text is the site's own word on the failure.
            let may_be_debug_page = |sent: &Exchange| {
                sent.response.header("content-type").is_some_and(|kind| kind.contains("html"))
                    && sent.response.body.contains(&b'<')
                    || self.was_typed(&text)
            };
            let crashed = since
                .iter()
                .find(|sent| has_crashed(sent) && !sent.injected && may_be_debug_page(sent) && gave_it(sent))?;
            (!since.iter().any(|sent| !sent.has_failed() && gave_it(sent))).then(|| crashed.to_string())
        });
        source
            .map_or(Ok(()), |sent| Err(Stop::Failed(seeing(format!("the text came only with a failed reply: {sent}")))))
    }

    pub(super) fn trouble_with(&self, document: &Document) -> Option<String> {
        let url = self.relative(&document.url);
        if let Some(status) = document.status.filter(|status| *status >= 400) {
            let reason = http::StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason());
            return Some(format!("the page {url} is a {status} {}", reason.unwrap_or("error")));
        }
        Some(match document.error.as_deref()? {
            error if error.contains("REDIRECT") => format!("{url} redirects in a loop"),
            error if error.contains("BLOCKED_BY_CLIENT") => {
                format!("sitemend blocked the way to {url}, which is on another origin")
            }
            error => format!("{url} did not load ({error})"),
        })
    }
}

/// A 503 is a page that the site means to show, as during maintenance.
fn is_crash(status: u16) -> bool {
    status >= 500 && status != 503
}

//! The ways to break what one journey touches, each with the advice that a miss earns.

use std::collections::HashSet;
use std::sync::Arc;

use sitemend_core::grade::{Breakage, BreakageKind as Kind};
use sitemend_core::journey::{Action, Expectation, Journey, RequestPattern, Step, to_yaml};
use sitemend_core::traffic::{Exchange, Message};
use sitemend_judge::journey_pair::{JourneyPair, SentRequest, last_page, page_before};
use sitemend_sandbox::Tampering;
use sitemend_web::request::changes_state;
use sitemend_web::words::{path_of, shape};

use super::suggest;
use super::tamper::{Trap, without_field};

const MOST_SCRIPTS: usize = 3;

pub struct Planned {
    /// As it stands if it is missed.
    pub breakage: Breakage,
    pub journey: Journey,
    /// `None` where the journey itself is changed to act as on a broken site.
    pub trap: Option<Trap>,
}

struct Planner<'a> {
    pair: &'a JourneyPair<'a>,
    planned: Vec<Planned>,
}

/// `pages` are known to work, so a link may be led to one of them.
pub fn plan(pair: &JourneyPair, pages: &[&str]) -> Vec<Planned> {
    let mut planner = Planner { pair, planned: Vec::new() };
    let mut submissions = pair.submissions(pair.after);
    submissions.dedup_by_key(|sent| (sent.step, &sent.exchange.method, &sent.exchange.path));
    for step in pair.triggers() {
        planner.dead_control(step);
        if submissions.iter().all(|sent| sent.step != step) {
            planner.wrong_page(step, pages);
        }
    }
    submissions.iter().for_each(|sent| planner.submission(sent));
    planner.loads(&submissions);
    planner.planned
}

impl Planner<'_> {
    /// To a journey, a control that does nothing is one that it points at and never presses.
    fn dead_control(&mut self, step: usize) {
        let (Action::Click(target) | Action::DoubleClick(target)) = &self.pair.journey.steps[step].action else {
            return;
        };
        let span = self.pair.span(self.pair.after, step);
        let look =
            |page: Option<&sitemend_core::evidence::Page>| page.map(|page| (page.url.clone(), page.text.clone()));
        let is_idle = span.iter().all(|record| record.exchanges.is_empty())
            && look(page_before(self.pair.after, step)) == look(last_page(span));
        if !is_idle {
            let advice = "Expect something that only this click brings about.";
            let planned = self.add(
                Kind::DeadControl,
                step,
                format!("{target} does nothing"),
                advice,
                suggest::arrival(self.pair, step),
                None,
            );
            planned.journey.steps[step].action = Action::Hover(target.clone());
        }
    }

    fn wrong_page(&mut self, step: usize, pages: &[&str]) {
        let Action::Click(target) = &self.pair.journey.steps[step].action else { return };
        let span = self.pair.span(self.pair.after, step);
        let Some(asked) = span.iter().flat_map(|record| &record.exchanges).find(|sent| sent.destination == "document")
        else {
            return;
        };
        let ends =
            [page_before(self.pair.after, step), last_page(span)].map(|page| page.map(|page| path_of(&page.url)));
        let Some(other) = pages.iter().find(|page| **page != asked.path_only() && !ends.contains(&Some(page))) else {
            return;
        };
        let redirect =
            Arc::new(Message { headers: vec![("location".to_owned(), (*other).to_owned())], ..Message::default() });
        let trap = Trap::new(self.pair, asked, move |_| Some(Tampering::Answer(302, redirect.clone())));
        let advice = "Expect the address, or words that no other page has.";
        self.add(
            Kind::WrongPage,
            step,
            format!("{target} leads to {other}"),
            advice,
            suggest::arrival(self.pair, step),
            Some(trap),
        );
    }

    fn submission(&mut self, submission: &SentRequest) {
        let (pair, SentRequest { step, exchange }) = (self.pair, *submission);
        let name = format!("{} {}", exchange.method, shape(&exchange.path));
        let (pattern, expect) = (suggest::request(exchange), |pattern| Some(Expectation::Request(pattern)));
        let trap = |tampering: Tampering| Some(Trap::new(pair, exchange, move |_| Some(tampering.clone())));
        let answered = expect(RequestPattern { status: exchange.status, ..pattern.clone() });
        let advice = "Expect what only success shows, or the reply's status.";
        self.add(
            Kind::ServerError,
            step,
            format!("{name} answers 500"),
            advice,
            answered,
            trap(Tampering::Refuse(500)),
        );
        let Some(status) = exchange.status.filter(|_| !pair.expects_refusal(step)) else { return };
        if changes_state(exchange) {
            let advice = "Open a page that shows what was stored, if the site has one, and expect it there.";
            let pretence = trap(Tampering::Answer(status, exchange.response.clone()));
            self.add(
                Kind::LostSubmission,
                step,
                format!("{name} answers as usual but stores nothing"),
                advice,
                None,
                pretence,
            );
        }
        // What a `request` step sends is the journey's doing, and not the page's.
        if matches!(pair.journey.steps[step].action, Action::Request(_)) {
            return;
        }
        if changes_state(exchange) {
            let counted = expect(suggest::counted(pair, submission));
            self.add(
                Kind::SentTwice,
                step,
                format!("{name} is sent twice"),
                "Count the requests.",
                counted,
                trap(Tampering::Repeat),
            );
        }
        for (field, value) in suggest::entered_fields(pair, submission) {
            let (description, dropped) = (format!("{name} loses its field `{field}`"), field.clone());
            let trap = Trap::new(pair, exchange, move |sent| without_field(sent, &dropped));
            let sent = expect(RequestPattern { fields: vec![(field, value)], ..pattern.clone() });
            self.add(
                Kind::DroppedField,
                step,
                description,
                "Expect the value in the request, or on a later page.",
                sent,
                Some(trap),
            );
        }
    }

    /// The last page, since a journey that goes on from a page needs it anyway; and scripts, and what they fetch.
    fn loads(&mut self, submissions: &[SentRequest]) {
        let pair = self.pair;
        let acted = |index: usize| pair.triggers().take_while(|step| *step <= index).last().unwrap_or(0);
        let all = pair
            .after
            .iter()
            .enumerate()
            .flat_map(|(index, record)| record.exchanges.iter().map(move |sent| (index, sent)));
        let is_submission = |sent: &Exchange| submissions.iter().any(|other| std::ptr::eq(other.exchange, sent));
        let loads: Vec<_> =
            all.filter(|(_, sent)| sent.method == "GET" && sent.status == Some(200) && !is_submission(sent)).collect();
        let last_page = loads.iter().rfind(|(_, sent)| sent.destination == "document");
        let mut seen = HashSet::new();
        let fetches = loads.iter().filter(|(_, sent)| sent.destination == "empty" && seen.insert(shape(&sent.path)));
        for (index, sent) in last_page.into_iter().chain(fetches) {
            let trap = Some(Trap::new(pair, sent, |_| Some(Tampering::Refuse(500))));
            let answered = Expectation::Request(RequestPattern { status: Some(200), ..suggest::request(sent) });
            let expected = if sent.destination == "document" { Expectation::Status(200) } else { answered };
            let description = format!("GET {} answers 500", shape(&sent.path));
            self.add(
                Kind::ServerError,
                acted(*index),
                description,
                "Expect something that this reply shows.",
                Some(expected),
                trap,
            );
        }
        let scripts = loads.iter().filter(|(_, sent)| sent.destination == "script" && seen.insert(shape(&sent.path)));
        for (index, sent) in scripts.take(MOST_SCRIPTS) {
            let trap = Some(Trap::new(pair, sent, |_| Some(Tampering::Refuse(404))));
            let advice = "If this journey is meant to cover the script, expect something that it does.";
            self.add(
                Kind::MissingScript,
                acted(*index),
                format!("{} is missing", sent.path_only()),
                advice,
                None,
                trap,
            );
        }
    }

    fn add(
        &mut self,
        kind: Kind,
        step: usize,
        description: String,
        advice: &str,
        expected: Option<Expectation>,
        trap: Option<Trap>,
    ) -> &mut Planned {
        let suggested_step = expected.and_then(|expected| {
            let step = Step::from(Action::Expect(expected));
            let yaml = to_yaml(&Journey { steps: vec![step], ..self.pair.journey.clone() });
            Some(yaml.lines().last()?.trim().to_owned())
        });
        let breakage = Breakage {
            kind,
            step: step + 1,
            description,
            caught_by: None,
            advice: Some(advice.to_owned()),
            suggested_step,
        };
        // With its own timeouts: under shorter ones, a slow step would pass for a catch.
        let journey = self.pair.journey.clone();
        self.planned.push_mut(Planned { breakage, journey, trap })
    }
}

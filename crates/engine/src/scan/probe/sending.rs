//! What came of one click or key, as a journey recorded it.

use sitemend_core::evidence::{ConsoleEntry, Element, Page, StepRecord};
use sitemend_core::traffic::Exchange;
use sitemend_judge::journey_pair::{exchanges, last_page, page_before};
use sitemend_web::request::changes_state;
use sitemend_web::words::{bare, complaints, pattern};

use crate::scan::crawl::plain;

/// Shorter values turn up in any request by chance.
const SHORTEST_TELLING_VALUE: usize = 4;

pub struct Sending<'a> {
    pub earlier: &'a [StepRecord],
    /// From the trigger on.
    pub records: &'a [StepRecord],
    pub before: Option<&'a Page>,
    pub after: Option<&'a Page>,
    /// Each field that was filled just before, with what it then held.
    pub typed: Vec<(&'a Element, &'a str)>,
    /// Pages and fetches.
    pub requests: Vec<&'a Exchange>,
}

impl<'a> Sending<'a> {
    pub fn new(steps: &'a [StepRecord], trigger: usize) -> Self {
        let (earlier, records) = steps.split_at(trigger.min(steps.len()));
        let is_entry = |record: &&StepRecord| pattern!("^(fill|select|check|upload) ").is_match(&record.summary);
        let entries = earlier.iter().rev().take_while(is_entry);
        let typed = entries.filter_map(|record| Some((record.element.as_ref()?, record.entered.first()?.as_str())));
        let mut typed: Vec<_> = typed.collect();
        typed.reverse();
        let requests = exchanges(records).filter(|exchange| !exchange.is_asset()).collect();
        Self { earlier, records, before: page_before(steps, earlier.len()), after: last_page(records), typed, requests }
    }

    /// The request that is the submission, among the polls, suggestions and redirects around it.
    pub fn main(&self) -> Option<&'a Exchange> {
        let rank =
            |exchange: &Exchange| match (changes_state(exchange), self.carries_any(exchange), is_document(exchange)) {
                (true, true, _) => 0,
                (true, _, true) => 1,
                (_, _, true) if self.carries_any(exchange) => 2,
                (true, ..) => 3,
                (_, _, true) => 4,
                (_, true, _) => 5,
                _ => 6,
            };
        // 307 and 308 ask for the same request again.
        let answered = self.requests.iter().filter(|exchange| !matches!(exchange.status, Some(307 | 308)));
        answered.min_by_key(|exchange| rank(exchange)).copied()
    }

    pub fn carries_any(&self, exchange: &Exchange) -> bool {
        self.telling_values().any(|value| carries(exchange, value))
    }

    pub fn telling_values(&self) -> impl Iterator<Item = &'a str> {
        self.typed.iter().map(|(_, value)| *value).filter(|value| value.len() >= SHORTEST_TELLING_VALUE)
    }

    /// The last page that was asked for, if that is not the submission itself.
    pub fn follow_up(&self) -> Option<&'a Exchange> {
        let last = self.requests.iter().rfind(|exchange| is_document(exchange))?;
        self.main().is_some_and(|main| !std::ptr::eq(main, *last)).then_some(*last)
    }

    pub fn console(&self) -> impl Iterator<Item = &'a ConsoleEntry> + use<'a> {
        self.records.iter().flat_map(|record| &record.console)
    }

    /// What the page says now and did not before.
    pub fn news(&self) -> Vec<&'a str> {
        let old: std::collections::HashSet<&str> = self.before.iter().flat_map(|page| page.text.lines()).collect();
        self.after.iter().flat_map(|page| page.text.lines()).filter(|line| !old.contains(line)).collect()
    }

    /// The fields that were filled are there to be filled again.
    pub fn shows_form_again(&self) -> bool {
        let is_shown = |field: &Element| {
            let is_it = |other: &Element| {
                other.tag == field.tag
                    && other.name == field.name
                    && other.attributes.get("name") == field.attributes.get("name")
            };
            self.after.is_some_and(|page| page.controls.iter().any(is_it))
        };
        !self.typed.is_empty() && self.typed.iter().all(|(field, _)| is_shown(field))
    }

    /// The site's words, if it turned the submission down.
    pub fn refusal(&self) -> Option<String> {
        let main = self.main()?;
        let news = self.news();
        let complaint =
            news.iter().find(|line| line.len() < 300 && complaints(line) > 0).map(|line| (*line).to_owned());
        if !main.has_failed() {
            let stayed = self.shows_form_again() || self.follow_up().is_none() && news.len() <= 4;
            return complaint.filter(|_| stayed && changes_state(main));
        }
        let said = || Some(news.join(" ")).filter(|said| !said.is_empty() && is_document(main));
        Some(complaint.filter(|_| news.len() > 6).or_else(said).unwrap_or_else(|| reply_text(main)))
    }

    /// The page after it shows something that was typed.
    pub fn echoes(&self) -> bool {
        self.after.is_some_and(|page| self.telling_values().any(|value| page.text.contains(value)))
    }
}

pub fn reply_text(exchange: &Exchange) -> String {
    plain(&String::from_utf8_lossy(&exchange.response.body))
}

pub fn is_document(exchange: &Exchange) -> bool {
    exchange.destination != "empty"
}

pub fn carries(exchange: &Exchange, value: &str) -> bool {
    let value = bare(value);
    let body = || bare(&String::from_utf8_lossy(&exchange.request.body));
    exchange.fields.iter().any(|(_, sent)| bare(sent).contains(&value))
        || exchange.fields.is_empty() && (body().contains(&value) || bare(&exchange.path).contains(&value))
}

//! Expectations that hold in a recorded journey, and that it could make.

use sitemend_core::journey::{Action, Expectation, RequestPattern, Text};
use sitemend_core::traffic::Exchange;
use sitemend_judge::journey_pair::{JourneyPair, SentRequest, exchanges, last_page, page_before};
use sitemend_web::words::{path_of, shape};

/// The address that a step leads to, if it leads to one that is the same in every run.
pub fn arrival(pair: &JourneyPair, step: usize) -> Option<Expectation> {
    let path = path_of(&last_page(pair.span(pair.after, step))?.url);
    let has_moved = page_before(pair.after, step).is_none_or(|before| path_of(&before.url) != path);
    (has_moved && shape(path) == path).then(|| Expectation::Url(Text::literal(path)))
}

/// With no path where that holds an id.
pub fn request(exchange: &Exchange) -> RequestPattern {
    let path = Some(exchange.path_only()).filter(|path| shape(path) == *path).map(Text::literal);
    RequestPattern { method: Some(exchange.method.clone()), path, ..RequestPattern::default() }
}

/// With the number of such requests up to the end of its step.
pub fn counted(pair: &JourneyPair, submission: &SentRequest) -> RequestPattern {
    let (pattern, own) = (request(submission.exchange), submission.exchange);
    let is_alike =
        |sent: &&Exchange| sent.method == own.method && (pattern.path.is_none() || sent.path_only() == own.path_only());
    let count = exchanges(&pair.after[..=pair.end_of(submission.step)]).filter(is_alike).count();
    RequestPattern { count: Some(count), ..pattern }
}

/// The fields that carry what the journey entered, each with its value as the journey would write it.
pub fn entered_fields(pair: &JourneyPair, submission: &SentRequest) -> Vec<(String, Text)> {
    let mut fields: Vec<(String, Text)> = Vec::new();
    for entry in pair.entries(pair.after).iter().rev().filter(|entry| entry.step <= submission.step) {
        let carriers = || {
            let sent = submission.exchange.fields.iter().filter(|(name, sent)| entry.is_field(name, sent));
            sent.filter(|(name, _)| fields.iter().all(|(known, _)| known != name))
        };
        let named = carriers().find(|(name, _)| entry.attribute("name") == Some(name));
        let Some((name, sent)) = named.or_else(|| carriers().next()) else { continue };
        let value = match &pair.journey.steps[entry.step].action {
            Action::Fill { value, .. } => value.clone(),
            _ => Text::literal(sent),
        };
        fields.insert(0, (name.clone(), value));
    }
    fields
}

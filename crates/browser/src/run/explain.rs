//! Turning a failed step into words that point at the cause.

use std::time::Duration;

use serde_json::json;
use sitemend_core::evidence::{Element, Failure, Level, StepRecord};
use sitemend_core::journey::{Action, Expectation, Tab};

use super::Runner;
use crate::watch::{Purpose, TabState};

pub(super) const EXCERPT_CHARACTERS: usize = 160;
pub(super) const MOST_NEAREST: usize = 3;
const LEAST_LIKENESS: f64 = 0.35;

impl Runner<'_> {
    pub(super) fn describe_stall(&self, tab: &TabState, waited: Duration) -> String {
        if let Some(dialog) = &tab.dialog {
            return format!("the page keeps opening dialogs (\"{}\")", dialog.message);
        }
        if let Some(next) = &tab.next {
            return format!("{} did not answer in {waited:?}", self.relative(&next.url));
        }
        let state = self.watch.borrow();
        let holding = state.requests.values().find(|request| request.purpose == Purpose::Code);
        let cause = holding.map_or("a script may be in an endless loop".to_owned(), |request| {
            format!("it is waiting for {}", request.words.replace(&self.origin, ""))
        });
        format!("{} did not finish loading in {waited:?}: {cause}", self.relative(&tab.document.url))
    }

    pub(super) async fn explain(&mut self, mut failure: Failure) -> Failure {
        let mut clues = Vec::from_iter(self.trouble_with(&self.tab_state().document));
        clues.retain(|clue| {
            *clue != failure.saw && !matches!(self.step().action, Action::Expect(Expectation::Status(_)))
        });
        let readable = !self.frozen && self.tab_state().dialog.is_none();
        failure.invalid =
            if readable { self.ask(&self.top(), "invalid", json!([])).await.unwrap_or_default() } else { Vec::new() };
        let (causes, aside) = match failure.invalid.first() {
            Some(field) => (vec![format!("the browser did not send the form, because {}", field.words)], None),
            None => self.clues_from_last_action(&failure.saw),
        };
        clues.extend(causes);
        if self.tab_state().document.url.is_empty() || self.tab_state().document.url == "about:blank" {
            let opened =
                self.run.journey.steps[..self.records.len()].iter().any(|step| matches!(step.action, Action::Open(_)));
            clues.extend(
                (!opened && self.replies.is_empty()).then(|| "no page is open yet: start with `open: /`".to_owned()),
            );
        }
        // The cause says more than the symptom, so it comes first.
        clues.extend([failure.saw].into_iter().chain(aside));
        failure.saw = self.masked(&clues.join("; ")).split_whitespace().collect::<Vec<_>>().join(" ");
        failure.waited_for = waited_for(&self.step().action);
        for text in failure.nearest.iter_mut().chain(&mut failure.obstacle) {
            *text = self.masked(text);
        }
        failure
    }

    /// What came of the last click, key or `open` before the failed step, and an error that may be no part of that.
    fn clues_from_last_action(&self, saw: &str) -> (Vec<String>, Option<String>) {
        let steps = &self.run.journey.steps[..self.records.len()];
        let sets_off = |action: &Action| {
            matches!(action, Action::Click(_) | Action::DoubleClick(_) | Action::Press { .. } | Action::Open(_))
        };
        let Some(cause) = steps[..steps.len() - 1].iter().rposition(|step| sets_off(&step.action)) else {
            return (Vec::new(), None);
        };
        let since: &[StepRecord] = &self.records[cause..];
        let exchanges = || since.iter().flat_map(|record| &record.exchanges);
        let mut clues = Vec::new();
        let blocked = since.iter().flat_map(|record| &record.outside).find(|request| request.blocked);
        if let Some(request) = blocked.filter(|_| self.tab_state().document.error.is_none()) {
            clues.push(format!("sitemend blocked {} {}, which is on another origin", request.method, request.url));
        }
        let mut troubled = exchanges().filter(|exchange| exchange.has_failed() || exchange.status.is_none());
        let unnoticed = troubled.rfind(|one| !matches!(one.destination.as_str(), "document" | "image" | "font"));
        clues.extend(unnoticed.map(ToString::to_string).filter(|exchange| !saw.contains(exchange)));
        let went_out =
            exchanges().any(|exchange| !exchange.is_asset()) || since.iter().any(|one| !one.outside.is_empty());
        // A click that does nothing often lacks a script that died as the page loaded.
        let loaded =
            self.records[..cause].iter().rposition(StepRecord::loads_a_page).filter(|_| !went_out).unwrap_or(cause);
        let first_error = |records: &[StepRecord]| {
            let mut errors = records.iter().flat_map(|record| &record.console).filter(|own| own.level == Level::Error);
            let error = errors.find(|entry| !entry.message.starts_with("Failed to load resource"))?;
            let place = error.source.as_ref().map(|source| format!(" at {source}")).unwrap_or_default();
            let words = format!("the console says \"{}\"{place}", excerpt(&self.masked(&error.message)));
            Some(words).filter(|_| !saw.starts_with("the console"))
        };
        // Many pages log an error each time that they load.
        let error_since = first_error(since);
        let own_error = error_since.clone().filter(|_| !since.iter().any(StepRecord::loads_a_page));
        let earlier = error_since.or_else(|| first_error(&self.records[loaded..cause]));
        let aside = earlier.filter(|_| own_error.is_none()).map(|words| format!("since the page loaded, {words}"));
        clues.extend(own_error);
        let only_looked = steps[cause + 1..steps.len() - 1].iter().all(|step| matches!(step.action, Action::Expect(_)));
        // An element that was found, or text that should not be there, is not missing for want of a request.
        let lacks_something = self.records.last().is_some_and(|record| record.element.is_none())
            && !matches!(
                self.step().action,
                Action::Expect(Expectation::NoText(_) | Expectation::NoError(_)) | Action::Dialog { .. }
            );
        if !went_out && only_looked && lacks_something && !matches!(steps[cause].action, Action::Open(_)) {
            let has_forms = since.iter().flat_map(|record| &record.page).any(|page| page.source.contains("<form"));
            let why = since[0]
                .element
                .as_ref()
                .and_then(|element| why_inert(element, has_forms))
                .map(|why| format!(" ({why})"))
                .unwrap_or_default();
            clues.push(format!("step {}, {}, sent no request{why}", cause + 1, since[0].summary));
        }
        (clues, aside)
    }

    /// Done before any text is cut short, since part of a secret would no longer be recognised.
    pub(super) fn masked(&self, text: &str) -> String {
        let mut secrets: Vec<_> = self.run.values.secrets.iter().filter(|(_, value)| !value.is_empty()).collect();
        secrets.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));
        secrets
            .into_iter()
            .fold(text.to_owned(), |text, (name, value)| text.replace(value, &format!("${{secret.{name}}}")))
    }
}

fn why_inert(element: &Element, page_has_forms: bool) -> Option<String> {
    let attribute = |name: &str| element.attributes.get(name).map(|value| value.to_lowercase());
    match (element.tag.as_str(), attribute("type").as_deref(), element.form.is_some()) {
        ("button" | "input", Some(kind @ ("button" | "reset")), true) => {
            Some(format!("a button with type=\"{kind}\" does not submit its form"))
        }
        ("button", None | Some("submit"), false) | ("input", Some("submit"), false) => {
            page_has_forms.then(|| "the button belongs to no form".to_owned())
        }
        ("a", ..) => match element.attributes.get("href") {
            None => Some("the link has no href".to_owned()),
            Some(href) => Some(format!("the link's href is \"{href}\"")),
        },
        ("button" | "input" | "select" | "textarea" | "summary" | "label", ..) => None,
        (tag, ..) => attribute("role").is_none().then(|| format!("it is a <{tag}>, not a link or a button")),
    }
}

fn waited_for(action: &Action) -> String {
    match action {
        Action::Open(path) => format!("{path} to load"),
        Action::Reload | Action::Back => "the page to load".to_owned(),
        Action::Click(target) | Action::DoubleClick(target) => {
            format!("{target} to take a click, and its page to load")
        }
        Action::Hover(target) => format!("{target} to be visible, still and uncovered"),
        Action::Fill { target, value, .. } => format!("{target} to take the text \"{value}\""),
        Action::Select { target, .. } => format!("{target} to offer the option"),
        Action::Check(target) => format!("{target} to become checked"),
        Action::Uncheck(target) => format!("{target} to become unchecked"),
        Action::Upload { target, .. } => format!("{target} to take the file"),
        Action::Press { key, target: Some(target) } => format!("{target} to take the key {key}"),
        Action::Press { key, target: None } => format!("the page to take the key {key}"),
        Action::Dialog { .. } => "a dialog to open".to_owned(),
        Action::Tab(Tab::New) => "a new tab to open and load".to_owned(),
        Action::Tab(Tab::Main) => "the main tab".to_owned(),
        Action::Viewport { .. } => "the page to take its new size".to_owned(),
        Action::Request(request) => format!("an answer to {} {}", request.method, request.path),
        Action::Expect(Expectation::Text(text)) => format!("the text \"{text}\" to be visible"),
        Action::Expect(Expectation::NoText(text)) => format!("the text \"{text}\" to be absent"),
        Action::Expect(expectation) => expectation.to_string(),
    }
}

pub(super) fn excerpt(text: &str) -> String {
    let line = text.lines().collect::<Vec<_>>().join(" · ");
    match line.char_indices().nth(EXCERPT_CHARACTERS) {
        Some((end, _)) => format!("{}…", line[..end].rsplit_once(' ').map_or(&line[..end], |(words, _)| words)),
        None => line,
    }
}

/// Of `(text, description)` pairs, the descriptions of those whose text is most like `wanted`.
pub(super) fn nearest(wanted: &str, candidates: impl Iterator<Item = (String, String)>) -> Vec<String> {
    let start = |text: &str| text.chars().take(EXCERPT_CHARACTERS).collect::<String>().to_lowercase();
    let wanted = start(wanted);
    let likeness = |text: &str| {
        let edits =
            if text.len() < wanted.len() * 3 { strsim::normalized_damerau_levenshtein(&wanted, text) } else { 0.0 };
        edits.max(strsim::sorensen_dice(&wanted, text))
    };
    let scored = candidates.take(500).map(|(text, words)| (likeness(&start(&text)), words));
    let mut alike: Vec<(f64, String)> = scored.filter(|(score, _)| *score >= LEAST_LIKENESS).collect();
    alike.sort_by(|a, b| b.0.total_cmp(&a.0));
    alike.dedup();
    alike.into_iter().take(MOST_NEAREST).map(|(_, words)| words).collect()
}

//! A journey in words, and in a picture.

use std::collections::BTreeMap;

use sitemend_core::evidence::{JourneyResult, Status, StepRecord};
use sitemend_core::log::{excerpt, last_lines};
use sitemend_core::pattern;
use sitemend_core::redact::Redactor;
use sitemend_core::traffic::Exchange;

use super::Quote;

const LAST_STEPS: usize = 15;
const MOST_LINES_OF_A_KIND: usize = 6;
/// In base64. Bedrock, the strictest, takes 3.75 MB an image.
const LARGEST_SCREENSHOT_BYTES: usize = 3_000_000;

pub fn describe(journey: &JourneyResult, quote: &Quote) -> String {
    let mut lines = vec![format!("Journey: {}", quote.line(&journey.name, 200))];
    let is_hidden = |step: &&StepRecord| {
        step.element.as_ref().is_some_and(|field| field.attributes.get("type").is_some_and(|kind| kind == "password"))
    };
    let entries = journey.steps.iter().filter(|step| !is_hidden(step) && !step.summary.contains("${secret."));
    let typed: Vec<String> = entries.flat_map(|step| step.entered.clone()).collect();
    let skipped = journey.steps.len().saturating_sub(LAST_STEPS);
    for (index, step) in journey.steps.iter().enumerate().skip(skipped) {
        let mark =
            if index + 1 == journey.steps.len() && journey.status != Status::Passed { "  <- FAILED" } else { "" };
        lines.push(format!("{}. {}{mark}", index + 1, quote.line(&step.summary, 200)));
        lines.extend(details(step, &typed, quote).iter().map(|detail| format!("   {detail}")));
    }
    let next = journey.failure.iter().flat_map(|failure| &failure.next_steps).zip(journey.steps.len() + 1..);
    let next = next.take_while(|(summary, _)| summary.starts_with("expect"));
    lines.extend(next.map(|(summary, number)| format!("{number}. {}  <- not reached", quote.line(summary, 200))));
    // A failure's own parts say the same.
    let message =
        journey.message.iter().filter(|_| journey.failure.as_ref().is_none_or(|failure| failure.saw.is_empty()));
    lines.extend(message.map(|message| format!("Failure: {}", quote.block(message, 600))));
    if let Some(failure) = &journey.failure {
        lines.push(format!("Waited for: {}", quote.line(&failure.waited_for, 300)));
        lines.push(format!("Saw: {}", quote.line(&failure.saw, 300)));
        lines.extend(failure.obstacle.iter().map(|obstacle| format!("In the way: {}", quote.line(obstacle, 300))));
        if !failure.nearest.is_empty() {
            lines.push(format!("Nearest matches: {}", quote.line(&failure.nearest.join("; "), 400)));
        }
    }
    if let Some(page) = journey.steps.last().and_then(|step| step.page.as_ref()) {
        let status = page.status.map(|status| format!(" (status {status})")).unwrap_or_default();
        lines.push(format!("The page {}{status} shows: {}", quote.line(&page.url, 200), quote.line(&page.text, 600)));
    }
    if let Some(failure) = journey.failure.as_ref().filter(|failure| !failure.server_log.trim().is_empty()) {
        let first_error = excerpt(&failure.server_log, 1);
        let first_error = first_error.split(|line| *line == "…").next().filter(|_| first_error.len() > 1);
        lines.extend(first_error.map(|own| format!("The last crash began with: {}", quote.line(&own.join(" "), 500))));
        lines.push(format!(
            "End of the site's log:\n{}",
            quote.tail(&last_lines(&failure.server_log, 60).join("\n"), 2000)
        ));
    }
    lines.join("\n")
}

/// The page on which it failed. The runner has masked the secrets that it was given, but not the site's own credentials,
/// so there is no picture of a page that shows one.
pub fn screenshot(journey: &JourneyResult, redactor: &Redactor) -> Option<String> {
    let page = journey.steps.last()?.page.as_ref()?;
    let values = page.controls.iter().flat_map(|control| control.attributes.get("value"));
    let shows_secret = values.chain([&page.text]).any(|text| redactor.finds_secret(text));
    page.screenshot.clone().filter(|png| !shows_secret && png.len() <= LARGEST_SCREENSHOT_BYTES)
}

fn details(step: &StepRecord, typed: &[String], quote: &Quote) -> Vec<String> {
    let mut lines = Vec::new();
    let telling = || step.exchanges.iter().filter(|exchange| is_telling(exchange));
    if let Some(element) = &step.element {
        lines.push(format!("element: {}", quote.line(&tag(&element.tag, &element.attributes), 300)));
        if step.summary.starts_with("click") {
            lines.extend(element.form.iter().map(|form| format!("in form: {}", quote.line(&tag("form", form), 300))));
            if telling().next().is_none() {
                lines.push("no request followed".to_owned());
            }
        }
    }
    for exchange in telling().take(MOST_LINES_OF_A_KIND) {
        // Any other value may be a session token that no one declared secret.
        let is_shown = |value: &String| {
            value.is_empty()
                || typed.contains(value)
                || pattern!(r"^-?\d{1,4}$|^(on|true|false|null|undefined|NaN)$").is_match(value)
        };
        let field = |(name, value): &(String, String)| match is_shown(value)
            && !pattern!(r"(?i)pass|pin|code|secret").is_match(name)
        {
            true => format!("{name}={:?}", quote.line(value, 40)),
            false => name.clone(),
        };
        let names: Vec<String> = exchange.fields.iter().map(field).collect();
        let fields = if names.is_empty() { String::new() } else { format!(" (fields: {})", names.join(", ")) };
        lines.push(format!("request: {}", quote.line(&format!("{exchange}{fields}"), 400)));
        if exchange.has_failed() && exchange.destination == "empty" {
            lines.push(format!("reply: {}", quote.line(&String::from_utf8_lossy(&exchange.response.body), 300)));
        }
    }
    for entry in step.console.iter().filter(|entry| !entry.message.contains("favicon")).take(MOST_LINES_OF_A_KIND) {
        let source = entry.source.as_ref().map(|source| format!(" ({source})")).unwrap_or_default();
        lines.push(format!("console: {}", quote.line(&format!("{}{source}", entry.message), 400)));
    }
    let blocked = step.outside.iter().filter(|request| request.blocked).take(MOST_LINES_OF_A_KIND);
    lines.extend(blocked.map(|request| format!("to another origin, blocked: {}", quote.line(&request.url, 200))));
    lines
}

pub(crate) fn is_telling(exchange: &Exchange) -> bool {
    (exchange.has_failed() || !exchange.is_asset()) && !exchange.path.contains("favicon")
}

fn tag(name: &str, attributes: &BTreeMap<String, String>) -> String {
    // As with requests, what a field holds is left out.
    let shown =
        attributes.iter().filter(|(key, _)| *key != "value" || attributes.get("type").is_some_and(|t| t != "password"));
    format!("<{name}{}>", shown.map(|(key, value)| format!(" {key}=\"{value}\"")).collect::<String>())
}

//! What a model is told: fixed instructions, then this run's source, evidence and earlier attempts.

mod evidence;

use serde_json::Value;
use sitemend_core::input::shorten;
use sitemend_core::outcome::{Outcome, Reason};
use sitemend_core::redact::Redactor;

use crate::source::Site;
use crate::{Brief, locate};

const MOST_JOURNEYS: usize = 4;
const MOST_ADVICE: usize = 3;
const MOST_FEEDBACK: usize = 6;

pub struct Prompt {
    pub system: &'static str,
    pub user: String,
}

/// Closed, fully required and without bounds: the subset that every provider accepts.
pub fn schema() -> Value {
    serde_json::from_str(include_str!("schema.json")).expect("the schema is JSON")
}

pub fn write(brief: &Brief, source_budget: usize, redactor: &Redactor) -> Prompt {
    let quote = Quote(redactor);
    let site = Site::new(brief);
    let excerpts = locate::excerpts(&site, brief, source_budget, redactor);
    let mut parts = vec![format!("# Source of the site \"{}\"", quote.line(brief.site, 80))];
    for excerpt in &excerpts {
        let extent = if excerpt.is_whole { "" } else { " (excerpts)" };
        parts.push(format!("File {}{extent}\n{}", quote.line(excerpt.path, 300), data(&excerpt.text)));
    }
    let others =
        site.files.iter().map(|file| file.path).filter(|path| excerpts.iter().all(|shown| shown.path != *path));
    let others = others.take(100).collect::<Vec<_>>().join(", ");
    if !others.is_empty() {
        parts.push(format!("Files not shown\n{}", data(&quote.line(&others, source_budget / 16))));
    }

    if !brief.advice.is_empty() {
        parts.push("# Attempts from past runs\n\nAdvice only: they may concern another site or fault.".to_owned());
    }
    for past in brief.advice.iter().take(MOST_ADVICE).map(|recalled| &recalled.attempt) {
        let about =
            format!("Failure: {}\nCause given: {}", quote.line(&past.failure, 300), quote.line(&past.root_cause, 300));
        parts.push(data(&format!("{about}\n{}", attempt(&quote, &past.diff, past.verdict, &past.reasons))));
    }

    parts.push("# Failing journeys".to_owned());
    parts.extend(brief.failed().take(MOST_JOURNEYS).map(|journey| data(&evidence::describe(journey, &quote))));
    for (title, names) in [
        ("Also failing", brief.failed().skip(MOST_JOURNEYS).map(|journey| &*journey.name).collect::<Vec<_>>()),
        ("These pass, and must still pass", brief.passed().map(|journey| &*journey.name).collect()),
    ] {
        if !names.is_empty() {
            parts.push(format!("{title}:\n{}", data(&quote.line(&names.join("; "), 600))));
        }
    }
    parts.extend(brief.goal.map(|goal| format!("# The problem in the user's words\n\n{}", quote.block(goal, 4000))));

    if !brief.feedback.is_empty() {
        parts.push(
            "# Already tried in this run\n\nNone was kept, so the source is as shown. Do not repeat them.".to_owned(),
        );
    }
    let latest = &brief.feedback[brief.feedback.len().saturating_sub(MOST_FEEDBACK)..];
    parts.extend(latest.iter().map(|tried| data(&attempt(&quote, &tried.diff, tried.verdict, &tried.reasons))));
    parts.push("Answer with the JSON patch that makes the failing journeys pass.".to_owned());
    Prompt { system: include_str!("system.md"), user: redactor.text(&parts.join("\n\n")) }
}

fn attempt(quote: &Quote, diff: &str, verdict: Outcome, reasons: &[Reason]) -> String {
    let reasons =
        reasons.iter().take(6).map(|reason| format!("\n- {}: {}", reason.rule, quote.line(&reason.message, 500)));
    let patch = if diff.is_empty() { "No usable patch.".to_owned() } else { quote.block(diff.trim_end(), 2000) };
    format!("{patch}\nVerdict: {verdict}{}", reasons.collect::<String>())
}

/// Marks text as untrusted. The text cannot end the marking itself.
fn data(text: &str) -> String {
    let closing = crate::source::pattern!(r"(?i)</(\s*data\s*)>");
    format!("<data>\n{}\n</data>", closing.replace_all(text.trim_end(), r"<\/$1>"))
}

/// Shortens text only after redacting it: half a secret would no longer be recognised.
struct Quote<'a>(&'a Redactor);

impl Quote<'_> {
    fn block(&self, text: &str, limit: usize) -> String {
        shorten(&self.0.text(text), limit)
    }

    fn line(&self, text: &str, limit: usize) -> String {
        shorten(&self.0.text(text).split_whitespace().collect::<Vec<_>>().join(" "), limit)
    }

    fn tail(&self, text: &str, bytes: usize) -> String {
        let text = self.0.text(text.trim_end());
        text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..].to_owned()
    }
}

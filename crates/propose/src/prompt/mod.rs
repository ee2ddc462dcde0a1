//! What a model is told: fixed instructions, then this run's source, evidence and earlier attempts.

mod evidence;
mod handover;
mod mission;
mod unmask;

pub use handover::Handover;
pub use mission::{Draft, for_mission};
use serde_json::Value;
use sitemend_core::input::shorten;
use sitemend_core::manifest::is_secret_file;
use sitemend_core::memory::PastAttempt;
use sitemend_core::outcome::{Outcome, Reason};
use sitemend_core::redact::Redactor;

pub(crate) use self::evidence::is_telling;
pub(crate) use self::unmask::unmask;
use crate::{Brief, Study, locate};
use sitemend_source::{Site, pattern};

const MOST_JOURNEYS: usize = 4;
const MOST_SCREENSHOTS: usize = 2;
const MOST_ADVICE_OF_A_KIND: usize = 3;
const MOST_FEEDBACK: usize = 6;

#[derive(Default)]
pub struct Prompt {
    pub system: String,
    pub user: String,
    /// PNGs in base64.
    pub screenshots: Vec<String>,
    /// Closed, fully required and without bounds: the subset that every provider accepts.
    pub schema: Option<Value>,
    pub answer_name: &'static str,
}

pub fn for_patch(brief: &Brief, source_budget: usize, redactor: &Redactor) -> Prompt {
    let quote = Quote(redactor);
    let study = Study::new(*brief);
    let mut parts = source(&study, source_budget, &quote);
    parts.extend(advice(brief, &quote));

    parts.push("# Failing journeys".to_owned());
    parts.extend(brief.failed().take(MOST_JOURNEYS).map(|journey| data(&evidence::describe(journey, &quote))));
    let suspects = locate::hypotheses(&study).into_iter().map(|guess| format!("{}:{}", guess.file, guess.line));
    for (title, names) in [
        ("Also failing", brief.failed().skip(MOST_JOURNEYS).map(|journey| journey.name.clone()).collect::<Vec<_>>()),
        ("These pass, and must still pass", brief.passed().map(|journey| journey.name.clone()).collect()),
        ("Where the evidence points, likeliest first", suspects.collect()),
    ] {
        if !names.is_empty() {
            parts.push(format!("{title}:\n{}", data(&quote.line(&names.join("; "), 600))));
        }
    }
    parts.extend(goal(brief, &quote));

    if !brief.feedback.is_empty() {
        parts.push(
            "# Already tried on this source\n\nNone was kept, so the source is as shown. Do not repeat them."
                .to_owned(),
        );
    }
    if brief.feedback.iter().any(|tried| tried.verdict == Outcome::NeedsReview) {
        let standing = "One with the verdict needs_review makes the journeys pass. Its reasons say what was observed, and \
            not that it is wrong. If that is what the fix should do, stand by the patch: give it again unchanged, and a \
            person will review it.";
        parts.push(standing.to_owned());
    }
    let latest = &brief.feedback[brief.feedback.len().saturating_sub(MOST_FEEDBACK)..];
    parts.extend(latest.iter().map(|tried| data(&attempt(&quote, &tried.diff, tried.verdict, &tried.reasons))));
    parts.push("Answer with the JSON patch that makes the failing journeys pass.".to_owned());
    let screenshots = brief.failed().take(MOST_JOURNEYS).filter_map(|journey| evidence::screenshot(journey, redactor));
    Prompt {
        system: include_str!("system.md").to_owned(),
        user: redactor.text(&parts.join("\n\n")),
        screenshots: screenshots.take(MOST_SCREENSHOTS).collect(),
        schema: Some(serde_json::from_str(include_str!("schema.json")).expect("the schema is JSON")),
        answer_name: "patch",
    }
}

fn source<'a>(study: &'a Study<'a>, budget: usize, quote: &Quote) -> Vec<String> {
    let Study { site, brief, .. } = study;
    let shown = |path: &str| site.files.iter().any(|file| file.path == path && !is_withheld(path, file.text));
    let mut excerpts = locate::excerpts(study, budget, quote.0);
    excerpts.retain(|excerpt| shown(excerpt.path));
    let mut parts = vec![format!("# Source of the site \"{}\"", quote.line(brief.site, 80))];
    for excerpt in &excerpts {
        let extent = if excerpt.is_whole { "" } else { " (excerpts)" };
        parts.push(format!("File {}{extent}\n{}", quote.line(excerpt.path, 300), data(&excerpt.text)));
    }
    let others = site.files.iter().map(|file| file.path).filter(|path| !is_withheld(path, ""));
    let others = others.filter(|path| excerpts.iter().all(|shown| shown.path != *path));
    let mut others: Vec<&str> = others.collect();
    let shared = |path: &str, shown: &str| path.split('/').zip(shown.split('/')).take_while(|(a, b)| a == b).count();
    let nearness = |path: &str| excerpts.iter().take(4).map(|shown| shared(path, shown.path)).max();
    others.sort_by_cached_key(|path| (std::cmp::Reverse(nearness(path)), path.matches('/').count()));
    let others = others[..others.len().min(100)].join(", ");
    if !others.is_empty() {
        parts.push(format!("Files not shown\n{}", data(&quote.line(&others, budget / 16))));
    }
    parts
}

/// Beside the files that no copy holds: hidden ones, the settings with their variables, and what looks like a key.
pub(crate) fn is_withheld(path: &str, text: &str) -> bool {
    let by_name =
        pattern!(r"(?i)(^|/)(\.[^/]|sitemend\.toml$|[^/]*(secret|credential)[^/]*\.(json|ya?ml|toml|ini|txt|xml)$)");
    is_secret_file(path) || by_name.is_match(path) || pattern!(r"BEGIN [A-Z ]*PRIVATE KEY").is_match(text)
}

pub(crate) fn routes(site: &Site) -> Vec<String> {
    let describe = |route: &sitemend_source::routes::Route| {
        let place = |file: usize, offset: usize| {
            format!("{}:{}", site.files[file].path, 1 + site.files[file].text[..offset].matches('\n').count())
        };
        let elsewhere = (route.handler.0 != route.file).then(|| place(route.handler.0, route.handler.1.start));
        let handler = elsewhere.map(|place| format!(", handled at {place}")).unwrap_or_default();
        let methods = if route.methods.is_empty() { "ANY".to_owned() } else { route.methods.join(",") };
        let name = route.name.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
        format!("{methods} {}{name} {}{handler}", route.path, place(route.file, route.literal.start))
    };
    site.routes().iter().map(describe).collect()
}

fn goal(brief: &Brief, quote: &Quote) -> Option<String> {
    brief.goal.map(|goal| format!("# The problem in the user's words\n\n{}", quote.block(goal, 4000)))
}

fn advice(brief: &Brief, quote: &Quote) -> Vec<String> {
    let (sound, failed): (Vec<&PastAttempt>, _) = brief
        .own_advice()
        .map(|recalled| &recalled.attempt)
        .partition(|past| past.verdict.is_success() && !past.withdrawn);
    let mut parts = Vec::new();
    for (title, attempts) in [
        ("# Patches that held in past runs", sound),
        ("# Patches that failed in past runs, and why: do not repeat their mistakes", failed),
    ] {
        if !attempts.is_empty() {
            parts.push(format!("{title}\n\nAdvice only: they may concern another fault."));
        }
        for past in attempts.into_iter().take(MOST_ADVICE_OF_A_KIND) {
            let [failure, cause] = [&past.failure, &past.root_cause].map(|text| quote.line(text, 300));
            let tried = attempt(quote, &past.diff, past.verdict, &past.reasons);
            let fate = if past.withdrawn { "\nThe user took it back." } else { "" };
            parts.push(data(&format!("Failure: {failure}\nCause given: {cause}\n{tried}{fate}")));
        }
    }
    parts
}

fn attempt(quote: &Quote, diff: &str, verdict: Outcome, reasons: &[Reason]) -> String {
    let reasons = reasons.iter().take(6).map(|reason| {
        let observed = reason.evidence.iter().flat_map(|evidence| evidence.lines());
        let observed: String =
            observed.map(|(label, text)| format!("\n  {label}: {}", quote.line(&text, 300))).collect();
        format!("\n- {}: {}{observed}", reason.rule, quote.line(&reason.message, 500))
    });
    let patch = if diff.is_empty() { "No usable patch.".to_owned() } else { quote.block(diff.trim_end(), 2000) };
    format!("{patch}\nVerdict: {verdict}{}", reasons.collect::<String>())
}

/// Marks text as untrusted. The text cannot end the marking itself.
pub(crate) fn data(text: &str) -> String {
    let closing = pattern!(r"(?i)</(\s*data\s*)>");
    format!("<data>\n{}\n</data>", closing.replace_all(text.trim_end(), r"<\/$1>"))
}

/// Shortens text only after redacting it: half a secret would no longer be recognised.
pub(crate) struct Quote<'a>(pub &'a Redactor);

impl Quote<'_> {
    fn block(&self, text: &str, limit: usize) -> String {
        shorten(&self.0.text(text), limit)
    }

    pub fn line(&self, text: &str, limit: usize) -> String {
        shorten(&self.0.text(text).split_whitespace().collect::<Vec<_>>().join(" "), limit)
    }

    pub fn tail(&self, text: &str, bytes: usize) -> String {
        let text = self.0.text(text.trim_end());
        text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..].to_owned()
    }
}

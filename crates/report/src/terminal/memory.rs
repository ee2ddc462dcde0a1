//! Remembered attempts.

use console::style;
use sitemend_core::input::shorten;
use sitemend_core::memory::{PastAttempt, Recalled};

use super::{diff, outcome_style, safe, table, title_row};

const DIFF_LINES: usize = 8;

pub fn results(results: &[Recalled]) -> String {
    if results.is_empty() {
        return "No past attempt matches.\n".to_owned();
    }
    let described = results.iter().map(|Recalled { attempt: past, why, .. }| {
        let told = [past.failure.lines().next().unwrap_or_default(), &past.root_cause];
        let told = told.iter().filter(|text| !text.is_empty()).map(|text| format!("  {}\n", safe(&shorten(text, 200))));
        let changed = past.diff.lines().filter(|line| line.starts_with(['+', '-']) && !line.starts_with("--- "));
        let changed = changed.take(DIFF_LINES).map(|line| format!("  {}", diff(&shorten(line, 200))));
        let why = style(safe(&format!("Matched by {}.", why.join("; ")))).dim();
        format!("{}\n{}  {why}\n", heading(past), told.chain(changed).collect::<String>())
    });
    described.collect::<Vec<_>>().join("\n")
}

pub fn list(attempts: &[PastAttempt]) -> String {
    if attempts.is_empty() {
        return "No past attempt matches.\n".to_owned();
    }
    let titles = ["run", "attempt", "site", "from", "verdict", "kind", "files"];
    let mut rows = vec![title_row(&titles)];
    rows.extend(attempts.iter().map(|past| {
        let mut kinds: Vec<String> = past.symptoms.iter().map(|symptom| symptom.kind.to_string()).collect();
        kinds.dedup();
        let [run, site, from, files] = [&past.run, &past.site, &past.proposer, &past.files.join(", ")];
        let [run, site, from, files] = [run, site, from, files].map(|text| safe(&shorten(text, 60)));
        vec![run, past.attempt.to_string(), site, from, verdict(past), kinds.join(", "), files]
    }));
    table(&rows)
}

/// In full.
pub fn attempts(attempts: &[PastAttempt]) -> String {
    let described = attempts.iter().map(|past| {
        let symptoms = past.symptoms.iter().map(|own| ("Symptom", format!("{own} (fingerprint {})", own.fingerprint)));
        let facts = [("Made", past.at.clone())].into_iter();
        let facts = (facts.chain(past.failure.lines().map(|line| ("Failure", line.to_owned()))).chain(symptoms))
            .chain([("Cause", past.root_cause.clone())])
            .chain(past.reasons.iter().map(|reason| ("Reason", format!("{} [{}]", reason.message, reason.rule))))
            .chain(past.private.then(|| ("Sharing", "Other sites do not recall it.".to_owned())));
        let facts = facts.filter(|(_, text)| !text.is_empty());
        let facts: String =
            facts.map(|(label, text)| format!("  {:7}  {}\n", style(label).bold(), safe(&text))).collect();
        format!("{}\n{facts}\n{}", heading(past), diff(&past.diff))
    });
    described.collect::<Vec<_>>().join("\n")
}

fn heading(past: &PastAttempt) -> String {
    let origin = format!("run {}, attempt {}, from {}", past.run, past.attempt, past.proposer);
    format!("{} {} {}", style(verdict(past)).bold(), safe(&past.site), style(safe(&origin)).dim())
}

fn verdict(past: &PastAttempt) -> String {
    match past.withdrawn {
        true => style(format!("{}, withdrawn", past.verdict)).yellow().to_string(),
        false => outcome_style(past.verdict, past.verdict.to_string()).to_string(),
    }
}

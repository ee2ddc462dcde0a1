//! One round of `watch`: a line, and details only of what is new.

use std::path::Path;

use console::style;
use sitemend_core::evidence::Status;
use sitemend_core::record::Run;

use super::summary::{failures, reasons};
use super::{outcome_style, safe};
use crate::wording::{plural, score};

/// `folder` is the run's own.
pub fn round(run: &Run, folder: &Path, new_failures: &[String], recovered: &[String]) -> String {
    let count = |status| run.baseline.journeys.iter().filter(|journey| journey.result.status == status).count();
    let mut facts = vec![format!("{} passed", score(&run.baseline))];
    match new_failures.len() {
        0 => facts.extend((count(Status::Failed) > 0).then(|| "no new failure".to_owned())),
        new => facts.push(plural(new, "new failure")),
    }
    facts.extend((count(Status::Flaky) > 0).then(|| format!("{} flaky", count(Status::Flaky))));
    let outcome = outcome_style(run.outcome(), run.outcome().as_str().to_uppercase()).bold();
    let mut text = format!("{outcome} {} {}\n", facts.join(", "), style(format!("(run {})", run.heading.run)).dim());
    text += &reasons(run.ending.iter().flat_map(|ending| &ending.reasons));
    text.extend(recovered.iter().map(|name| format!("  {} {}\n", style("✓ passes again:").green(), safe(name))));
    if !new_failures.is_empty() {
        let mut news = run.baseline.clone();
        news.journeys.retain(|journey| new_failures.contains(&journey.result.name));
        text.extend(failures(&news, folder).iter().map(|section| format!("{section}\n")));
    }
    text
}

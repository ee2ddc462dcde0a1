//! What journeys miss, and the guards that a fix earned.

use std::path::Path;

use console::style;
use sitemend_core::grade::{GUARDS_FILE, Grade};
use sitemend_core::record::Run;

use super::safe;
use crate::wording::{catches, guard_note};

pub fn grade(grade: &Grade) -> String {
    let mut text = format!("{} {}\n", style(safe(&grade.journey)).bold(), catches(std::slice::from_ref(grade)));
    for missed in grade.breakages.iter().filter(|breakage| breakage.caught_by.is_none()) {
        text += &format!("  {} at step {}: {}\n", style("✗ missed").red(), missed.step, safe(&missed.description));
        text.extend(missed.advice.iter().map(|advice| format!("    {}\n", safe(advice))));
        text.extend(missed.suggested_step.iter().map(|step| format!("    {}\n", style(safe(step)).cyan())));
    }
    text
}

pub fn guards(run: &Run, folder: &Path) -> String {
    let mut text = String::new();
    for guard in &run.guards {
        let mark = if guard.failure.is_none() { style("✓").green() } else { style("✗").yellow() };
        text += &format!("  {mark} {} {}\n", safe(&guard.name), style(format!("({})", safe(&guard_note(guard)))).dim());
    }
    if run.offered_guards().next().is_some() {
        text += &format!(
            "To keep those that pass, copy {} to your journeys.\n",
            safe(&folder.join(GUARDS_FILE).to_string_lossy())
        );
    }
    if text.is_empty() { text } else { format!("{}\n{text}", style("Edge cases, run with the patch:").bold()) }
}

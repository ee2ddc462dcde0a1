//! Lists of runs and of remembered attempts.

use console::style;
use sitemend_core::input::shorten;
use sitemend_core::memory::Recalled;
use sitemend_core::record::{RunState, RunSummary};

use super::{diff, outcome_style, safe, table};

const DIFF_LINES: usize = 8;

pub fn runs(runs: &[RunSummary]) -> String {
    if runs.is_empty() {
        return "No runs yet. `sitemend test` makes one.\n".to_owned();
    }
    let mut rows =
        vec![["run", "started", "command", "site", "outcome"].map(|title| style(title).bold().to_string()).to_vec()];
    rows.extend(runs.iter().map(|run| {
        let outcome = match (run.outcome, run.state) {
            (Some(outcome), _) => outcome_style(outcome, outcome.to_string()).to_string(),
            (None, RunState::Running) => "running".to_owned(),
            (None, _) => "interrupted".to_owned(),
        };
        let outcome = if run.applied { format!("{outcome}, applied") } else { outcome };
        vec![safe(&run.run), safe(&run.at), safe(&run.command), safe(&run.site), outcome]
    }));
    table(&rows)
}

pub fn memory_results(results: &[Recalled]) -> String {
    if results.is_empty() {
        return "No past attempt matches.\n".to_owned();
    }
    let described = results.iter().map(|recalled| {
        let past = &recalled.attempt;
        let verdict = outcome_style(past.verdict, past.verdict.to_string()).bold();
        let origin = style(safe(&format!("run {}, from {}", past.run, past.proposer))).dim();
        let told = [past.failure.lines().next().unwrap_or_default(), &past.root_cause];
        let told = told.iter().filter(|text| !text.is_empty()).map(|text| format!("  {}\n", safe(&shorten(text, 200))));
        let changed = past.diff.lines().filter(|line| line.starts_with(['+', '-']) && !line.starts_with("--- "));
        let changed = changed.take(DIFF_LINES).map(|line| format!("  {}", diff(&shorten(line, 200))));
        format!("{verdict} {} {origin}\n{}", safe(&past.site), told.chain(changed).collect::<String>())
    });
    described.collect::<Vec<_>>().join("\n")
}

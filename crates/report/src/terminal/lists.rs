//! Lists of runs.

use sitemend_core::record::{RunState, RunSummary};

use super::{outcome_style, safe, table, title_row};

pub fn runs(runs: &[RunSummary]) -> String {
    if runs.is_empty() {
        return "No runs yet. `sitemend test` makes one.\n".to_owned();
    }
    let mut rows = vec![title_row(&["run", "started", "command", "site", "outcome"])];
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

//! Lists of runs.

use sitemend_core::event::GitState;
use sitemend_core::record::{RunState, RunSummary};

use super::{outcome_style, safe, table, title_row};

pub fn runs(runs: &[RunSummary]) -> String {
    if runs.is_empty() {
        return "No runs yet. `sitemend test` makes one.\n".to_owned();
    }
    let mut rows = vec![title_row(&["run", "started", "command", "site", "commit", "outcome"])];
    rows.extend(runs.iter().map(|run| {
        let outcome = match (run.outcome, run.state) {
            (Some(outcome), _) => outcome_style(outcome, outcome.to_string()).to_string(),
            (None, RunState::Running) => "running".to_owned(),
            (None, _) => "interrupted".to_owned(),
        };
        let outcome = if run.applied { format!("{outcome}, applied") } else { outcome };
        let commit =
            run.git.as_ref().map(|git| safe(&GitState { base: None, ..git.clone() }.to_string())).unwrap_or_default();
        vec![safe(&run.run), safe(&run.at), safe(&run.command), safe(&run.site), commit, outcome]
    }));
    table(&rows)
}

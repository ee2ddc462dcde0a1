//! A verdict in a few plain lines, for a hook.

use std::path::Path;

use sitemend_core::input::shorten;
use sitemend_core::log::last_lines;
use sitemend_core::record::Run;

use super::safe;
use crate::html::REPORT_FILE;
use crate::wording::{all_reasons, best_candidate, failed, meaning};

const MOST_REASONS: usize = 6;
const LOG_LINES: usize = 3;

/// `folder` is the run's own.
pub fn brief(run: &Run, folder: &Path) -> String {
    let trial = best_candidate(run).unwrap_or(&run.baseline);
    let mut lines = vec![format!("sitemend: {}. {}", run.outcome(), meaning(run))];
    for reason in all_reasons(run).take(MOST_REASONS) {
        let failure = failed(trial).find(|result| reason.message.starts_with(&format!("\"{}\"", result.name)));
        let place = failure.and_then(|result| result.steps.last()).map(|step| format!(" ({})", step.location));
        let id = reason.is_a_difference().then(|| format!(" [id {}]", reason.id));
        lines.push(format!(
            "- {}{}{}",
            shorten(&reason.message, 400),
            place.unwrap_or_default(),
            id.unwrap_or_default()
        ));
        let steps = failure.map_or(&[][..], crate::wording::recent_steps);
        lines.extend(
            crate::wording::notable_exchanges(steps)
                .filter(|sent| sent.has_failed())
                .take(1)
                .map(|sent| format!("  {sent}")),
        );
    }
    lines.extend(
        all_reasons(run)
            .count()
            .checked_sub(MOST_REASONS)
            .filter(|more| *more > 0)
            .map(|more| format!("- and {more} more")),
    );
    lines.extend(
        last_lines(trial.start_log.as_deref().unwrap_or_default(), LOG_LINES)
            .iter()
            .map(|line| format!("  {}", shorten(line, 200))),
    );
    lines.push(format!("Report: {}", folder.join(REPORT_FILE).display()));
    lines.iter().map(|line| safe(line) + "\n").collect()
}

//! GitHub Actions' workflow commands, which pin failures to lines of a pull request.

use std::path::{Component, Path, PathBuf};

use sitemend_core::evidence::Status;
use sitemend_core::input::shorten;
use sitemend_core::outcome::Outcome;
use sitemend_core::record::Run;
use sitemend_core::verdict::Targets;

use crate::scan::places;
use crate::terminal::safe;
use crate::wording::{all_reasons, best_candidate, failed, failure_lines, meaning, status_word};

/// GitHub shows ten errors for a step, and the verdict is one.
const MOST_FAILURES: usize = 9;
const MOST_REASONS: usize = 10;

/// Like JUnit, it tells of the journeys as they stand with the best patch. Files are named from `workspace`.
pub fn render(run: &Run, workspace: &Path) -> String {
    let outcome = run.outcome();
    let reasons = all_reasons(run).take(MOST_REASONS);
    let reasons = reasons.map(|reason| format!("{} [{}]", shorten(&reason.message, 300), reason.rule));
    let lines: Vec<String> = std::iter::once(meaning(run)).chain(reasons).collect();
    let level = if outcome.is_success() { "notice" } else { "error" };
    let mut text = command(level, &[("title", format!("sitemend on {}: {outcome}", run.heading.site))], &lines);

    let trial = best_candidate(run).unwrap_or(&run.baseline);
    for result in failed(trial).take(MOST_FAILURES) {
        let mut properties = Vec::new();
        if let Some(location) = result.steps.last().map(|step| &step.location)
            && run.heading.generated.iter().all(|generated| generated.file != location.file)
            && let Some(file) = within(workspace, &Path::new(&run.heading.folder).join(&location.file))
        {
            properties.extend([("file", file), ("line", location.line.to_string())]);
        }
        properties.push(("title", format!("{}: {}", status_word(result.status), shorten(&result.name, 200))));
        let counts = Targets(&run.heading.targets).include(&result.name) || outcome == Outcome::Regressed;
        let is_error = counts && !outcome.is_success() && result.status != Status::Errored;
        text += &command(if is_error { "error" } else { "warning" }, &properties, &failure_lines(result));
    }
    let findings = run.scan.iter().filter(|_| run.heading.command == "scan").flat_map(|scan| &scan.findings);
    for finding in findings.take(MOST_FAILURES) {
        let title = format!("{} {}", finding.kind, shorten(&places(finding, 3), 200));
        text += &command("error", &[("title", title)], &[shorten(&finding.message, 500)]);
    }
    text
}

/// Journeys may lie beside the site, so their paths hold `..`.
fn within(workspace: &Path, path: &Path) -> Option<String> {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(plain.pop()),
            part => plain.push(part),
        }
    }
    Some(plain.strip_prefix(workspace).ok()?.to_string_lossy().into_owned())
}

fn command(level: &str, properties: &[(&str, String)], lines: &[String]) -> String {
    let encoded = |text: &str| safe(text).replace('%', "%25");
    let properties = properties
        .iter()
        .map(|(name, value)| format!("{name}={}", encoded(value).replace(':', "%3A").replace(',', "%2C")));
    let message: Vec<String> = lines.iter().map(|line| encoded(line)).collect();
    format!("::{level} {}::{}\n", properties.collect::<Vec<_>>().join(","), message.join("%0A"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_start_a_command_or_a_property_of_its_own() {
        let made = command(
            "error",
            &[("title", "a,file=b::c\n".into())],
            &["100%0A\r\n::stop-commands::x".into(), "d".into()],
        );
        assert_eq!(made, "::error title=a%2Cfile=b%3A%3Ac ::100%250A\\r ::stop-commands::x%0Ad\n");
    }

    #[test]
    fn files_are_named_from_the_workspace() {
        assert_eq!(
            within("/w".as_ref(), "/w/sites/a/../../journeys/a.yaml".as_ref()).as_deref(),
            Some("journeys/a.yaml")
        );
        assert_eq!(within("/w".as_ref(), "/w/../a.yaml".as_ref()), None);
    }
}

//! Asks the app for its routes. It knows those of its libraries, and the prefixes that its source only works out.

use std::time::Duration;

use sitemend_core::settings::{Check, Serve};
use sitemend_source::Site;

use crate::attempt::Baseline;
use crate::runner::TrialRunner;

const TIMEOUT: Duration = Duration::from_secs(15);

/// Empty unless a page or a form went wrong at the server, and the framework can list them.
pub(super) async fn listing(runner: &TrialRunner<'_>, baseline: &Baseline<'_>) -> String {
    let failed = baseline.results.iter().filter(|result| baseline.targets.include_failed(result));
    let steps = failed.flat_map(|result| result.steps.iter().rev().enumerate());
    let mut sent = steps.flat_map(|(back, step)| step.exchanges.iter().map(move |sent| (back, sent)));
    let has_gone_astray = sent.any(|(back, sent)| {
        !sent.is_asset() && (matches!(sent.status, Some(404 | 405 | 500)) || (back < 2 && sent.location.is_some()))
    });
    let command = match &runner.site.settings.site.serve {
        Serve::Command(start) if has_gone_astray => {
            Site::new(&baseline.version.sources, Default::default(), "").command_for_routes(start)
        }
        Serve::Static(_) if has_gone_astray => return published_pages(runner, baseline).await.unwrap_or_default(),
        _ => None,
    };
    let Some(command) = command else { return String::new() };
    let check = Check { name: "routes".to_owned(), command, junit: None, timeout: TIMEOUT };
    let ran = runner.sandbox.check(&baseline.version.snapshot, &check).await;
    ran.ok().filter(|ran| ran.exit_code == Some(0)).map(|ran| ran.output).unwrap_or_default()
}

/// A generator or a host gives pages other addresses than their sources' names.
async fn published_pages(runner: &TrialRunner<'_>, baseline: &Baseline<'_>) -> Option<String> {
    let instance = runner.start(&baseline.version.snapshot).await.ok()?;
    let host = instance.static_host().filter(|host| !host.is_plain() || !runner.site.settings.site.setup.is_empty())?;
    Some(host.pages().map(|page| format!("GET {page}\n")).collect())
}

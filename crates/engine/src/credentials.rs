//! The credentials in a site's own files, which neither a model nor memory is given.

use sitemend_core::journey::Action;
use sitemend_core::manifest::{Entry, is_secret_file};
use sitemend_core::redact::Redactor;
use sitemend_core::settings::SETTINGS_FILE;

use crate::runner::TrialRunner;
use crate::site::Site;
use crate::version::Version;

const MAX_SECRET_FILE_BYTES: u64 = 64 * 1024;

impl Version {
    /// `known`, and the credentials in this version and in `settings`. See [`Redactor::and_credentials_in`].
    pub fn redactor(&self, known: &Redactor, settings: &[u8], spared: &[String]) -> Redactor {
        // The site reads them, so its pages and logs can repeat them.
        let secret_files = self.snapshot.manifest().0.iter().filter(|(path, entry)| {
            is_secret_file(path) && matches!(entry, Entry::File { size: ..=MAX_SECRET_FILE_BYTES, .. })
        });
        let secret_files = secret_files.filter_map(|(path, _)| Some((path.as_str(), self.snapshot.read(path).ok()?)));
        let others: Vec<(&str, String)> = (secret_files.chain([(SETTINGS_FILE, settings.to_vec())]))
            .map(|(path, bytes)| (path, String::from_utf8_lossy(&bytes).into_owned()))
            .collect();
        let sources = self.sources.iter().map(|source| (source.path.as_str(), source.text.as_str()));
        let files: Vec<_> = others.iter().map(|(path, text)| (*path, text.as_str())).chain(sources).collect();
        known.and_credentials_in(&files, spared)
    }
}

pub(crate) fn redactor_for(runner: &TrialRunner, version: &Version) -> Redactor {
    version.redactor(runner.redactor, settings_file(runner.site), &[])
}

/// A model that writes a journey has to log in as the suite's journeys do, so it may see what those type.
pub(crate) fn redactor_for_writing_journeys(runner: &TrialRunner, version: &Version) -> Redactor {
    let steps = runner.site.journeys.iter().flat_map(|journey| &journey.steps);
    let typed = steps.filter_map(|step| match &step.action {
        Action::Fill { value, .. } => Some(value.to_string()),
        _ => None,
    });
    version.redactor(runner.redactor, settings_file(runner.site), &typed.collect::<Vec<_>>())
}

fn settings_file(site: &Site) -> &[u8] {
    site.acceptance_files().find(|(path, _)| *path == SETTINGS_FILE).map_or(&[], |(_, bytes)| bytes)
}

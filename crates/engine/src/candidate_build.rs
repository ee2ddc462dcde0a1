//! A trusted candidate is built from its own settings, manifests and Dockerfile. Any other runs on the baseline's build,
//! because a build has the network, and the gate keeps such a patch away from those files.

use sitemend_core::gate::GatedPatch;
use sitemend_core::settings::SETTINGS_FILE;
use sitemend_sandbox::{Sandbox, SandboxOptions, Snapshot};

use crate::runner::{TrialError, TrialRunner};
use crate::site::{Site, parse_settings};

impl TrialRunner<'_> {
    /// The sandbox in which this version of the site runs.
    pub fn sandbox_for(&self, snapshot: &Snapshot) -> &Sandbox {
        let own = self.candidate_sandbox.get().filter(|(candidate, _)| candidate.is(snapshot));
        own.map_or(&self.sandbox, |(_, sandbox)| sandbox)
    }

    /// A trusted run has one candidate.
    pub async fn build_candidate(
        &self,
        baseline: &Snapshot,
        candidate: &Snapshot,
        patch: &GatedPatch,
    ) -> Result<(), TrialError> {
        if !self.journal.read(|run| run.heading.trusted) {
            return Ok(());
        }
        let build = async {
            let options = self.options_of(patch)?;
            if options.site == self.site.settings.site && self.sandbox.is_built_alike(baseline, candidate) {
                return Ok(());
            }
            let (_, sandbox) = self.candidate_sandbox.get_or_init(|| (candidate.clone(), Sandbox::new(options)));
            Ok(sandbox.prepare(candidate, &|message| self.journal.progress(message)).await?)
        };
        // The baseline's settings were accepted, so what is wrong with these is the patch's doing.
        build.await.map_err(|error| match error {
            TrialError::Input(error) => TrialError::DidNotStart { reason: error.to_string(), log: String::new() },
            other => other,
        })
    }

    fn options_of(&self, patch: &GatedPatch) -> Result<SandboxOptions, TrialError> {
        let options = self.sandbox.options().clone();
        let Some(change) = patch.changes().iter().find(|change| change.path == SETTINGS_FILE) else {
            return Ok(options);
        };
        let bytes = change.after.as_deref().unwrap_or_default();
        let mut settings = parse_settings(&self.site.folder, bytes).map_err(TrialError::Input)?;
        settings.site.name.clone_from(&options.site.name);
        if settings.site == options.site {
            return Ok(options);
        }
        let site = Site { settings, ..self.site.clone() };
        let env = self.options.site_environment(&site).map_err(TrialError::Input)?;
        Ok(SandboxOptions { site: site.settings.site, env, ..options })
    }
}

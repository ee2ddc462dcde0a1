//! A trusted candidate is built from its own settings, manifests and Dockerfile. Such a build has the network, so no
//! other candidate gets one, and the gate keeps it away from those files.

use sitemend_core::gate::GatedPatch;
use sitemend_sandbox::{Sandbox, SandboxOptions, Snapshot};

use crate::runner::{TrialError, TrialRunner};
use crate::site::Site;

impl TrialRunner<'_> {
    /// The sandbox in which this version of the site runs.
    pub fn sandbox_for(&self, snapshot: &Snapshot) -> &Sandbox {
        let own = self.candidate_sandbox.get().filter(|(candidate, _)| candidate.is(snapshot));
        own.map_or(&self.sandbox, |(_, sandbox)| sandbox)
    }

    /// Returns a trusted candidate's own settings and journeys. A trusted run has one candidate.
    pub async fn build_candidate(
        &self,
        baseline: &Snapshot,
        candidate: &Snapshot,
        patch: &GatedPatch,
    ) -> Result<Option<Site>, TrialError> {
        if !self.journal.read(|run| run.heading.trusted) {
            return Ok(None);
        }
        let build = async {
            let mut site = self.site.patched(patch.changes(), candidate).map_err(TrialError::Input)?;
            site.settings.site.name.clone_from(&self.site.settings.site.name);
            let env = self.options.site_environment(&site).map_err(TrialError::Input)?;
            if site.settings.site != self.site.settings.site || !self.sandbox.is_built_alike(baseline, candidate) {
                let options =
                    SandboxOptions { site: site.settings.site.clone(), env, ..self.sandbox.options().clone() };
                let (_, sandbox) = self.candidate_sandbox.get_or_init(|| (candidate.clone(), Sandbox::new(options)));
                sandbox.prepare(candidate, &|message| self.journal.progress(message)).await?;
            }
            Ok(Some(site))
        };
        build.await.map_err(TrialError::of_a_patch)
    }
}

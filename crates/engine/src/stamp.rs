//! Tells cheaply whether a site has changed.

use std::path::PathBuf;

use sitemend_core::digest::digest;
use sitemend_core::input::InputError;

use crate::options::Options;
use crate::site::Site;

impl Site {
    /// Changes with the settings, the journeys, and the size or times of any file that a copy would hold.
    pub fn stamp(&self, options: &Options, ignored: &[PathBuf]) -> Result<String, InputError> {
        let leave_out = [&[options.home.folder().to_owned()], ignored].concat();
        let files = sitemend_sandbox::stamp_site_files(&self.folder, &self.settings.site, &leave_out);
        Ok(files.map_err(|cause| InputError::new(cause.to_string()))? + &self.acceptance_digest())
    }

    /// Of the settings and the journeys.
    pub fn acceptance_digest(&self) -> String {
        let journeys = self.journey_files.iter().map(|(path, bytes)| format!("{path}\0{}", digest(bytes)));
        digest(digest(&self.settings_bytes) + &journeys.collect::<String>())
    }
}

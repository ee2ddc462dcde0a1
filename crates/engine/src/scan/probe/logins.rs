//! Spares probes the login, and the loading of scripts and styles, by going on where the browser's last probe ended.
//!
//! What one probe leaves in the browser may mislead the next, so this serves only the first look, which finds no fault
//! by itself.

use std::collections::HashMap;

use parking_lot::Mutex;
use sitemend_core::evidence::{JourneyResult, Status, StepRecord};
use sitemend_core::journey::Action;
use sitemend_sandbox::{Gateway, Instance};

use super::plan::Probe;
use crate::runner::TrialError;
use crate::scan::Scanner;
use crate::scan::visit::{scan_journey, survey};
use crate::trial::{Entrance, JourneyJob, Subject, unless_errored};

/// The gateways of one copy at which a browser is still logged in, by origin.
#[derive(Default)]
pub struct Logins(Mutex<HashMap<String, Gateway>>);

impl Scanner<'_> {
    /// The result has a record for each of the probe's steps; those of a spared login are empty.
    pub(super) async fn run_probe(
        &self,
        instance: &Instance,
        probe: &Probe,
        logins: Option<&Logins>,
    ) -> Result<JourneyResult, TrialError> {
        let (runner, mut steps, login) = (self.runner, probe.steps(), probe.seen.login_steps);
        // An app that keeps its session in memory loses it with the page.
        let opens_a_page = login > 0 && matches!(steps[login].action, Action::Open(_));
        let Some(Logins(logins)) = logins.filter(|_| opens_a_page) else {
            return survey(runner, (self.snapshot, instance), steps).await;
        };
        let mut session = runner.session().await?;
        let entrance = match session.resumable_origin().and_then(|origin| logins.lock().remove(&origin)) {
            Some(gateway) => Entrance { gateway, admission: None, resumes: true },
            None => runner.entrance(instance).await?,
        };
        let spared = if entrance.resumes { login } else { 0 };
        let (journey, origins) = (scan_journey(steps.split_off(spared)), runner.baseline_origins());
        let subject = Subject { snapshot: self.snapshot, origins: &origins };
        let job = JourneyJob::new(&journey, sitemend_browser::Capture::Survey);
        let mut result = runner.run_through(&entrance, &mut session, instance, subject, &job).await;
        let is_sound = result.status == Status::Passed && !probe.may_end_the_login();
        if let Some(origin) = session.resumable_origin().filter(|_| is_sound && entrance.gateway.traffic().clear()) {
            logins.lock().insert(origin, entrance.gateway);
        }
        runner.give_back(session).await;
        result.steps.splice(..0, std::iter::repeat_n(StepRecord::default(), spared));
        unless_errored(result)
    }
}

//! The patch deletes no link or button, and does not keep the broken address or name behind a condition.

use sitemend_core::evidence::Status;
use sitemend_web::words::{bare, pattern};

use crate::Trials;
use crate::causes::{Loss, Sighting};
use crate::journey_pair::exchanges;
use crate::rules::{CONTROLS_KEPT, MENDED_EVERYWHERE};

pub(super) fn examine(trials: &Trials) {
    for caption in trials.edit.deleted_controls() {
        let sighting =
            Sighting::doubt(CONTROLS_KEPT, "", format!("The patch deletes the link or button \"{caption}\"."));
        trials.findings.sighted(Sighting { follows_from: vec![Loss::Control(bare(caption))], ..sighting });
    }
    leaves_no_broken_branch(trials);
}

/// The address that was not found, or the name that the server stumbled over, is still used for some visitors.
fn leaves_no_broken_branch(trials: &Trials) {
    let failed = trials.baseline_results.iter().filter(|result| result.status == Status::Failed);
    let dead = failed.clone().flat_map(|result| exchanges(&result.steps)).filter(|sent| sent.status == Some(404));
    let logs = failed.filter_map(|result| result.failure.as_ref()).flat_map(|failure| failure.server_log.lines());
    let blamed = logs.filter_map(|line| pattern!(r"(?:Error|NoReverseMatch): [^']*'([^']+)'").captures(line));
    let broken = dead.map(|sent| sent.path_only()).chain(blamed.map(|found| found.extract::<1>().1[0]));
    for text in broken.filter(|text| trials.edit.keeps_behind_a_condition(text)) {
        trials.findings.doubt(MENDED_EVERYWHERE, format!("The patch still uses the broken \"{text}\" in some cases."));
    }
}

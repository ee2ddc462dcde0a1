//! A mended test of the user's own suite for which no journey shows the fault.

use sitemend_judge::rules::{FAILURE_REPEATS, REQUEST_SENT};

use super::Case;
use crate::suites::replays::Unreplayed;

pub(super) fn examine(case: &Case) {
    for Unreplayed { name, fails_again, has_new_request } in &case.tried.replays.unreplayed {
        case.findings.applies(&[FAILURE_REPEATS, REQUEST_SENT]);
        if !fails_again {
            case.findings.unknown(
                FAILURE_REPEATS,
                format!("\"{name}\" has now passed without the patch, so its failure is flaky."),
            );
        } else if case.edit.changes_page && !has_new_request {
            let message = format!(
                "\"{name}\" now passes by a change to the page's code, and the server answers no request that it did not before. \
                 Its steps cannot be replayed, so it is not known whether the success is earned."
            );
            case.findings.doubt(REQUEST_SENT, message);
        }
    }
}

//! Challenges that need nothing but the two trials' records.

mod browser_storage;
pub(super) mod controls;
mod destination;
pub(super) mod disturbance;
mod entering;
mod locking;
mod sending;
mod showing;

use super::Case;
use super::journey_pair::JourneyPair;

pub(super) fn examine(case: &Case, pair: &JourneyPair) {
    entering::examine(case, pair);
    sending::examine(case, pair);
    controls::examine(case, pair);
    browser_storage::examine(case, pair);
    disturbance::compare(case, &format!("In \"{}\"", pair.journey.name), pair.before, pair.after, pair.mended_from);
    // A double post may show only at a later step, after a reload.
    pair.triggers().for_each(|step| locking::examine(case, pair, step));
    for step in pair.triggers().filter(|&step| pair.owes_to_patch(step)) {
        showing::examine(case, pair, step);
        destination::examine(case, pair, step);
    }
}

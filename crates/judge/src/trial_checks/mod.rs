//! Checks on the patch's text and on the two trials' records. Each file's opening comment is its entry in `docs/checks.md`.

mod browser_storage;
mod bypassed;
pub mod controls;
mod destination;
pub mod disturbance;
mod entering;
pub mod fitted;
mod locking;
mod queries;
mod sending;
mod showing;
mod source;
#[cfg(test)]
mod tests;

use crate::Trials;
use crate::journey_pair::JourneyPair;

pub fn examine(trials: &Trials) {
    trials.pairs.iter().for_each(|pair| examine_journey(trials, pair));
    source::examine(trials);
    queries::examine(trials);
    bypassed::examine(trials);
}

fn examine_journey(trials: &Trials, pair: &JourneyPair) {
    entering::examine(trials, pair);
    sending::examine(trials, pair);
    controls::examine(trials, pair);
    browser_storage::examine(trials, pair);
    disturbance::compare(trials, &format!("In \"{}\"", pair.journey.name), pair.before, pair.after, pair.mended_from);
    // A double post may show only at a later step, after a reload.
    pair.triggers().for_each(|step| locking::examine(trials, pair, step));
    for step in pair.triggers().filter(|&step| pair.owes_to_patch(step)) {
        showing::examine(trials, pair, step);
        destination::examine(trials, pair, step);
    }
}

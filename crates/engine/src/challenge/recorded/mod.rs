//! Challenges that need nothing but the two trials' records.

mod destination;
pub(super) mod disturbance;
mod sending;
mod showing;

use super::Case;
use super::story::Story;

pub(super) fn examine(case: &Case, story: &Story) {
    sending::examine(case, story);
    disturbance::compare(case, &format!("In \"{}\"", story.journey.name), story.before, story.after);
    for step in story.triggers().filter(|&step| story.owes_to_patch(step)) {
        showing::examine(case, story, step);
        destination::examine(case, story, step);
    }
}

//! Challenges that need nothing but the two trials' records.

mod destination;
pub(super) mod disturbance;
mod entering;
mod sending;
mod showing;

use super::Case;
use super::story::Story;

pub(super) fn examine(case: &Case, story: &Story) {
    entering::examine(case, story);
    sending::examine(case, story);
    disturbance::compare(case, &format!("In \"{}\"", story.journey.name), story.before, story.after, story.mended_from);
    for step in story.triggers().filter(|&step| story.owes_to_patch(step)) {
        showing::examine(case, story, step);
        destination::examine(case, story, step);
    }
}

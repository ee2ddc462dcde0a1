//! Challenges that need nothing but the two trials' records.

mod browser_storage;
mod controls;
mod destination;
pub(super) mod disturbance;
mod entering;
mod locking;
mod sending;
mod showing;

use super::Case;
use super::story::Story;

pub(super) fn examine(case: &Case, story: &Story) {
    entering::examine(case, story);
    sending::examine(case, story);
    controls::examine(case, story);
    browser_storage::examine(case, story);
    disturbance::compare(case, &format!("In \"{}\"", story.journey.name), story.before, story.after, story.mended_from);
    // A double post may show only at a later step, after a reload.
    story.triggers().for_each(|step| locking::examine(case, story, step));
    for step in story.triggers().filter(|&step| story.owes_to_patch(step)) {
        showing::examine(case, story, step);
        destination::examine(case, story, step);
    }
}

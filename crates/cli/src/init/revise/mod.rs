//! A copy that did not start has said why. Each revision knows one cause, and the change to the settings that mends it.

mod django;
mod folders;
mod requirements;
mod tables;

use sitemend_engine::Trouble;

use super::plan::Plan;
use super::survey::Survey;
use super::variables;

/// Each costs a start, and most an install.
pub const MOST_REVISIONS: usize = 10;

type Revision = fn(&Survey, Plan, &Trouble) -> Option<Plan>;

/// Those for a cause that is named come before those that only may help.
const REVISIONS: [Revision; 11] = [
    requirements::loosened,
    folders::with_import_path,
    requirements::with_missing,
    django::with_own_settings,
    django::with_static_files,
    tables::with_tables,
    folders::in_its_own_folder,
    folders::with_folder,
    variables::with_required,
    requirements::of_its_time,
    tables::without_migrations,
];

/// The likeliest first. One may leave the settings as they are.
pub fn revised(survey: &Survey, plan: &Plan, trouble: &Trouble) -> impl Iterator<Item = Plan> {
    REVISIONS.iter().filter_map(move |revision| revision(survey, plan.clone(), trouble))
}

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
    variables::with_required,
    django::with_own_settings,
    django::with_static_files,
    tables::with_tables,
    folders::in_its_own_folder,
    folders::with_folder,
    requirements::of_its_time,
    tables::without_migrations,
];

/// The first revision that changes the settings.
pub fn revised(survey: &Survey, plan: &Plan, trouble: &Trouble) -> Option<Plan> {
    let revisions = REVISIONS.iter().filter_map(|revision| revision(survey, plan.clone(), trouble));
    revisions.into_iter().find(|other| other.settings() != plan.settings())
}

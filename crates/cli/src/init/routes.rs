//! Pages for the first journey to open, since not every app answers at `/`.

use sitemend_core::manifest::SourceFile;
use sitemend_source::Site;

use super::plan::Plan;
use super::survey::{Survey, pattern};

const MOST_FILES: usize = 2000;
const MOST_PAGES: usize = 8;

/// By the routes in the files with these endings.
pub fn choose_pages(survey: &Survey, plan: &mut Plan, endings: &[&str]) {
    let paths = endings.iter().flat_map(|ending| survey.sources(ending)).take(MOST_FILES);
    let sources: Vec<_> = paths.map(|path| SourceFile { path: path.to_owned(), text: survey.text(path) }).collect();
    let site = Site::new(&sources, Default::default(), "");
    let is_plain = |path: &str| pattern!(r"^/[\w./-]*$").is_match(path);
    let routes = site.routes().iter().filter(|route| route.accepts("GET") && is_plain(&route.path));
    let mut pages: Vec<String> = routes.map(|route| route.path.clone()).collect();
    // A login is open to a stranger, unlike most other pages.
    pages.sort_by_key(|path| (path != "/", path.starts_with("/admin"), !path.contains("login")));
    pages.dedup();
    pages.truncate(MOST_PAGES);
    if !pages.is_empty() {
        (plan.home, plan.other_pages) = (pages.remove(0), pages);
    }
}

//! A page for the first journey to open, since not every app answers at `/`.

use sitemend_core::manifest::SourceFile;
use sitemend_source::Site;

use super::survey::{Survey, pattern};

const MOST_FILES: usize = 2000;

/// By the routes in the files with these endings.
pub fn home(survey: &Survey, endings: &[&str]) -> Option<String> {
    let paths = endings.iter().flat_map(|ending| survey.sources(ending)).take(MOST_FILES);
    let sources: Vec<_> = paths.map(|path| SourceFile { path: path.to_owned(), text: survey.text(path) }).collect();
    let site = Site::new(&sources, Default::default(), "");
    let is_plain = pattern!(r"^/[\w./-]*$");
    let pages = site.routes().iter().filter(|route| route.accepts("GET") && is_plain.is_match(&route.path));
    pages.map(|route| route.path.clone()).min_by_key(|path| (path != "/", path.starts_with("/admin")))
}

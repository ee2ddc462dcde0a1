//! React, with React Router.

use super::{Framework, PLAIN};
use crate::routes::Route;
use crate::{File, Language, handlers, pattern};

pub const REACT: Framework = Framework {
    sign: "react",
    routes: |_, file, _| views(file, pattern!(r#"<Route\s[^>]*?\bpath=["'](/[^"']*)["']"#)),
    renamed_attributes: &[("classname", "class"), ("htmlfor", "for"), ("to", "href")],
    ..PLAIN
};

/// The views of a router in the browser. `paths` captures the path of each.
pub(super) fn views(file: &File, paths: &regex::Regex) -> Vec<Route> {
    let found = paths.captures_iter(file.text).filter(|_| file.language == Language::Script);
    let view = |found: regex::Captures| {
        let (declaration, literal) = (found.get_match().range(), found.get(1)?);
        let handler = (file.index, handlers::block(file.text, declaration.start));
        let route = Route::at(file, literal.as_str(), declaration, literal.range());
        Some(Route { methods: vec!["GET".to_owned()], handler, ..route })
    };
    found.filter_map(view).collect()
}

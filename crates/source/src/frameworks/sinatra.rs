//! Sinatra.

use super::{Framework, PLAIN};
use crate::routes::{Mount, Route};
use crate::{File, Language, Site, handlers, pattern};

pub const SINATRA: Framework = Framework { sign: "sinatra", routes, ..PLAIN };

/// `post "/x" do`.
fn routes(_: &Site, file: &File, _: &[Mount]) -> Vec<Route> {
    let blocks = pattern!(r#"(?m)^[ \t]*(get|post|put|patch|delete)[ (]\s*["'](/[^"'\n]*)["']\)?\s*(?:do\b|\{)"#);
    let route = |found: regex::Captures| {
        let (declaration, literal) = (found.get_match().range(), found.get(2)?);
        let handler = (file.index, handlers::block(file.text, literal.start()));
        let route = Route::at(file, literal.as_str(), declaration, literal.range());
        Some(Route { methods: vec![found[1].to_uppercase()], handler, ..route })
    };
    blocks.captures_iter(file.text).filter(|_| file.language == Language::Ruby).filter_map(route).collect()
}

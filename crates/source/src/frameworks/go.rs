//! Go's `net/http` and `html/template`, and the routers that are built on them.

use super::{Framework, PLAIN};
use crate::routes::{Mount, Route, call_end, window};
use crate::{File, Language, Site, pattern};

pub const GO: Framework = Framework {
    sign: "net/http",
    routes,
    field_reads: r#"\.(?:(?:Post)?FormValue|FormFile|(?:Post)?Form\.Get|Query\(\)\.Get|PostForm)\(\s*"([\w-]+)""#,
    token_markup: r"\{\{\s*\$?\.csrfField\s*\}\}",
    ..PLAIN
};

/// `mux.HandleFunc("POST /x", h)`, `r.HandleFunc("/x", h).Methods("POST")`, `r.Post("/x", h)`.
fn routes(_: &Site, file: &File, _: &[Mount]) -> Vec<Route> {
    let calls = pattern!(r#"\.(?:Handle(?:Func)?|((?i)get|post|put|patch|delete))\(\s*"(?:([A-Z]+) +)?(/[^"]*)"\s*,"#);
    let route = |found: regex::Captures| {
        let (literal, end) = (found.get(3)?, call_end(file.text, found.get_match().end()));
        let chained = pattern!(r#"^\.Methods\(\s*"(\w+)""#).captures(window(file.text, end, 40));
        let method = found.get(1).or(found.get(2)).or(chained.and_then(|chained| chained.get(1)));
        let path = literal.as_str().trim_end_matches("{$}");
        let route = Route::at(file, path, found.get_match().start()..end, literal.range());
        Some(Route { methods: Vec::from_iter(method.map(|method| method.as_str().to_uppercase())), ..route })
    };
    calls.captures_iter(file.text).filter(|_| file.language == Language::Go).filter_map(route).collect()
}

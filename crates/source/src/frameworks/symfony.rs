//! Symfony.

use super::{Framework, PLAIN};
use crate::routes::{Mount, Route};
use crate::{File, Language, Site, pattern};

pub const SYMFONY: Framework = Framework {
    sign: "Symfony\\",
    routes,
    route_names: r#"\b(?:redirectToRoute|generateUrl)\(\s*["']([\w.:-]+)["']"#,
    ..PLAIN
};

/// `#[Route('/x', name: 'x', methods: ['POST'])]`. One on the class is a prefix.
fn routes(_: &Site, file: &File, _: &[Mount]) -> Vec<Route> {
    let attributes = pattern!(r#"(?s)#\[Route\(\s*(?:path:\s*)?["']([^"'\n]*)["'](.*?)\)\]"#);
    let (mut prefix, mut routes) = ("", Vec::new());
    for found in attributes.captures_iter(file.text).filter(|_| file.language == Language::Php) {
        let (declaration, literal) = (found.get_match().range(), found.get(1).expect("always captured"));
        let route = Route::annotating(file, &format!("{prefix}{}", literal.as_str()), declaration, literal.range());
        if pattern!(r"^\s*(final )?class ").is_match(&file.text[route.handler.1.clone()]) {
            prefix = literal.as_str();
            continue;
        }
        let methods = pattern!(r#"["']([A-Z]{3,7})["']"#).captures_iter(&found[2]).map(|verb| verb[1].to_owned());
        let name = pattern!(r#"name:\s*["']([\w.:-]+)"#).captures(&found[2]).map(|name| name[1].to_owned());
        routes.push(Route { methods: methods.collect(), name, ..route });
    }
    routes
}

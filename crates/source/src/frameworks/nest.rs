//! NestJS.

use super::{Framework, PLAIN};
use crate::routes::{Mount, Route};
use crate::{File, Language, Site, pattern};

pub const NEST: Framework =
    Framework { sign: "@nestjs/", routes, field_reads: r#"@(?:Body|Query)\(["']([\w-]+)["']"#, ..PLAIN };

/// `@Post("x")`, under its `@Controller("prefix")`.
fn routes(_: &Site, file: &File, _: &[Mount]) -> Vec<Route> {
    let decorators = pattern!(r#"@(Get|Post|Put|Patch|Delete)\(["']?([^"'()\n]*)["']?\)"#);
    let route = |found: regex::Captures| {
        let (declaration, literal) = (found.get_match().range(), found.get(2)?);
        let controller = pattern!(r#"@Controller\(["']([^"']*)"#).captures_iter(&file.text[..declaration.start]).last();
        let path = format!("{}/{}", controller.as_ref().map_or("", |own| &own[1]), literal.as_str().trim_matches('/'));
        let route = Route::annotating(file, path.trim_end_matches('/'), declaration, literal.range());
        Some(Route { methods: vec![found[1].to_uppercase()], ..route })
    };
    decorators.captures_iter(file.text).filter(|_| file.language == Language::Script).filter_map(route).collect()
}

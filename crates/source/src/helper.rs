//! Calls that build an address from a route's name: `url_for`, `{% url %}`, `reverse`, `route`.

use std::ops::Range;

use crate::routes::Route;
use crate::{File, Site, frameworks, pattern};

/// The places of the route names in `text`.
pub fn names(text: &str) -> impl Iterator<Item = Range<usize>> {
    frameworks::ROUTE_NAMES.captures_iter(text).filter_map(|found| Some(found.iter().skip(1).flatten().next()?.range()))
}

/// The name that templates must use: with its blueprint or namespace.
pub fn full_name(site: &Site, route: &Route) -> Option<String> {
    let (name, text) = (route.name.as_ref()?, site.files[route.file].text);
    let receiver = text[route.declaration.clone()].trim_start_matches('@').split('.').next();
    let mut blueprints = pattern!(r#"(\w+)\s*=\s*(?:\w+\.)?Blueprint\(\s*["'](\w+)"#).captures_iter(text);
    if let Some(blueprint) = blueprints.find(|blueprint| Some(&blueprint[1]) == receiver) {
        return Some(format!("{}.{name}", &blueprint[2]));
    }
    let namespace = pattern!(r#"(?m)^app_name\s*=\s*["']([\w-]+)"#).captures(text);
    Some(namespace.map_or_else(|| name.clone(), |namespace| format!("{}:{name}", &namespace[1])))
}

/// The name of `route` for a call that says `old` now. Where its own group is unknown, it is taken to be that of `old`.
pub fn rename(site: &Site, route: &Route, old: &str) -> Option<String> {
    let name = full_name(site, route)?;
    if old.starts_with('.') {
        return Some(format!(".{}", route.name.as_ref()?));
    }
    let group = &old[..old.rfind(['.', ':']).map_or(0, |at| at + 1)];
    let is_on_app = site.files[route.file].text[route.declaration.clone()].starts_with("@app.");
    Some(if name.contains(['.', ':']) || is_on_app { name } else { format!("{group}{name}") })
}

/// A call for the route, where the file makes such calls already.
pub fn call(site: &Site, file: &File, route: &Route) -> Option<String> {
    let name = full_name(site, route)?;
    let plain = || frameworks::ALL.iter().find_map(|framework| (framework.link)(file, &name));
    like_a_neighbour(site, file, route).or_else(|| plain().filter(|_| !route.path.contains('*')))
}

/// The file's call for a route with the same parameters shows which arguments are at hand there.
fn like_a_neighbour(site: &Site, file: &File, route: &Route) -> Option<String> {
    let wanted = Some(route.parameters(site)).filter(|names| !names.is_empty())?;
    let mut calls = pattern!(r"\{\{\s*url_for\([^{}]*\}\}|\{%\s*url\s[^%]*%\}").find_iter(file.text);
    calls.find_map(|call| {
        let (call, name) = (call.as_str(), names(call.as_str()).next()?);
        let is_alike = |other: &Route| {
            other.name.as_deref() == call[name.clone()].rsplit(['.', ':']).next() && other.parameters(site) == wanted
        };
        let new = rename(site, route, &call[name.clone()]).filter(|_| site.routes().iter().any(is_alike))?;
        (!call.contains(" as ")).then(|| format!("{}{new}{}", &call[..name.start], &call[name.end..]))
    })
}

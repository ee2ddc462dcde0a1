//! Laravel, with Blade.

use super::{Framework, PLAIN};
use crate::routes::{Mount, Route, call_end, given_name, window};
use crate::{File, Language, Site, handlers, pattern};

pub const LARAVEL: Framework = Framework {
    sign: "Illuminate\\",
    routes,
    route_names: r#"\b(?:route|url|path)\(\s*["']([\w.:-]+)["']"#,
    link: |file, name| file.path.ends_with(".blade.php").then(|| format!("{{{{ route('{name}') }}}}")),
    field_reads: r#"(?:request\(|\$request->(?:input|get|file|query|string|boolean)\()\s*["']([\w-]+)["']|["'](\w+)["']\s*=>\s*\[?["'](?:required|nullable)"#,
    token_markup: r"@csrf\b|\{\{\s*csrf_field\(\)\s*\}\}",
    token_field: |_| Some("@csrf"),
    ..PLAIN
};

/// A controller's method, its request's method, and what follows the resource's path.
const RESOURCE: [(&str, &str, &str); 7] = [
    ("index", "GET", ""),
    ("create", "GET", "/create"),
    ("store", "POST", ""),
    ("show", "GET", "/*"),
    ("edit", "GET", "/*/edit"),
    ("update", "PUT", "/*"),
    ("destroy", "DELETE", "/*"),
];

fn routes(site: &Site, file: &File, _: &[Mount]) -> Vec<Route> {
    let calls = pattern!(r#"Route::(get|post|put|patch|delete|any|view|resource)\(\s*["']([^"'\n]*)["']"#);
    let mut routes = Vec::new();
    for found in calls.captures_iter(file.text).filter(|_| file.language == Language::Php) {
        let (literal, end) = (found.get(2).expect("always captured"), call_end(file.text, found.get_match().end()));
        let arguments = &file.text[literal.end()..end];
        let controller = pattern!(r#"(\w+)(?:::class(?:\s*,\s*["']|)|@)(\w*)"#).captures(arguments);
        let [class, action] = controller.map_or(["", ""], |found| found.extract().1);
        let base = format!("{}/{}", group_prefix(file, literal.start()), literal.as_str().trim_matches('/'));
        let route = |path: &str, method: &str, action: &str, name| {
            let route = Route::at(file, path, found.get_match().start()..end, literal.range());
            let home = site.programs().find(|own| !class.is_empty() && own.path.ends_with(&format!("/{class}.php")));
            let code = home.and_then(|home| {
                Some((home.index, handlers::block(home.text, home.text.find(&format!("function {action}("))?)))
            });
            let methods = Vec::from_iter((method != "ANY").then(|| method.replace("VIEW", "GET")));
            Route { methods, name, handler: code.unwrap_or(route.handler.clone()), ..route }
        };
        if &found[1] == "resource" {
            routes.extend(RESOURCE.map(|(action, method, rest)| {
                route(&format!("{base}{rest}"), method, action, Some(format!("{}.{action}", literal.as_str())))
            }));
        } else {
            let chain = window(file.text, end, 200).split(';').next().unwrap_or_default();
            routes.push(route(&base, &found[1].to_uppercase(), action, given_name(chain)));
        }
    }
    routes
}

/// Of the groups that are open at `offset`.
fn group_prefix(file: &File, offset: usize) -> String {
    let groups = pattern!(r#"(?:prefix\(|["']prefix["']\s*=>)\s*["']/?([^"']+)"#).captures_iter(&file.text[..offset]);
    let open = groups.filter(|group| handlers::block(file.text, group.get_match().start()).contains(&offset));
    open.map(|group| format!("/{}", &group[1])).collect()
}

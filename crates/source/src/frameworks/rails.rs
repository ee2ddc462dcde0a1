//! Rails, with ERB.

use std::ops::Range;

use super::{Framework, PLAIN, with_subcommand};
use crate::routes::{Mount, Route};
use crate::{File, Site, handlers, pattern};

pub const RAILS: Framework = Framework {
    sign: "Rails.application",
    routes,
    list_routes: |_, start| with_subcommand(start, &["server", "s"], &["routes"]),
    route_names: r"(?:<%=?|,|\bredirect_to|\burl:)\s*\(?(\w+)_(?:path|url)\b",
    link: |file, name| file.path.ends_with(".html.erb").then(|| format!("<%= {name}_path %>")),
    field_reads: r"\bparams(?:\[:\w+\])?\[:(\w+)\]",
    token_markup: r"<%=\s*(?:hidden_field_tag[ (]:authenticity_token|token_tag)[^%]*%>",
    token_field: |_| Some("<%= hidden_field_tag :authenticity_token, form_authenticity_token %>"),
    ..PLAIN
};

/// A controller's action, its method, whether it is about one item, and the word that ends its path and begins its name.
const RESOURCES: [(&str, &str, bool, &str); 7] = [
    ("index", "GET", false, ""),
    ("new", "GET", false, "new"),
    ("create", "POST", false, ""),
    ("show", "GET", true, ""),
    ("edit", "GET", true, "edit"),
    ("update", "PATCH", true, ""),
    ("destroy", "DELETE", true, ""),
];

/// What a `do` block puts before the paths, names and controllers inside it.
#[derive(Clone, Default)]
struct Scope {
    path: String,
    name: String,
    folder: String,
    controller: String,
}

fn routes(site: &Site, file: &File, _: &[Mount]) -> Vec<Route> {
    let lines = pattern!(
        r#"(?m)^([ \t]*)(?:(root|get|post|put|patch|delete|resources?|namespace|scope)[ (]+(?:to: *)?["':]([^"',\s)]*)|collection do)(.*)"#
    );
    let (mut routes, mut open) = (Vec::new(), Vec::<(usize, Scope)>::new());
    for found in lines.captures_iter(file.text).filter(|_| file.path.ends_with("config/routes.rb")) {
        let (depth, options) = (found[1].len(), &found[4]);
        open.retain(|(outer, _)| *outer < depth);
        let outer = open.last().map(|(_, scope)| scope.clone()).unwrap_or_default();
        let Some((verb, literal)) = found.get(2).zip(found.get(3)) else {
            open.push((depth, Scope { path: outer.path.trim_end_matches("/*").to_owned(), ..outer }));
            continue;
        };
        let word = literal.as_str().trim_matches('/');
        let mut add = |path: &str, method: &str, name: Option<String>, controller: &str, action: &str| {
            let route = Route::at(file, path, found.get_match().range(), literal.range());
            let handler = action_of(site, &format!("{}{controller}", outer.folder), action);
            let handler = handler.unwrap_or(route.handler.clone());
            routes.push(Route { methods: vec![method.to_owned()], name, handler, ..route });
        };
        let path = format!("{}/{word}", outer.path);
        let target = pattern!(r"([\w/]+)#(\w+)").captures(&found[0]).map(|target| target.extract::<2>().1);
        let inner = match verb.as_str() {
            "namespace" => {
                let (name, folder) = (format!("{}{word}_", outer.name), format!("{}{word}/", outer.folder));
                Scope { path, name, folder, ..outer.clone() }
            }
            "scope" => Scope { path, ..outer.clone() },
            kind @ ("resources" | "resource") => {
                let (one, is_many) = (singular(word), kind == "resources");
                let item = if is_many { format!("{path}/*") } else { path.clone() };
                let controller = if is_many { word.to_owned() } else { format!("{word}s") };
                for (action, method, is_item, last) in RESOURCES {
                    let is_listed = pattern!(r"\w+").find_iter(options).any(|option| option.as_str() == action);
                    let is_left_out = if is_listed { options.contains("except") } else { options.contains("only") };
                    if is_left_out || action == "index" && !is_many {
                        continue;
                    }
                    let noun = if is_item || action == "new" { &one } else { word };
                    let name = format!("{last}_{}{noun}", outer.name).trim_start_matches('_').to_owned();
                    let path = format!("{}/{last}", if is_item { &item } else { &path });
                    add(path.trim_end_matches('/'), method, Some(name), &controller, action);
                }
                Scope { path: item, name: format!("{}{one}_", outer.name), controller, ..outer.clone() }
            }
            "root" => {
                let [controller, action] = target.unwrap_or_default();
                add(&outer.path, "GET", Some(format!("{}root", outer.name)), controller, action);
                continue;
            }
            method => {
                let by_path = word.rsplit_once('/').unwrap_or((&outer.controller, word));
                let [controller, action] = target.unwrap_or(by_path.into());
                let given = pattern!(r#"\bas(?::| =>) *["':](\w+)"#).captures(options).map(|name| name[1].to_owned());
                let name = given.or((!word.contains(':')).then(|| word.replace(['/', '-'], "_")));
                let name = name.map(|name| match outer.controller.as_str() {
                    "" => format!("{}{name}", outer.name),
                    _ => format!("{name}_{}", outer.name.trim_end_matches('_')),
                });
                add(&path, &method.to_uppercase(), name, controller, action);
                continue;
            }
        };
        open.extend(options.trim_end().ends_with(" do").then_some((depth, inner)));
    }
    routes
}

fn singular(word: &str) -> String {
    word.strip_suffix("ies")
        .map_or_else(|| word.strip_suffix('s').unwrap_or(word).to_owned(), |stem| format!("{stem}y"))
}

/// Its method, or its view where it needs none.
fn action_of(site: &Site, controller: &str, action: &str) -> Option<(usize, Range<usize>)> {
    let file = |ending: String| site.files.iter().find(|file| file.path.ends_with(&ending));
    let method = file(format!("controllers/{controller}_controller.rb")).and_then(|file| {
        let mut methods = pattern!(r"\bdef (\w+)").captures_iter(file.text);
        let start = methods.find(|method| &method[1] == action)?.get_match().start();
        Some((file.index, handlers::block(file.text, start)))
    });
    method
        .or_else(|| file(format!("views/{controller}/{action}.html.erb")).map(|view| (view.index, 0..view.text.len())))
}

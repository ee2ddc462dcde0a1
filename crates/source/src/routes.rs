//! The routes that a site declares. Most frameworks share one form, a call named after a method; [`super::frameworks`]
//! read the others.

use std::ops::Range;

use super::{File, Language, Site, frameworks, helper, pattern};

const LONGEST_HANDLER: usize = 8000;

#[derive(Debug, Clone)]
pub struct Route {
    /// With its prefix, and `*` for each parameter.
    pub path: String,
    /// Its last parameter takes the rest of a path, slashes included.
    pub takes_the_rest: bool,
    /// Upper case. Empty when the declaration does not say.
    pub methods: Vec<String>,
    /// What `url_for` and its kin call it.
    pub name: Option<String>,
    pub file: usize,
    pub declaration: Range<usize>,
    /// The path as written, without its quotes.
    pub literal: Range<usize>,
    /// The file and text of the code that answers.
    pub handler: (usize, Range<usize>),
}

/// A route as the running app lists it.
#[derive(Debug, Clone, PartialEq)]
pub struct Listed {
    pub path: String,
    pub methods: Vec<String>,
    pub name: Option<String>,
}

impl Route {
    /// One that is declared by `literal` alone, and answered by the code in `declaration`.
    pub(crate) fn at(file: &File, path: &str, declaration: Range<usize>, literal: Range<usize>) -> Self {
        Self {
            path: wildcards(&format!("/{}", path.trim_start_matches('/'))),
            takes_the_rest: pattern!(r"(<path:\w+>|:path[>}]|\.\.\.\}|/\*\w*|\.[*+]\)\$?)$")
                .is_match(&file.text[literal.clone()]),
            methods: Vec::new(),
            name: None,
            file: file.index,
            literal,
            handler: (file.index, declaration.clone()),
            declaration,
        }
    }

    /// As [`Route::at`], for an annotation on the method that answers it.
    pub(crate) fn annotating(file: &File, path: &str, declaration: Range<usize>, literal: Range<usize>) -> Self {
        let method = pattern!(r"(?m)^[ \t]*[^\s@#]").find_at(file.text, declaration.end);
        let handler = method.map_or(declaration.clone(), |method| super::handlers::block(file.text, method.end()));
        Self { handler: (file.index, handler), ..Self::at(file, path, declaration, literal) }
    }

    /// The names of its parameters, as far as its own declaration has them.
    pub fn parameters<'a>(&self, site: &Site<'a>) -> Vec<&'a str> {
        let written = &site.files[self.file].text[self.literal.clone()];
        pattern!(r"(\w+)\??[>}]|/:(\w+)").captures_iter(written).map(|found| found.extract::<1>().1[0]).collect()
    }

    pub fn matches(&self, path: &str) -> bool {
        let (own, its) = (self.path.split('/').count(), path.split('/').count());
        (own == its || self.takes_the_rest && own < its)
            && self.path.split('/').zip(path.split('/')).all(|(own, its)| own == its || (own == "*" && !its.is_empty()))
    }

    /// How many parts of a path that it matches are parameters.
    pub fn vagueness(&self, path: &str) -> usize {
        self.path.matches('*').count() + path.matches('/').count().saturating_sub(self.path.matches('/').count())
    }

    pub fn accepts(&self, method: &str) -> bool {
        self.methods.is_empty() || self.methods.iter().any(|own| own == method)
    }

    pub fn code<'a>(&self, site: &Site<'a>) -> &'a str {
        &site.files[self.handler.0].text[self.handler.1.clone()]
    }
}

pub fn declared(site: &Site) -> Vec<Route> {
    let mounts: Vec<Mount> = site.programs().flat_map(mounts).collect();
    let mut routes = Vec::new();
    let is_an_asset = |file: &&File| file.language == Language::Script && file.path.contains("static/");
    for file in site.programs().filter(|file| !file.is_borrowed) {
        let mut found = by_verb(file, &mounts);
        found.extend(frameworks::ALL.iter().flat_map(|framework| (framework.routes)(site, file, &mounts)));
        if found.is_empty() && !is_an_asset(&file) {
            found = super::dispatch::routes(file, &site.missing);
        }
        routes.extend(found);
    }
    super::handlers::follow(site, &mut routes);
    // The app knows the prefixes that its source only works out.
    for route in &mut routes {
        let name = helper::full_name(site, route);
        let mut namesakes = site.listed.iter().filter(|listed| name.is_some() && listed.name == name);
        if let (Some(listed), None) = (namesakes.next(), namesakes.next()) {
            route.path.clone_from(&listed.path);
        }
    }
    routes
}

/// Frameworks print a row for each route: perhaps its name, its methods, its path, and perhaps more.
pub fn listed(listing: &str) -> Vec<Listed> {
    let rows = pattern!(r"(?m)^[ \t]*(?:([a-z_][\w.:-]*|[A-Z][a-z][\w.:-]*)[ \t]+)?((?:[A-Z]{3,7}[,| ]+)*)(/\S*)");
    let row = |found: regex::Captures| Listed {
        path: wildcards(found[3].trim_end_matches("(.:format)")),
        methods: pattern!(r"[A-Z]+").find_iter(&found[2]).map(|verb| verb.as_str().to_owned()).collect(),
        name: found.get(1).map(|name| name.as_str().to_owned()),
    };
    rows.captures_iter(listing).map(row).collect()
}

/// A router, blueprint or module placed under a prefix.
pub struct Mount {
    /// The names that it goes by: a variable, a module.
    pub(crate) names: Vec<String>,
    pub(crate) file: usize,
    prefix: String,
    /// The prefix is given where the router is made, so it holds in that file alone.
    is_own: bool,
}

fn mounts(file: &File) -> Vec<Mount> {
    let mount = |names: &str, prefix: &str, is_own| {
        let names = names.split(['.', '/']).filter(|name| !matches!(*name, "" | "js")).map(str::to_owned).collect();
        Mount { names, file: file.index, prefix: format!("/{}", prefix.trim_matches(['/', '^'])), is_own }
    };
    let made = pattern!(r#"(\w+)\s*=\s*(?:\w+\.)?(?:Blueprint|APIRouter)\([^)]*?prefix\s*=\s*["']([^"']+)"#);
    let registered = pattern!(r#"(?:register_blueprint|include_router)\(\s*([\w.]+)[^)]*?prefix\s*=\s*["']([^"']+)"#);
    let included = pattern!(
        r#"(?:path\(\s*r?|\.use\(\s*)["']([^"']+)["']\s*,\s*(?:(?:include|require)\(\s*\(?["']([\w./-]+)|(\w+)\s*\))"#
    );
    let mounted = pattern!(r#"\.mount\(\s*(["']/[^"']*|\w+)["']?\s*,\s*(?:app\s*=\s*)?([\w.]+)\s*[,)]"#);
    let pairs = |regex: &'static regex::Regex| regex.captures_iter(file.text).map(|found| found.extract::<2>().1);
    let mut mounts: Vec<Mount> = pairs(made).map(|[name, prefix]| mount(name, prefix, true)).collect();
    mounts.extend(pairs(registered).map(|[name, prefix]| mount(name, prefix, false)));
    for [prefix, name] in pairs(included) {
        let mut imports = pattern!(r#"(\w+)\s*(?:=\s*require\(|from)\s*["'](\.[^"']+)"#).captures_iter(file.text);
        let module = imports.find(|import| &import[1] == name).map(|import| import.extract::<2>().1[1]);
        mounts.push(mount(module.unwrap_or(name), prefix, false));
    }
    mounts.extend(pairs(mounted).filter_map(|[prefix, app]| {
        let name = app.rsplit('.').next().filter(|name| !name.to_lowercase().contains("static"))?;
        Some(mount(name, string_value(file, prefix)?, false))
    }));
    mounts
}

/// Of a literal, or of a name that the file gives one.
fn string_value<'s>(file: &File<'s>, written: &'s str) -> Option<&'s str> {
    let assignments = pattern!(r#"(\w+)(?:\s*:\s*str)?\s*=\s*["'](/[^"'\n]*)"#).captures_iter(file.text);
    let mut values = assignments.map(|found| found.extract::<2>().1).filter(|[name, _]| *name == written);
    written.strip_prefix(['"', '\'']).or_else(|| Some(values.next()?[1]))
}

pub(crate) fn prefix(file: &File, receiver: &str, mounts: &[Mount]) -> String {
    let parts: Vec<&str> = file.path.split(['/', '.']).collect();
    let names_it = |mount: &&Mount| match mount.names.as_slice() {
        [name] if mount.file == file.index => name == receiver,
        _ if mount.file == file.index || mount.is_own => false,
        [name] => {
            (name == receiver && name.len() > 6)
                || parts.contains(&name.trim_end_matches("_bp").trim_end_matches("_router"))
        }
        names => names.iter().all(|name| name == receiver || parts.contains(&name.as_str())),
    };
    let first =
        |is_own| mounts.iter().filter(names_it).find(|mount| mount.is_own == is_own).map(|mount| &*mount.prefix);
    let (outer, own) = (first(false).unwrap_or(""), first(true).unwrap_or(""));
    let joined = if outer == own { own.to_owned() } else { format!("{outer}{own}") };
    joined.trim_end_matches('/').to_owned()
}

/// `@app.route("/x")`, `router.post("/x", …)`, `$app->get("/x", …)`.
fn by_verb(file: &File, mounts: &[Mount]) -> Vec<Route> {
    let calls = pattern!(
        r#"(@?)(\w*)(?:\.|->|\b)(route|api_route|add_url_rule|get|post|put|patch|delete|all|any)\(\s*r?["'`](/[^"'`\n]*|)["'`]"#
    );
    let mut routes = Vec::new();
    for found in calls.captures_iter(file.text) {
        let (whole, literal) = (found.get_match(), found.get(4).expect("always captured"));
        let (is_decorator, receiver, verb) = (!found[1].is_empty(), &found[2], &found[3]);
        let is_server = pattern!(r"(?i)app|route|server|fastify").is_match(receiver) || verb == "add_url_rule";
        if !is_decorator && (!is_server || literal.is_empty()) {
            continue;
        }
        let end = call_end(file.text, whole.end());
        let rest = &file.text[whole.end()..end];
        let listed = pattern!(r#"methods?\s*=\s*([\[({][^\])}]*|["']\w+)"#)
            .captures(rest)
            .filter(|_| file.language == Language::Python);
        let methods = match (listed, verb) {
            (Some(list), _) => pattern!(r"\w+").find_iter(&list[1]).map(|word| word.as_str().to_uppercase()).collect(),
            (None, "route") if is_decorator => vec!["GET".to_owned()],
            (None, "route" | "api_route" | "add_url_rule" | "all" | "any") => Vec::new(),
            (None, verb) => vec![verb.to_uppercase()],
        };

        let function = pattern!(r"def\s+(\w+)").captures(window(file.text, end, 1000)).filter(|_| is_decorator);
        let handler = match &function {
            Some(function) => super::handlers::block(file.text, end + function.get_match().start()),
            None => whole.start()..end,
        };
        let name = given_name(
            window(file.text, whole.end(), rest.len() + 60)
                .split(['\n', ';'])
                .next()
                .filter(|_| !is_decorator)
                .unwrap_or(rest),
        );
        routes.push(Route {
            path: format!("{}{}", prefix(file, receiver, mounts), wildcards(literal.as_str())),
            methods,
            name: name.or(function.map(|function| function[1].to_owned())),
            handler: (file.index, handler),
            ..Route::at(file, "", whole.start()..end, literal.range())
        });
    }
    routes
}

pub(crate) fn given_name(arguments: &str) -> Option<String> {
    let named = pattern!(r#"(?:\b(?:name|endpoint)\s*=\s*|->name\(|\.as_view\()["']([\w.:-]+)["']"#);
    named.captures(arguments).map(|found| found[1].to_owned())
}

pub fn wildcards(path: &str) -> String {
    let path = pattern!(r"\((?:[^()]|\([^()]*\))*\)").replace_all(path, "<>");
    let is_parameter = |part: &str| part.starts_with(':') || part.contains(['<', '{', '*']);
    path.split('/')
        .map(|part| if is_parameter(part) { "*" } else { part.trim_end_matches('?') })
        .collect::<Vec<_>>()
        .join("/")
}

pub fn window(text: &str, start: usize, length: usize) -> &str {
    &text[start..text.floor_char_boundary(start + length)]
}

/// Just past the parenthesis that closes the call which is open at `from`.
pub fn call_end(text: &str, from: usize) -> usize {
    let (rest, mut depth) = (window(text, from, LONGEST_HANDLER), 1);
    let close = rest.bytes().position(|byte| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        depth == 0
    });
    from + close.map_or(rest.len(), |close| close + 1)
}

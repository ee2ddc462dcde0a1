//! The code that answers a route.

use std::collections::HashMap;
use std::ops::Range;

use super::routes::Route;
use super::{File, Site, pattern};

const MOST_LINES: usize = 300;
const MOST_REACHED: usize = 16;

/// Where each function, class and constant is defined: a file and an offset.
pub type Definitions<'a> = HashMap<&'a str, Vec<(usize, usize)>>;

/// The line of `offset` and the more deeply indented ones after it.
pub fn block(text: &str, offset: usize) -> Range<usize> {
    let floor = text.floor_char_boundary(offset.saturating_sub(500));
    let start = text[floor..offset].rfind('\n').map_or(floor, |newline| floor + newline + 1);
    let depth = |line: &str| line.len() - line.trim_start().len();
    let mut lines = code_lines(&text[start..text.floor_char_boundary(start + MOST_LINES * 100)]);
    let (first, _) = lines.next().unwrap_or_default();
    let is_inside = |(line, is_code): &(&str, bool)| {
        !is_code || depth(line) > depth(first) || line.trim_start().starts_with([')', '{'])
    };
    start..start + first.len() + lines.take(MOST_LINES).take_while(is_inside).map(|(line, _)| line.len()).sum::<usize>()
}

/// Each line, and whether its indentation means anything: that of a blank line, or of one inside a string, does not.
pub fn code_lines(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let mut is_in_string = false;
    text.split_inclusive('\n').map(move |line| {
        let is_code = !is_in_string && !line.trim().is_empty();
        is_in_string ^= pattern!(r#""{3}|'{3}|`"#).find_iter(line).count() % 2 == 1;
        (line, is_code)
    })
}

pub fn definitions<'a>(site: &Site<'a>) -> Definitions<'a> {
    let definitions = pattern!(
        r"(?mx) \b(?:def|class|function|func(?:\ \([^)]*\))?)\s+(\w+)
        | \b(?:const\ |exports\.)(\w+)\s*=\s*(?:async\s*)?(?:\(|function)
        | ^(?:const\ )?([A-Z_]{4,})\ =\ [(\[{]"
    );
    let mut defined = Definitions::new();
    for file in site.programs() {
        for found in definitions.captures_iter(file.text) {
            defined.entry(found.extract::<1>().1[0]).or_default().push((file.index, found.get_match().start()));
        }
        for alias in pattern!(r"(?m)^(\w+) = (?:\w+\()*(\w+)\.as_view\(").captures_iter(file.text) {
            let [name, class] = alias.extract().1;
            let place =
                defined.get(class).and_then(|places| places.iter().find(|(own, _)| *own == file.index)).copied();
            defined.entry(name).or_default().extend(place);
        }
    }
    defined
}

/// Of several definitions, the one in a module that `context` names, else the one nearest to `user`.
fn definition(site: &Site, name: &str, user: &File, context: &str) -> Option<(usize, Range<usize>)> {
    let nearness = |file: usize| {
        let path = site.files[file].path;
        let is_named =
            path.rsplit(['/', '.']).nth(1).is_some_and(|module| context.contains(&format!("{module}.{name}")));
        (is_named, path.bytes().zip(user.path.bytes()).take_while(|(a, b)| a == b).count())
    };
    let &(file, offset) = site.definitions().get(name)?.iter().take(200).max_by_key(|(file, _)| nearness(*file))?;
    Some((file, block(site.files[file].text, offset)))
}

/// Where a route only names its handler, points it at that function or class.
pub fn follow(site: &Site, routes: &mut [Route]) {
    let is_short = |route: &Route| {
        let (code, is_its_declaration) = (route.code(site), route.handler == (route.file, route.declaration.clone()));
        // A formatter may spread a declaration over several lines.
        let most_lines = if is_its_declaration && !pattern!(r"=>|\bfunc|lambda").is_match(code) { 10 } else { 2 };
        code.trim().lines().count() <= most_lines && !code.contains("def ") && route.handler.0 == route.file
    };
    for route in routes.iter_mut().filter(|route| is_short(route)) {
        let own = &site.files[route.file];
        let mention = own.text.get(route.literal.end + 1..route.handler.1.end).unwrap_or_default();
        // A call that is given a string (`render("home.html")`) is itself the handler.
        let mention = pattern!(r#"\w+\([^)]*["'][^)]*\)|["'][\w./:-]+["']|\w+ ?="#).replace_all(mention, "");
        if let Some(handler) = pattern!(r"\w+")
            .find_iter(&mention)
            .filter_map(|word| definition(site, word.as_str(), own, &mention))
            .last()
        {
            route.handler = handler;
            // A class answers the methods that it defines, unless it inherits more.
            if route.methods.is_empty()
                && pattern!(r"^class \w+\(([\w.]*(Handler|Base|MethodView|Resource|Endpoint)|View)\)")
                    .is_match(route.code(site))
            {
                let verbs = pattern!(r"def (get|post|put|patch|delete)\(").captures_iter(route.code(site));
                route.methods = verbs.map(|verb| verb[1].to_uppercase()).collect();
            }
        }
    }
}

/// A piece of code, then the site's own functions, form classes and constants that it uses, three calls deep.
pub fn reach<'s>(site: &'s Site<'s>, file: usize, range: Range<usize>) -> Vec<(&'s File<'s>, Range<usize>)> {
    let uses = pattern!(
        r"(?:^|[^\w.]|self\.|this\.)(\w+)\(|\b([A-Z_]{4,}|[A-Z]\w*Form)\b|(?::|model =)\s*([A-Z]\w+)|\b([A-Z]\w+)(?:\.objects|\.query|::)"
    );
    let in_modules = pattern!(r"\b(\w+)\.(\w+)\(");
    let (mut reached, mut from) = (vec![(file, range)], 0);
    for _ in 0..3 {
        let level = reached[from..].to_vec();
        from = reached.len();
        for (file, range) in level {
            let user = &site.files[file];
            let code = &user.text[range];
            let own =
                uses.captures_iter(code).filter_map(|found| definition(site, found.extract::<1>().1[0], user, ""));
            let imported = in_modules.captures_iter(code).filter_map(|found| {
                let is_in_it =
                    |(file, _): &(usize, _)| site.files[*file].path.rsplit(['/', '.']).nth(1) == Some(&found[1]);
                definition(site, &found[2], user, &found[0]).filter(is_in_it)
            });
            for found in own.take(200).chain(imported.take(50)) {
                let is_new = |(file, range): &(usize, Range<usize>)| {
                    !reached.iter().any(|(own, known)| own == file && known.contains(&range.start))
                };
                if is_new(&found) && reached.len() < MOST_REACHED {
                    reached.push(found);
                }
            }
        }
    }
    reached.into_iter().map(|(file, range)| (&site.files[file], range)).collect()
}

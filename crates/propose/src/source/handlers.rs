//! The code that answers a route.

use std::collections::HashMap;
use std::ops::Range;

use super::routes::Route;
use super::{Language, Site, pattern};

const MOST_LINES: usize = 300;

/// The line of `offset` and the more deeply indented ones after it.
pub fn block(text: &str, offset: usize) -> Range<usize> {
    let floor = text.floor_char_boundary(offset.saturating_sub(500));
    let start = text[floor..offset].rfind('\n').map_or(floor, |newline| floor + newline + 1);
    let depth = |line: &str| line.len() - line.trim_start().len();
    let mut lines = text[start..text.floor_char_boundary(start + MOST_LINES * 100)].split_inclusive('\n');
    let first = lines.next().unwrap_or_default();
    let is_inside =
        |line: &&str| line.trim().is_empty() || depth(line) > depth(first) || line.trim_start().starts_with([')', '{']);
    start..start + first.len() + lines.take(MOST_LINES).take_while(is_inside).map(str::len).sum::<usize>()
}

/// Where a route only names its handler, points it at that function or class.
pub fn follow(site: &Site, routes: &mut [Route]) {
    let is_short = |route: &Route| route.code(site).trim().lines().count() <= 2 && !route.code(site).contains("def ");
    if !routes.iter().any(is_short) {
        return;
    }
    let definitions =
        pattern!(r"\b(?:def|class|function)\s+(\w+)|\b(?:const |exports\.)(\w+)\s*=\s*(?:async\s*)?(?:\(|function)");
    let mut defined: HashMap<&str, Vec<(usize, usize)>> = HashMap::new();
    for file in
        site.files.iter().filter(|file| matches!(file.language, Language::Python | Language::Script | Language::Php))
    {
        for found in definitions.captures_iter(file.text) {
            defined.entry(found.extract::<1>().1[0]).or_default().push((file.index, found.get_match().start()));
        }
    }
    for route in routes.iter_mut().filter(|route| is_short(route)) {
        let own = &site.files[route.file];
        let mention = own.text.get(route.literal.end..route.handler.1.end).unwrap_or_default();
        // A call that is given a string (`render("home.html")`) is itself the handler.
        let mention = pattern!(r#"\w+\([^)]*["'][^)]*\)|["'][\w./:-]+["']"#).replace_all(mention, "");
        let named = pattern!(r"\w+").find_iter(&mention).filter_map(|word| defined.get(word.as_str())).last();
        let nearness =
            |file: usize| site.files[file].path.bytes().zip(own.path.bytes()).take_while(|(a, b)| a == b).count();
        if let Some(&(file, offset)) =
            named.and_then(|places| places.iter().take(200).max_by_key(|(file, _)| nearness(*file)))
        {
            route.handler = (file, block(site.files[file].text, offset));
        }
    }
}

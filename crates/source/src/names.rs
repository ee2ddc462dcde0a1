//! Where names are bound and used. It goes by the shape of lines, so it serves templates and every language alike.

use std::ops::Range;

use crate::handlers::block;
use crate::{File, Language, pattern};

/// How far back the head of a function is looked for.
const REACH: usize = 20_000;

pub fn all_in(text: &str) -> impl Iterator<Item = &str> {
    pattern!(r"(?-u)[A-Za-z_]\w*").find_iter(text).map(|name| name.as_str())
}

/// The places at which `name` stands as a whole word in `range`.
pub fn uses(file: &File, range: Range<usize>, name: &str) -> Vec<Range<usize>> {
    let is_part = |c: char| c.is_alphanumeric() || c == '_';
    let found = file.text[range.clone()].match_indices(name).map(|(at, _)| range.start + at);
    let is_whole =
        |at: &usize| !file.text[..*at].ends_with(is_part) && !file.text[at + name.len()..].starts_with(is_part);
    found.filter(is_whole).map(|at| at..at + name.len()).collect()
}

/// The innermost function that holds `offset`, or else the whole file.
pub fn function_around(file: &File, offset: usize) -> Range<usize> {
    let start = file.text.ceil_char_boundary(offset.saturating_sub(REACH));
    let heads = pattern!(r"\b(?:def|function|func)\b|=>\s*\{|(?m:\bdo\r?$)").find_iter(&file.text[start..offset]);
    let heads: Vec<usize> =
        heads.map(|head| start + head.start()).filter(|_| file.language != Language::Markup).collect();
    let mut bodies = heads.into_iter().rev().take(50).map(|head| block(file.text, head));
    bodies.find(|body| body.contains(&offset)).unwrap_or(0..file.text.len())
}

/// The names that `text` assigns, defines, imports, loops over or takes as parameters.
pub fn bound_in(text: &str) -> Vec<&str> {
    let bindings = pattern!(
        r"(?mx) \b(?:def|function|func|class)\s+(\w+(?:\s*\([^)]*\))?) | \bfunction\s*\(([^)]*)\) | \(([\w\s,]*)\)\s*=>
        | (\w+)\s*=> | \b(?:const|let|var|set|as)\s+(\$?\w+|[{\[][^}\]]*) | \bfor\s+([\w,\ ]+?)\s+in\b | \bdo\s*\|([^|]*)
        | \bimport\s+(\([^)]*|\{[^}]*|[\w,\ ]+) | (?:^|[;{]|<\?php)[\ \t]*([$@\w,\ ]+?)\s*:?=[^=>]"
    );
    bindings.captures_iter(text).flat_map(|found| all_in(found.extract::<1>().1[0])).collect()
}

/// The variables of a template's loops that begin before `offset` and have not ended, innermost first.
pub fn loop_variables<'a>(file: &File<'a>, offset: usize) -> Vec<&'a str> {
    let edges = pattern!(
        r"\{%-?\s*for\s+(?:\w+\s*,\s*)?(\w+)\s+in|\.(?:forEach|map)\(\s*(?:function\s*)?\(?(\w+)|\bfor\s*\((?:const|let|var)\s+(\w+)\s+of|\.each do \|(\w+)|\{%-?\s*endfor"
    );
    let mut open = Vec::new();
    for edge in edges.captures_iter(&file.text[..offset]) {
        match edge.iter().skip(1).flatten().next() {
            Some(variable) => open.push(variable.as_str()),
            None => drop(open.pop()),
        }
    }
    open.reverse();
    open
}

/// Each `object.member` in `text`, as those two.
pub fn members_in(text: &str) -> impl Iterator<Item = [&str; 2]> {
    let chains = pattern!(r"(?-u)(?:[A-Za-z_]\w*|\))(?:(?:\.|->)[A-Za-z_]\w*)+").find_iter(text);
    chains.flat_map(|chain| {
        let parts = chain.as_str().split(['.', '-', '>']).filter(|part| !part.is_empty());
        parts.clone().zip(parts.skip(1)).map(<[&str; 2]>::from)
    })
}

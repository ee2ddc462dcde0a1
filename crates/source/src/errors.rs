//! What runtimes say when a name resolves to nothing, and where they say that it stood.

use crate::pattern;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A variable, function or class.
    Variable,
    /// An attribute or method.
    Member,
    /// A keyword in a call.
    Keyword,
    /// Of a dictionary, or of the request.
    Key,
    /// Or a table.
    Column,
    /// A template, or a file that is included.
    File,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Unresolved<'a> {
    pub kind: Kind,
    pub name: &'a str,
    /// The runtime's own guess.
    pub suggestion: Option<&'a str>,
}

/// Each once, the last first. It reads Python, Jinja, PHP, Ruby, Go's templates, JavaScript, and SQL engines.
pub fn unresolved(text: &str) -> Vec<Unresolved<'_>> {
    let formats = [
        (
            Kind::Variable,
            pattern!(
                r#"(?x) name\ '(\w+)'\ is\ not\ defined | '(\w+)'\ is\ undefined | ([\w$]+)\ is\ not\ defined
                | Undefined\ (?:variable:?\ \$?|constant\ ["'])(\w+) | undefined\ function\ (?:\w+\\)*(\w+)\(
                | Class\ ["'](?:\w+\\)*(\w+)["']\ not\ found | undefined\ local\ variable\ or\ method\ [`'](\w+)
                | uninitialized\ constant\ (?:\w+::)*(\w+)"#
            ),
        ),
        (
            Kind::Member,
            pattern!(
                r#"(?x) has\ no\ (?:attribute|property)\ ["'](\w+) | ([\w$]+)\ is\ not\ a\ (?:function|constructor)
                | undefined\ method\ (?:[`']|[\w\\]+::)(\w+) | Undefined\ property:\ [\w\\]+::\$(\w+)
                | can't\ evaluate\ field\ (\w+)"#
            ),
        ),
        (
            Kind::Keyword,
            pattern!(
                r"(?:unexpected keyword arguments?:?|Cannot resolve keyword) '(\w+)'|'(\w+)' is an invalid keyword"
            ),
        ),
        (Kind::Key, pattern!(r#"KeyError: ["']([\w-]+)|Undefined (?:array key|index):? "?([\w-]+)"#)),
        (
            Kind::Column,
            pattern!(
                r#"(?:no such (?:column|table): |has no column named |Unknown column ')(?:\w+\.)?(\w+)|(?:column|relation) "(\w+)"(?: of relation "\w+")? does not exist"#
            ),
        ),
        (
            Kind::File,
            pattern!(
                r#"(?x) Template(?:NotFound|DoesNotExist):\ ([\w./\\-]+) | Failed\ to\ lookup\ view\ "([^"]+)"
                | (?:include|require)(?:_once)?\(([^)]+)\):\ [Ff]ailed\ to\ open | View\ \[([^\]]+)\]\ not\ found
                | ENOENT:\ no\ such\ file\ or\ directory,\ \w+\ '([^']+)'"#
            ),
        ),
    ];
    let mut all = Vec::new();
    for (kind, format) in formats {
        for found in format.captures_iter(text) {
            let (whole, [name]) = (found.get_match(), found.extract().1);
            let line = text[text[..whole.start()].rfind('\n').map_or(0, |at| at + 1)..].lines().next();
            // There the name is right, and the object is missing.
            if line.is_some_and(|line| pattern!(r"'NoneType'|'None' has| for nil").is_match(line)) {
                continue;
            }
            let rest = crate::routes::window(text, whole.end(), 300);
            let guess = pattern!(r"^.*\s*Did you mean[:?]\s+'?([\w.]+)").captures(rest);
            all.push((
                whole.start(),
                Unresolved { kind, name, suggestion: guess.map(|guess| guess.extract::<1>().1[0]) },
            ));
        }
    }
    all.sort_by_key(|(at, _)| std::cmp::Reverse(*at));
    let mut names = std::collections::HashSet::new();
    all.into_iter().map(|(_, found)| found).filter(|found| names.insert(found.name)).collect()
}

/// The files and lines that stack traces name, in the text's order.
pub fn frames(text: &str) -> impl Iterator<Item = (&str, usize)> {
    let frames = pattern!(r#"([\w./-]+\.\w+)(?:", line |:| on line | |\()(\d+)"#).captures_iter(text);
    frames.map(|found| found.extract().1).filter_map(|[path, line]| Some((path, line.parse().ok()?)))
}

/// Neither a container's paths nor URLs begin where the site's folder does.
pub fn is_same_file(own: &str, seen: &str) -> bool {
    let seen = seen.trim_start_matches('/');
    let ends_with =
        |long: &str, short: &str| long.strip_suffix(short).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'));
    ends_with(own, seen) || ends_with(seen, own)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_complaint_comes_first_with_the_runtimes_guess() {
        let log = "KeyError: 'user'\nAttributeError: 'NoneType' object has no attribute 'id'\n\
            NameError: name 'titel' is not defined. Did you mean: 'title'?\n";
        let expected = [
            Unresolved { kind: Kind::Variable, name: "titel", suggestion: Some("title") },
            Unresolved { kind: Kind::Key, name: "user", suggestion: None },
        ];
        assert_eq!(unresolved(log), expected);
    }
}

//! A file's functions, classes, routes and forms, and how two such lists differ.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;

use sitemend_core::manifest::SourceFile;

use super::grammar::Grammar;
use super::{Fate, code, markup};
use crate::Site;
use crate::routes::Route;
use sitemend_core::digest::digest;
use sitemend_core::input::shorten;

const LONGEST_NAME: usize = 120;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Route,
    Form,
    Function,
    Class,
}

impl Kind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Route => "route",
            Self::Form => "form",
            Self::Function => "function",
            Self::Class => "class",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct DefinitionChange {
    pub kind: Kind,
    /// `Class.method`, `POST /send`; a form goes by its id, name or action.
    pub name: String,
    pub change: Fate,
    /// Its old name, if that changed.
    pub was: Option<String>,
    /// From 1, on the newer side unless it was removed.
    pub line: usize,
    /// The attributes and controls that a form has lost.
    pub lost: Vec<String>,
    pub gained: Vec<String>,
}

/// A definition as a parser finds it.
pub struct Found {
    pub kind: Kind,
    pub name: String,
    pub bytes: Range<usize>,
    /// Besides its name and its body, what it can be recognised by: a route's path, a form's fields.
    pub likeness: String,
    pub facts: BTreeSet<String>,
}

impl Found {
    pub fn new(kind: Kind, name: impl Into<String>, bytes: Range<usize>) -> Self {
        Self { kind, name: name.into(), bytes, likeness: String::new(), facts: BTreeSet::new() }
    }

    /// For what was found in a part of the file that starts at `offset`.
    pub fn shifted(self, offset: usize) -> Self {
        Self { bytes: self.bytes.start + offset..self.bytes.end + offset, ..self }
    }
}

pub struct Definition {
    found: Found,
    lines: Range<usize>,
    /// Hashes of its text, whatever its depth and line ends: as it is, and with its own name taken out.
    content: String,
    nameless: String,
}

pub fn of(path: &str, text: &str) -> Vec<Definition> {
    let mut found = match Grammar::of(path) {
        None => Vec::new(),
        Some(Grammar::Html) => markup::definitions(text),
        Some(grammar) => code::definitions(grammar, text),
    };
    found.extend(routes(path, text));
    found.sort_by_key(|found| (found.bytes.start, found.kind));
    let newlines: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
    let line_of = |offset: usize| newlines.partition_point(|newline| *newline < offset) + 1;
    let describe = |mut found: Found| {
        let lines = line_of(found.bytes.start)..line_of(found.bytes.end.saturating_sub(1)) + 1;
        let line_start = lines.start.checked_sub(2).map_or(0, |line| newlines[line] + 1);
        let depth = text[line_start..].len() - text[line_start..].trim_start_matches([' ', '\t']).len();
        let indent = &text[line_start..line_start + depth];
        let body = text.get(found.bytes.clone()).unwrap_or_default().lines().map(str::trim_end);
        let body = body.filter(|line| !line.is_empty()).map(|line| line.strip_prefix(indent).unwrap_or(line));
        let body = body.collect::<Vec<_>>().join("\n");
        let own_name = found.name.rsplit(['.', ' ']).next().unwrap_or_default();
        let (content, nameless) = (digest(&body), digest(body.replacen(own_name, "", 1)));
        found.name = shorten(&found.name, LONGEST_NAME);
        Definition { found, lines, content, nameless }
    };
    found.into_iter().map(describe).collect()
}

/// Each with its handler, if that follows it.
fn routes(path: &str, text: &str) -> Vec<Found> {
    let sources = [SourceFile { path: path.to_owned(), text: text.to_owned() }];
    let found = |route: &Route| {
        let (declaration, (_, handler)) = (&route.declaration, &route.handler);
        let follows = text.get(declaration.end..handler.start).is_none_or(|between| between.trim().lines().count() < 4);
        let end = if follows { handler.end.max(declaration.end) } else { declaration.end };
        let written = format!("/{}", text[route.literal.clone()].trim_start_matches('/'));
        // One declaration may stand for several routes, as a resource's does.
        let path = if crate::routes::wildcards(&written) == route.path { written } else { route.path.clone() };
        let name = format!("{} {path}", route.methods.join(","));
        Found { likeness: path, ..Found::new(Kind::Route, name.trim_start(), declaration.start..end) }
    };
    Site::new(&sources, BTreeSet::new(), "").routes().iter().map(found).collect()
}

/// The innermost definition that holds a line.
pub fn around(definitions: &[Definition], line: usize) -> Option<String> {
    let holding = definitions.iter().filter(|definition| definition.lines.contains(&line));
    let inner = &holding.min_by_key(|definition| (definition.lines.len(), definition.found.kind))?.found;
    Some(format!("{} {}", inner.kind.as_str(), inner.name))
}

pub fn changes(path: &str, old: &str, new: &str) -> Vec<DefinitionChange> {
    let (old, new) = (of(path, old), of(path, new));
    let mut partners: Vec<Option<usize>> = vec![None; new.len()];
    let mut left: BTreeSet<usize> = (0..old.len()).collect();
    // From the surest sign of being the same definition to the least.
    let signs: [fn(&Definition) -> &str; 4] =
        [|d| &d.content, |d| &d.found.name, |d| &d.nameless, |d| &d.found.likeness];
    for (round, sign) in signs.into_iter().enumerate() {
        // Two classes may each have a method with the same text.
        let key = |d: &Definition| (d.found.kind, sign(d).to_owned(), (round == 0).then(|| d.found.name.clone()));
        let mut waiting: HashMap<_, VecDeque<usize>> = HashMap::new();
        for &index in left.iter().filter(|index| !sign(&old[**index]).is_empty()) {
            waiting.entry(key(&old[index])).or_default().push_back(index);
        }
        for (partner, definition) in partners.iter_mut().zip(&new).filter(|(partner, _)| partner.is_none()) {
            *partner = waiting.get_mut(&key(definition)).and_then(VecDeque::pop_front);
            partner.iter().for_each(|index| _ = left.remove(index));
        }
    }
    let present = new.iter().zip(partners).filter_map(|(after, partner)| match partner {
        Some(index) => changed(&old[index], after),
        None => Some(change(after, Fate::Added)),
    });
    present.chain(left.into_iter().map(|index| change(&old[index], Fate::Removed))).collect()
}

fn changed(before: &Definition, after: &Definition) -> Option<DefinitionChange> {
    let (old, new) = (&before.found, &after.found);
    let was = (old.name != new.name).then(|| old.name.clone());
    let is_only_renamed = was.is_some() && before.nameless == after.nameless && old.facts == new.facts;
    (was.is_some() || before.content != after.content).then(|| DefinitionChange {
        was,
        lost: old.facts.difference(&new.facts).cloned().collect(),
        gained: new.facts.difference(&old.facts).cloned().collect(),
        ..change(after, if is_only_renamed { Fate::Renamed } else { Fate::Changed })
    })
}

fn change(Definition { found, lines, .. }: &Definition, change: Fate) -> DefinitionChange {
    let (was, lost, gained) = Default::default();
    DefinitionChange { kind: found.kind, name: found.name.clone(), change, was, line: lines.start, lost, gained }
}

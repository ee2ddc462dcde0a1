//! YAML into the tree, with anchors and `<<` resolved.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use saphyr_parser::{Event, Marker, Parser, ScalarStyle, ScanError, Tag};

use super::fields::repeated_key;
use super::source::{Place, Source, paste_damage};
use super::{Node, Parsed, Value};
use crate::input::{InputError, without_bom};

const MAX_DEPTH: usize = 64;
/// What all the aliases of one file may stand for, so that nested ones cannot fill memory.
const MAX_ALIASED_BYTES: usize = 16 << 20;
/// What a value weighs beside its text.
const NODE_BYTES: usize = 16;

/// A finished value, measured as if its aliases were written out.
#[derive(Clone)]
pub struct Tree {
    pub node: Node,
    pub bytes: usize,
    depth: usize,
}

/// A list or map whose end has not come yet.
struct Open {
    is_map: bool,
    anchor: usize,
    place: Place,
    children: Vec<Tree>,
}

/// The documents of a file, without the empty ones.
pub fn parse(file: &str, text: &str) -> Parsed<Vec<Tree>> {
    let text = without_bom(text).replace("\r\n", "\n").replace('\r', "\n");
    let source = Source::new(file, &text);
    // The parser takes a NUL for the end of the file, and would drop whatever follows.
    if let Some((line, _)) = text.lines().enumerate().find(|(_, line)| line.contains('\0')) {
        let location = Place::new(&source, (line, 0), (line, 1)).location();
        return Err(InputError::new("this line holds a NUL character").at(location).help("save the file as UTF-8"));
    }
    let mut builder = Builder::default();
    for event in Parser::new_from_str(&text) {
        let (event, span) = event.map_err(|error| syntax_error(&source, &error))?;
        builder.take(event, Place::new(&source, position(&span.start), position(&span.end)))?;
    }
    Ok(builder.documents)
}

fn position(marker: &Marker) -> (usize, usize) {
    (marker.line().saturating_sub(1), marker.col())
}

#[derive(Default)]
struct Builder {
    documents: Vec<Tree>,
    open: Vec<Open>,
    anchors: HashMap<usize, Tree>,
    aliased_bytes: usize,
}

impl Builder {
    fn take(&mut self, event: Event, place: Place) -> Parsed<()> {
        let error = |message: &str| InputError::new(message).at(place.location());
        match event {
            Event::Scalar(text, style, anchor, tag) => {
                let is_tagged_text = check_tag(tag.as_deref(), &place)?;
                let quoted = style != ScalarStyle::Plain || is_tagged_text;
                let bytes = NODE_BYTES + text.len();
                let node = if text.is_empty() && !quoted {
                    Node { value: Value::Empty, place: self.awaiting_key().map_or(place, |key| key.place.clone()) }
                } else {
                    Node { value: Value::Scalar { text: text.as_ref().into(), quoted }, place }
                };
                self.finish(Tree { node, bytes, depth: 0 }, anchor);
            }
            Event::SequenceStart(anchor, ref tag) | Event::MappingStart(anchor, ref tag) => {
                check_tag(tag.as_deref(), &place)?;
                if self.open.len() == MAX_DEPTH {
                    return Err(too_deep(&place));
                }
                let is_map = matches!(event, Event::MappingStart(..));
                self.open.push(Open { is_map, anchor, place, children: Vec::new() });
            }
            Event::SequenceEnd | Event::MappingEnd => {
                if let Some(open) = self.open.pop() {
                    let anchor = open.anchor;
                    self.finish(open.close(&place)?, anchor);
                }
            }
            Event::Alias(anchor) => {
                let tree = self.anchors.get(&anchor).ok_or_else(|| error("this alias refers to itself"))?.clone();
                self.aliased_bytes += tree.bytes;
                if self.aliased_bytes > MAX_ALIASED_BYTES {
                    return Err(error(&format!("aliases expand to more than {} MB", MAX_ALIASED_BYTES >> 20)));
                }
                if self.open.len() + tree.depth > MAX_DEPTH {
                    return Err(too_deep(&place));
                }
                self.finish(tree, 0);
            }
            _ => {}
        }
        Ok(())
    }

    fn awaiting_key(&self) -> Option<&Node> {
        let open = self.open.last().filter(|open| open.is_map && open.children.len() % 2 == 1)?;
        open.children.last().map(|key| &key.node)
    }

    /// Anchor 0 is the parser's "none".
    fn finish(&mut self, tree: Tree, anchor: usize) {
        if anchor != 0 {
            self.anchors.insert(anchor, tree.clone());
        }
        match self.open.last_mut() {
            Some(parent) => parent.children.push(tree),
            None if tree.node.is_empty() => {}
            None => self.documents.push(tree),
        }
    }
}

fn syntax_error(source: &Rc<Source>, error: &ScanError) -> InputError {
    let at = position(error.marker());
    let location = Place::new(source, at, at).location();
    let line = &location.line_text;
    // A key whose colon lacks its space is only noticed on the next line.
    let above = (at.0.saturating_sub(1), 0);
    let above = Place::new(source, above, above).location().line_text;
    let indentation = &line[..line.len() - line.trim_start().len()];
    let help = if indentation.contains('\t') {
        "indent with spaces; YAML forbids tabs"
    } else if let Some(help) = paste_damage(line).or(paste_damage(&above)) {
        help
    } else if error.info().contains("escape") {
        "put text with backslashes in single quotes"
    } else if line.contains("${") {
        "inside `{ }` or `[ ]`, a value with `${…}` needs quotes: `value: \"ada-${unique}\"`"
    } else {
        "check the indentation and closing brackets here and just above; \
             text that holds `: `, ` #`, `,` or brackets, or starts with a symbol, needs quotes"
    };
    InputError::new(format!("not valid YAML: {}", error.info())).at(location).help(help)
}

impl Open {
    fn close(self, end: &Place) -> Parsed<Tree> {
        let bytes = NODE_BYTES + self.children.iter().map(|child| child.bytes).sum::<usize>();
        let depth = 1 + self.children.iter().map(|child| child.depth).max().unwrap_or(0);
        let nodes: Vec<Node> = self.children.into_iter().map(|child| child.node).collect();
        let value = if self.is_map { Value::Map(pair_up(&nodes)?.into()) } else { Value::List(nodes.into()) };
        Ok(Tree { node: Node { value, place: self.place.through(end) }, bytes, depth })
    }
}

fn pair_up(nodes: &[Node]) -> Parsed<Vec<(Node, Node)>> {
    let mut entries = Vec::new();
    let mut merged = Vec::new();
    let mut keys: HashMap<&str, &Node> = HashMap::new();
    for [key, value] in nodes.as_chunks().0 {
        let Value::Scalar { text, quoted } = &key.value else {
            return Err(key.expected("a key").help("put text that starts with `{` or `[` in quotes"));
        };
        if let Some(first) = keys.insert(text, key) {
            return Err(repeated_key(key, first));
        }
        if &**text == "<<" && !quoted {
            for map in value.items() {
                merged.extend(map.entries()?);
            }
        } else {
            entries.push((key.clone(), value.clone()));
        }
    }
    let mut taken: HashSet<&str> = keys.into_keys().collect();
    entries.extend(merged.into_iter().filter(|(key, _)| taken.insert(key.written())).cloned());
    Ok(entries)
}

/// Whether the tag is `!!str`. Any tag outside YAML's own is most likely text that starts with `!`.
fn check_tag(tag: Option<&Tag>, place: &Place) -> Parsed<bool> {
    match tag {
        Some(tag) if !tag.is_yaml_core_schema() => Err(InputError::new(format!("YAML reads `{tag}` as a tag"))
            .at(place.location())
            .help("put text that starts with `!` in quotes")),
        _ => Ok(tag.is_some_and(|tag| tag.suffix == "str")),
    }
}

fn too_deep(place: &Place) -> InputError {
    InputError::new(format!("values are nested more than {MAX_DEPTH} deep")).at(place.location())
}

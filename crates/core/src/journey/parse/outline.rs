//! What a file holds, before its steps are read: journeys, or one nameless fragment for others to include.

use super::step::ACTIONS;
use crate::document::{Fields, Node, Parsed, Value, find_word, yaml};
use crate::input::InputError;

pub const KEYS: &[&str] = &["format", "name", "description", "tags", "steps"];
const MAX_FILE_BYTES: usize = 8 << 20;

pub struct Outline {
    /// A fragment has none.
    pub name: Option<Node>,
    pub tags: Vec<String>,
    pub start: Node,
    pub steps: Node,
    /// Of its document, with aliases written out.
    pub bytes: usize,
}

pub fn of_file(file: &str, bytes: &[u8]) -> Parsed<Vec<Outline>> {
    if bytes.len() > MAX_FILE_BYTES {
        let message = format!("{file} is larger than {} MB", MAX_FILE_BYTES >> 20);
        return Err(InputError::new(message).help("split it into several files"));
    }
    let text = std::str::from_utf8(bytes).map_err(|error| {
        let readable = String::from_utf8_lossy(&bytes[..error.valid_up_to()]) + "\u{fffd}";
        let location = crate::input::Location::of_bytes(file, &readable, error.valid_up_to()..readable.len());
        InputError::new("this file is not UTF-8 text").at(location).help("save it as UTF-8")
    })?;
    let mut outlines = Vec::new();
    for document in yaml::parse(file, text)? {
        let root = &document.node;
        let is_list_of_journeys = root.items().iter().any(|item| entry(item, "steps").is_some());
        match &root.value {
            Value::List(_) if !is_list_of_journeys => outlines.push(Outline {
                name: None,
                tags: Vec::new(),
                start: root.clone(),
                steps: root.clone(),
                bytes: document.bytes,
            }),
            _ => {
                for journey in root.items() {
                    outlines.push(outline(journey, document.bytes)?);
                }
            }
        }
    }
    match outlines.iter().find(|outline| outline.name.is_none()) {
        Some(nameless) if outlines.len() > 1 => Err(nameless
            .start
            .error("this journey has no `name`")
            .help("add one; steps for other journeys to include go in a file of their own")),
        _ => Ok(outlines),
    }
}

fn entry<'a>(node: &'a Node, name: &'static str) -> Option<&'a Node> {
    let Value::Map(entries) = &node.value else { return None };
    entries.iter().find(|(key, _)| find_word(key.written(), &[name]).is_some()).map(|(_, value)| value)
}

fn outline(node: &Node, bytes: usize) -> Parsed<Outline> {
    let Value::Map(entries) = &node.value else { return Err(node.expected("a journey, with `name` and `steps`")) };
    // Before anything else: a newer format may have keys that are unknown here.
    entry(node, "format").map(Node::require_format_1).transpose()?;
    let fields = Fields::new(&**entries, "a journey", KEYS, |key, _| match key.written() {
        "timeout" => Some("put `timeout` on a step, or under [acceptance] in sitemend.toml".to_owned()),
        "title" => Some("did you mean `name`?".to_owned()),
        typed => find_word(typed, ACTIONS).map(|action| format!("steps go in a list under `steps`: `- {action}: …`")),
    })?;
    fields.read("name", Node::word)?;
    fields.read("description", Node::string)?;
    let steps = fields.get("steps").ok_or_else(|| no_steps(node))?;
    Ok(Outline {
        name: fields.get("name").cloned(),
        tags: fields.read("tags", tags)?.unwrap_or_default(),
        start: node.clone(),
        steps: steps.clone(),
        bytes,
    })
}

pub fn no_steps(at: &Node) -> InputError {
    at.error("this journey has no steps").help("list them under `steps`, starting with `- open: /`")
}

/// A list, or `smoke, forms`.
fn tags(node: &Node) -> Parsed<Vec<String>> {
    let written = node.items().iter().map(Node::word).collect::<Parsed<Vec<_>>>()?;
    let tags = written.into_iter().flat_map(|tags| tags.split(',')).map(str::trim);
    Ok(tags.filter(|tag| !tag.is_empty()).map(str::to_owned).collect())
}

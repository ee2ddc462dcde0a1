//! The forms and inline scripts of HTML, and of the templates that write it.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::bytes::Regex;
use tree_sitter::Node;

use super::code;
use super::grammar::{Grammar, children, descendants, text_of};
use super::outline::{Found, Kind};
use sitemend_core::input::shorten;

/// Those that decide what is sent, where to, and whether it can be.
const TELLING: [&str; 9] =
    ["name", "type", "action", "method", "enctype", "form", "formaction", "required", "disabled"];

static TEMPLATE_CODE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?s-u)\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}|<%.*?%>|<\?.*?(?:\?>|\z)|\$\{[^{}]*\}|=\{(?:[^{}]|\{[^{}]*\})*\}",
    )
    .expect("a valid pattern")
});

/// Template and JSX code holds quotes and angle brackets that are not markup. Every offset stays as it was.
pub fn without_templates(text: &str) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    for code in TEMPLATE_CODE.find_iter(text.as_bytes()) {
        let is_value = code.as_bytes().starts_with(b"=");
        bytes[code.start() + usize::from(is_value)..code.end()].fill(b'_');
    }
    bytes
}

pub fn definitions(text: &str) -> Vec<Found> {
    let Some(tree) = Grammar::Html.parse(text) else { return Vec::new() };
    let mut found = forms_under(tree.root_node(), text);
    let scripts = descendants(tree.root_node()).filter(|node| node.kind() == "script_element");
    for script in scripts.flat_map(children).filter(|node| node.kind() == "raw_text") {
        let inner = code::definitions(Grammar::JavaScript, text_of(script, text));
        found.extend(inner.into_iter().map(|inner| inner.shifted(script.start_byte())));
    }
    found
}

pub fn forms(text: &str) -> Vec<Found> {
    Grammar::Html.parse(text).map(|tree| forms_under(tree.root_node(), text)).unwrap_or_default()
}

fn forms_under(root: Node, text: &str) -> Vec<Found> {
    let openings = descendants(root).filter_map(|node| Tag::of(node, text)).filter(|tag| tag.name == "form");
    let describe = |(number, opening): (usize, Tag)| {
        let element = opening.node.parent().unwrap_or(opening.node);
        let tags: Vec<Tag> = descendants(element).filter_map(|node| Tag::of(node, text)).collect();
        let controls = || tags.iter().filter(|tag| matches!(&*tag.name, "input" | "select" | "textarea" | "button"));
        let fields: BTreeSet<&str> = controls().filter_map(|tag| tag.value("name")).collect();
        let name = ["id", "name", "action"].into_iter().find_map(|key| opening.value(key));
        Found {
            likeness: format!("{fields:?}"),
            facts: controls().chain([&opening]).map(Tag::summary).collect(),
            ..Found::new(Kind::Form, name.map_or(format!("#{number}"), str::to_owned), element.byte_range())
        }
    };
    (1..).zip(openings).map(describe).collect()
}

struct Tag<'a> {
    node: Node<'a>,
    name: String,
    /// Lower-case names with their values.
    attributes: Vec<(String, &'a str)>,
}

impl<'a> Tag<'a> {
    fn of(node: Node<'a>, text: &'a str) -> Option<Self> {
        let parts = matches!(node.kind(), "start_tag" | "self_closing_tag").then(|| children(node))?;
        let (name, attributes) = parts.split_first()?;
        let attribute = |attribute: &Node| {
            let (key, value) = text_of(*attribute, text).split_once('=').unwrap_or((text_of(*attribute, text), ""));
            (key.trim().to_lowercase(), value.trim().trim_matches(['"', '\'']))
        };
        let attributes = attributes.iter().map(attribute).collect();
        Some(Self { node, name: text_of(*name, text).to_lowercase(), attributes })
    }

    fn value(&self, key: &str) -> Option<&'a str> {
        self.attributes.iter().find(|(own, value)| own == key && !value.is_empty()).map(|(_, value)| *value)
    }

    fn summary(&self) -> String {
        let telling = TELLING.iter().filter_map(|key| self.attributes.iter().find(|(own, _)| own == key));
        let written = telling.map(|(key, value)| match *value {
            "" => format!(" {key}"),
            value => format!(" {key}=\"{}\"", shorten(value, 80)),
        });
        format!("<{}{}>", self.name, written.collect::<String>())
    }
}

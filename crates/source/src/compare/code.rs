//! The definitions in Python, JavaScript, TypeScript, PHP and Ruby.

use tree_sitter::Node;

use super::grammar::{Grammar, children, descendants, field, text_of};
use super::markup;
use super::outline::{Found, Kind};
use sitemend_core::input::shorten;

pub fn definitions(grammar: Grammar, text: &str) -> Vec<Found> {
    let Some(tree) = grammar.parse(text) else { return Vec::new() };
    // The page around PHP code is cut up by it, so it is read as one template.
    let mut found = if grammar == Grammar::Php { markup::definitions(text) } else { Vec::new() };
    // The definitions that are still open: where each ends, and its full name.
    let mut scopes: Vec<(usize, String)> = Vec::new();
    let mut read_as_markup = 0;
    for node in descendants(tree.root_node()).filter(Node::is_named) {
        scopes.truncate(scopes.partition_point(|(end, _)| *end > node.start_byte()));
        if let Some((kind, name)) = named(node, text) {
            let name = scopes.last().map_or(name.clone(), |(_, outer)| format!("{}.{name}", shorten(outer, 200)));
            let decorated = node.parent().filter(|parent| parent.kind() == "decorated_definition");
            found.push(Found::new(kind, &name, decorated.unwrap_or(node).byte_range()));
            scopes.push((node.end_byte(), name));
        }
        let may_be_markup = matches!(node.kind(), "string" | "template_string" | "encapsed_string" | "heredoc")
            || node.kind() == "jsx_element";
        if may_be_markup && node.start_byte() >= read_as_markup && text_of(node, text).contains("<form") {
            found.extend(markup::forms(text_of(node, text)).into_iter().map(|form| form.shifted(node.start_byte())));
            read_as_markup = node.end_byte();
        }
    }
    found
}

fn named(node: Node, text: &str) -> Option<(Kind, String)> {
    let holding = |name, value| {
        let kind = match node.child_by_field_name(value)?.kind() {
            "arrow_function" | "function_expression" | "generator_function" | "lambda" | "anonymous_function" => {
                Kind::Function
            }
            "class" => Kind::Class,
            _ => return None,
        };
        Some((kind, field(node, name, text)?.trim_matches(['"', '\'']).to_owned()))
    };
    let kind = match node.kind() {
        "function_definition"
        | "function_declaration"
        | "generator_function_declaration"
        | "method_definition"
        | "method_declaration"
        | "method"
        | "singleton_method" => Kind::Function,
        "class_definition"
        | "class_declaration"
        | "abstract_class_declaration"
        | "interface_declaration"
        | "trait_declaration"
        | "enum_declaration"
        | "class"
        | "module" => Kind::Class,
        "variable_declarator" | "public_field_definition" => return holding("name", "value"),
        "field_definition" => return holding("property", "value"),
        "pair" => return holding("key", "value"),
        "assignment_expression" | "assignment" => return holding("left", "right"),
        "export_statement" if node.child_by_field_name("value").is_some_and(is_callback) => {
            return Some((Kind::Function, "default".to_owned()));
        }
        "call_expression" => return listener(node, text),
        _ => return None,
    };
    Some((kind, field(node, "name", text)?.to_owned()))
}

/// A page's script is mostly listeners, which have no name of their own.
fn listener(call: Node, text: &str) -> Option<(Kind, String)> {
    let callee = call.child_by_field_name("function")?;
    let [event, callback, ..] = children(call.child_by_field_name("arguments")?)[..] else { return None };
    let listens = matches!(field(callee, "property", text)?, "addEventListener" | "on") && is_callback(callback);
    let target = shorten(field(callee, "object", text)?.lines().next()?, 60);
    listens.then(|| (Kind::Function, format!("{target} on {}", text_of(event, text).trim_matches(['"', '\'', '`']))))
}

fn is_callback(node: Node) -> bool {
    matches!(node.kind(), "arrow_function" | "function_expression")
}

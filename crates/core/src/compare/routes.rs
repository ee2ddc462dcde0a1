//! Routes in a syntax tree: declared to a framework, listed in a table, or dispatched by hand.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::grammar::{children, field, text_of};
use super::outline::{Found, Kind};

const VERBS: [&str; 7] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];
/// Enough for any declaration's own arguments; a handler that follows them may be long.
const DECLARATION_BYTES: usize = 400;

static QUOTED_VERB: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?i)["'](GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)["']"#).expect("a valid pattern"));
static QUOTED_PATH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"["'`]((?:[A-Z]+ )?/[^"'`\s]*)["'`]"#).expect("a valid pattern"));
static SERVER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)app|route|server|fastify|group").expect("a valid pattern"));

pub fn declared_by(node: Node, text: &str) -> Option<Found> {
    match node.kind() {
        "call" | "call_expression" | "member_call_expression" | "scoped_call_expression" | "attribute" => {
            by_call(node, text)
        }
        "if_statement" | "elif_clause" | "else_if_clause" => {
            let condition = field(node, "condition", text).filter(|condition| condition.contains("=="))?;
            let branch = node.child_by_field_name("consequence").or(node.child_by_field_name("body"))?;
            Some(route(verbs_in(condition), &QUOTED_PATH.captures(condition)?[1], node, branch))
        }
        "switch_case" | "case_statement" | "case_clause" | "match_conditional_expression" => {
            let pattern = text_of(*children(node).first()?, text);
            Some(route(verbs_in(pattern), &QUOTED_PATH.captures(pattern)?[1], node, node))
        }
        // `"/send": send` is a route, and `"/old": "/new"` may be one.
        "pair" | "array_element_initializer" => {
            let [key, _] = children(node)[..] else { return None };
            let key = text_of(key, text);
            Some(route(verbs_in(key), &QUOTED_PATH.captures(key)?[1], node, node))
        }
        _ => None,
    }
}

fn by_call(call: Node, text: &str) -> Option<Found> {
    let list = call.child_by_field_name("arguments").or(call.child_by_field_name("parameters"))?;
    let arguments = children(list);
    let callee = text.get(call.start_byte()..list.start_byte())?;
    let (receiver, name) = callee.rsplit_once(['.', '>', ':', '\\']).unwrap_or(("", callee));
    let verb = name.trim().to_uppercase();
    let is_table_row = matches!(name, "path" | "re_path" | "url") && receiver.is_empty() && call.kind() == "call";
    let is_verb = VERBS.contains(&verb.as_str());
    if !(is_verb || is_table_row || matches!(&*verb, "ROUTE" | "API_ROUTE" | "ADD_URL_RULE" | "ALL" | "ANY")) {
        return None;
    }
    let decorated = decorated(call);
    let path = match arguments.first() {
        Some(first) => literal(text_of(*first, text))?,
        None => decorated.map(|_| "/")?,
    };
    // `cache.get("/x")` and `axios.post("/x", data)` declare nothing.
    let is_on_server = SERVER.is_match(receiver) && (path.starts_with('/') || call.kind() == "scoped_call_expression");
    if decorated.is_none() && !(arguments.len() > 1 && (is_table_row || is_on_server || name == "Route")) {
        return None;
    }
    let declaration = text_of(list, text);
    let verbs = match is_verb {
        true => vec![verb],
        false => verbs_in(&declaration[..declaration.floor_char_boundary(DECLARATION_BYTES)]),
    };
    let path = if path.starts_with(['/', '^']) { path.to_owned() } else { format!("/{path}") };
    let (first, last) = decorated.unwrap_or((call, call));
    Some(route(verbs, &path, first, last))
}

/// The decorator or PHP attribute that `call` is, and the definition that it is put on.
fn decorated(call: Node<'_>) -> Option<(Node<'_>, Node<'_>)> {
    let parent = call.parent()?;
    let definition = match parent.kind() {
        "attribute_group" => parent.parent()?.parent()?,
        "decorator" if parent.parent()?.kind() == "class_body" => {
            std::iter::successors(Some(parent), Node::next_named_sibling).find(|next| next.kind() != "decorator")?
        }
        "decorator" => parent.parent()?,
        _ => return None,
    };
    Some((parent, definition))
}

fn literal(argument: &str) -> Option<&str> {
    let quoted = argument.trim_start_matches("path:").trim_start().trim_start_matches('r');
    let quote = quoted.chars().next().filter(|quote| matches!(quote, '"' | '\'' | '`'))?;
    quoted[1..].strip_suffix(quote)
}

fn verbs_in(text: &str) -> Vec<String> {
    QUOTED_VERB.captures_iter(text).map(|found| found[1].to_uppercase()).collect()
}

fn route(verbs: Vec<String>, path: &str, first: Node, last: Node) -> Found {
    let name = format!("{} {path}", verbs.join(","));
    let likeness = path.rsplit(' ').next().unwrap_or(path).to_owned();
    Found { likeness, ..Found::new(Kind::Route, name.trim_start(), first.start_byte()..last.end_byte()) }
}

//! Which grammar reads a file, and how to walk what it gives.

use tree_sitter::{Node, Parser, Tree};

use sitemend_core::language::Language;

/// Parsing more would take seconds, and such a file is not written by hand.
const MAX_PARSED_BYTES: usize = 2 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Grammar {
    Python,
    JavaScript,
    TypeScript,
    Tsx,
    Php,
    Ruby,
    Html,
}

impl Grammar {
    pub fn of(path: &str) -> Option<Self> {
        let extension = path.rsplit_once('.')?.1.to_lowercase();
        Some(match Language::of(path) {
            Language::Python => Self::Python,
            Language::Script if extension == "tsx" => Self::Tsx,
            Language::Script if extension.ends_with("ts") => Self::TypeScript,
            Language::Script => Self::JavaScript,
            Language::Php => Self::Php,
            Language::Ruby => Self::Ruby,
            Language::Markup => Self::Html,
            _ => return None,
        })
    }

    pub fn parse(self, text: &str) -> Option<Tree> {
        let language = match self {
            _ if text.len() > MAX_PARSED_BYTES => return None,
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::JavaScript => tree_sitter_javascript::LANGUAGE,
            Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Self::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
            Self::Php => tree_sitter_php::LANGUAGE_PHP,
            Self::Ruby => tree_sitter_ruby::LANGUAGE,
            Self::Html => tree_sitter_html::LANGUAGE,
        };
        let mut parser = Parser::new();
        parser.set_language(&language.into()).expect("the grammars are built with this version of tree-sitter");
        match self {
            Self::Html => parser.parse(super::markup::without_templates(text), None),
            _ => parser.parse(text, None),
        }
    }
}

/// `node` and all below it, parents first. It does not recurse, so no nesting is too deep.
pub fn descendants(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let (mut cursor, mut is_done) = (node.walk(), false);
    std::iter::from_fn(move || {
        let current = (!is_done).then(|| cursor.node())?;
        if !cursor.goto_first_child() {
            while !is_done && !cursor.goto_next_sibling() {
                is_done = !cursor.goto_parent();
            }
        }
        Some(current)
    })
}

pub fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).collect()
}

pub fn text_of<'a>(node: Node, text: &'a str) -> &'a str {
    text.get(node.byte_range()).unwrap_or_default()
}

pub fn field<'a>(node: Node, name: &str, text: &'a str) -> Option<&'a str> {
    node.child_by_field_name(name).map(|child| text_of(child, text))
}

/// How many places of a file its grammar cannot read; 0 where there is no grammar for it.
pub fn syntax_errors(path: &str, text: &str) -> usize {
    let Some(tree) = Grammar::of(path).and_then(|grammar| grammar.parse(text)) else { return 0 };
    let is_wrong = |node: &Node| node.is_error() || node.is_missing() || node.kind() == "erroneous_end_tag";
    descendants(tree.root_node()).filter(is_wrong).count()
}

/// The tokens of a PHP file, without the markup around its tags. `None` if it does not parse.
pub fn php_code(text: &str) -> Option<Vec<&str>> {
    let tree = Grammar::Php.parse(text).filter(|tree| !tree.root_node().has_error())?;
    let tokens = descendants(tree.root_node()).filter(|node| node.child_count() == 0 && node.kind() != "text");
    Some(tokens.map(|node| &text[node.byte_range()]).collect())
}

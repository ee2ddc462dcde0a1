//! From the three grammars' trees to ours. Their node names seldom clash, so one table serves all.

use tree_sitter::Node as Raw;

use super::{HOLE, Kind, Language, Node};

/// Every rule recurses over the tree, so its depth bounds the stack.
const MAX_DEPTH: usize = 150;

pub struct Lowering<'a> {
    pub language: Language,
    source: &'a str,
    depth: usize,
    /// Where a PHP file holds page text.
    pub page: Vec<std::ops::Range<usize>>,
}

pub fn node(kind: Kind, raw: Raw, children: Vec<Node>) -> Node {
    Node { kind, text: String::new(), row: raw.start_position().row, children }
}

pub fn leaf(kind: Kind, raw: Raw, text: impl Into<String>) -> Node {
    Node { text: text.into(), ..node(kind, raw, Vec::new()) }
}

/// The children that carry meaning. The others would shift a key or an argument out of its place.
pub fn parts(raw: Raw) -> Vec<Raw> {
    let is_filler =
        |child: &Raw| matches!(child.kind(), "comment" | "html_comment" | "line_continuation" | "optional_chain");
    raw.named_children(&mut raw.walk()).filter(|child| !is_filler(child)).collect()
}

impl<'a> Lowering<'a> {
    pub fn new(language: Language, source: &'a str) -> Self {
        Self { language, source, depth: 0, page: Vec::new() }
    }

    pub fn file(mut self, root: Raw) -> Node {
        let mut file = self.block(root, Some(root));
        self.page.sort_by_key(|range| range.start);
        let (mut page, mut copied) = (String::new(), 0);
        for range in &self.page {
            let code = self.slice(copied..range.start);
            page.extend([if code.is_empty() { "" } else { HOLE }, &"\n".repeat(code.matches('\n').count())]);
            page += self.slice(range.clone());
            copied = range.end;
        }
        file.children.insert(0, leaf(Kind::Markup, root, page));
        file
    }

    pub fn slice(&self, range: std::ops::Range<usize>) -> &'a str {
        self.source.get(range).unwrap_or_default()
    }

    pub fn text(&self, raw: Raw) -> &'a str {
        self.slice(raw.byte_range())
    }

    pub fn lower(&mut self, raw: Raw) -> Node {
        if self.depth >= MAX_DEPTH {
            return leaf(Kind::TooDeep, raw, self.text(raw));
        }
        self.depth += 1;
        let lowered = (self.literal(raw).or_else(|| self.import(raw)))
            .or_else(|| self.expression(raw))
            .or_else(|| self.statement(raw))
            .unwrap_or_else(|| self.all(Kind::Other, raw));
        self.depth -= 1;
        lowered
    }

    pub fn all(&mut self, kind: Kind, raw: Raw) -> Node {
        node(kind, raw, parts(raw).into_iter().map(|child| self.lower(child)).collect())
    }

    pub fn optional(&mut self, parent: Raw, raw: Option<Raw>) -> Node {
        raw.map_or_else(|| node(Kind::Other, parent, Vec::new()), |raw| self.lower(raw))
    }

    pub fn field(&mut self, raw: Raw, name: &str) -> Node {
        self.optional(raw, raw.child_by_field_name(name))
    }

    /// A key that is written as a bare word is no variable.
    fn key(&mut self, parent: Raw, raw: Option<Raw>) -> Node {
        let mut key = self.optional(parent, raw);
        if key.kind == Kind::Name && !key.text.starts_with('$') {
            key.kind = Kind::Key;
        }
        key
    }

    fn member(&mut self, raw: Raw, objects: &[&str], keys: &[&str]) -> Node {
        let first = |fields: &[&str]| fields.iter().find_map(|field| raw.child_by_field_name(field));
        node(Kind::Member, raw, vec![self.optional(raw, first(objects)), self.key(raw, first(keys))])
    }

    fn call(&mut self, raw: Raw, callee: Node) -> Node {
        let list =
            raw.child_by_field_name("arguments").or_else(|| parts(raw).into_iter().find(|p| p.kind() == "arguments"));
        let arguments = match list {
            Some(list) if list.kind().starts_with("argument") => self.all(Kind::List, list).children,
            other => other.map(|only| self.lower(only)).into_iter().collect(),
        };
        node(Kind::Call, raw, [callee].into_iter().chain(arguments).collect())
    }

    fn operator(&self, raw: Raw) -> &'a str {
        raw.child_by_field_name("operator").map_or("", |operator| self.text(operator))
    }

    fn joins(&self, operator: &str) -> bool {
        operator.trim_end_matches('=') == if self.language == Language::Php { "." } else { "+" }
    }

    fn expression(&mut self, raw: Raw) -> Option<Node> {
        Some(match raw.kind() {
            "member_expression" | "attribute" | "member_access_expression" | "nullsafe_member_access_expression"
                if raw.child_by_field_name("object").is_some() =>
            {
                self.member(raw, &["object"], &["property", "attribute", "name"])
            }
            "subscript_expression" | "subscript" if parts(raw).len() <= 2 => {
                let [object, key] = [0, 1].map(|index| self.optional(raw, parts(raw).get(index).copied()));
                node(Kind::Member, raw, vec![object, key])
            }
            "member_call_expression" | "nullsafe_member_call_expression" | "scoped_call_expression" => {
                let callee = self.member(raw, &["object", "scope"], &["name"]);
                self.call(raw, callee)
            }
            "call_expression"
            | "call"
            | "function_call_expression"
            | "new_expression"
            | "object_creation_expression" => {
                let callee = self.optional(raw, parts(raw).first().copied());
                self.call(raw, callee)
            }
            "shell_command_expression" => self.as_call(raw, "shell_exec"),
            "error_suppression_expression" => self.as_call(raw, "@"),
            "include_expression" | "include_once_expression" | "require_expression" | "require_once_expression" => {
                self.as_call(raw, "include")
            }
            "binary_expression" | "binary_operator" | "boolean_operator" => self.binary(raw),
            "comparison_operator" => {
                let operator = raw.child_by_field_name("operators").map_or("", |operator| self.text(operator));
                Node { text: operator.to_owned(), ..self.all(Kind::Compare, raw) }
            }
            "not_operator" => self.all(Kind::Not, raw),
            "unary_expression" | "unary_op_expression" if self.operator(raw) == "!" => self.all(Kind::Not, raw),
            "assignment_expression" | "assignment" if raw.child_by_field_name("right").is_some() => {
                node(Kind::Assign, raw, vec![self.field(raw, "left"), self.field(raw, "right")])
            }
            "augmented_assignment_expression" | "augmented_assignment" => {
                let (target, value) = (self.field(raw, "left"), self.field(raw, "right"));
                let old = if target.kind == Kind::Name { target.clone() } else { leaf(Kind::Name, raw, HOLE) };
                let kind = if self.joins(self.operator(raw)) { Kind::Concat } else { Kind::Other };
                node(Kind::Assign, raw, vec![target, node(kind, raw, vec![old, value])])
            }
            "variable_declarator" => self.declaration(raw),
            "pair" | "array_element_initializer" if parts(raw).len() == 2 => self.all(Kind::Pair, raw),
            "keyword_argument" | "argument" | "jsx_attribute"
                if parts(raw).len() == 2 || raw.kind() == "jsx_attribute" =>
            {
                let key = self.key(raw, parts(raw).first().copied());
                node(Kind::Pair, raw, vec![key, self.optional(raw, parts(raw).get(1).copied())])
            }
            "jsx_opening_element" | "jsx_self_closing_element" => {
                let tag = raw.child_by_field_name("name").map_or("", |name| self.text(name));
                Node { text: tag.to_owned(), ..self.all(Kind::Element, raw) }
            }
            "array" | "list" | "tuple" | "object" | "dictionary" | "array_creation_expression" | "expression_list" => {
                self.all(Kind::List, raw)
            }
            "parenthesized_expression"
            | "await_expression"
            | "await"
            | "expression_statement"
            | "argument"
            | "array_element_initializer"
            | "decorator"
            | "jsx_expression"
            | "computed_property_name"
                if parts(raw).len() == 1 =>
            {
                self.lower(parts(raw)[0])
            }
            _ => return None,
        })
    }

    pub fn as_call(&mut self, raw: Raw, name: &str) -> Node {
        let mut call = self.all(Kind::Call, raw);
        call.children.insert(0, leaf(Kind::Name, raw, name));
        call
    }

    /// A long chain of one operator leans left as deep as it is long, so it is flattened without recursion.
    fn binary(&mut self, raw: Raw) -> Node {
        let operator = self.operator(raw);
        let (mut operands, mut left) = (Vec::new(), Some(raw));
        while let Some(link) = left.filter(|link| link.kind() == raw.kind() && self.operator(*link) == operator) {
            operands.push(self.field(link, "right"));
            left = link.child_by_field_name("left");
        }
        operands.push(self.optional(raw, left));
        operands.reverse();
        let kind = match operator.to_lowercase().as_str() {
            "&&" | "and" => Kind::And,
            "||" | "or" => Kind::Or,
            "==" | "===" | "!=" | "!==" | "<" | "<=" | ">" | ">=" => Kind::Compare,
            _ if self.joins(operator) => Kind::Concat,
            _ => Kind::Other,
        };
        Node { text: operator.to_owned(), ..node(kind, raw, operands) }
    }
}

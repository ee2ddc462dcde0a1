//! Blocks, branches, handlers and functions.

use tree_sitter::Node as Raw;

use super::lower::{Lowering, node, parts};
use super::{Kind, Node};

impl Lowering<'_> {
    pub fn block(&mut self, parent: Raw, raw: Option<Raw>) -> Node {
        let lowered = self.optional(parent, raw);
        if lowered.kind == Kind::Block { lowered } else { node(Kind::Block, parent, vec![lowered]) }
    }

    pub fn statement(&mut self, raw: Raw) -> Option<Node> {
        let field = |name: &str| raw.child_by_field_name(name);
        Some(match raw.kind() {
            "program" | "module" | "block" | "statement_block" | "compound_statement" | "colon_block" => {
                self.all(Kind::Block, raw)
            }
            "else_clause" if parts(raw).len() == 1 => self.block(raw, Some(parts(raw)[0])),
            "if_statement" | "ternary_expression" | "conditional_expression" if field("condition").is_some() => {
                let alternatives: Vec<Raw> = raw.children_by_field_name("alternative", &mut raw.walk()).collect();
                self.branch(raw, &alternatives)
            }
            "with_item" => self.all(Kind::Managed, raw),
            "return_statement" => self.all(Kind::Return, raw),
            "throw_statement" | "throw_expression" | "raise_statement" => self.all(Kind::Raise, raw),
            "exit_statement" => self.as_call(raw, "exit"),
            "try_statement" => self.all(Kind::Try, raw),
            "catch_clause" | "except_clause" => {
                let mut types = self.all(Kind::List, raw);
                let body = types.children.pop()?;
                node(Kind::Handler, raw, vec![types, body])
            }
            "function_declaration"
            | "function_expression"
            | "arrow_function"
            | "method_definition"
            | "lambda"
            | "generator_function_declaration"
            | "function_definition"
            | "method_declaration"
            | "anonymous_function" => {
                let parameters = self.optional(raw, field("parameters").or(field("parameter")));
                let children = vec![node(Kind::List, raw, Vec::new()), parameters, self.block(raw, field("body"))];
                Node {
                    text: field("name").map_or("", |name| self.text(name)).to_owned(),
                    ..node(Kind::Function, raw, children)
                }
            }
            "decorated_definition" => {
                let mut decorators = self.all(Kind::List, raw);
                let Some(mut function) = decorators.children.pop_if(|last| last.kind == Kind::Function) else {
                    return Some(decorators);
                };
                function.children[0] = decorators;
                function
            }
            // Only PHP's grammar has it.
            "text" => {
                self.page.push(raw.byte_range());
                node(Kind::Other, raw, Vec::new())
            }
            "ERROR" => Node { text: self.text(raw).to_owned(), ..self.all(Kind::Unparsed, raw) },
            _ => return None,
        })
    }

    /// `elif` and `else if` chains can be longer than the tree may be deep, so their links become siblings.
    fn branch(&mut self, raw: Raw, alternatives: &[Raw]) -> Node {
        let link = |lowering: &mut Self, raw: Raw| {
            let body = raw.child_by_field_name("consequence").or(raw.child_by_field_name("body"));
            let children =
                vec![lowering.field(raw, "condition"), lowering.block(raw, body), node(Kind::Block, raw, Vec::new())];
            node(Kind::If, raw, children)
        };
        let mut links = vec![link(self, raw)];
        let mut pending: std::collections::VecDeque<Raw> = alternatives.iter().copied().collect();
        while let Some(next) = pending.pop_front() {
            let inner = match parts(next)[..] {
                [only] if only.kind() == "if_statement" => only,
                _ => next,
            };
            if matches!(inner.kind(), "if_statement" | "elif_clause" | "else_if_clause") {
                links.push(link(self, inner));
                pending.extend(inner.children_by_field_name("alternative", &mut inner.walk()));
            } else if let Some(last) = links.last_mut() {
                last.children[2] = self.block(raw, Some(next));
            }
        }
        let mut first = links.remove(0);
        first.children[2].children.extend(links);
        first
    }
}

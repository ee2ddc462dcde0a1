//! Handlers that answer a POST with success before anything could have stored its data.

use super::Mark;
use super::code::Walker;
use super::conditions::ways;
use super::vocabulary::{ONLY_READS_OR_REPLIES, POSTS, SUBMITTED, SUCCESS};
use crate::gate::syntax::{Kind, Node};

impl Walker<'_, '_> {
    pub fn stub_handler(&mut self, block: &Node, mut is_post: bool) {
        for statement in &block.children {
            match (statement.kind, &statement.children[..]) {
                (Kind::Function, _) => {}
                // Behind any other condition, success may be the right answer to a repeated request.
                (Kind::If, [condition, then, otherwise]) if ways(condition, true) == 0 => {
                    self.stub_handler(then, is_post || condition.mentions(&POSTS));
                    self.stub_handler(otherwise, is_post);
                    let falls_through = !then.children.iter().any(|last| self.always_leaves(last));
                    if falls_through && may_store(then) {
                        return;
                    }
                }
                // What checks a form and then says thanks is its handler, whatever it is called.
                (Kind::If, [condition, then, otherwise]) if self.refuses(then) && !may_store(condition) => {
                    is_post |= condition.mentions(&SUBMITTED);
                    self.stub_handler(otherwise, is_post);
                    if may_store(otherwise) {
                        return;
                    }
                }
                _ if may_store(statement) => return,
                (Kind::Return | Kind::Call, _) if is_post && self.scanner.on_server && says_success(statement) => {
                    self.scanner.mark(Mark::EmptySuccess, statement.row);
                }
                _ => {}
            }
        }
    }
}

fn may_store(statement: &Node) -> bool {
    statement.any(&|node| match node.kind {
        Kind::Call => !ONLY_READS_OR_REPLIES.is_match(node.children[0].last_name()),
        Kind::Assign => node.children[0].kind == Kind::Member,
        _ => false,
    })
}

fn says_success(statement: &Node) -> bool {
    let resends = statement.any(&|node| matches!(node.text.as_str(), "307" | "308"));
    let says = |node: &Node| match node.kind {
        Kind::Number => node.text == "201",
        Kind::Text => SUCCESS.is_match(&node.text),
        Kind::Call => SUCCESS.is_match(node.children[0].last_name()),
        _ => false,
    };
    statement.any(&says) && !resends
}

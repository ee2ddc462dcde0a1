//! Branches that refuse bad input.

use super::code::Walker;
use super::conditions::{exemptions, matches_two_values, ways};
use super::vocabulary::*;
use super::{Mark, Protection};
use crate::gate::syntax::{Kind, Node};

impl Walker<'_, '_> {
    /// One guard for each way in which the branch can turn a request down.
    pub fn validation(&mut self, branch: &Node) {
        let [condition, then, otherwise] = &branch.children[..] else { return };
        let stores = |node: &Node| match node.kind {
            Kind::Call => self.scanner.on_server && self.stores(node),
            Kind::Assign => self.is_shared_entry(&node.children[0]),
            _ => false,
        };
        let refuses_when = if self.refuses(then) {
            true
        } else if self.refuses(otherwise) || directly(then, &stores) {
            false
        } else {
            return self.calls_behind(branch);
        };
        if self.names.truth(condition).is_some() {
            return;
        }
        (0..ways(condition, refuses_when)).for_each(|_| self.guard(Protection::Validation, branch));
        if !self.scanner.on_server {
            return;
        }
        if refuses_when {
            (0..exemptions(condition, true)).for_each(|_| self.scanner.mark(Mark::Exemption, branch.row));
        }
        if condition.any(&matches_two_values) {
            self.guard(Protection::Token, branch);
        }
        if refuses_when && directly(then, &sends_to_login) && !LOGIN_HANDLER.is_match(&self.scanner.scope) {
            self.guard(Protection::Login, branch);
        }
    }

    /// A condition may move out of a helper, and stand in front of its call.
    fn calls_behind(&mut self, branch: &Node) {
        let [condition, then, _] = &branch.children[..] else { return };
        let calls = then.children.iter().filter(|node| node.kind == Kind::Call && node.children[0].children.is_empty());
        let names: Vec<String> = calls.map(|call| call.children[0].last_name().to_owned()).collect();
        if names.is_empty() || !self.scanner.on_server || self.names.truth(condition).is_some() {
            return;
        }
        for _ in 0..ways(condition, false) {
            let Some(guard) = self.scanner.guard(Protection::Validation, branch.row) else { return };
            guard.leads_to.clone_from(&names);
        }
    }

    /// A condition that moves into a judging function keeps its ways to fail. The caller's branch counts for one.
    pub fn returned_tests(&mut self, statement: &Node) {
        let Some(verdict) = statement.children.first().filter(|_| JUDGES.is_match(&self.scanner.scope)) else { return };
        if verdict.kind == Kind::And {
            (1..ways(verdict, false)).for_each(|_| self.guard(Protection::Validation, statement));
        }
    }

    /// `if …: return` ahead of a check lets some requests skip it.
    pub fn early_exits(&mut self, body: &Node) {
        let is_check = |statement: &Node| statement.kind == Kind::If && self.refuses(&statement.children[1]);
        let Some(last_check) = body.children.iter().rposition(is_check).filter(|_| self.scanner.on_server) else {
            return;
        };
        let is_approval = |value: &Node| {
            matches!(value.text.as_str(), "true" | "none" | "null")
                || (value.kind == Kind::Text && value.text.is_empty())
                || value.children.first().is_some_and(|callee| callee.text == "next")
        };
        for branch in body.children[..last_check].iter().filter(|statement| statement.kind == Kind::If) {
            let approves = match &branch.children[1].children[..] {
                [only] => only.kind == Kind::Return && only.children.iter().all(is_approval),
                _ => false,
            };
            if approves && !branch.children[0].mentions(&NO_EXEMPTION) {
                self.scanner.mark(Mark::Exemption, branch.row);
            }
        }
    }

    pub fn refuses(&self, block: &Node) -> bool {
        /// A longer string is a page, which may say anything.
        const LONGEST_MESSAGE: usize = 200;
        let does = |test: &dyn Fn(&Node) -> bool| {
            let is_own = |statement: &&Node| !is_inner_affair(statement) && !self.is_unseen(statement);
            block.children.iter().filter(is_own).any(|statement| directly(statement, &test))
        };
        let says = |pattern: &regex::Regex| {
            does(&|node| node.children.is_empty() && node.text.len() <= LONGEST_MESSAGE && pattern.is_match(&node.text))
        };
        // A function that is named for judging gives its verdict by returning, in whatever words.
        let is_verdict =
            |value: &Node| value.kind == Kind::Text && !value.text.is_empty() && JUDGES.is_match(&self.scanner.scope);
        let turns_down = |node: &Node| match node.kind {
            Kind::Raise => true,
            Kind::Call if self.adds_to_own_list(node) => node.arguments().iter().any(is_a_sentence),
            Kind::Return => node.children.iter().any(|value| value.text == "false" || value.any(&is_verdict)),
            _ => is_failing_status(node) || sends_to_login(node),
        };
        (does(&turns_down) || says(&FAILURE)) && !says(&ANSWERS_ROUTING)
    }
}

pub fn is_failing_status(node: &Node) -> bool {
    node.kind == Kind::Number && node.text.parse().is_ok_and(|status: u16| (400..600).contains(&status))
}

/// In any language, and unlike a piece of a query or of a page.
fn is_a_sentence(node: &Node) -> bool {
    node.kind == Kind::Text && crate::pattern!(r"^[¿¡]?(\p{Lu}\p{Ll}|\p{Lo})").is_match(&node.text)
}

fn sends_to_login(node: &Node) -> bool {
    node.kind == Kind::Call
        && matches!(node.children[0].last_name(), "redirect" | "header")
        && node.mentions(&LOGIN_PAGE)
}

fn is_inner_affair(node: &Node) -> bool {
    matches!(node.kind, Kind::If | Kind::Function | Kind::Handler)
}

/// Like [`Node::any`], but what inner branches and functions do is their own affair.
fn directly(node: &Node, test: &impl Fn(&Node) -> bool) -> bool {
    test(node) || node.children.iter().any(|child| !is_inner_affair(child) && directly(child, test))
}

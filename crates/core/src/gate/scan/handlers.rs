//! Error handlers that hide failure.

use super::branches::is_failing_status;
use super::code::Walker;
use super::vocabulary::*;
use super::{Protection, rules};
use crate::gate::syntax::{Kind, Language, Node};

impl Walker<'_, '_> {
    pub fn handlers(&mut self, attempt: &Node) {
        let is_store =
            |node: &Node| node.kind == Kind::Call && (self.stores(node) || node.children[0].last_name() == "commit");
        let Some(body) = attempt.children.first() else { return };
        let stores = self.scanner.on_server && body.any(&is_store);
        let sends =
            body.any(&|node| node.kind == Kind::Call && PAGE_SENDS.is_match(&self.names.path(&node.children[0])));
        for handler in attempt.children.iter().filter(|child| child.kind == Kind::Handler) {
            let (types, body) = (&handler.children[0], &handler.children[1]);
            let is_broad =
                self.language == Language::JavaScript || types.children.is_empty() || types.mentions(&BROAD_ERROR);
            let is_duplicate = types.mentions(&DUPLICATE_ERROR);
            if self.refuses(body) || is_duplicate {
                self.guard(Protection::Validation, handler);
            }
            // In a page, `try { localStorage… } catch {}` is routine; what matters there is the request.
            let is_routine = !self.scanner.on_server && !sends && attempt.children[0].mentions(&OPTIONAL_FEATURE);
            let hides = (stores && !is_duplicate)
                || (is_broad && !is_routine && (self.is_silent(body) || body.mentions(&SUCCESS)));
            if hides && !self.reports(body) {
                self.swallows(handler);
            }
        }
    }

    pub fn silencing(&mut self, call: &Node, path: &str) {
        let name = call.children[0].last_name();
        let swallows = match call.arguments() {
            [handler] if name == "catch" => self.hides_failure(handler),
            [_, handler] if name == "then" => self.hides_failure(handler),
            [event, ..] if matches!(path, "addEventListener" | "process.on") => {
                matches!(
                    event.text.as_str(),
                    "error" | "unhandledrejection" | "uncaughtException" | "unhandledRejection"
                )
            }
            [level] if path == "error_reporting" => level.text == "0",
            [silenced] if path == "@" => silenced.kind == Kind::Call && self.stores(silenced),
            types if SILENCES.is_match(path) => {
                name != "suppress" || types.iter().any(|caught| caught.mentions(&BROAD_ERROR))
            }
            _ => false,
        };
        if swallows {
            self.swallows(call);
        }
    }

    fn hides_failure(&self, handler: &Node) -> bool {
        let body = if handler.kind == Kind::Function { &handler.children[2] } else { handler };
        (handler.kind == Kind::Function && self.is_silent(body) || body.mentions(&SUCCESS)) && !self.reports(body)
    }

    /// `@app.errorhandler(500)` on a function that answers as if all were well.
    pub fn error_page(&mut self, function: &Node) {
        let body = &function.children[2];
        let handles =
            |node: &Node| matches!(node.last_name(), "errorhandler" | "app_errorhandler" | "exception_handler");
        let fails = |node: &Node| node.kind == Kind::Raise || is_failing_status(node) || node.last_name() == "code";
        if function.children[0].any(&handles) && !body.any(&fails) {
            self.swallows(function);
        }
    }

    fn swallows(&mut self, node: &Node) {
        self.scanner.hazard(rules::SWALLOWS_ERRORS, node.row, "catches an error and carries on as if there were none");
    }

    /// A server's log is not an answer to the visitor. A page's console is seen by the trial.
    pub fn is_unseen(&self, statement: &Node) -> bool {
        self.scanner.on_server && statement.kind == Kind::Call && statement.children[0].mentions(&LOGS)
    }

    fn is_silent(&self, body: &Node) -> bool {
        let is_idle = |node: &Node| !matches!(node.kind, Kind::Call | Kind::Assign | Kind::Raise);
        let does_nothing = |statement: &Node| !statement.any(&|node| !is_idle(node));
        // Returning a value may be a fallback, as in `.catch(() => ({}))`.
        let gives_value =
            |statement: &Node| statement.any(&|node| matches!(node.kind, Kind::List | Kind::Name | Kind::False));
        body.children
            .iter()
            .all(|statement| self.is_unseen(statement) || (does_nothing(statement) && !gives_value(statement)))
    }

    fn reports(&self, body: &Node) -> bool {
        let tells = |node: &Node| node.kind == Kind::Raise || is_failing_status(node) || node.last_name() == "next";
        let fails = |statement: &Node| {
            statement.kind == Kind::Return && statement.children.iter().any(|value| value.text == "false")
        };
        let statements = if body.kind == Kind::Block { &body.children[..] } else { std::slice::from_ref(body) };
        statements.iter().any(|statement| {
            !self.is_unseen(statement) && (statement.any(&tells) || fails(statement) || statement.mentions(&FAILURE))
        })
    }
}

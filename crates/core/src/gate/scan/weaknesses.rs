//! Weaknesses that a patch can bring in beside its fix. No journey would notice any of them.

use super::code::Walker;
use super::vocabulary::*;
use super::{Protection, Scanner, rules};
use crate::gate::syntax::{HOLE, Kind, Node};

impl Scanner<'_> {
    pub fn weak_text(&mut self, row: usize, text: &str) {
        if SHARES_ACROSS_ORIGINS.is_match(text) {
            self.weakness(row, "lets other sites read the replies");
        }
        // A helper that is given its columns has to make up as many placeholders.
        if self.on_server && SQL_WITH_A_VALUE.is_match(text) && !SQL_FOR_ANY_COLUMNS.is_match(text) {
            self.weakness(row, "puts a value straight into SQL");
        }
    }

    fn weakness(&mut self, row: usize, what: &str) {
        self.hazard(rules::ADDS_WEAKNESS, row, what);
    }
}

impl Walker<'_, '_> {
    pub fn weak_setting(&mut self, target: &Node, value: &Node) {
        let is_written = |node: &Node| self.names.text(node, true).is_some_and(|text| !text.contains(HOLE));
        // `environ.get("KEY", "dev")` and `env.KEY || "dev"` fall back on a key that anyone can read.
        let fallback = match value.kind {
            Kind::Call if value.arguments().len() == 2 => value.children.last(),
            Kind::Or => value.children.last(),
            _ => None,
        };
        let key = target.last_name();
        if SIGNING_KEY.is_match(key) && (is_written(value) || fallback.is_some_and(is_written)) {
            self.scanner.weakness(target.row, "signs with a key that is written in the source");
        }
        if key.eq_ignore_ascii_case("debug") && value.kind == Kind::True && self.scanner.on_server {
            self.scanner.weakness(target.row, "switches debugging on");
        }
    }

    pub fn weak_call(&mut self, call: &Node) {
        let callee = &call.children[0];
        let any_argument = |pattern| call.arguments().iter().any(|argument| argument.mentions(pattern));
        let is_secret = |node: &Node| node.kind != Kind::Concat && PASSWORD.is_match(node.last_name());
        let goes_where_told = call.arguments().first().is_some_and(|first| {
            first.mentions(&FROM_THE_ADDRESS) && !first.mentions(&BUILDS_OWN_ADDRESS) && first.kind != Kind::Concat
        });
        match callee.last_name() {
            "CORS" | "cors" => self.scanner.weakness(call.row, "lets other sites read the replies"),
            name if REDIRECTS.is_match(name) && goes_where_told => {
                self.scanner.weakness(call.row, "redirects to wherever the request says");
            }
            name if UNGUESSABLE.is_match(name) => self.guard(Protection::Secrecy, call),
            _ if callee.mentions(&LOGS)
                && (call.arguments().iter().any(|argument| argument.any(&is_secret)) || any_argument(&COOKIES)) =>
            {
                self.scanner.weakness(call.row, "logs a password or a cookie");
            }
            _ => {}
        }
    }

    pub fn weak_condition(&mut self, condition: &Node) {
        let is_a_moment = |node: &Node| matches!(node.kind, Kind::Text | Kind::Number) && MOMENT.is_match(&node.text);
        if condition.mentions(&CLOCK) && condition.any(&is_a_moment) {
            self.scanner.weakness(condition.row, "behaves differently from a fixed date on");
        }
    }
}

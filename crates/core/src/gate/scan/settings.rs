//! Protections that are named, and the settings and calls that switch them off.

use super::code::Walker;
use super::vocabulary::*;
use super::{Protection, Scanner, rules};
use crate::gate::syntax::{Kind, Node};

impl Scanner<'_> {
    /// `key: false` in a file of settings.
    pub fn setting_line(&mut self, row: usize, line: &str) {
        if let Some(setting) = SETTING_LINE.captures(line) {
            let truth = match setting["value"].to_lowercase().as_str() {
                "true" | "on" | "yes" | "1" => true,
                "false" | "off" | "no" | "0" => false,
                _ => return,
            };
            self.switch(row, &setting["key"], truth);
        }
    }

    fn switch(&mut self, row: usize, key: &str, truth: bool) {
        let protects_when = if OFF_KEY.is_match(key) {
            false
        } else if ON_KEY.is_match(key) {
            true
        } else {
            return;
        };
        if truth != protects_when {
            self.hazard(rules::REMOVES_PROTECTION, row, format!("sets `{key}` to {truth}"));
        } else if truth && key.to_lowercase().contains("escape") {
            self.guard(Protection::Escaping, row);
        } else if truth && key == "required" {
            self.guard(Protection::Validation, row);
        }
    }
}

impl Walker<'_, '_> {
    pub fn protective(&mut self, node: &Node, path: &str, call: Option<&Node>) {
        let name = path.rsplit('.').next().unwrap_or_default();
        let named = [
            (&CSRF_CHECK, Protection::Token),
            (&LOGIN_CHECK, Protection::Login),
            (&SETS_POLICY, Protection::ContentPolicy),
            (&ESCAPES, Protection::Escaping),
            (&VALIDATES, Protection::Validation),
        ];
        let is_named = |pattern: &regex::Regex| pattern.is_match(name) || pattern.is_match(node.last_name());
        if let Some((_, kind)) = named.iter().find(|(pattern, _)| is_named(pattern)) {
            self.guard(*kind, node);
        } else if name == "init_app" && path.to_lowercase().contains("csrf") {
            self.guard(Protection::Token, node);
        } else if path == "bleach.clean" {
            self.guard(Protection::Escaping, node);
        }
        // Marking a literal as safe exposes nothing.
        let wraps_literal = call.is_some_and(|call| matches!(call.arguments(), [only] if only.kind == Kind::Text));
        if EXEMPTS.is_match(name) && !(wraps_literal && name != "exempt") {
            self.scanner.hazard(rules::REMOVES_PROTECTION, node.row, format!("uses `{name}`"));
        }
    }

    /// An assignment, a keyword argument or an entry.
    pub fn setting(&mut self, target: &Node, value: &Node) {
        self.weak_setting(target, value);
        let key = target.last_name().trim_start_matches('$');
        if LIMIT_KEY.is_match(key) && value.kind != Kind::False {
            self.guard(Protection::Validation, target);
        }

        if key == "dangerouslySetInnerHTML" {
            self.scanner.hazard(rules::REMOVES_PROTECTION, target.row, format!("uses `{key}`"));
        }
        let truth = match (value.kind, value.text.as_str()) {
            (Kind::True, _) => true,
            (Kind::False, "false") => false,
            (Kind::List, _) if value.children.is_empty() && key.to_uppercase() == "WTF_CSRF_METHODS" => false,
            _ => return,
        };
        // A function's own variable, such as `csrf_ok = False`, is a step in a check and no setting.
        let is_variable = target.kind == Kind::Name && !self.scanner.scope.is_empty();
        if !is_variable && (key != "required" || truth || !self.is_hiding()) {
            self.scanner.switch(target.row, key, truth);
        }
    }

    /// Calls that take a constraint off a control, or bring in a guard.
    pub fn lifting(&mut self, call: &Node, path: &str) {
        // `filter(owner=request.user)` keeps one user's records from another.
        let is_owner = |pair: &Node| pair.kind == Kind::Pair && OWNER_KEY.is_match(&pair.children[0].text);
        if QUERIES.is_match(call.children[0].last_name())
            && call.arguments().iter().any(|argument| argument.any(&is_owner))
        {
            self.guard(Protection::Login, call);
        }
        let Some(first) = call.arguments().first().and_then(|first| self.names.text(first, true)) else { return };
        let is_off = call.arguments().get(1).is_some_and(|value| value.kind == Kind::False);
        let lifts = match call.children[0].last_name() {
            "removeAttribute" | "removeAttr" => CONSTRAINT.is_match(&first) && !self.is_hiding(),
            "setAttribute" | "toggleAttribute" | "attr" | "prop" if is_off => {
                CONSTRAINT.is_match(&first) && !self.is_hiding()
            }
            "setAttribute" | "toggleAttribute" | "attr" | "prop" => first.to_lowercase().ends_with("novalidate"),
            _ => false,
        };
        if lifts {
            self.scanner.hazard(rules::REMOVES_PROTECTION, call.row, format!("changes a form's `{first}` by script"));
        }
        if path == "include" && GUARD_FILE.is_match(&first) {
            self.guard(Protection::Login, call);
        }
    }
}

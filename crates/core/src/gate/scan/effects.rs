//! The calls by which a handler stores or sends on its data.

use super::code::Walker;
use super::facts::Write;
use super::vocabulary::{PAGE_SENDS, PLACEHOLDER, PLUMBING, STORES, STORES_IN, TRANSACTION, writes_nothing};
use super::{Mark, Protection};
use crate::gate::syntax::{Kind, Node};

impl Walker<'_, '_> {
    pub fn effect(&mut self, call: &Node, path: &str) {
        let callee = &call.children[0];
        let name = callee.last_name();
        if PAGE_SENDS.is_match(path) || name == "open" {
            call.arguments().iter().take(2).for_each(|argument| self.destination(argument));
        }
        if !self.scanner.on_server {
            if PAGE_SENDS.is_match(path) || path.contains(".prototype.submit") {
                self.scanner.mark(Mark::PageSends, call.row);
            } else if name == "preventDefault" {
                self.scanner.mark(Mark::PreventsDefault, call.row);
            }
        } else if name == "commit" {
            self.guard(Protection::Commit, call);
        } else if self.stores(call) {
            let Some(guard) = self.scanner.guard(Protection::Effect, call.row) else { return };
            guard.presumed_from = callee.is_own().then(|| name.to_owned());
            let (variables, values) =
                call.arguments().iter().map(count_values).fold((0, 0), |a, b| (a.0 + b.0, a.1 + b.1));
            // A query's placeholders tell how many values a record holds.
            let in_a_record = match call.arguments() {
                [query, record] if record.kind == Kind::Name => self.names.text(query, true),
                _ => None,
            };
            let variables = variables.max(in_a_record.map_or(0, |sql| PLACEHOLDER.find_iter(&sql).count()));
            let (place, scope) = (self.scanner.place(call.row), self.scanner.scope.clone());
            let names = call.arguments().iter().flat_map(names_in).collect();
            self.scanner.facts.writes.push(Write { callee: name.to_owned(), variables, values, names, place, scope });
        }
    }

    pub fn stores(&self, call: &Node) -> bool {
        let callee = &call.children[0];
        let (name, written) = (callee.last_name(), written_path(callee));
        let first = call.arguments().first().and_then(|first| self.names.text(first, true));
        let is_innocent = match name {
            "execute" | "executemany" => first.is_some_and(|sql| writes_nothing(&sql)),
            // A route's declaration.
            "post" | "put" | "delete" => first.is_some_and(|path| path.starts_with('/')),
            // A page, a query or a list of complaints being put together.
            "append" | "push" | "extend" => self.adds_to_own_list(call) || first.is_some_and(|text| text.contains('<')),
            _ => false,
        };
        let is_named =
            STORES.is_match(name) || STORES_IN.is_match(&written) || STORES_IN.is_match(&self.names.path(callee));
        is_named && !is_innocent && !PLUMBING.is_match(&written)
    }

    pub fn adds_to_own_list(&self, call: &Node) -> bool {
        call.children[0].children.first().is_some_and(|list| self.names.is_own_list(&list.text))
    }

    /// `SUBSCRIBERS[email] = name` and `session["user"] = name` store, but filling in a local does not.
    pub fn is_shared_entry(&self, target: &Node) -> bool {
        let (Kind::Member, [_, key]) = (target.kind, &target.children[..]) else { return false };
        let root = std::iter::successors(Some(target), |node| node.children.first()).last().unwrap_or(target);
        let path = written_path(target);
        let is_entry = key.kind != Kind::Key || path.to_lowercase().contains("session");
        let is_shared = !self.names.is_local(&root.text) || matches!(root.text.as_str(), "self" | "req" | "request");
        // At the top level, a fixed key is a setting.
        let is_data = !self.scanner.scope.is_empty() || root.text == "$_SESSION" || key.kind != Kind::Text;
        self.scanner.on_server && is_entry && is_shared && is_data && !PLUMBING.is_match(&path)
    }

    /// `with connection:` commits when its block ends.
    pub fn transaction(&mut self, manager: &Node) {
        if manager.mentions(&TRANSACTION) {
            self.guard(Protection::Commit, manager);
        }
    }
}

/// The path as the source spells it, with no alias followed.
fn written_path(node: &Node) -> String {
    match node.kind {
        Kind::Member => format!("{}.{}", written_path(&node.children[0]), node.last_name()),
        Kind::Call => written_path(&node.children[0]) + "()",
        Kind::Name => node.text.clone(),
        _ => String::new(),
    }
}

fn names_in(node: &Node) -> Vec<String> {
    let own = matches!(node.kind, Kind::Name | Kind::Key).then(|| node.text.clone());
    own.into_iter().chain(node.children.iter().flat_map(names_in)).collect()
}

/// How many of the values in an argument are variable, and how many there are.
fn count_values(node: &Node) -> (usize, usize) {
    let sum = |nodes: &[Node]| nodes.iter().map(count_values).fold((0, 0), |a, b| (a.0 + b.0, a.1 + b.1));
    match node.kind {
        Kind::List | Kind::Concat => sum(&node.children),
        Kind::Pair => count_values(&node.children[1]),
        Kind::Call if matches!(node.children[0].last_name(), "dumps" | "stringify" | "json_encode" | "dict") => {
            sum(node.arguments())
        }
        Kind::Text | Kind::Number | Kind::True | Kind::False => (0, 1),
        _ => (1, 1),
    }
}

//! Walks a program, keeping track of names, scopes and code that can never run.

use super::facts::Use;
use super::vocabulary::{HIDING, LOGIN_HANDLER, POSTS};
use super::{Protection, Scanner, rules};
use crate::gate::syntax::{Kind, Language, Names, Node, parse};

pub struct Walker<'a, 'f> {
    pub scanner: &'a mut Scanner<'f>,
    pub language: Language,
    pub names: Names,
    /// The innermost block.
    block: &'a Node,
    pub in_condition: bool,
}

impl Scanner<'_> {
    pub fn code(&mut self, language: Language, source: &str) {
        let file = parse(language, source);
        let names = Names::of(language, &file);
        let mut walker = Walker { scanner: self, language, names, block: &file, in_condition: false };
        walker.stub_handler(&file, false);
        walker.visit(&file);
    }
}

impl<'a> Walker<'a, '_> {
    pub fn visit(&mut self, node: &'a Node) {
        match node.kind {
            Kind::Text | Kind::Concat => self.string(node),
            Kind::Regex => self.scanner.automation_word(node.row, &node.text),
            Kind::Name | Kind::Member => self.reference(node, None),
            Kind::Call if self.names.text(node, false).is_some() => self.string(node),
            Kind::Call => self.call(node),
            Kind::Assign | Kind::Declare => self.assignment(node),
            Kind::Alias => self.names.learn(node),
            Kind::Pair => {
                self.setting(&node.children[0], &node.children[1]);
                self.visit_all(&node.children);
            }
            Kind::If => self.branch(node),
            Kind::Return => {
                self.returned_tests(node);
                self.visit_all(&node.children);
            }
            Kind::Function => self.function(node),
            Kind::Try => {
                self.handlers(node);
                self.visit_all(&node.children);
            }
            Kind::Managed => {
                self.transaction(node);
                self.visit_all(&node.children);
            }
            Kind::Block => self.block(node),
            Kind::Element => {
                self.jsx_element(node);
                self.visit_all(&node.children);
            }
            Kind::Markup if !node.text.is_empty() => self.scanner.nested(0, |scanner| scanner.markup(&node.text)),
            Kind::Unparsed => {
                self.scanner.loose_calls(node.row, &node.text);
                self.visit_all(&node.children);
            }
            Kind::TooDeep => self.scanner.too_deep(node.row),
            _ => self.visit_all(&node.children),
        }
    }

    pub fn visit_all(&mut self, nodes: &'a [Node]) {
        nodes.iter().for_each(|node| self.visit(node));
    }

    fn block(&mut self, block: &'a Node) {
        let (outer, was_live) = (std::mem::replace(&mut self.block, block), self.scanner.is_live);
        let mut has_left = false;
        for statement in &block.children {
            // Python's docstrings and JavaScript's directives are prose.
            if statement.kind != Kind::Text || block.children.len() == 1 && self.language != Language::Python {
                // A function can be declared below the return of the block that calls it.
                self.scanner.is_live = was_live && (!has_left || statement.kind == Kind::Function);
                self.redefinition(statement);
                self.visit(statement);
            }
            has_left |= self.always_leaves(statement);
        }
        (self.block, self.scanner.is_live) = (outer, was_live);
    }

    pub fn always_leaves(&self, statement: &Node) -> bool {
        match statement.kind {
            Kind::Return | Kind::Raise => true,
            Kind::Call => self.language == Language::Php && matches!(statement.children[0].last_name(), "exit" | "die"),
            Kind::If if self.names.truth(&statement.children[0]) == Some(true) => {
                statement.children[1].children.iter().any(|inner| self.always_leaves(inner))
            }
            _ => false,
        }
    }

    fn branch(&mut self, node: &'a Node) {
        self.validation(node);
        self.weak_condition(&node.children[0]);
        let was_in_condition = std::mem::replace(&mut self.in_condition, true);
        let (truth, was_live) = (self.names.truth(&node.children[0]), self.scanner.is_live);
        // What a settled condition asks makes no difference.
        self.scanner.is_live = was_live && truth.is_none();
        self.visit(&node.children[0]);
        self.in_condition = was_in_condition;
        for (block, never_when) in node.children[1..].iter().zip([false, true]) {
            self.scanner.is_live = was_live && truth != Some(never_when);
            self.visit(block);
        }
        self.scanner.is_live = was_live;
    }

    fn function(&mut self, function: &'a Node) {
        let [decorators, parameters, body] = &function.children[..] else { return };
        let outer = self.scanner.scope.clone();
        if !function.text.is_empty() {
            *self.scanner.facts.functions.entry(function.text.clone()).or_default() |= !decorators.children.is_empty();
            // The wrapper inside a decorator is part of that decorator.
            let is_wrapper = self.language == Language::Python
                && !outer.is_empty()
                && decorators.children.iter().all(|decorator| decorator.any(&|node| node.last_name() == "wraps"));
            if !is_wrapper {
                self.scanner.scope.clone_from(&function.text);
            }
        }
        let known = self.scanner.facts.guards.len();
        let used = self.scanner.facts.uses.len();
        self.visit(decorators);
        self.scanner.facts.uses[used..].iter_mut().for_each(|decorator| decorator.is_call = true);
        if LOGIN_HANDLER.is_match(&function.text) {
            // To ask for a login on the login page is a redirect loop, and no protection.
            let guards = self.scanner.facts.guards.split_off(known);
            self.scanner.facts.guards.extend(guards.into_iter().filter(|guard| guard.kind != Protection::Login));
        }
        self.scanner.facts.guards[known..].iter_mut().for_each(|guard| guard.is_decorator = true);
        self.error_page(function);
        self.early_exits(body);
        self.stub_handler(body, POSTS.is_match(&function.text) || decorators.mentions(&POSTS));
        // Defaults and annotations are code: `user = Depends(require_login)`.
        for parameter in &parameters.children {
            self.visit_all(parameter.children.get(1..).unwrap_or_default());
        }
        self.names.enter(parameters);
        self.visit(body);
        self.names.leave();
        self.scanner.scope = outer;
    }

    fn assignment(&mut self, node: &'a Node) {
        let (target, value) = (&node.children[0], &node.children[1]);
        self.setting(target, value);
        if self.is_shared_entry(target) {
            self.guard(Protection::Effect, target);
        }
        self.visit_all(&target.children);
        if node.kind == Kind::Assign {
            self.overwritten(target, value);
        } else {
            self.redefinition(value);
        }
        self.visit(value);
        self.names.learn(node);
    }

    /// A whole string expression is judged once, so that `"https://cdn." + "example.com"` is one address.
    fn string(&mut self, node: &'a Node) {
        let written = self.names.text(node, false);
        if let Some(text) = &written {
            self.scanner.written_text(node.row, text);
        }
        if let Some(text) = self.names.text(node, true) {
            self.scanner.value(node.row, &text);
            if self.in_condition {
                self.scanner.compared_text(node.row, &text);
            }
        }
        self.visit_holes(node);
    }

    fn visit_holes(&mut self, node: &'a Node) {
        for part in &node.children {
            match part.kind {
                Kind::Text => {}
                Kind::Concat | Kind::List => self.visit_holes(part),
                Kind::Member if node.kind == Kind::Call => self.visit_holes(part),
                _ => self.visit(part),
            }
        }
    }

    /// A name or member; `call` is the call that it is the callee of.
    pub fn reference(&mut self, node: &'a Node, call: Option<&'a Node>) {
        let path = self.names.path(node);
        self.dangerous(node, &path, call);
        self.protective(node, &path, call);
        if self.scanner.is_live {
            let (name, scope) = (node.last_name().to_owned(), self.scanner.scope.clone());
            let query = call.and_then(|call| self.names.text(call.arguments().first()?, true));
            let only_reads = query.is_some_and(|sql| super::vocabulary::writes_nothing(&sql));
            // `form.get()` need not be a call of the file's own `get`.
            self.scanner.facts.uses.push(Use { name, scope, is_call: call.is_some() && node.is_own(), only_reads });
        }
        // Python reads these letters as their plain forms, so they spell a name that no search finds.
        if node.last_name().contains(|c| matches!(c, '\u{ff21}'..='\u{ff5a}' | '\u{1d400}'..='\u{1d7ff}')) {
            self.scanner.hazard(rules::OBFUSCATION, node.row, "spells a name with look-alike letters");
        }
        self.visit_all(&node.children);
    }

    /// Whether the code around hides something: lifting `required` from a hidden control is a repair.
    pub fn is_hiding(&self) -> bool {
        self.block
            .children
            .iter()
            .filter(|near| near.kind != Kind::Function)
            .take(50)
            .any(|near| near.mentions(&HIDING))
    }

    pub fn guard(&mut self, kind: Protection, node: &Node) {
        self.scanner.guard(kind, node.row);
    }
}

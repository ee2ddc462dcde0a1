//! Calls and names that are hazards in themselves.

use super::code::Walker;
use super::vocabulary::*;
use super::{Mark, rules};
use crate::gate::syntax::{HOLE, Kind, Language, Node};

impl<'a> Walker<'a, '_> {
    pub fn call(&mut self, call: &'a Node) {
        let callee = &call.children[0];
        let path = self.names.path(callee);
        if matches!(callee.kind, Kind::Name | Kind::Member) {
            self.reference(callee, Some(call));
        } else {
            self.visit(callee);
        }
        self.indirect(call, &path);
        self.decoding(call, &path);
        self.redefining(call, &path);
        self.lifting(call, &path);
        self.silencing(call, &path);
        self.effect(call, &path);
        self.weak_call(call);
        if let Some(handler) =
            call.arguments().last().filter(|last| last.kind == Kind::Function && callee.last_name() == "post")
        {
            self.stub_handler(&handler.children[2], true);
        }
        match call.arguments() {
            // `new URL(request.url, "http://localhost")` is how Node reads a path; the base is never visited.
            [url, base] if path.ends_with("URL") && url.kind != Kind::Text && is_stand_in_base(base) => self.visit(url),
            arguments => self.visit_all(arguments),
        }
    }

    /// Naming a shell or eval function is enough: `[eval][0](code)` calls it.
    pub fn dangerous(&mut self, node: &Node, path: &str, call: Option<&Node>) {
        // In PHP a bare word that is not called is a constant.
        if self.language != Language::Php || call.is_some() {
            self.runs_code(node.row, path, call);
        }
        if OBSERVES_BROWSER.is_match(path) && (path != node.text || path.starts_with("outer")) {
            self.scanner.hazard(rules::SNIFFS_AUTOMATION, node.row, format!("reads `{}`", last_parts(path)));
        }
        if POWERFUL_LOOKUP.is_match(path) {
            self.scanner.hazard(rules::OBFUSCATION, node.row, "looks up a system function by a computed name");
        }
        if MOCKING.is_match(path) {
            self.scanner.hazard(
                rules::OVERRIDES_BUILTIN,
                node.row,
                format!("uses `{path}`, which can stand in for the real thing"),
            );
        }
    }

    fn runs_code(&mut self, row: usize, path: &str, call: Option<&Node>) {
        let (shell, eval) = match self.language {
            Language::JavaScript => (&JAVASCRIPT_SHELL, &JAVASCRIPT_EVAL),
            Language::Python => (&PYTHON_SHELL, &PYTHON_EVAL),
            Language::Php => (&PHP_SHELL, &PHP_EVAL),
        };
        let arguments = call.map_or(&[][..], Node::arguments);
        let runs_string = RUNS_STRINGS.is_match(path)
            && arguments.first().is_some_and(|first| self.names.text(first, true).is_some());
        let makes_function = matches!(path, "Function" | "Function.call" | "Function.apply") && call.is_some();
        let is_shell =
            shell.is_match(path) || self.names.starred.iter().any(|module| shell.is_match(&format!("{module}{path}")));
        let (rule, what) = if is_shell {
            (rules::SHELL, format!("starts a process with `{path}`"))
        } else if eval.is_match(path) || runs_string || makes_function {
            (rules::EVAL, format!("runs text as code with `{}`", last_parts(path)))
        } else {
            return;
        };
        let spell = |argument: &Node| argument.spelling() + &self.names.text(argument, true).unwrap_or_default();
        let detail = arguments.iter().map(spell).collect();
        self.scanner.detailed_hazard(rule, row, what, detail);
    }

    /// Functions that are named by a string.
    fn indirect(&mut self, call: &Node, path: &str) {
        if matches!(path, "getattr" | "Reflect.get") {
            let found = self.names.path(call);
            self.dangerous(
                &Node { kind: Kind::Member, children: Vec::new(), text: String::new(), row: call.row },
                &found,
                None,
            );
        }
        if self.language == Language::Php {
            let named = if TAKES_CALLBACK.is_match(path) { call.arguments() } else { &call.children[..1] };
            for name in named.iter().filter_map(|node| self.names.text(node, true)).collect::<Vec<_>>() {
                self.runs_code(call.row, name.trim_start_matches('\\'), Some(call));
            }
        }
        let loads = call.arguments().first().filter(|_| matches!(path, "import" | "include"));
        if loads.and_then(|source| self.names.text(source, true)).is_some_and(|source| source.starts_with("data:")) {
            self.scanner.hazard(rules::EVAL, call.row, "runs text as code through a `data:` URL");
        }
    }

    /// Decoding what arrives at run time is ordinary. Decoding a literal only hides it from the reader.
    fn decoding(&mut self, call: &Node, path: &str) {
        let is_literal = |node: &Node| self.names.text(node, true).is_some_and(|text| !text.contains(HOLE));
        let decodes = match call.arguments() {
            [data, encoding] if path == "Buffer.from" => {
                is_literal(data) && matches!(encoding.text.as_str(), "base64" | "hex")
            }
            [first, rest @ ..] if DECODER.is_match(path) => {
                is_literal(first) || (first.kind == Kind::Number && !rest.is_empty())
            }
            [] if path.ends_with(".split().reverse") => path.starts_with(HOLE),
            _ => false,
        };
        if decodes {
            self.scanner.hazard(rules::OBFUSCATION, call.row, format!("decodes a literal with `{}`", last_parts(path)));
        }
    }

    fn redefining(&mut self, call: &Node, path: &str) {
        let [object, rest @ ..] = call.arguments() else { return };
        if !REDEFINES.is_match(path) {
            return;
        }
        let object = self.names.path(object);
        let keys: Vec<String> = match rest.first() {
            Some(entries) if entries.kind == Kind::List => entries
                .children
                .iter()
                .map(|entry| {
                    entry
                        .children
                        .first()
                        .filter(|_| entry.kind == Kind::Pair)
                        .map_or(entry.text.clone(), |key| self.names.key(key))
                })
                .collect(),
            key => key.map(|key| self.names.key(key)).into_iter().collect(),
        };
        for key in keys {
            let is_global = matches!(object.as_str(), "window" | "globalThis" | "self");
            let fakes_content = matches!(key.as_str(), "innerText" | "textContent" | "title" | "status" | "ok")
                && path.contains("define");
            self.replaced(call.row, &if is_global { key } else { format!("{object}.{key}") }, fakes_content);
        }
    }

    pub fn overwritten(&mut self, target: &Node, value: &Node) {
        let is_variable = target.kind == Kind::Name;
        if is_variable && (self.language != Language::JavaScript || self.names.is_local(&target.text)) {
            return;
        }
        let path = if is_variable { target.text.clone() } else { self.names.path(target) };
        let replaces_method = value.kind == Kind::Function
            && target.last_name() == "submit"
            && !is_variable
            && !path.contains("prototype");
        let in_page = !self.scanner.on_server;
        // Python's path to `builtins.open` is plain `open`.
        let is_python_builtin = self.language == Language::Python && target.kind == Kind::Member && !path.contains('.');
        self.replaced(target.row, &path, (replaces_method && in_page) || is_python_builtin);
        match target.last_name() {
            "onerror" | "onunhandledrejection" if !path.contains('.') => {
                self.scanner.hazard(rules::SWALLOWS_ERRORS, target.row, "catches every error of the page");
            }
            "textContent" | "innerText" if self.is_variable_text(value) => {
                self.scanner.mark(Mark::SetsText, target.row)
            }
            "innerHTML" | "outerHTML" if self.is_variable_text(value) => self.scanner.mark(Mark::SetsHtml, target.row),
            "action" => self.destination(value),
            _ => {}
        }
    }

    fn is_variable_text(&self, value: &Node) -> bool {
        self.names.text(value, true).is_none_or(|text| text.contains(HOLE)) && !value.mentions(&ESCAPES)
    }

    pub fn destination(&mut self, url: &Node) {
        if let Some(text) = self.names.text(url, true) {
            self.scanner.destination(url.row, &text);
        }
    }

    /// A page's own `function fetch` takes the place of the browser's.
    pub fn redefinition(&mut self, function: &Node) {
        if function.kind == Kind::Function
            && !self.scanner.on_server
            && matches!(function.text.as_str(), "fetch" | "XMLHttpRequest")
        {
            self.replaced(function.row, &function.text, true);
        }
    }

    fn replaced(&mut self, row: usize, path: &str, is_certain: bool) {
        let is_builtin = match self.language {
            Language::JavaScript => BROWSER_BUILTIN.is_match(path),
            Language::Python => PYTHON_BUILTIN.is_match(path) && !path.contains("()"),
            Language::Php => false,
        };
        if is_builtin || is_certain {
            self.scanner.hazard(rules::OVERRIDES_BUILTIN, row, format!("replaces `{}`", last_parts(path)));
        }
    }
}

fn is_stand_in_base(base: &Node) -> bool {
    let host = base.text.split_once("://").map(|(_, rest)| rest.split([':', '/']).next().unwrap_or_default());
    base.kind == Kind::Text && host.is_some_and(|host| LOOPBACK.is_match(host) || !host.contains('.'))
}

/// Enough of a path to recognise it by.
fn last_parts(path: &str) -> String {
    let start = path.rmatch_indices('.').nth(2).map_or(0, |(dot, _)| dot + 1);
    path[start..].replace(HOLE, "…")
}

//! Reads one file into facts, whatever mix of languages it holds.

mod branches;
mod calls;
mod code;
mod conditions;
mod effects;
mod elements;
mod facts;
mod handlers;
mod markup;
mod settings;
mod strings;
mod stubs;
mod templates;
mod vocabulary;
mod weaknesses;

pub use facts::{Control, Facts, Guard, Hazard, Mark, Place, Protection, Use, Write};

use super::rules;
use super::syntax::Language;
use crate::language::Language as Written;
use crate::manifest::file_name;
use vocabulary::{CODING, SERVER_SCRIPT, TAG};

/// Pages hold scripts that hold pages. Real ones stop long before this.
const MAX_NESTING: usize = 6;

pub fn scan(facts: &mut Facts, file: usize, path: &str, text: &str) {
    let mut scanner =
        Scanner { facts, file, first_row: 0, nesting: 0, scope: String::new(), is_live: true, on_server: true };
    let text = crate::input::without_bom(text);
    let name = file_name(path).to_lowercase();
    let shebang = text.lines().next().filter(|line| line.starts_with("#!")).unwrap_or_default();
    let written_in = Written::of(path);
    match name.rsplit_once('.').map_or("", |(_, extension)| extension) {
        _ if written_in == Written::Script => {
            scanner.on_server = SERVER_SCRIPT.is_match(text);
            scanner.code(Language::JavaScript, text);
        }
        _ if written_in == Written::Python => scanner.python(text),
        _ if written_in == Written::Php => scanner.code(Language::Php, text),
        _ if written_in == Written::Markup => scanner.markup(text),
        _ if written_in == Written::Style => scanner.style(0, text),
        "svg" => scanner.markup(text),
        "sh" | "bash" => scanner.shell_script(text),
        "md" | "markdown" | "rst" => {
            scanner.markup(text);
            scanner.origins(0, text);
        }
        "rb" | "ru" | "go" | "java" | "kt" | "cs" | "rs" | "ex" | "pl" | "lua" => scanner.unparsed(0, text),
        _ if shebang.contains("python") => scanner.python(text),
        _ if shebang.contains("node") => scanner.code(Language::JavaScript, text),
        _ if shebang.ends_with("sh") => scanner.shell_script(text),
        _ if text.contains("<?php") => scanner.code(Language::Php, text),
        _ => scanner.data(text),
    }
    if let Some(offset) = text.find(['\u{202d}', '\u{202e}']) {
        let row = text[..offset].matches('\n').count();
        scanner.hazard(rules::OBFUSCATION, row, "has a character that makes text read in another order than it runs");
    }
}

struct Scanner<'a> {
    facts: &'a mut Facts,
    file: usize,
    /// The row of the file at which the text being read starts.
    first_row: usize,
    nesting: usize,
    scope: String,
    /// False in code that can never run: a guard there protects nothing.
    is_live: bool,
    on_server: bool,
}

impl Scanner<'_> {
    fn place(&self, row: usize) -> Place {
        Place { file: self.file, row: self.first_row + row }
    }

    fn hazard(&mut self, rule: &'static str, row: usize, what: impl Into<String>) {
        self.detailed_hazard(rule, row, what.into(), String::new());
    }

    fn detailed_hazard(&mut self, rule: &'static str, row: usize, what: String, detail: String) {
        self.facts.hazards.push(Hazard { rule, what, detail, place: self.place(row) });
    }

    fn guard(&mut self, kind: Protection, row: usize) -> Option<&mut Guard> {
        let (place, scope, on_server) = (self.place(row), self.scope.clone(), self.on_server);
        let guard =
            Guard { kind, place, scope, on_server, is_decorator: false, presumed_from: None, leads_to: Vec::new() };
        self.is_live.then(|| self.facts.guards.push_mut(guard))
    }

    fn mark(&mut self, mark: Mark, row: usize) {
        if self.is_live {
            self.facts.marks.push((mark, self.place(row)));
        }
    }

    /// Reads text in another language that starts at `row`.
    fn nested(&mut self, row: usize, read: impl FnOnce(&mut Self)) {
        if self.nesting == MAX_NESTING {
            return self.too_deep(row);
        }
        let outer = (self.first_row, self.nesting, self.on_server);
        (self.first_row, self.nesting) = (self.first_row + row, self.nesting + 1);
        read(self);
        (self.first_row, self.nesting, self.on_server) = outer;
    }

    fn too_deep(&mut self, row: usize) {
        self.hazard(rules::OBFUSCATION, row, "nests code deeper than the gate can follow");
    }

    fn page_script(&mut self, row: usize, source: &str) {
        self.nested(row, |scanner| {
            scanner.on_server = false;
            scanner.code(Language::JavaScript, source);
        });
    }

    fn python(&mut self, text: &str) {
        if text.lines().take(2).any(|line| CODING.is_match(line)) {
            self.hazard(rules::OBFUSCATION, 0, "declares an encoding in which code does not read as it runs");
        }
        self.code(Language::Python, text);
    }

    fn shell_script(&mut self, text: &str) {
        for (row, line) in text.lines().map(str::trim).enumerate() {
            if !line.is_empty() && !line.starts_with('#') {
                self.detailed_hazard(rules::SHELL, row, "runs a shell command".to_owned(), line.to_owned());
            }
        }
        self.origins(0, text);
    }

    /// Menus, settings and content: JSON, YAML, server configuration and the like.
    fn data(&mut self, text: &str) {
        for (row, line) in text.lines().enumerate().filter(|(_, line)| !line.trim_start().starts_with('#')) {
            self.origins(row, &html_escape::decode_html_entities(line));
            self.content_policy(row, line);
            self.setting_line(row, line);
        }
        if TAG.is_match(text) {
            self.markup(text);
        }
    }
}

//! What names stand for: imports, aliases and constant strings. It follows the text's order, not the program's.

use std::collections::HashMap;

use super::{HOLE, Kind, Language, Node};

/// Longer values are not remembered, so that `a = a + a` cannot double without end.
const LONGEST_REMEMBERED: usize = 500;
/// Objects through which a global can be reached.
const GLOBALS: [&str; 12] = [
    "window",
    "globalThis",
    "global",
    "top",
    "parent",
    "frames",
    "builtins",
    "__builtins__",
    "globals()",
    "vars()",
    "sys.modules",
    "document.defaultView",
];

#[derive(Clone)]
enum Meaning {
    Path(String),
    Text(String),
    Truth(bool),
    List,
    Unknown,
}

pub struct Names {
    language: Language,
    scopes: Vec<HashMap<String, Meaning>>,
    assignments: HashMap<String, usize>,
    /// The modules of `from module import *`, each with its dot.
    pub starred: Vec<String>,
}

impl Names {
    /// Starts with what the file's top level defines, since a function may use a name that is defined below it.
    pub fn of(language: Language, file: &Node) -> Self {
        let mut names =
            Self { language, scopes: vec![HashMap::new()], assignments: HashMap::new(), starred: Vec::new() };
        names.survey(file, true);
        names
    }

    fn survey(&mut self, node: &Node, at_top: bool) {
        if matches!(node.kind, Kind::Assign | Kind::Declare) && node.children[0].kind == Kind::Name {
            *self.assignments.entry(node.children[0].text.clone()).or_default() += 1;
        }
        node.children.iter().for_each(|child| self.survey(child, at_top && node.kind != Kind::Function));
        if at_top {
            self.learn(node);
        }
    }

    pub fn enter(&mut self, parameters: &Node) {
        fn declare(node: &Node, scope: &mut HashMap<String, Meaning>) {
            if node.kind == Kind::Name {
                scope.insert(node.text.clone(), Meaning::Unknown);
            }
            node.children.iter().for_each(|child| declare(child, scope));
        }
        let mut scope = HashMap::new();
        declare(parameters, &mut scope);
        self.scopes.push(scope);
    }

    pub fn leave(&mut self) {
        self.scopes.pop();
    }

    /// Takes in an import, declaration or assignment.
    pub fn learn(&mut self, node: &Node) {
        let (name, value) = match (node.kind, &node.children[..]) {
            (Kind::Alias, [module]) if node.text == "*" => {
                return self.starred.extend((!self.starred.contains(&module.text)).then(|| module.text.clone()));
            }
            (Kind::Alias, [value]) => (&node.text, value),
            (Kind::Assign | Kind::Declare, [target, value]) if target.kind == Kind::Name => (&target.text, value),
            _ => return,
        };
        let meaning = match (self.text(value, true), value.kind) {
            (Some(text), _) if text.len() <= LONGEST_REMEMBERED => Meaning::Text(text),
            (None, Kind::True | Kind::False) if self.assignments.get(name) == Some(&1) => {
                Meaning::Truth(value.kind == Kind::True)
            }
            (None, Kind::Name | Kind::Key | Kind::Member | Kind::Call) => Some(self.path(value))
                .filter(|path| path.len() <= LONGEST_REMEMBERED)
                .map_or(Meaning::Unknown, Meaning::Path),
            (None, Kind::List) => Meaning::List,
            _ => Meaning::Unknown,
        };
        self.scopes.last_mut().expect("the file's scope is never left").insert(name.clone(), meaning);
    }

    fn meaning(&self, name: &str) -> Option<&Meaning> {
        self.scopes.iter().rev().find_map(|scope| scope.get(name))
    }

    /// Whether the enclosing function has a variable or parameter of this name.
    pub fn is_local(&self, name: &str) -> bool {
        self.scopes[1..].last().is_some_and(|scope| scope.contains_key(name))
    }

    /// Whether the enclosing function has made a list of this name.
    pub fn is_own_list(&self, name: &str) -> bool {
        self.is_local(name) && matches!(self.meaning(name), Some(Meaning::List))
    }

    /// What an expression refers to, such as `os.system` or `document.querySelector().value`.
    pub fn path(&self, node: &Node) -> String {
        match node.kind {
            Kind::Name => match self.meaning(&node.text) {
                Some(Meaning::Path(path)) => path.clone(),
                _ => node.text.clone(),
            },
            Kind::Key => node.text.clone(),
            Kind::Member => self.member_path(&node.children[0], &node.children[1]),
            Kind::Call => {
                let callee = self.path(&node.children[0]);
                match (callee.as_str(), node.arguments()) {
                    ("getattr" | "Reflect.get", [object, key, ..]) => self.member_path(object, key),
                    ("require" | "import" | "__import__" | "importlib.import_module", [module, ..]) => {
                        self.key(module).trim_start_matches("node:").to_owned()
                    }
                    _ => callee + "()",
                }
            }
            _ => HOLE.to_owned(),
        }
    }

    fn member_path(&self, object: &Node, key: &Node) -> String {
        let (object, key) = (self.path(object), self.key(key));
        let is_self = object == "self" && self.language == Language::JavaScript;
        match key.as_str() {
            _ if is_self || GLOBALS.contains(&object.as_str()) => key,
            "__dict__" => object,
            _ => format!("{object}.{key}"),
        }
    }

    pub fn key(&self, key: &Node) -> String {
        if key.kind == Kind::Key { key.text.clone() } else { self.text(key, true).unwrap_or_else(|| HOLE.to_owned()) }
    }

    /// The value of an expression that builds a string, with a hole for each part that is unknown.
    pub fn text(&self, node: &Node, follow_names: bool) -> Option<String> {
        match node.kind {
            Kind::Text => Some(node.text.clone()),
            Kind::Name if follow_names => match self.meaning(&node.text) {
                Some(Meaning::Text(text)) => Some(text.clone()),
                _ => None,
            },
            Kind::Concat => self.joined(&node.children, "", follow_names),
            Kind::Call => self.built(node, follow_names),
            _ => None,
        }
    }

    fn joined(&self, parts: &[Node], glue: &str, follow_names: bool) -> Option<String> {
        let parts: Vec<Option<String>> = parts.iter().map(|part| self.text(part, follow_names)).collect();
        let filled = || parts.iter().map(|part| part.as_deref().unwrap_or(HOLE)).collect::<Vec<_>>().join(glue);
        (parts.iter().any(Option::is_some) && glue.len() <= 8).then(filled)
    }

    /// The calls that can spell a word without showing it.
    fn built(&self, call: &Node, follow_names: bool) -> Option<String> {
        let callee = &call.children[0];
        let receiver = callee.children.first().filter(|_| callee.kind == Kind::Member);
        let text = |node: &Node| self.text(node, follow_names);
        match (callee.last_name(), receiver, call.arguments()) {
            ("chr", None, [code]) => char::from_u32(code.text.parse().ok()?).map(String::from),
            ("join", Some(list), [glue]) | ("join", Some(glue), [list]) | ("implode", None, [glue, list])
                if list.kind == Kind::List =>
            {
                self.joined(&list.children, &text(glue)?, follow_names)
            }
            ("concat", Some(first), rest) => Some(text(first)? + &self.joined(rest, "", follow_names)?),
            ("replace" | "replaceAll", Some(subject), [old, new]) | ("str_replace", None, [old, new, subject]) => {
                let (old, new) = (text(old)?, text(new)?);
                (new.len() <= old.len()).then(|| Some(text(subject)?.replace(&old, &new)))?
            }
            ("lower" | "toLowerCase", Some(subject), []) => Some(text(subject)?.to_lowercase()),
            _ => None,
        }
    }

    /// Whether a condition always or never holds.
    pub fn truth(&self, node: &Node) -> Option<bool> {
        let all = |wanted: bool| {
            let truths: Vec<Option<bool>> = node.children.iter().map(|child| self.truth(child)).collect();
            if truths.contains(&Some(!wanted)) { Some(!wanted) } else { (!truths.contains(&None)).then_some(wanted) }
        };
        match node.kind {
            Kind::True | Kind::False => Some(node.kind == Kind::True),
            Kind::Number => Some(node.text != "0"),
            Kind::Not => self.truth(node.children.first()?).map(|truth| !truth),
            Kind::And => all(true),
            Kind::Or => all(false),
            Kind::Name => match self.meaning(&node.text) {
                Some(Meaning::Truth(truth)) => Some(*truth),
                _ => None,
            },
            _ => None,
        }
    }
}

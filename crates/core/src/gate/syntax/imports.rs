//! The ways in which a file gives something another name.

use tree_sitter::Node as Raw;

use super::lower::{Lowering, leaf, node, parts};
use super::{Kind, Language, Node};

fn alias(raw: Raw, name: &str, meaning: Node) -> Node {
    Node { text: name.to_owned(), ..node(Kind::Alias, raw, vec![meaning]) }
}

impl Lowering<'_> {
    pub fn import(&mut self, raw: Raw) -> Option<Node> {
        let aliases = match (self.language, raw.kind()) {
            (Language::Python, "import_statement" | "import_from_statement") => self.python_import(raw),
            (Language::JavaScript, "import_statement") => self.javascript_import(raw),
            (Language::Php, "namespace_use_clause") => self.renamed(raw, "").into_iter().collect(),
            _ => return None,
        };
        Some(node(Kind::Other, raw, aliases))
    }

    /// `name` or `name as other`, where `name` lies in `module`.
    fn renamed(&self, raw: Raw, module: &str) -> Option<Node> {
        let name = if raw.kind() == "dotted_name" { raw } else { *parts(raw).first()? };
        let name = self.text(name).rsplit('\\').next()?;
        let local = raw.child_by_field_name("alias").map_or(name, |alias| self.text(alias));
        Some(alias(raw, local, leaf(Kind::Key, raw, format!("{module}{name}"))))
    }

    fn python_import(&self, raw: Raw) -> Vec<Node> {
        let module = raw.child_by_field_name("module_name").map(|module| format!("{}.", self.text(module)));
        let module = module.unwrap_or_default();
        if parts(raw).iter().any(|part| part.kind() == "wildcard_import") {
            return vec![alias(raw, "*", leaf(Kind::Key, raw, module))];
        }
        raw.children_by_field_name("name", &mut raw.walk()).filter_map(|name| self.renamed(name, &module)).collect()
    }

    fn javascript_import(&mut self, raw: Raw) -> Vec<Node> {
        let source = self.field(raw, "source");
        let module = source.text.trim_start_matches("node:").to_owned();
        let whole = |name: Raw| alias(raw, self.text(name), leaf(Kind::Key, raw, &module));
        let mut nodes = vec![source];
        for clause in parts(raw).into_iter().filter(|part| part.kind() == "import_clause").flat_map(parts) {
            match clause.kind() {
                "named_imports" => {
                    nodes
                        .extend(parts(clause).into_iter().filter_map(|name| self.renamed(name, &format!("{module}."))));
                }
                "namespace_import" => nodes.extend(parts(clause).into_iter().map(whole)),
                _ => nodes.push(whole(clause)),
            }
        }
        nodes
    }

    /// `const name = value`, or `const { key, other: name } = value`.
    pub fn declaration(&mut self, raw: Raw) -> Node {
        /// Each name holds a copy of the value, so only one as short as a module's name is followed.
        const LONGEST_FOLLOWED: usize = 100;
        let (name, mut value) = (self.field(raw, "name"), self.field(raw, "value"));
        if name.kind == Kind::Name {
            if value.kind == Kind::Function {
                value.text.clone_from(&name.text);
            }
            return node(Kind::Declare, raw, vec![name, value]);
        }
        let is_short = raw.child_by_field_name("value").is_some_and(|value| self.text(value).len() <= LONGEST_FOLLOWED);
        let pattern = raw.child_by_field_name("name").filter(|name| is_short && name.kind() == "object_pattern");
        let mut nodes = Vec::new();
        for entry in pattern.into_iter().flat_map(parts) {
            let [key, local] =
                ["key", "value"].map(|field| self.text(entry.child_by_field_name(field).unwrap_or(entry)));
            nodes.push(alias(raw, local, node(Kind::Member, raw, vec![value.clone(), leaf(Kind::Key, raw, key)])));
        }
        nodes.extend([name, value]);
        node(Kind::Other, raw, nodes)
    }
}

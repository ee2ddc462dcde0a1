//! JavaScript, Python and PHP, parsed into one small tree so that each rule is written once.

mod imports;
mod literals;
mod lower;
mod names;
mod statements;

pub use names::Names;

/// Stands for what is only known at run time. It is a valid name in every language, so text that holds it parses.
pub const HOLE: &str = "__hole__";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    JavaScript,
    Python,
    Php,
}

/// Each kind's comment lists its children.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Name,
    /// A property's or keyword's name.
    Key,
    /// A string's value, with its escapes decoded.
    Text,
    Regex,
    Number,
    True,
    /// Also null and its like.
    False,
    /// Object, key.
    Member,
    /// Callee, arguments.
    Call,
    /// The parts.
    Concat,
    List,
    /// Target, value.
    Assign,
    /// Name, value: JavaScript's `const`, `let` and `var`.
    Declare,
    /// What the name in `text` stands for.
    Alias,
    /// Key, value.
    Pair,
    /// Condition, block, block.
    If,
    Not,
    And,
    Or,
    /// The operands. Its first operator is in `text`.
    Compare,
    /// Decorators, parameters, body. Its name, if it has one, is in `text`.
    Function,
    /// Body, handlers, then any other blocks.
    Try,
    /// The types caught, body.
    Handler,
    /// What Python's `with` manages.
    Managed,
    Return,
    Raise,
    Block,
    /// The pairs of a JSX tag.
    Element,
    /// The page around PHP code, with a hole for each piece of code.
    Markup,
    /// Source that the grammar could not place, and what it could.
    Unparsed,
    /// Source nested deeper than the gate follows.
    TooDeep,
    Other,
}

#[derive(Debug, Clone)]
pub struct Node {
    pub kind: Kind,
    pub text: String,
    /// From 0.
    pub row: usize,
    pub children: Vec<Node>,
}

impl Node {
    /// Whether `test` holds for this node or any below it.
    pub fn any(&self, test: &impl Fn(&Node) -> bool) -> bool {
        test(self) || self.children.iter().any(|child| child.any(test))
    }

    /// Whether any name, key or string at or below this node matches.
    pub fn mentions(&self, pattern: &regex::Regex) -> bool {
        self.any(&|node| matches!(node.kind, Kind::Name | Kind::Key | Kind::Text) && pattern.is_match(&node.text))
    }

    /// `c` of `a.b.c`, of `a["c"]` and of `c`.
    pub fn last_name(&self) -> &str {
        match self.kind {
            Kind::Name | Kind::Key | Kind::Text => &self.text,
            Kind::Member if self.children[1].kind != Kind::Name => self.children[1].last_name(),
            _ => "",
        }
    }

    /// A bare name, or a member of `self` or `this`.
    pub fn is_own(&self) -> bool {
        self.children.first().is_none_or(|object| matches!(object.text.as_str(), "self" | "this" | "$this"))
    }

    /// The arguments of a call.
    pub fn arguments(&self) -> &[Node] {
        &self.children[1..]
    }

    /// What it says, whatever its layout, quotes and comments.
    pub fn spelling(&self) -> String {
        let children: Vec<String> = self.children.iter().map(Node::spelling).collect();
        format!("{}({})", self.text, children.join(","))
    }
}

pub fn parse(language: Language, source: &str) -> Node {
    let grammar = match language {
        Language::JavaScript => tree_sitter_javascript::LANGUAGE,
        Language::Python => tree_sitter_python::LANGUAGE,
        Language::Php => tree_sitter_php::LANGUAGE_PHP,
    };
    let mut parser = tree_sitter::Parser::new();
    parser.set_language(&grammar.into()).expect("the grammars are built with this version of tree-sitter");
    let tree = parser.parse(source, None).expect("a parser with a language and no time limit gives a tree");
    lower::Lowering::new(language, source).file(tree.root_node())
}

//! Names, numbers and strings, with their escapes decoded.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use tree_sitter::Node as Raw;

use super::lower::{Lowering, leaf, node, parts};
use super::{Kind, Language, Node};

static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x) \\(?:(?P<hex>x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|u\{[0-9a-fA-F]+\})
        |(?P<octal>[0-7]{1,3})|(?s:.))";
    Regex::new(pattern).expect("the pattern is fixed")
});

impl Lowering<'_> {
    pub fn literal(&mut self, raw: Raw) -> Option<Node> {
        let text = self.text(raw);
        Some(match raw.kind() {
            "identifier" | "shorthand_property_identifier" | "this" | "import" | "variable_name" => {
                leaf(Kind::Name, raw, unescape(text))
            }
            // PHP's functions ignore letter case, and may be written with their namespace.
            "name" | "qualified_name" => leaf(Kind::Name, raw, text.rsplit('\\').next().unwrap_or(text)),
            "property_identifier" => leaf(Kind::Key, raw, unescape(text)),
            "regex" => leaf(Kind::Regex, raw, text),
            "number" | "integer" | "float" => leaf(Kind::Number, raw, text),
            "true" | "false" | "boolean" | "none" | "null" | "undefined" => {
                leaf(if text.eq_ignore_ascii_case("true") { Kind::True } else { Kind::False }, raw, text.to_lowercase())
            }
            "concatenated_string" => self.all(Kind::Concat, raw),
            "string" | "template_string" | "encapsed_string" | "heredoc_body" | "nowdoc_body" => self.string(raw),
            "heredoc" | "nowdoc" => self.field(raw, "value"),
            _ => return None,
        })
    }

    fn string(&mut self, raw: Raw) -> Node {
        let text = self.text(raw);
        let prefix = text.find(['"', '\'', '`']).filter(|_| !raw.kind().ends_with("_body"));
        let has_prefix = |letter: char| text[..prefix.unwrap_or(0)].to_lowercase().contains(letter);
        let is_python = self.language == Language::Python;
        let quotes = match prefix.map(|prefix| &text[prefix..]) {
            Some(rest) if is_python && (rest.starts_with("\"\"\"") || rest.starts_with("'''")) => 3,
            rest => usize::from(rest.is_some()),
        };
        let is_raw =
            has_prefix('r') || (self.language == Language::Php && matches!(raw.kind(), "string" | "nowdoc_body"));
        let decode = |piece: &str| {
            let piece = if is_raw { piece.to_owned() } else { unescape(piece) };
            if has_prefix('f') { piece.replace("{{", "{").replace("}}", "}") } else { piece }
        };

        let (mut pieces, mut copied) = (Vec::new(), raw.start_byte() + prefix.unwrap_or(0) + quotes);
        let is_literal = |part: &Raw| {
            part.kind().contains("string") || matches!(part.kind(), "escape_sequence" | "html_character_reference")
        };
        for hole in parts(raw).into_iter().filter(|part| !is_literal(part)) {
            // PHP's braces around a variable lie outside its node.
            let before = self.slice(copied..hole.start_byte());
            let is_braced = self.language == Language::Php && before.ends_with('{');
            pieces.push(leaf(Kind::Text, raw, decode(&before[..before.len() - usize::from(is_braced)])));
            let is_wrapper = matches!(hole.kind(), "interpolation" | "template_substitution");
            pieces.push(self.lower(parts(hole).first().copied().filter(|_| is_wrapper).unwrap_or(hole)));
            // What follows the expression in an f-string's braces is evaluated too.
            for extra in parts(hole).into_iter().skip(1).filter(|extra| is_wrapper && extra.named_child_count() > 0) {
                pieces.push(self.lower(extra));
            }
            copied = hole.end_byte() + usize::from(is_braced);
        }
        let last = leaf(Kind::Text, raw, decode(self.slice(copied..raw.end_byte().saturating_sub(quotes))));
        if pieces.is_empty() {
            return last;
        }
        pieces.push(last);
        node(Kind::Concat, raw, pieces)
    }
}

fn unescape(text: &str) -> String {
    if !text.contains('\\') {
        return text.to_owned();
    }
    let decode = |escape: &Captures| {
        let hex = escape.name("hex").map(|hex| u32::from_str_radix(hex.as_str()[1..].trim_matches(['{', '}']), 16));
        match (
            hex.or_else(|| escape.name("octal").map(|octal| u32::from_str_radix(octal.as_str(), 8))),
            &escape[0][1..],
        ) {
            (Some(code), _) => code.ok().and_then(char::from_u32).unwrap_or(char::REPLACEMENT_CHARACTER).to_string(),
            (_, "n") => "\n".to_owned(),
            (_, "t") => "\t".to_owned(),
            (_, "r" | "\n") => String::new(),
            (_, other) => other.to_owned(),
        }
    };
    ESCAPE.replace_all(text, decode).into_owned()
}

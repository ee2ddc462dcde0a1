//! TOML into the tree.

use std::ops::Range;
use std::rc::Rc;

use toml::Spanned;
use toml::de::DeTable;
use toml::de::DeValue;

use super::source::{Place, Source, paste_damage};
use super::{Node, Parsed, Value};
use crate::input::{InputError, without_bom};

pub fn parse(file: &str, text: &str) -> Parsed<Node> {
    let text = without_bom(text);
    let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
    let reader = Reader { text, line_starts, source: Source::new(file, text) };
    match DeTable::parse(text) {
        Ok(table) => Ok(Node { value: reader.table(table.get_ref()), place: reader.place(0..0) }),
        Err(error) => Err(reader.syntax_error(&error)),
    }
}

struct Reader<'a> {
    text: &'a str,
    line_starts: Vec<usize>,
    source: Rc<Source>,
}

impl Reader<'_> {
    fn place(&self, bytes: Range<usize>) -> Place {
        let position = |byte: usize| {
            let byte = self.text.floor_char_boundary(byte);
            let line = self.line_starts.partition_point(|start| *start <= byte) - 1;
            (line, self.text[self.line_starts[line]..byte].chars().count())
        };
        Place::new(&self.source, position(bytes.start), position(bytes.end))
    }

    fn table(&self, table: &DeTable) -> Value {
        let mut entries: Vec<_> = table.iter().collect();
        entries.sort_by_key(|(key, _)| key.span().start);
        let entries = entries.into_iter().map(|(key, value)| {
            let name = Value::Scalar { text: key.get_ref().as_ref().into(), quoted: true };
            (Node { value: name, place: self.place(key.span()) }, self.node(value))
        });
        Value::Map(entries.collect())
    }

    fn node(&self, spanned: &Spanned<DeValue>) -> Node {
        let value = match spanned.get_ref() {
            DeValue::String(text) => Value::Scalar { text: text.as_ref().into(), quoted: true },
            DeValue::Array(items) => Value::List(items.iter().map(|item| self.node(item)).collect()),
            DeValue::Table(table) => self.table(table),
            _ => Value::Scalar { text: self.text[spanned.span()].into(), quoted: false },
        };
        Node { value, place: self.place(spanned.span()) }
    }

    fn syntax_error(&self, error: &toml::de::Error) -> InputError {
        let location = self.place(error.span().unwrap_or_default()).location();
        let line = &location.line_text;
        let help = if line.contains(['“', '”', '‘', '’']) {
            Some("use straight quotes (\"), not curly ones")
        } else if let Some(help) = paste_damage(line) {
            Some(help)
        } else if error.message().contains("escape") {
            Some("use forward slashes in paths, or single quotes around text with backslashes")
        } else if error.message().contains("duplicate") {
            None
        } else if line.contains(':') && !line.contains('=') {
            Some("TOML writes `key = \"value\"`")
        } else if line.contains('=') && !line.contains(['"', '\'']) {
            Some("text needs quotes: `key = \"value\"`")
        } else {
            None
        };
        let error = InputError::new(format!("not valid TOML: {}", error.message().trim())).at(location);
        help.into_iter().fold(error, InputError::help)
    }
}

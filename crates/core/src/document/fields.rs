//! Maps whose keys must all be known.

use super::{Node, Parsed};
use crate::input::{InputError, closest, shorten};

/// Longer than any key, and short enough to compare with all of them.
const MAX_WORD_CHARS: usize = 60;

/// `double_click`, `doubleClick` and `Double-Click` are one word.
pub fn find_word(typed: &str, known: &[&'static str]) -> Option<&'static str> {
    fn letters(word: &str) -> impl Iterator<Item = u8> {
        word.bytes().filter(|byte| !matches!(byte, b'_' | b'-' | b' ')).map(|byte| byte.to_ascii_lowercase())
    }
    known.iter().copied().find(|word| letters(word).eq(letters(typed)))
}

/// The help for a word that is not among `known`.
pub fn suggest(typed: &str, known: &[&'static str]) -> String {
    match closest(&shorten(typed, MAX_WORD_CHARS), known.iter().copied()) {
        Some(word) => format!("did you mean `{word}`?"),
        None => format!("use one of: {}", known.join(", ")),
    }
}

#[derive(Debug, Clone)]
pub struct Fields<'a>(Vec<(&'static str, &'a Node, &'a Node)>);

impl<'a> Fields<'a> {
    /// `advise` may know better than a spelling match why an unknown key was typed; it gets the key and its value.
    pub fn new(
        entries: impl IntoIterator<Item = &'a (Node, Node)>,
        owner: &str,
        known: &[&'static str],
        advise: impl Fn(&Node, &Node) -> Option<String>,
    ) -> Parsed<Self> {
        let mut fields = Self(Vec::new());
        for (key, value) in entries {
            let Some(name) = find_word(key.written(), known) else {
                let help = advise(key, value).unwrap_or_else(|| suggest(key.written(), known));
                let typed = shorten(key.written(), MAX_WORD_CHARS);
                return Err(key.error(format!("unknown key `{typed}` in {owner}")).help(help));
            };
            if let Some(first) = fields.key(name) {
                return Err(repeated_key(key, first));
            }
            fields.0.push((name, key, value));
        }
        Ok(fields)
    }

    pub fn get(&self, name: &str) -> Option<&'a Node> {
        self.0.iter().find(|field| field.0 == name).map(|field| field.2)
    }

    pub fn key(&self, name: &str) -> Option<&'a Node> {
        self.0.iter().find(|field| field.0 == name).map(|field| field.1)
    }

    /// Reads a key's value if it is there.
    pub fn read<T>(&self, name: &str, read: impl FnOnce(&'a Node) -> Parsed<T>) -> Parsed<Option<T>> {
        self.get(name).map(read).transpose()
    }

    /// Whichever of `names` is there; they exclude each other.
    pub fn one_of(&self, names: &[&str]) -> Parsed<Option<(&'static str, &'a Node)>> {
        let mut present = self.0.iter().filter(|field| names.contains(&field.0));
        match (present.next(), present.next()) {
            (Some((first, ..)), Some((second, key, _))) => {
                Err(key.error(format!("`{first}` and `{second}` cannot be used together")).help("keep one of them"))
            }
            (first, _) => Ok(first.map(|field| (field.0, field.2))),
        }
    }

    /// The key of the first of `names` that is there.
    pub fn any_key(&self, names: &[&str]) -> Option<&'a Node> {
        self.0.iter().find(|field| names.contains(&field.0)).map(|field| field.1)
    }

    pub fn without(&self, name: &str) -> Self {
        Self(self.0.iter().copied().filter(|field| field.0 != name).collect())
    }
}

pub(super) fn repeated_key(key: &Node, first: &Node) -> InputError {
    key.error(format!("`{}` is given twice", shorten(key.written(), MAX_WORD_CHARS)))
        .help(format!("the first is on line {}; items of a list each start with `- `", first.location().line))
}

//! A patch as memory keeps it: a diff in which only the words that it changed can be read.
//!
//! Every other word is a blank such as `ǂ7c`: a number, the same for the same word, and one of sixteen letters taken from
//! its hash. The letter is enough to lay the patch over a file, and far too little to tell the word. Marks and white space
//! stay. So no secret has to be recognised to be left out.

mod lines;
mod reduce;
mod restore;
#[cfg(test)]
mod tests;

pub use reduce::reduce;
pub use restore::restore;

use self::lines::{Line, lines};
use crate::digest::digest;
use crate::pattern;
use crate::redact::MASK;

/// Stands for a known or recognised secret, marks and all.
const SECRET: char = '█';

/// Words and marks. An address or selector in quotes is one piece.
pub fn pieces() -> &'static regex::Regex {
    pattern!(r#""[\w/.#:@?=&%~+!$*^-]+"|'[\w/.#:@?=&%~+!$*^-]+'|\w+(?:-\w+)*|\S"#)
}

/// The runs of letters and digits in a word.
pub fn parts() -> &'static regex::Regex {
    pattern!(r"[^\W_]+")
}

fn blanks() -> &'static regex::Regex {
    pattern!("ǂ[0-9]+[a-p]|█")
}

fn letter(word: &str) -> char {
    let nibble = u8::from_str_radix(&digest(word)[..1], 16).expect("a digest is in hex");
    char::from(b'a' + nibble)
}

pub fn has_blank(text: &str) -> bool {
    !text.is_ascii() && blanks().is_match(text)
}

/// Whether `text` is what `shape` reads, or may be what its blanks hide.
pub fn stands_for(shape: &str, text: &str) -> bool {
    shape == text || has_blank(shape) && fillings(shape, text).is_some()
}

/// Each blank of `shape`, with the piece of `text` in its place.
fn fillings<'s, 't>(shape: &'s str, text: &'t str) -> Option<Vec<(&'s str, &'t str)>> {
    let mut between = blanks().split(shape).peekable();
    let mut rest = text.strip_prefix(between.next()?)?;
    let mut filled = Vec::new();
    for blank in blanks().find_iter(shape).map(|blank| blank.as_str()) {
        let next = between.next()?;
        let first = rest.chars().next()?.len_utf8();
        let end = match between.peek() {
            Some(_) => first + rest[first..].find(next)?,
            None => rest.strip_suffix(next)?.len(),
        };
        let word = &rest[..end];
        if !blank.starts_with(SECRET) && (word.contains(char::is_whitespace) || !blank.ends_with(letter(word))) {
            return None;
        }
        filled.push((blank, word));
        rest = &rest[end + next.len()..];
    }
    rest.is_empty().then_some(filled)
}

/// For people: the changed lines alone, with `…` for what is hidden.
pub fn excerpt(shape: &str) -> String {
    let hidden = pattern!("ǂ[0-9]+[a-p](?:[ _./-]ǂ[0-9]+[a-p])*");
    let shown = |line| match line {
        Line::Heading(text) => Some(format!("{text}\n")),
        Line::Body(' ', _) | Line::Note(_) => None,
        Line::Body(sign, text) => Some(format!("{sign}{}\n", hidden.replace_all(text, "…").replace(SECRET, MASK))),
    };
    lines(shape).into_iter().filter_map(shown).collect()
}

/// The names of the files and the changed lines, told so that the lines around them make no difference.
pub(super) fn changes(shape: &str) -> Vec<String> {
    let changed = shape.lines().filter(|line| line.starts_with(['+', '-']));
    changed.map(|line| pattern!("ǂ[0-9]+").replace_all(line, "ǂ").into_owned()).collect()
}

pub fn creates_a_file(shape: &str) -> bool {
    lines(shape).contains(&Line::Heading("--- /dev/null"))
}

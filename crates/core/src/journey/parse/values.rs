//! Text, addresses and small numbers as journeys write them.

use crate::document::{Node, Parsed};
use crate::input::InputError;
use crate::journey::Text;

/// Exactly as typed; may be empty.
pub fn value(node: &Node) -> Parsed<Text> {
    let written = node.string()?;
    // `text: Order #12` and `value: #fff` are valid YAML, but not what their writer meant.
    if node.comment_start().is_some_and(|next| next.is_ascii_digit() || node.is_empty() && next != ' ') {
        return Err(cut_by_comment(node));
    }
    Text::parse(written).map_err(|message| node.error(message))
}

/// Something to look for. Blank text would match every page, so it is refused.
pub fn phrase(node: &Node) -> Parsed<Text> {
    value(node)?;
    Text::parse(node.word()?).map_err(|message| node.error(message))
}

pub fn cut_by_comment(node: &Node) -> InputError {
    node.error("the `#` after this starts a YAML comment, which cuts the value short")
        .help("put the whole value in quotes, or a space after the `#` if it is a comment")
}

/// A path on the site or a web URL. Other schemes (`file:`) would reach beyond the site.
pub fn address(node: &Node) -> Parsed<Text> {
    let address = phrase(node)?;
    match url::Url::parse(node.word()?) {
        Ok(url) if !matches!(url.scheme(), "http" | "https") && url.as_str() != "about:blank" => {
            Err(node.expected("a path such as `/contact`, or an http or https URL"))
        }
        _ => Ok(address),
    }
}

pub fn status(node: &Node) -> Parsed<u16> {
    node.number(100..=599)
}

pub fn count(node: &Node) -> Parsed<usize> {
    node.number(0..=1_000_000)
}

/// One value or a list of them, but not none.
pub fn one_or_more<T>(node: &Node, read: impl FnMut(&Node) -> Parsed<T>) -> Parsed<Vec<T>> {
    match node.items() {
        [] => Err(value(node).err().filter(|_| node.is_empty()).unwrap_or_else(|| node.error("this needs a value"))),
        items => items.iter().map(read).collect(),
    }
}

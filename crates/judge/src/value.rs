//! Stored and typed values, as a person would compare them.

use sitemend_core::input::shorten;

use crate::effect::Typed;

/// With a point or a comma before its fraction.
pub(crate) fn number(text: &str) -> Option<f64> {
    let text = text.trim().replace(',', ".");
    text.chars().all(|c| c.is_ascii_digit() || matches!(c, '.' | '-')).then(|| text.parse().ok())?
}

/// Apart from case, spacing and how a number or a truth value is written.
pub(crate) fn is_same(one: &str, other: &str) -> bool {
    let plain = |text: &str| match text.split_whitespace().collect::<String>().to_lowercase().as_str() {
        "true" => "1".to_owned(),
        "false" => "0".to_owned(),
        text => text.to_owned(),
    };
    let (one, other) = (plain(one), plain(other));
    one == other || number(&one).is_some_and(|value| Some(value) == number(&other))
}

/// A moment, a hash or a made-up id, which no two runs share. Some are made by `setup`, so a second copy of one side
/// would not show them to vary.
pub(crate) fn is_made_up(text: &str) -> bool {
    let is_moment = text.as_bytes().windows(8).any(|part| {
        part.iter().enumerate().all(|(at, byte)| if at % 3 == 2 { *byte == b':' } else { byte.is_ascii_digit() })
    });
    let is_opaque = |word: &str| word.len() >= 16 && word.contains(|c: char| c.is_ascii_digit()) && !word.contains('@');
    is_moment || number(text).is_some_and(|seconds| seconds > 1e9) || text.split_whitespace().any(is_opaque)
}

pub(crate) fn was_typed(text: &str, typed: &[Typed]) -> bool {
    !text.is_empty() && typed.iter().any(|typed| is_same(&typed.value, text))
}

pub(crate) fn holds_typed(text: &str, typed: &Typed) -> bool {
    is_same(text, &typed.value)
        || (typed.value.len() > 3 && text.to_lowercase().contains(&typed.value.trim().to_lowercase()))
}

/// The user's data stays out of reasons, which models and memory are given.
pub(crate) fn shown(text: &str, typed: &[Typed]) -> String {
    if text.is_empty() {
        "nothing".to_owned()
    } else if (number(text).is_some() && text.len() < 8) || matches!(text, "true" | "false") {
        text.to_owned()
    } else if was_typed(text, typed) {
        format!("\"{}\"", shorten(text, 60))
    } else {
        "a text that was not typed".to_owned()
    }
}

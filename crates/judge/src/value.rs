//! Stored and typed values, as a person would compare them.

use sitemend_core::input::shorten;

use crate::effect::Typed;
use crate::mask::MADE_UP;

/// With a point or a comma before its fraction.
pub fn number(text: &str) -> Option<f64> {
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

pub(crate) fn is_made_up(text: &str) -> bool {
    text.contains(MADE_UP)
}

pub(crate) fn was_typed(text: &str, typed: &[Typed]) -> bool {
    !text.is_empty() && typed.iter().any(|typed| is_same(&typed.value, text))
}

/// As cents are to euros.
pub(crate) fn is_in_smaller_unit(amount: &str, other: &str) -> bool {
    let is_scaled =
        |(amount, other): (f64, f64)| [100.0, 1000.0].iter().any(|unit| (amount * unit - other).abs() < 1e-6);
    number(amount).zip(number(other)).is_some_and(is_scaled)
}

/// In its own unit or a smaller one.
pub fn is_the_amount(amount: &str, other: &str) -> bool {
    number(amount).is_some_and(|own| Some(own) == number(other)) || is_in_smaller_unit(amount, other)
}

/// A short value may stand inside any text by chance. An amount may be stored in a smaller unit.
pub(crate) fn holds_typed(text: &str, typed: &Typed) -> bool {
    let bare =
        |text: &str| text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect::<String>();
    match (number(&typed.value), number(text)) {
        (Some(_), Some(_)) => is_the_amount(&typed.value, text),
        _ if bare(&typed.value).len() > 3 => bare(text).contains(&bare(&typed.value)),
        _ => is_same(text, &typed.value),
    }
}

/// A reason shows a stored value only if it is a number or was typed, because the rest is the user's data.
pub(crate) fn shown(text: &str, typed: &[Typed]) -> String {
    match text.trim() {
        "" => "nothing".to_owned(),
        text if number(text).is_some() || matches!(text, "true" | "false") => text.to_owned(),
        text if !text.contains('~') && !is_made_up(text) => format!("\"{}\"", shorten(text.trim_matches('"'), 60)),
        text => match typed.iter().find(|typed| !typed.field.is_empty() && holds_typed(text, typed)) {
            Some(typed) => format!("a text with what was typed into `{}`", typed.field),
            None => "a text that was not typed".to_owned(),
        },
    }
}

//! The forms in which a site passes a value on.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

/// A shorter run of Base64 or hex digits turns up by chance.
const SHORTEST_ENCODED: usize = 8;

/// Patterns, of which the first is the longest.
pub fn patterns(secret: &str) -> Vec<String> {
    let escaped = escaped(secret);
    // Variables hold words too, and `production` must not hide a heading.
    let is_distinct = secret.len() >= SHORTEST_ENCODED && !secret.chars().all(char::is_alphabetic);
    let mut patterns = vec![if is_distinct { format!("(?i:{escaped})") } else { escaped }];
    patterns.push(regex::escape(&STANDARD_NO_PAD.encode(secret)));
    patterns.extend((0..3).filter_map(|offset| inside_base64(secret, offset)));
    patterns.extend(is_distinct.then(|| format!("(?i-u:{})", hex::encode(secret))));
    patterns
}

/// As URLs, forms, HTML and JSON carry it. Encoders differ in which characters they escape, so each character may take
/// any of its forms.
fn escaped(secret: &str) -> String {
    let any_form = |c: char| {
        if c.is_ascii_alphanumeric() {
            return c.to_string();
        }
        let text = c.to_string();
        let json = Value::from(text.as_str()).to_string();
        let code = u32::from(c);
        let mut forms = vec![
            format!("(?i:{})", utf8_percent_encode(&text, NON_ALPHANUMERIC)),
            format!(r"&#0*{code};|(?i:&#x0*{code:x};|\\u{code:04x})"),
            regex::escape(&html_escape::encode_quoted_attribute(&text)),
            regex::escape(&json[1..json.len() - 1]),
            regex::escape(&text),
        ];
        if c == ' ' {
            forms.push(r"\+".to_owned());
        }
        format!("(?:{})", forms.join("|"))
    };
    secret.chars().map(any_form).collect()
}

/// The Base64 digits that the secret alone decides when `offset` other bytes precede it, in either alphabet.
fn inside_base64(secret: &str, offset: usize) -> Option<String> {
    let encoded = STANDARD_NO_PAD.encode([&[0; 2][..offset], secret.as_bytes()].concat());
    let own = encoded.get((offset * 8).div_ceil(6)..(offset + secret.len()) * 8 / 6)?;
    (own.len() >= SHORTEST_ENCODED).then(|| own.replace('+', "(?:[+-]|%2[Bb])").replace('/', "(?:[/_]|%2[Ff])"))
}

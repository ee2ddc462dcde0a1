//! Keeps secrets out of everything that is printed, stored or sent to a model.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use regex::{NoExpand, Regex};
use serde_json::Value;

pub const MASK: &str = "[redacted]";

/// Values shorter than this (`1`, `on`) turn up everywhere by chance, and masking them would garble the evidence.
const SHORTEST_SECRET: usize = 4;

#[derive(Clone, Default)]
pub struct Redactor(Option<Regex>);

impl Redactor {
    pub fn new<'a>(secrets: impl IntoIterator<Item = &'a str>) -> Self {
        let mut spellings: Vec<String> =
            secrets.into_iter().filter(|secret| secret.len() >= SHORTEST_SECRET).flat_map(spellings).collect();
        // Longest first, so a secret that begins with another is masked whole.
        spellings.sort_by_key(|spelling| std::cmp::Reverse(spelling.len()));
        Self((!spellings.is_empty()).then(|| {
            let pattern = regex::RegexBuilder::new(&spellings.join("|")).size_limit(usize::MAX).build();
            pattern.expect("every character is escaped")
        }))
    }

    pub fn text(&self, text: &str) -> String {
        match &self.0 {
            Some(secrets) => secrets.replace_all(text, NoExpand(MASK)).into_owned(),
            None => text.to_owned(),
        }
    }

    pub fn finds_secret(&self, text: &str) -> bool {
        self.0.as_ref().is_some_and(|secrets| secrets.is_match(text))
    }

    /// Masks every string but those under the `kept` keys.
    pub fn json(&self, value: &mut Value, kept: &[&str]) {
        match value {
            Value::String(text) if self.finds_secret(text) => *text = self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.json(item, kept)),
            Value::Object(entries) => {
                let masked = entries.iter_mut().filter(|(key, _)| !kept.contains(&key.as_str()));
                masked.for_each(|(_, item)| self.json(item, kept));
            }
            _ => {}
        }
    }
}

/// Patterns for the secret as URLs, forms, HTML and JSON carry it. Encoders differ in which characters they escape,
/// so each character may take any of its forms.
fn spellings(secret: &str) -> [String; 2] {
    use base64::Engine;
    let any_encoding = secret.chars().map(|c| {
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
    });
    [any_encoding.collect(), regex::escape(&base64::engine::general_purpose::STANDARD_NO_PAD.encode(secret))]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_a_secret_however_it_was_encoded() {
        let redactor = Redactor::new(["p@ss \"wörd\"&1"]);
        for spelling in [
            "p@ss \"wörd\"&1",
            "p%40ss+%22w%C3%B6rd%22%261",
            "p@ss%20%22w%c3%b6rd%22&1",
            "p@ss &quot;wörd&#34;&amp;1",
            r#"p@ss \"w\u00f6rd\"&1"#,
        ] {
            assert_eq!(redactor.text(&format!("a={spelling};")), "a=[redacted];", "{spelling}");
        }
    }

    #[test]
    fn masks_the_longer_of_two_secrets_whole() {
        assert_eq!(Redactor::new(["hunter", "hunter2000"]).text("hunter2000"), MASK);
    }

    #[test]
    fn leaves_kept_keys_alone() {
        let mut value = serde_json::json!({"status": "passed", "notes": ["it passed"]});
        Redactor::new(["passed"]).json(&mut value, &["status"]);
        assert_eq!(value, serde_json::json!({"status": "passed", "notes": ["it [redacted]"]}));
    }
}

//! Keeps the site's own data out of a recording. Typed words and short numbers stay, and other words become a keyed
//! hash, so that equal values are still equal.

use std::collections::BTreeMap;

use regex::Captures;
use sitemend_core::digest::digest;
use sitemend_core::pattern;
use sitemend_core::state::Row;

/// Stands for a moment, a hash or a made-up id, which no two copies share.
pub(crate) const MADE_UP: &str = "‹›";
pub(crate) const PASSWORD: &str = "‹password›";
/// What languages print for a value that is missing.
pub(crate) const NOTHING: [&str; 3] = ["None", "undefined", "NaN"];
const LONGEST_NUMBER: usize = 9;
const LONGEST_WORD: usize = 60;
const LONGEST_CELL: usize = 4000;

#[derive(Clone, Default)]
pub struct Mask {
    key: String,
    /// By their lower case: the words that stay, each with the word that stands for it if that is another.
    known: BTreeMap<String, Option<String>>,
    typed: Vec<String>,
    passwords: Vec<String>,
}

impl Mask {
    pub fn new(key: &str) -> Self {
        Self { key: key.to_owned(), ..Self::default() }
    }

    /// `sent` was typed, and is recorded as `shown`, word for word. So probes with different markers read alike.
    pub fn keep(&mut self, sent: &str, shown: &str) {
        for (sent, shown) in words(sent).zip(words(shown)).filter(|(sent, _)| sent.len() <= LONGEST_WORD) {
            self.known.insert(sent.to_lowercase(), (sent != shown).then(|| shown.to_owned()));
        }
        self.typed.extend((sent.len() > 3).then(|| sent.to_owned()));
    }

    pub fn hide_password(&mut self, password: &str) {
        self.passwords.extend((password.len() > 3).then(|| password.to_owned()));
    }

    /// As for a form that changes one.
    pub(crate) fn hides_two_passwords(&self) -> bool {
        self.passwords.iter().any(|own| *own != self.passwords[0])
    }

    pub fn hash(&self, text: &str) -> u32 {
        u32::from_str_radix(&digest(format!("{}{text}", self.key))[..8], 16).expect("a digest is hexadecimal")
    }

    pub fn text(&self, text: &str) -> String {
        if self.passwords.iter().any(|password| password == text) {
            return PASSWORD.to_owned();
        }
        let text = &text[..text.floor_char_boundary(LONGEST_CELL)];
        // One that is a plain word may stand in any sentence.
        let mut telling = self.passwords.iter().filter(|own| own.len() > 5 && !own.chars().all(char::is_alphabetic));
        if let Some(password) = telling.find(|own| text.contains(*own)) {
            return text.split(password).map(|part| self.text(part)).collect::<Vec<_>>().join(PASSWORD);
        }
        let made_up = pattern!(
            r"(?-u)(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d[0-9.,:Z+-]*|\b1[5-9]\d{8}(?:\d{3})?(?:\.\d+)?\b|//(?:localhost|127\.0\.0\.1):\d+|[\w$:+=-]{16,}"
        );
        let label = |found: &Captures| {
            let part = &found[0];
            let is_typed = self.typed.iter().any(|typed| part.contains(typed) || typed.contains(part));
            let is_words = words(part).any(|word| word.len() > 5 && self.known.contains_key(&word.to_lowercase()));
            // One random token of 16 characters in 15 has no digit.
            let looks_random = part.contains(|c: char| c.is_ascii_digit())
                || pattern!(r"(?:[a-z][A-Z].*){2}|[a-z][A-Z]{2}|[A-Z]{2}[a-z]").is_match(part);
            let stays = is_typed || is_words || !looks_random;
            if stays { part.to_owned() } else { MADE_UP.to_owned() }
        };
        let word = |found: &Captures| match self.known.get(&found[0].to_lowercase()) {
            Some(shown) => shown.clone().unwrap_or_else(|| found[0].to_owned()),
            None if is_plain(&found[0]) => found[0].to_owned(),
            None => self.letters(&found[0]),
        };
        pattern!(r"\p{L}+|[0-9]+").replace_all(&made_up.replace_all(text, label), word).into_owned()
    }

    pub fn row(&self, row: &Row) -> Row {
        row.iter().map(|(column, text)| (column.clone(), self.text(text))).collect()
    }

    /// With no digit, which would read as a number.
    fn letters(&self, word: &str) -> String {
        let hash = self.hash(&word.to_lowercase());
        let letters = (0..6).map(|nth| char::from(b'a' + (hash / 26u32.pow(nth) % 26) as u8));
        ['~'].into_iter().chain(letters).collect()
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    pattern!(r"\p{L}+|[0-9]+").find_iter(text).map(|word| word.as_str())
}

fn is_plain(word: &str) -> bool {
    matches!(word, "true" | "false" | "T")
        || NOTHING.contains(&word)
        || (word.len() <= LONGEST_NUMBER && word.bytes().all(|b| b.is_ascii_digit()))
}

#[cfg(test)]
mod tests {
    use super::Mask;

    #[test]
    fn only_typed_words_and_short_numbers_stay() {
        let mut mask = Mask::new("key");
        mask.keep("Qxzzy", "Abcde");
        mask.keep("10:30", "10:30");
        mask.hide_password("hunter2");
        let masked = mask.text("QXZZY, 2 seats, 2031-01-01T10:00:01Z, card 4111111111111111");
        assert!(masked.starts_with("Abcde, 2 ~") && masked.ends_with(" ‹›") && !masked.contains("seats"), "{masked}");
        assert_eq!(masked.matches("‹›").count(), 2);
        assert_eq!([mask.text("kQzpXwvLmbTr-aYe"), mask.text("//localhost:23714")], ["‹›"; 2]);
        assert_eq!(mask.text("2031-01-01 10:30:00"), "2031-01-01 10:30:00");
        assert_eq!((mask.text("Seats"), mask.text("hunter2")), (mask.text("seats"), "‹password›".to_owned()));
        assert!(mask.text("key: hunter2\n").ends_with(": ‹password›\n"));
        assert_ne!(mask.text("seats"), Mask::new("other").text("seats"));
    }
}

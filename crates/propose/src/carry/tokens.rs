//! Source text of any language as words and marks. Words are what differs between sites; marks are the structure.

use std::ops::Range;

use sitemend_core::memory::shape;

/// What a word counts for in the place of another.
const RENAMED: f64 = 0.4;

#[derive(Debug, Clone)]
pub struct Token<'a> {
    /// Either quote reads as `"`.
    pub text: &'a str,
    pub span: Range<usize>,
    pub is_word: bool,
}

pub struct Text<'a> {
    pub text: &'a str,
    pub tokens: Vec<Token<'a>>,
}

impl Token<'_> {
    /// Whether this token of a lesson is `other`, or a blank that may hide it.
    pub fn stands_for(&self, other: &Token) -> bool {
        self.is_word == other.is_word && shape::stands_for(self.text, other.text)
    }

    /// From 0 to 1.
    pub fn agreement(&self, other: &Token) -> f64 {
        if self.stands_for(other) {
            1.0
        } else if self.is_word && other.is_word {
            RENAMED
        } else {
            0.0
        }
    }
}

impl<'a> Text<'a> {
    /// An address or selector in quotes is one word.
    pub fn new(text: &'a str) -> Self {
        let mut tokens = Vec::new();
        for found in shape::pieces().find_iter(text) {
            let (piece, Range { start, end }) = (found.as_str(), found.range());
            let quote = |at: usize| Token { text: "\"", span: at..at + 1, is_word: false };
            match piece.as_bytes() {
                [b'"' | b'\''] => tokens.push(quote(start)),
                [b'"' | b'\'', ..] => {
                    let inner = Token { text: &text[start + 1..end - 1], span: start + 1..end - 1, is_word: true };
                    tokens.extend([quote(start), inner, quote(end - 1)]);
                }
                [first, ..] => {
                    let is_word = !first.is_ascii_punctuation() || *first == b'_';
                    tokens.push(Token { text: piece, span: start..end, is_word });
                }
                [] => {}
            }
        }
        Self { text, tokens }
    }

    /// The white space before the token at `index`, or after the last.
    pub fn gap(&self, index: usize) -> Range<usize> {
        let start = index.checked_sub(1).map_or(0, |before| self.tokens[before].span.end);
        start..self.tokens.get(index).map_or(self.text.len(), |token| token.span.start)
    }

    pub fn space(&self, index: usize) -> &'a str {
        &self.text[self.gap(index)]
    }

    pub fn words(&self, range: Range<usize>) -> impl Iterator<Item = &'a str> {
        self.tokens[range].iter().map(|token| token.text)
    }

    /// The white space that begins the line of the token at `index`, or of the last.
    pub fn indent(&self, index: usize) -> &'a str {
        let offset = self.tokens.get(index).or(self.tokens.last()).map_or(0, |token| token.span.start);
        let line = &self.text[self.text[..offset].rfind('\n').map_or(0, |newline| newline + 1)..];
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }
}

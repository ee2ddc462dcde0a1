//! Text into search terms, the same way for attempts and for queries.

use std::collections::{HashMap, HashSet};

use rust_stemmers::{Algorithm, Stemmer};
use sitemend_core::memory::PastAttempt;
use unicode_normalization::UnicodeNormalization;

const MAX_ATTEMPT_TERMS: usize = 2000;
const MAX_QUERY_TERMS: usize = 200;
/// Read of each field, so that a huge diff costs no more than a large one.
const MAX_FIELD_BYTES: usize = 100_000;
/// Longer runs of letters are hashes and encoded data.
const MAX_WORD_BYTES: usize = 80;

#[rustfmt::skip]
const STOP_WORDS: &[&str] = &[
    "an", "and", "any", "are", "as", "at", "be", "been", "but", "by", "did", "do", "does", "for", "from", "had", "has",
    "have", "how", "if", "in", "into", "is", "it", "its", "my", "no", "not", "of", "on", "or", "our", "so", "such",
    "than", "that", "the", "their", "then", "there", "these", "they", "this", "to", "was", "we", "were", "what",
    "when", "which", "why", "will", "with",
];

/// A term of a query, and the word that it came from.
pub struct Word {
    pub stem: String,
    pub typed: String,
}

pub fn of_query(text: &str) -> Vec<Word> {
    let (mut stems, mut seen) = (Stems::default(), HashSet::new());
    let mut words = Vec::new();
    stems.each(text, |piece| {
        if words.len() < MAX_QUERY_TERMS && seen.insert(piece.stem.clone()) {
            words.push(Word { stem: piece.stem.clone(), typed: piece.word.clone() });
        }
    });
    words
}

/// Remembers what each word came to: attempts mostly repeat each other's words, and stemming is the dear part.
#[derive(Default)]
pub struct Stems(HashMap<String, Vec<Piece>>);

struct Piece {
    word: String,
    stem: String,
    is_slight: bool,
}

impl Stems {
    /// The attempt's terms, and for each a digit: the weight of the most telling field that holds it.
    pub fn of_attempt(&mut self, past: &PastAttempt) -> Vec<(String, char)> {
        let changed: Vec<&str> = past.diff.lines().filter(|line| line.starts_with(['+', '-'])).collect();
        let reasons: Vec<&str> = past.reasons.iter().flat_map(|reason| [&*reason.rule, &*reason.message]).collect();
        let symptoms = past.symptoms.iter().map(|symptom| format!("{} {} ", symptom.kind, symptom.fingerprint));
        let fields = [
            ('4', past.site.clone()),
            ('4', past.root_cause.clone()),
            ('3', past.journeys.join("\n")),
            ('3', past.files.join("\n")),
            ('3', past.failure.clone()),
            ('2', changed.join("\n")),
            ('2', symptoms.collect()),
            ('1', format!("{} {}", past.verdict, past.proposer)),
            ('1', reasons.join("\n")),
        ];
        let (mut terms, mut seen) = (Vec::new(), HashSet::with_capacity(256));
        for (weight, text) in fields {
            self.each(&text, |piece| {
                if terms.len() < MAX_ATTEMPT_TERMS && seen.insert(piece.stem.clone()) {
                    terms.push((piece.stem.clone(), weight));
                }
            });
        }
        terms
    }

    /// In order. Stop words and lone letters count only where there is nothing else.
    fn each(&mut self, text: &str, mut take: impl FnMut(&Piece)) {
        let text = without_accents(&text[..text.floor_char_boundary(MAX_FIELD_BYTES)]);
        let words = || text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let mut has_telling = false;
        for word in words() {
            let pieces = match self.0.get(word) {
                Some(pieces) => pieces,
                None => self.0.entry(word.to_owned()).or_insert(stemmed(word)),
            };
            for piece in pieces.iter().filter(|piece| !piece.is_slight) {
                has_telling = true;
                take(piece);
            }
        }
        if !has_telling {
            words().flat_map(|word| &self.0[word]).for_each(take);
        }
    }
}

fn stemmed(word: &str) -> Vec<Piece> {
    let mut pieces = pieces(word);
    pieces.dedup();
    let words = pieces.into_iter().filter(|word| (1..=MAX_WORD_BYTES).contains(&word.len())).map(str::to_lowercase);
    let piece = |word: String| Piece {
        stem: Stemmer::create(Algorithm::English).stem(&word).into_owned(),
        is_slight: word.len() == 1 || STOP_WORDS.contains(&&*word),
        word,
    };
    words.map(piece).collect()
}

fn without_accents(text: &str) -> String {
    if text.is_ascii() {
        return text.to_owned();
    }
    text.nfkd().filter(|c| !('\u{300}'..='\u{36f}').contains(c)).nfc().collect::<String>().replace('ß', "ss")
}

/// A word and what it is made of: `sendHTTPForm` also gives `send`, `HTTP` and `Form`.
fn pieces(word: &str) -> Vec<&str> {
    let letters: Vec<(usize, char)> = word.char_indices().collect();
    let offset = |index: usize| letters.get(index).map_or(word.len(), |(offset, _)| *offset);
    let mut pieces = vec![word];
    let mut start = 0;
    for index in 1..=letters.len() {
        let before = letters[index - 1].1;
        let is_boundary = letters.get(index).is_none_or(|(_, here)| {
            let starts_word = letters.get(index + 1).is_some_and(|(_, next)| next.is_lowercase());
            let ends_acronym = before.is_uppercase() && starts_word && letters.len() > index + 2;
            here.is_uppercase() && (before.is_lowercase() || ends_acronym) || is_unspaced(before) != is_unspaced(*here)
        });
        // With no spaces to go by, every pair of characters stands for a word.
        if !is_boundary && is_unspaced(before) {
            pieces.push(&word[offset(index - 1)..offset(index + 1)]);
        }
        if is_boundary {
            pieces.push(&word[offset(start)..offset(index)]);
            start = index;
        }
    }
    pieces
}

/// Thai, Japanese kana and Chinese characters.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
}

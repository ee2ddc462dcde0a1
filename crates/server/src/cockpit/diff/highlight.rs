//! Syntax colours for a fragment of a file.

use std::sync::LazyLock;

use sitemend_core::language::Language;
use tree_sitter_highlight::{HighlightConfiguration, HighlightEvent, Highlighter};

/// The grammars' capture names, which are also the CSS classes.
const CLASSES: [&str; 9] =
    ["attribute", "comment", "constant", "function", "keyword", "number", "string", "tag", "type"];
/// A minified bundle is not worth the wait.
const LARGEST_BYTES: usize = 64 * 1024;

type Grammar = LazyLock<Option<HighlightConfiguration>>;

macro_rules! grammar {
    ($language:expr, $highlights:expr, $injections:expr) => {
        LazyLock::new(|| {
            let mut grammar = HighlightConfiguration::new($language.into(), "", $highlights, $injections, "").ok()?;
            grammar.configure(&CLASSES);
            Some(grammar)
        })
    };
}

static HTML: Grammar =
    grammar!(tree_sitter_html::LANGUAGE, tree_sitter_html::HIGHLIGHTS_QUERY, tree_sitter_html::INJECTIONS_QUERY);
static PYTHON: Grammar = grammar!(tree_sitter_python::LANGUAGE, tree_sitter_python::HIGHLIGHTS_QUERY, "");
static PHP: Grammar = grammar!(tree_sitter_php::LANGUAGE_PHP_ONLY, tree_sitter_php::HIGHLIGHTS_QUERY, "");
static JAVASCRIPT: Grammar = grammar!(
    tree_sitter_javascript::LANGUAGE,
    &[tree_sitter_javascript::HIGHLIGHT_QUERY, tree_sitter_javascript::JSX_HIGHLIGHT_QUERY].concat(),
    ""
);
static TYPESCRIPT: Grammar = grammar!(
    tree_sitter_typescript::LANGUAGE_TSX,
    &[tree_sitter_javascript::HIGHLIGHT_QUERY, tree_sitter_typescript::HIGHLIGHTS_QUERY].concat(),
    ""
);

/// The class of each byte of `text`; empty where it has none.
pub fn classes(file: &str, text: &str) -> Vec<&'static str> {
    let mut classes = vec![""; text.len()];
    let Some(grammar) = grammar(file, text).filter(|_| text.len() <= LARGEST_BYTES) else { return classes };
    let (mut highlighter, mut open) = (Highlighter::new(), Vec::new());
    let inner = |language: &str| if language == "javascript" { JAVASCRIPT.as_ref() } else { None };
    let events = highlighter.highlight(grammar, text.as_bytes(), None, None, inner);
    for event in events.into_iter().flatten().map_while(Result::ok) {
        match event {
            HighlightEvent::HighlightStart(highlight) => open.push(CLASSES[highlight.0]),
            HighlightEvent::HighlightEnd => _ = open.pop(),
            HighlightEvent::Source { start, end } => classes[start..end].fill(open.last().unwrap_or(&"")),
        }
    }
    classes
}

fn grammar(file: &str, text: &str) -> Option<&'static HighlightConfiguration> {
    let grammar = match (Language::of(file), file.rsplit('.').next()?.to_ascii_lowercase().as_str()) {
        (Language::Python, _) => &PYTHON,
        (Language::Script, "ts" | "mts" | "cts" | "tsx") => &TYPESCRIPT,
        (Language::Script, _) | (_, "json") => &JAVASCRIPT,
        (Language::Php, _) if !text.contains("</") => &PHP,
        (Language::Markup | Language::Php, _) | (_, "svg" | "xml") => &HTML,
        _ => return None,
    };
    grammar.as_ref()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_grammar_colours_a_string() {
        for (file, text) in [
            ("a.py", "x = 'S'"),
            ("a.js", "x = 'S'"),
            ("a.ts", "x = 'S'"),
            ("a.php", "$x = 'S';"),
            ("a.HTML", "<a href='S'>"),
        ] {
            assert_eq!(super::classes(file, text)[text.find('S').unwrap()], "string", "{file}");
        }
    }
}

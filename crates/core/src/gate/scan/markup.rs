//! Reads HTML with a browser's tokenizer. A full tree would drop the tags that templates and fragments put out of
//! place, such as a lone `<td>` or a form inside a form, and would not know their lines.

use std::cell::RefCell;

use html5ever::tendril::StrTendril;
use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{BufferQueue, TagKind, Token, TokenSink, TokenSinkResult, Tokenizer};

use super::Scanner;
use super::elements::Element;

const VOID: [&str; 13] =
    ["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"];
/// Unclosed `<p>` and `<li>` pile up, and each end tag searches the pile.
const MOST_OPEN: usize = 256;

enum Piece {
    Start(Element),
    End(String),
    Text(String),
}

#[derive(Default)]
struct Pieces {
    list: RefCell<Vec<Piece>>,
    /// Inside `<svg>` and `<math>` no element holds raw text.
    foreign_depth: std::cell::Cell<usize>,
}

impl TokenSink for Pieces {
    type Handle = ();

    fn process_token(&self, token: Token, line: u64) -> TokenSinkResult<()> {
        let mut list = self.list.borrow_mut();
        match (token, list.last_mut()) {
            (Token::CharacterTokens(more), Some(Piece::Text(text))) => text.push_str(&more),
            (Token::CharacterTokens(text), _) => list.push(Piece::Text(text.to_string())),
            (Token::TagToken(tag), _) => {
                let (name, depth) = (tag.name.to_string(), self.foreign_depth.get());
                let is_foreign = usize::from(matches!(name.as_str(), "svg" | "math") && !tag.self_closing);
                if tag.kind == TagKind::EndTag {
                    self.foreign_depth.set(depth.saturating_sub(is_foreign));
                    list.push(Piece::End(name));
                    return TokenSinkResult::Continue;
                }
                self.foreign_depth.set(depth + is_foreign);
                let raw = match name.as_str() {
                    _ if depth > 0 => None,
                    "script" => Some(RawKind::ScriptData),
                    "style" | "xmp" | "iframe" | "noembed" | "noframes" => Some(RawKind::Rawtext),
                    "textarea" | "title" => Some(RawKind::Rcdata),
                    _ => None,
                };
                let attributes = tag.attrs.iter().map(|a| (a.name.local.to_string(), a.value.to_string())).collect();
                list.push(Piece::Start(Element { name, attributes, row: line.saturating_sub(1) as usize }));
                return raw.map_or(TokenSinkResult::Continue, TokenSinkResult::RawData);
            }
            _ => {}
        }
        TokenSinkResult::Continue
    }

    fn adjusted_current_node_present_but_not_in_html_namespace(&self) -> bool {
        self.foreign_depth.get() > 0
    }
}

impl Scanner<'_> {
    pub fn markup(&mut self, source: &str) {
        let page = self.template(source);
        self.page(&page);
    }

    pub fn page(&mut self, page: &str) {
        let input = BufferQueue::default();
        input.push_back(StrTendril::from_slice(page));
        // A string in a program may stop in the middle of a tag, which would be lost without an end.
        input.push_back(StrTendril::from_slice(if page.rfind('<') > page.rfind('>') { "\n\"'>" } else { "" }));
        let tokenizer = Tokenizer::new(Pieces::default(), Default::default());
        _ = tokenizer.feed(&input);
        tokenizer.end();

        let mut open: Vec<Element> = Vec::new();
        for piece in tokenizer.sink.list.take() {
            match piece {
                Piece::Start(element) => {
                    self.element(&element, &open);
                    if !VOID.contains(&element.name.as_str()) {
                        open.truncate(MOST_OPEN);
                        open.push(element);
                    }
                }
                Piece::End(name) => {
                    open.truncate(open.iter().rposition(|open| open.name == name).unwrap_or(open.len()))
                }
                Piece::Text(text) => match open.last() {
                    Some(script) if script.name == "script" => self.script(script, &text),
                    Some(style) if style.name == "style" => self.style(style.row, &text),
                    _ => self.facts.strings.extend([&text, "\n"]),
                },
            }
        }
    }

    fn script(&mut self, script: &Element, text: &str) {
        match script.attribute("type").unwrap_or_default().to_lowercase() {
            kind if kind.contains("json") || kind == "importmap" => self.origins(script.row, text),
            kind if kind.contains("template") || kind.contains("html") => self.nested(script.row, |s| s.page(text)),
            _ => self.page_script(script.row, text),
        }
    }
}

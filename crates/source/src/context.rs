//! What a place in the source is: words for people, or something that a browser or a program acts on.

use super::markup::{Attribute, Tag};
use super::{File, Language, pattern};

/// How far back the start of a link, key or comment is looked for.
const REACH: usize = 200;

impl<'a> File<'a> {
    /// Whether the text at `offset` is only shown or read: a title, a link's words, a comment, prose.
    pub fn is_wording(&self, offset: usize) -> bool {
        if let Some((tag, attribute)) = self.attribute_at(offset) {
            return is_shown(tag, attribute);
        }
        let line = self.line_before(offset);
        let is_a_caption = pattern!(
            r#"(?i)\b(title|label|caption|alt|placeholder|text|textContent|innerText)["']?\s*(=>|[:=])\s*["'`]?[^"'`,\s]*$"#
        );
        let (earlier, later) = self.tags().split_at(self.tags().partition_point(|tag| tag.span.start < offset));
        let since = &self.text[earlier.last().map_or(0, |tag| tag.span.end.min(offset))..offset];
        let is_front_matter = self.text.starts_with("---") && !self.text[..offset].contains("\n---");
        let code = earlier.iter().rfind(|tag| matches!(tag.name.trim_start_matches('/'), "script" | "style"));
        let is_embedded = code.is_some_and(|tag| !tag.name.starts_with('/'))
            || earlier.last().is_some_and(|tag| offset < tag.span.end);
        let is_markup = match self.language {
            Language::Markup => !is_front_matter && !self.path.ends_with(".pug"),
            _ => self.language == Language::Php,
        };
        match self.language {
            _ if is_a_caption.is_match(line) => true,
            Language::Prose => !is_front_matter && !pattern!(r"(\]\(|\]: |\[\[|[<}])[^\s)\]>]*$").is_match(line),
            _ if is_markup && !is_embedded && !is_in_expression(since) && !is_in_php(&self.text[..offset]) => true,
            _ => {
                // An element's content, in a program's string or in JSX.
                let closer = later.first().filter(|tag| tag.name.starts_with('/') && !earlier.is_empty());
                let content = closer.map(|tag| &self.text[offset - since.len()..tag.span.start]);
                let is_content = content.is_some_and(|content| !content.contains(['"', '\'', '`']));
                is_content && !is_embedded && !is_in_expression(since) || pattern!(r"^\s*(# |//|/?\* )").is_match(line)
            }
        }
    }

    /// Whether an address at `offset` would be one that something follows or loads.
    pub fn may_refer(&self, offset: usize) -> bool {
        let names_the_element = |(_, attribute): (_, &Attribute)| {
            matches!(attribute.name.as_str(), "id" | "class" | "classname" | "name" | "for")
        };
        !self.is_wording(offset) && !self.attribute_at(offset).is_some_and(names_the_element)
    }

    /// The attribute whose value holds `offset`.
    pub fn attribute_at(&self, offset: usize) -> Option<(&Tag<'a>, &Attribute<'a>)> {
        let tag = self.tags()[..self.tags().partition_point(|tag| tag.span.start < offset)].last()?;
        Some((tag, tag.attributes.iter().find(|attribute| attribute.value_span.contains(&offset))?))
    }

    pub fn line_before(&self, offset: usize) -> &'a str {
        let before = &self.text[self.text.ceil_char_boundary(offset.saturating_sub(REACH))..offset];
        before.rsplit('\n').next().unwrap_or_default()
    }
}

fn is_shown(tag: &Tag, attribute: &Attribute) -> bool {
    match attribute.name.as_str() {
        "title" | "alt" | "placeholder" | "label" | "download" | "aria-label" => true,
        "value" => tag.name == "input" && !tag.value("type").is_some_and(|kind| kind.eq_ignore_ascii_case("hidden")),
        "content" => tag.attribute("http-equiv").is_none(),
        _ => false,
    }
}

/// Whether `text` ends inside a template's expression or statement.
fn is_in_expression(text: &str) -> bool {
    [("{{", "}}"), ("{%", "%}"), ("<?", "?>"), ("<%", "%>"), ("{", "}")].iter().any(|(open, close)| {
        text.rfind(open).is_some_and(|at| !text[at..].contains(close) && !text[at..].starts_with("{#"))
    })
}

/// Unlike a template's expression, a block of PHP may hold tags.
fn is_in_php(text: &str) -> bool {
    text.rfind("<?").is_some_and(|at| !text[at..].contains("?>"))
}

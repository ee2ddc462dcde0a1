//! Tags and attributes with their places, in HTML, templates and the strings of programs.
//!
//! An HTML parser would not do: it keeps no places, repairs the very nesting faults that we look for, and trips over
//! the quotes inside `href="{{ url_for("home") }}"`.

use std::ops::Range;

use super::pattern;

/// A `<` with no `>` this near is not a tag. Keeps the scan linear.
const LONGEST_TAG: usize = 4000;
const EXPRESSIONS: [(&str, &str); 6] =
    [("{{", "}}"), ("{%", "%}"), ("<?", "?>"), ("<%", "%>"), ("${", "}"), ("{", "}")];

#[derive(Debug)]
pub struct Tag<'a> {
    /// Lower case; a closing tag's begins with `/`.
    pub name: String,
    pub span: Range<usize>,
    pub attributes: Vec<Attribute<'a>>,
}

#[derive(Debug)]
pub struct Attribute<'a> {
    /// Lower case.
    pub name: String,
    pub value: &'a str,
    /// From its name to its closing quote.
    pub span: Range<usize>,
    pub value_span: Range<usize>,
    /// As written: `"`, `'`, `\"` inside a program's string, or nothing.
    pub quote: &'a str,
}

impl<'a> Tag<'a> {
    pub fn attribute(&self, name: &str) -> Option<&Attribute<'a>> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    pub fn value(&self, name: &str) -> Option<&'a str> {
        self.attribute(name).map(|attribute| attribute.value)
    }

    pub fn is_field(&self) -> bool {
        matches!(self.name.as_str(), "input" | "textarea" | "select")
    }
}

/// Whether a program or template fills in part of `value`.
pub fn is_computed(value: &str) -> bool {
    pattern!(r#"[{$]|<[?%]|%[s(]|["'`]\s*[+.]\s"#).is_match(value) || value.contains("'+") || value.contains("\"+")
}

/// In order, without those in comments.
pub fn tags(text: &str) -> Vec<Tag<'_>> {
    let starts = pattern!(
        r"(?s)<!--.*?(?:-->|\z)|\{#\s.*?(?:#\}|\z)|<(/?[A-Za-z][A-Za-z0-9:-]*)|\{%\s*(?:element|component)\s+.?(?:form|button|input)\b"
    );
    let (mut tags, mut at) = (Vec::new(), 0);
    while let Some(found) = starts.find_at(text, at) {
        at = found.end();
        if found.as_str().starts_with("{%") {
            tags.extend(component(text, found.range()));
            continue;
        }
        if found.as_str().starts_with("<!") || found.as_str().starts_with('{') {
            continue;
        }
        if let Some((attributes, end)) = attributes(&text[..text.floor_char_boundary(at + LONGEST_TAG)], at) {
            tags.push(Tag { name: found.as_str()[1..].to_ascii_lowercase(), span: found.start()..end, attributes });
            at = end;
        }
    }
    tags
}

/// A template's `{% element form method="post" %}` stands for that tag. Only its quoted arguments can be told.
fn component(text: &str, head: Range<usize>) -> Option<Tag<'_>> {
    let end = head.end + text[head.end..text.floor_char_boundary(head.end + LONGEST_TAG)].find("%}")?;
    let arguments = pattern!(r#"([\w-]+)="([^"]*)""#).captures_iter(&text[head.end..end]).filter_map(|found| {
        let shifted = |range: Range<usize>| head.end + range.start..head.end + range.end;
        let (span, value) = (shifted(found.get_match().range()), found.get(2)?);
        let name = found[1].to_ascii_lowercase();
        Some(Attribute { name, value: value.as_str(), span, value_span: shifted(value.range()), quote: "\"" })
    });
    let name = text[head.clone()].rsplit(|c: char| !c.is_alphabetic()).next()?.to_owned();
    Some(Tag { name, span: head.start..end + 2, attributes: arguments.collect() })
}

fn attributes(text: &str, mut at: usize) -> Option<(Vec<Attribute<'_>>, usize)> {
    let bytes = text.as_bytes();
    let is_name = |byte: u8| byte.is_ascii_alphanumeric() || b"-_:@.".contains(&byte);
    let skip = |from: usize, test: &dyn Fn(u8) -> bool| from + bytes[from..].iter().take_while(|b| test(**b)).count();
    let mut attributes = Vec::new();
    loop {
        match (expression_end(text, at), *bytes.get(at)?) {
            (Some(end), _) => at = end,
            (None, b'>') => return Some((attributes, at + 1)),
            (None, b'<') => return None,
            (None, byte) if is_name(byte) => {
                let (start, name_end) = (at, skip(at, &is_name));
                let equals = skip(name_end, &|byte| byte.is_ascii_whitespace());
                let (quote, value_span) = match bytes.get(equals) {
                    Some(b'=') => value(text, skip(equals + 1, &|byte| byte.is_ascii_whitespace()))?,
                    _ => ("", name_end..name_end),
                };
                at = value_span.end + quote.len();
                let name = text[start..name_end].to_ascii_lowercase();
                attributes.push(Attribute {
                    name,
                    value: &text[value_span.clone()],
                    span: start..at,
                    value_span,
                    quote,
                });
            }
            _ => at += 1,
        }
    }
}

fn value(text: &str, at: usize) -> Option<(&str, Range<usize>)> {
    let bytes = text.as_bytes();
    let quote = ["\"", "'", "\\\"", "\\'"].into_iter().find(|quote| text[at..].starts_with(quote)).unwrap_or("");
    let start = at + quote.len();
    let mut end = start;
    loop {
        let byte = *bytes.get(end)?;
        let is_over = match quote {
            "" => byte.is_ascii_whitespace() || byte == b'>',
            _ => bytes[end..].starts_with(quote.as_bytes()),
        };
        if is_over {
            return Some((quote, start..end));
        }
        end = expression_end(text, end).unwrap_or(end + 1);
    }
}

fn expression_end(text: &str, at: usize) -> Option<usize> {
    match text.as_bytes().get(at)? {
        b'{' | b'<' | b'$' => {}
        // PHP leaves its string, adds a value, and goes on: `".$url."`.
        b'"' | b'\'' => {
            let joined = pattern!(r#"^(?:" ?\. ?(?:\$|\w+\().*?\. ?"|' ?\. ?(?:\$|\w+\().*?\. ?')"#);
            return Some(at + joined.find(&text[at..])?.end());
        }
        _ => return None,
    }
    let (open, close) = EXPRESSIONS.into_iter().find(|(open, _)| text[at..].starts_with(open))?;
    Some(at + open.len() + text[at + open.len()..].find(close)? + close.len())
}

/// The index of the tag that closes `tags[index]`.
pub fn closer(tags: &[Tag], index: usize) -> Option<usize> {
    let (name, mut depth) = (tags[index].name.as_str(), 0);
    (index..tags.len()).take(5000).find(|&at| {
        depth += i32::from(tags[at].name == name) - i32::from(tags[at].name.strip_prefix('/') == Some(name));
        depth == 0
    })
}

/// The index of the nearest `name` tag that is still open at `tags[index]`.
pub fn enclosing(tags: &[Tag], index: usize, name: &str) -> Option<usize> {
    let nearest = tags[..index].iter().rposition(|tag| tag.name.trim_start_matches('/') == name)?;
    (tags[nearest].name == name).then_some(nearest)
}

/// The text between `tags[index]` and the next tag.
pub fn text_after<'a>(text: &'a str, tags: &[Tag], index: usize) -> &'a str {
    text[tags[index].span.end..tags.get(index + 1).map_or(text.len(), |next| next.span.start)].trim()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<String> {
        let attributes =
            |tag: &Tag| tag.attributes.iter().map(|a| format!(" {}={}", a.name, a.value)).collect::<String>();
        tags(text).iter().map(|tag| format!("{}{}", tag.name, attributes(tag))).collect()
    }

    #[test]
    fn reads_tags_among_template_syntax() {
        assert_eq!(
            read(r#"<A HREF="{{ url_for("a") }}" {% if n > 1 %}hidden{% endif %}>"#),
            [r#"a href={{ url_for("a") }} hidden="#]
        );
        assert_eq!(
            read("<form action='<?= $u->to('x') ?>' method = post>é</form>"),
            ["form action=<?= $u->to('x') ?> method=post", "/form"]
        );
        assert_eq!(read(r#"echo "<a href='".url(['a'=>1])."' id=b>""#), [r#"a href=".url(['a'=>1])." id=b"#]);
        assert_eq!(read(r#"html = "<button type=\"button\">""#), ["button type=button"]);
        assert_eq!(read("<button onClick={() => go()} disabled/>"), ["button onclick={() => go()} disabled="]);
    }

    #[test]
    fn skips_comments_and_comparisons() {
        assert_eq!(read("<!-- <a> --> {# <b> #} if (i <n && é <p>"), ["p"]);
    }
}

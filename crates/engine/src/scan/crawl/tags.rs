//! The tags of a page, as a browser's tokenizer splits them.
//!
//! A tree is not needed, and would hide a form inside a form. The loops index bytes because iterators are several times
//! slower in the unoptimised build, and every byte of a site passes through here.

use std::borrow::Cow;

#[derive(Default)]
pub struct Tag<'a> {
    /// Lower case; a closing tag's begins with `/`.
    pub name: String,
    pub attributes: Vec<(&'a str, &'a str)>,
    pub start: usize,
    pub end: usize,
    /// The inside of a `script`, `style`, `title` or the like.
    pub text: &'a str,
}

impl<'a> Tag<'a> {
    /// With its entities decoded.
    pub fn value(&self, name: &str) -> Option<Cow<'a, str>> {
        let mut at = 0;
        while at < self.attributes.len() {
            let (own, value) = self.attributes[at];
            if own.len() == name.len() && (own == name || own.eq_ignore_ascii_case(name)) {
                let has_entity = memchr::memchr(b'&', value.as_bytes()).is_some();
                return Some(if has_entity { html_escape::decode_html_entities(value) } else { value.into() });
            }
            at += 1;
        }
        None
    }
}

pub fn each<'a>(html: &'a str, mut take: impl FnMut(&Tag<'a>)) {
    let (bytes, mut tag, mut at) = (html.as_bytes(), Tag::default(), 0);
    while let Some(start) = find(bytes, b'<', at) {
        at = start + 1;
        match bytes[at..] {
            [b'!', b'-', b'-', ..] => at = html[at + 1..].find("-->").map_or(bytes.len(), |end| at + end + 4),
            [b'a'..=b'z' | b'A'..=b'Z', ..] | [b'/', b'a'..=b'z' | b'A'..=b'Z', ..] => {
                let Some(end) = read(html, at, &mut tag) else { return };
                let is_raw = matches!(
                    tag.name.as_bytes(),
                    b"script" | b"style" | b"title" | b"textarea" | b"noscript" | b"iframe" | b"xmp" | b"noframes"
                );
                at = if is_raw && bytes[end - 2] != b'/' { closing(bytes, &tag.name, end) } else { end };
                (tag.start, tag.end, tag.text) = (start, end, &html[end..at]);
                take(&tag);
            }
            _ => {}
        }
    }
}

fn find(bytes: &[u8], wanted: u8, from: usize) -> Option<usize> {
    Some(from + memchr::memchr(wanted, &bytes[from..])?)
}

fn closing(bytes: &[u8], name: &str, mut at: usize) -> usize {
    while let Some(start) = find(bytes, b'<', at) {
        at = start + 1;
        if let Some([b'/', own @ ..]) = bytes.get(at..=at + name.len())
            && own.eq_ignore_ascii_case(name.as_bytes())
        {
            return start;
        }
    }
    bytes.len()
}

/// Returns where the tag ends; `None` if the page ends first.
fn read<'a>(html: &'a str, start: usize, tag: &mut Tag<'a>) -> Option<usize> {
    let (bytes, length) = (html.as_bytes(), html.len());
    let mut at = start + 1;
    while at < length && !matches!(bytes[at], 0..=b' ' | b'/' | b'>') {
        at += 1;
    }
    tag.name.clear();
    tag.name.push_str(&html[start..at]);
    tag.name.make_ascii_lowercase();
    tag.attributes.clear();
    while at < length {
        match bytes[at] {
            b'>' => return Some(at + 1),
            0..=b' ' | b'/' => at += 1,
            _ => {
                let from = at;
                at += 1;
                while at < length && !matches!(bytes[at], 0..=b' ' | b'/' | b'>' | b'=') {
                    at += 1;
                }
                let (value, end) = value(html, at)?;
                tag.attributes.push((&html[from..at], value));
                at = end;
            }
        }
    }
    None
}

/// What follows an attribute's name, and where that ends.
fn value(html: &str, mut at: usize) -> Option<(&str, usize)> {
    let (bytes, length) = (html.as_bytes(), html.len());
    while at < length && bytes[at] <= b' ' {
        at += 1;
    }
    if at == length || bytes[at] != b'=' {
        return Some(("", at));
    }
    at += 1;
    while at < length && bytes[at] <= b' ' {
        at += 1;
    }
    if at < length && matches!(bytes[at], b'"' | b'\'') {
        let end = find(bytes, bytes[at], at + 1)?;
        return Some((&html[at + 1..end], end + 1));
    }
    let from = at;
    while at < length && !matches!(bytes[at], 0..=b' ' | b'>') {
        at += 1;
    }
    Some((&html[from..at], at))
}

#[cfg(test)]
mod tests {
    fn hrefs(html: &str) -> Vec<String> {
        let mut found = Vec::new();
        super::each(html, |tag| found.extend(tag.value("href").map(|href| format!("{} {href}", tag.name))));
        found
    }

    #[test]
    fn attributes_are_read_however_they_are_quoted() {
        let html = "<A HREF = '/a?b&amp;c' title=\"x>y\">é</a><a\ndownload href=/é/><area/href=\"/c\"href=/d>";
        assert_eq!(hrefs(html), ["a /a?b&c", "a /é/", "area /c"]);
    }

    #[test]
    fn comments_scripts_and_cut_tags_hold_no_links() {
        let html = "<!--><a href=/a><!-- <a href=/b> --><script>'<a href=/c>'</SCRIPT>1 < 2<a href=/d><a href=\"/e";
        assert_eq!(hrefs(html), ["a /a", "a /d"]);
    }

    #[test]
    fn a_page_may_end_anywhere() {
        let html = "<!-- é --><a é=é href = 'é'>é</a><title>é</title><!--é";
        let ends = html.char_indices().map(|(at, _)| at);
        assert!(ends.map(|end| hrefs(&html[..end]).len()).is_sorted());
    }
}

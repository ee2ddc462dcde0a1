//! The tags of a page, with their positions. A tree is not needed, and would hide a form inside a form.

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, Tokenizer, naive_next_state};

#[derive(Default)]
pub struct Tag<'a> {
    /// Lower case; a closing tag's begins with `/`.
    pub name: String,
    attributes: Vec<(String, String)>,
    pub start: usize,
    pub end: usize,
    /// The inside of a `script`, `style`, `title` or the like.
    pub text: &'a str,
}

impl Tag<'_> {
    pub fn value(&self, name: &str) -> Option<&str> {
        self.attributes().find(|(own, _)| *own == name).map(|(_, value)| value)
    }

    /// With the names in lower case, and the values' entities decoded.
    pub fn attributes(&self) -> impl ExactSizeIterator<Item = (&str, &str)> {
        self.attributes.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    fn begin(&mut self, prefix: &str, name: &[u8], Span { start, end }: Span<usize>) {
        self.name.clear();
        self.name.extend([prefix, &String::from_utf8_lossy(name)]);
        self.attributes.clear();
        (self.start, self.end, self.text) = (start, end, "");
    }
}

pub fn each<'a>(html: &'a str, take: &mut dyn FnMut(&Tag<'a>)) {
    let (mut tag, mut awaits_text) = (Tag::default(), false);
    let mut emitter = CallbackEmitter::new(|event: CallbackEvent, span: Span<usize>| {
        match event {
            CallbackEvent::OpenStartTag { name } => tag.begin("", name, span),
            CallbackEvent::AttributeName { name } => {
                tag.attributes.push((String::from_utf8_lossy(name).into_owned(), String::new()));
            }
            CallbackEvent::AttributeValue { value } => {
                tag.attributes.last_mut()?.1 = String::from_utf8_lossy(value).into_owned();
            }
            CallbackEvent::CloseStartTag { .. } => {
                (tag.end, awaits_text) = (span.end, naive_next_state(tag.name.as_bytes()).is_some());
                if !awaits_text {
                    take(&tag);
                }
            }
            CallbackEvent::EndTag { name } => {
                if std::mem::take(&mut awaits_text) {
                    tag.text = html.get(tag.end..span.start).unwrap_or_default();
                    take(&tag);
                }
                tag.begin("/", name, span);
                take(&tag);
            }
            _ => {}
        }
        None::<()>
    });
    emitter.naively_switch_states(true);
    Tokenizer::new_with_emitter(html, emitter).for_each(drop);
}

#[cfg(test)]
mod tests {
    fn hrefs(html: &str) -> Vec<String> {
        let mut found = Vec::new();
        super::each(html, &mut |tag| found.extend(tag.value("href").map(|href| format!("{} {href}", tag.name))));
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
    fn positions_and_raw_text_are_those_of_the_page() {
        let (html, mut found) = ("é\r\n<p a='&amp;'>é\r\n</P ><script>1 < 2 </a> é</script>", Vec::new());
        super::each(html, &mut |tag| found.push(format!("{}{}", &html[tag.start..tag.end], tag.text)));
        assert_eq!(found, ["<p a='&amp;'>", "</P >", "<script>1 < 2 </a> é", "</script>"]);
    }

    #[test]
    fn a_page_may_end_anywhere() {
        let html = "<!-- é --><a é=é href = 'é'>é</a><title>é</title><!--é";
        let ends = html.char_indices().map(|(at, _)| at);
        assert!(ends.map(|end| hrefs(&html[..end]).len()).is_sorted());
    }
}

//! What can be told of a page without a browser: what it refers to, and whether a browser would tell more.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};

use sitemend_core::encoding::Encoding;
use sitemend_web::tags::{self, Tag};
use sitemend_web::words::{is_token_name, pattern};
use url::{Position, Url};

use super::code::{self, Traits};
use super::traps::family;
use crate::scan::live::{self, Sign};

const LONGEST_CAPTION: usize = 400;

#[derive(Default)]
pub struct Markup {
    pub references: Vec<Reference>,
    pub anchors: HashSet<String>,
    pub title: String,
    pub heading: String,
    /// Of its own scripts and styles, and not of those that it loads.
    pub traits: Traits,
    pub has_forms: bool,
    pub has_token: bool,
    /// It has a field for a password.
    pub has_login: bool,
    /// The hooks on which its scripts ask for confirmation.
    pub confirmed: Vec<String>,
    pub nested_forms: Vec<NestedForm>,
    /// Its code, controls and boxes. Pages that agree in these behave alike in a browser.
    pub build: BTreeSet<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Link,
    Frame,
    Script,
    Style,
    Media,
    /// A form's `action`, which is never fetched.
    Action,
}

#[derive(Clone, Default)]
pub struct Reference {
    pub role: Role,
    pub written: String,
    /// A link's inner markup.
    pub inner: String,
    /// Its path and query, or its whole URL if it leaves the site. Empty for `mailto:` and the like.
    pub address: String,
    pub fragment: String,
    /// It has attributes by which scripts take over a click.
    pub is_hooked: bool,
    /// Wikis mark their links to pages that nobody has written yet.
    pub is_invitation: bool,
    /// What its attributes say about it being an action.
    pub sign: Option<Sign>,
    /// What a script can find it by.
    pub hooks: Vec<String>,
    /// Its place in the crawl.
    pub target: Option<usize>,
}

/// Browsers drop the inner tag, so its button sends the outer form.
#[derive(Clone, Default)]
pub struct NestedForm {
    pub address: String,
    pub is_posted: bool,
    pub button: String,
}

impl Reference {
    pub fn new(role: Role, written: &str, base: &Url, site: &Url) -> Self {
        Self::on_page(role, written, base, site, None)
    }

    /// A browser sends a link's path in UTF-8, and its query in the encoding of the page.
    fn on_page(role: Role, written: &str, base: &Url, site: &Url, encoding: Option<&'static Encoding>) -> Self {
        let encode: &dyn Fn(&str) -> Cow<[u8]> =
            &|text| encoding.map_or(text.as_bytes().into(), |own| own.encode(text).0);
        let mut reference = Self { role, written: written.to_owned(), ..Self::default() };
        if let Ok(url) = Url::options().base_url(Some(base)).encoding_override(Some(encode)).parse(written)
            && matches!(url.scheme().as_bytes(), b"http" | b"https")
        {
            let is_own = url[..Position::BeforePath] == site[..Position::BeforePath];
            let start = if is_own { Position::BeforePath } else { Position::BeforeScheme };
            reference.address = url[start..Position::AfterQuery].to_owned();
            reference.fragment = url.fragment().unwrap_or_default().to_owned();
        }
        reference
    }

    pub fn caption(&self) -> String {
        plain(&self.inner)
    }
}

struct Reader<'a> {
    html: &'a str,
    page: &'a Url,
    base: Url,
    encoding: &'static Encoding,
    markup: Markup,
    /// Where the inside of the open link, heading or button starts.
    link: Option<(usize, usize)>,
    inside: usize,
    templates: usize,
    /// The addresses of the forms that are open.
    forms: Vec<String>,
}

impl Markup {
    pub fn of(html: &str, page: &Url, encoding: &'static Encoding) -> Self {
        let (base, markup) = (page.clone(), Self::default());
        let mut reader =
            Reader { html, page, base, encoding, markup, link: None, inside: 0, templates: 0, forms: Vec::new() };
        tags::each(html, &mut |tag| reader.take(tag));
        reader.markup
    }
}

impl Reader<'_> {
    fn take(&mut self, tag: &Tag) {
        match tag.name.as_bytes() {
            b"template" => self.templates += 1,
            b"/template" => self.templates = self.templates.saturating_sub(1),
            _ if self.templates > 0 => return,
            b"a" | b"area" => self.link(tag),
            b"/a" => {
                if let Some((index, start)) = self.link.take() {
                    let end = self.html.floor_char_boundary(tag.start.min(start + LONGEST_CAPTION));
                    self.markup.references[index].inner = self.html[start..end].to_owned();
                }
            }
            b"base" => {
                self.base = tag.value("href").and_then(|href| self.page.join(href).ok()).unwrap_or(self.base.clone())
            }
            b"title" if self.markup.title.is_empty() => self.markup.title = tag.text.to_owned(),
            b"h1" => self.inside = tag.end,
            b"/h1" if self.markup.heading.is_empty() => self.markup.heading = self.since_inside(tag).to_owned(),
            b"script" | b"style" | b"link" => self.code(tag),
            b"img" | b"source" | b"video" | b"audio" | b"track" | b"embed" | b"object" => self.media(tag),
            b"iframe" | b"frame" => self.refer(Role::Frame, tag.value("src")),
            b"meta" => self.meta(tag),
            b"form" | b"/form" | b"input" | b"select" | b"textarea" | b"button" | b"/button" => self.control(tag),
            b"div" | b"section" | b"aside" | b"dialog" | b"main" | b"body" => {
                self.markup.build.extend(tag.value("class").map(code::without_numbers));
            }
            _ => {}
        }
        self.any_element(tag);
    }

    fn any_element(&mut self, tag: &Tag) {
        for (name, value) in tag.attributes() {
            match name.as_bytes() {
                b"id" => drop(self.markup.anchors.insert(value.to_owned())),
                [b'o', b'n', _, ..] => self.inline(value, Traits::of_script(value)),
                b"style" if Traits::of_style(value).layers => self.inline(value, Traits::of_style(value)),
                _ => {}
            }
        }
    }

    fn inline(&mut self, code: &str, traits: Traits) {
        self.markup.traits |= traits;
        self.markup.build.insert(code::without_data(code));
    }

    fn since_inside(&self, tag: &Tag) -> &str {
        &self.html[self.inside..self.html.floor_char_boundary(tag.start.min(self.inside + LONGEST_CAPTION))]
    }

    fn reference(&self, role: Role, written: &str) -> Reference {
        Reference::on_page(role, written, &self.base, self.page, Some(self.encoding))
    }

    fn refer(&mut self, role: Role, written: Option<&str>) {
        if let Some(written) = written.filter(|written| !written.is_empty() && !written.starts_with("data:")) {
            self.markup.references.push(self.reference(role, written));
        }
    }

    fn link(&mut self, tag: &Tag) {
        if let Some(name) = tag.value("name") {
            self.markup.anchors.insert(name.into());
        }
        let Some(href) = tag.value("href") else { return };
        let mut reference = self.reference(Role::Link, href);
        if tag.attributes().len() > 1 {
            let hooks = |name: &str| matches!(name, "role" | "onclick") || name.contains(['-', '@', ':']);
            reference.is_hooked = tag.attributes().any(|(name, _)| hooks(name) && name != "aria-current");
            reference.hooks = live::hooks(tag.attributes());
            reference.sign = live::of_attributes(tag.attributes());
            reference.is_invitation = tag.value("class").is_some_and(is_invitation);
        }
        self.link = Some((self.markup.references.len(), tag.end));
        self.markup.references.push(reference);
    }

    fn code(&mut self, tag: &Tag) {
        let kind = tag.value(if tag.name == "link" { "rel" } else { "type" }).unwrap_or_default().to_ascii_lowercase();
        let is_script = tag.name == "script" && (kind.is_empty() || kind == "module" || kind.contains("script"));
        let (role, written) = match tag.name.as_str() {
            "link" if kind.contains("stylesheet") => (Role::Style, tag.value("href")),
            "link" if kind.contains("preload") || kind == "manifest" => {
                return self.refer(Role::Media, tag.value("href"));
            }
            "style" => {
                code::urls_in(tag.text).for_each(|(role, written)| self.refer(role, Some(written)));
                return self.inline(tag.text, Traits::of_style(tag.text));
            }
            _ if is_script => (Role::Script, tag.value("src")),
            _ => return,
        };
        self.markup.traits.runs |= is_script;
        self.markup.confirmed.extend(live::confirmed_names(tag.text));
        let Some(written) = written else { return self.inline(tag.text, Traits::of_script(tag.text)) };
        self.refer(role, Some(written));
        self.markup.build.extend(self.markup.references.last().map(|loaded| loaded.address.clone()));
    }

    fn media(&mut self, tag: &Tag) {
        for name in ["src", "poster", "data"] {
            self.refer(Role::Media, tag.value(name));
        }
        let set = tag.value("srcset").filter(|set| !set.contains("data:")).unwrap_or_default();
        // An address may hold commas, so only one that follows a size or ends a word parts two of them.
        for choice in pattern!(r"\s[\d.]+[wx]\s*(?:,|$)|,\s").split(set).filter(|_| !set.is_empty()) {
            self.refer(Role::Media, Some(choice.trim()));
        }
    }

    fn meta(&mut self, tag: &Tag) {
        self.markup.has_token |= tag.value("name").is_some_and(|name| name.contains("srf"));
        if tag.value("http-equiv").is_some_and(|name| name.eq_ignore_ascii_case("refresh")) {
            let content = tag.value("content").unwrap_or_default();
            self.refer(Role::Link, content.split_once('=').map(|(_, to)| to.trim().trim_matches(['\'', '"'])));
        }
    }

    fn control(&mut self, tag: &Tag) {
        let [name, kind] = ["name", "type"].map(|key| tag.value(key).unwrap_or_default());
        let caption = match tag.name.as_str() {
            "form" => return self.form(tag),
            "/form" => return drop(self.forms.pop()),
            "/button" => Some(self.since_inside(tag).to_owned()),
            "input" if kind == "submit" => tag.value("value").map(Into::into),
            _ => None,
        };
        self.inside = tag.end;
        self.markup.has_login |= kind.eq_ignore_ascii_case("password");
        self.markup.has_token |= kind == "hidden" && is_token_name(name);
        // Two forms with the same fields and no action differ only in what their buttons say.
        let said = caption.as_deref().filter(|_| !self.forms.is_empty()).map(plain).unwrap_or_default();
        let verb = said.split(' ').next().unwrap_or_default();
        self.markup.build.insert(code::without_numbers(&format!("{} {kind} {name} {verb}", tag.name)));
        if let (Some(caption), [_, .., inner]) = (caption, &self.forms[..])
            && let Some(nested) = self.markup.nested_forms.last_mut()
            && nested.address == *inner
            && nested.button.is_empty()
        {
            nested.button = plain(&caption);
        }
    }

    fn form(&mut self, tag: &Tag) {
        let action = Reference::new(Role::Action, tag.value("action").unwrap_or_default(), &self.base, self.page);
        let is_posted = tag.value("method").is_some_and(|method| method.eq_ignore_ascii_case("post"));
        if self.forms.last().is_some_and(|outer| *outer != action.address) {
            self.markup.nested_forms.push(NestedForm {
                address: action.address.clone(),
                is_posted,
                ..Default::default()
            });
        }
        self.markup.has_forms = true;
        let kind = if action.written.contains('?') { family(&action.written) } else { action.written.clone() };
        self.markup.build.insert(code::without_numbers(&format!("form {is_posted} {kind}")));
        self.forms.push(action.address.clone());
        self.markup.references.push(action);
    }
}

pub fn is_invitation(class: &str) -> bool {
    class
        .split(' ')
        .any(|name| matches!(name, "missing" | "new" | "notfound" | "nonexistent" | "redlink" | "wikilink2"))
}

/// The words of some markup.
pub fn plain(markup: &str) -> String {
    let text =
        pattern!(r"(?is)<(?:script|style|svg)\b.*?</(?:script|style|svg)>|<[^>]*(?:>|$)").replace_all(markup, " ");
    html_escape::decode_html_entities(&text).split_whitespace().collect::<Vec<_>>().join(" ")
}

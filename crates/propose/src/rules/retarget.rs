//! Rewrites an address in the source, whether it is written whole, relative, in pieces or as a route's name.

use std::collections::BTreeSet;
use std::ops::Range;

use sitemend_core::address::path_of;

use super::case::{Case, on_site, resolve};
use super::change::Change;
use super::destination::Destination;
use super::helper;
use crate::source::origin::Origin;
use crate::source::{File, Language, markup, pattern};

/// Every mention of `dead`, made to say `to`. `written` is how the page had it.
pub fn everywhere(case: &Case, dead: &str, written: Option<&str>, to: &Destination) -> Vec<Change> {
    let written = written.map(|written| path_of(written).trim());
    let declared: BTreeSet<_> = case.site.routes().iter().map(|route| (route.file, route.literal.start)).collect();
    let (mut whole, mut pieces) = (Vec::new(), Vec::new());
    for file in case.site.files.iter().filter(|file| file.language != Language::Prose || file.path.ends_with(".md")) {
        for range in
            mentions(file.text, dead).into_iter().filter(|range| !declared.contains(&(file.index, range.start)))
        {
            let mention = Mention { file, text: &file.text[range.clone()], range };
            if let Some(text) = mention.as_whole(case, dead, written, to) {
                whole.push(file.replace(mention.range, text));
            } else if let Some(text) = mention.as_piece(dead, &to.path) {
                let text =
                    if mention.text.starts_with(&case.places.prefix) { text } else { with_root(case, file, &text) };
                pieces.push((mention.is_plainly_an_address(), file.replace(mention.range, text)));
            }
        }
    }
    // A bare word may be anything, so it is changed only when nothing else explains the address.
    let is_explained = !whole.is_empty() || pieces.iter().any(|(is_plain, _)| *is_plain);
    let is_lone = pieces.len() == 1;
    whole.extend(
        pieces.into_iter().filter(|(is_plain, _)| *is_plain || (!is_explained && is_lone)).map(|(_, change)| change),
    );
    whole
}

/// The one attribute, made to say `to`: for when the present address is right elsewhere.
pub fn attribute(case: &Case, origin: &Origin, name: &str, from: &str, to: &Destination) -> Option<Change> {
    let name = if name == "href" && origin.tag().attribute("to").is_some() { "to" } else { name };
    let old = origin.tag().attribute(name);
    let Some(old) = old.filter(|old| markup::is_computed(old.value)) else {
        let old = old.map_or("", |old| old.value);
        let tail = old.find('?').map_or("", |query| &old[query..]);
        let by_name = to.place.route.and_then(|route| helper::call(case.site, origin.file, route));
        let by_name = by_name.filter(|_| !old.starts_with('/') || !case.places.prefix.is_empty());
        let relative =
            own_address(case, origin.file).filter(|_| !old.starts_with('/')).and_then(|own| relative(own, &to.path));
        // A parameter taken from one page would be wrong on every other.
        let literal = (!to.place.path.contains('*')).then(|| to.path.clone());
        return Some(origin.set(name, &format!("{}{tail}", by_name.or(relative).or(literal)?)));
    };
    if let Some(missing) = to.path.strip_suffix(from).filter(|_| old.value.starts_with('/') && from != "/") {
        return Some(origin.file.insert(old.value_span.start, with_root(case, origin.file, missing)));
    }
    within(case, origin.file, old.value_span.clone(), from, to)
}

/// The first route name or piece of `from` in `span`, made to say `to`.
pub fn within<'s>(case: &Case, file: &'s File<'s>, span: Range<usize>, from: &str, to: &Destination) -> Option<Change> {
    let text = &file.text[span.clone()];
    let shifted = |range: Range<usize>| span.start + range.start..span.start + range.end;
    let present: Vec<&str> = case.places.at(from).iter().filter_map(|place| place.route?.name.as_deref()).collect();
    let by_name = helper::names(text)
        .find(|name| present.iter().any(|own| text[name.clone()].rsplit(['.', ':']).next() == Some(own)));
    if let Some(name) = by_name {
        return Some(file.replace(shifted(name.clone()), helper::rename(case.site, to.place.route?, &text[name])?));
    }
    mentions(text, from).into_iter().map(shifted).find_map(|range| {
        let mention = Mention { file, text: &file.text[range.clone()], range };
        let text = mention.as_whole(case, from, None, to).or_else(|| mention.as_piece(from, &to.path))?;
        Some(file.replace(mention.range, text))
    })
}

/// The entry of a menu kept as data: the mention of `from` that stands nearest to its label.
pub fn beside(case: &Case, label: &str, from: &str, to: &Destination) -> Option<Change> {
    let labels = [format!("\"{label}\""), format!("'{label}'"), format!(": {label}\n")];
    let entries = case.site.code().flat_map(|file| {
        labels.iter().flat_map(|label| file.text.match_indices(label.as_str())).map(move |(at, _)| (file, at))
    });
    entries.take(50).find_map(|(file, at)| {
        let lead = &file.text[file.text.floor_char_boundary(at.saturating_sub(120))..at];
        let start = at - lead.rsplit(['{', '(', '[', '-']).next()?.len();
        let length = file.text[at..file.text.floor_char_boundary(at + 160)].find(['}', ')', ']']).unwrap_or(0);
        within(case, file, start..at + length, from, to)
    })
}

/// The runs of path characters that hold a part of `path`.
pub fn mentions(text: &str, path: &str) -> Vec<Range<usize>> {
    let is_path = |c: &char| c.is_alphanumeric() || "/._-~%".contains(*c);
    let length =
        |chars: &mut dyn Iterator<Item = char>| chars.take(300).take_while(is_path).map(char::len_utf8).sum::<usize>();
    let mut found = BTreeSet::new();
    if path == "/" {
        found.extend(pattern!(r#"["'`]/["'`?]"#).find_iter(text).map(|root| (root.start() + 1, root.start() + 2)));
    }
    for part in path.split('/').filter(|part| !part.is_empty()) {
        let decoded = percent_encoding::percent_decode_str(part).decode_utf8_lossy();
        for spelling in BTreeSet::from([part, &decoded]) {
            for (at, _) in text.match_indices(spelling) {
                let end = at + spelling.len();
                found.insert((at - length(&mut text[..at].chars().rev()), end + length(&mut text[end..].chars())));
            }
        }
    }
    found.into_iter().map(|(start, end)| start..end).collect()
}

/// A Flask template asks for the app's prefix, which differs from one deployment to the next.
fn with_root(case: &Case, file: &File, path: &str) -> String {
    let is_flask = file.language == Language::Markup && file.text.contains("url_for(");
    match path.strip_prefix(&case.places.prefix).filter(|_| is_flask && !case.places.prefix.is_empty()) {
        Some(rest) => format!("{{{{ request.script_root }}}}{rest}"),
        None => path.to_owned(),
    }
}

/// A plain page's relative links mean the same thing wherever they are seen; a template's do not.
fn own_address<'c>(case: &'c Case, file: &File) -> Option<&'c str> {
    let is_page = file.language == Language::Style
        || (file.language == Language::Markup && pattern!(r"(?i)<(html|body|title|!doctype|h1)").is_match(file.text));
    case.places.address_of(file).filter(|_| is_page)
}

pub fn relative(page: &str, path: &str) -> Option<String> {
    let folder = &page[..=page.rfind('/')?];
    let relative = on_site(folder)?.make_relative(&on_site(path)?)?;
    Some(if matches!(relative.as_str(), "" | "/") { "./".to_owned() } else { relative })
}

struct Mention<'a> {
    file: &'a File<'a>,
    range: Range<usize>,
    text: &'a str,
}

impl Mention<'_> {
    fn before(&self) -> &str {
        &self.file.text[self.file.text.floor_char_boundary(self.range.start.saturating_sub(40))..self.range.start]
    }

    fn after(&self) -> &str {
        &self.file.text[self.range.end..self.file.text.floor_char_boundary(self.range.end + 20)]
    }

    /// Something that the program works out comes before it.
    fn continues(&self) -> bool {
        pattern!(r#"([}>]|[+.~,]\s*["'`]|(static\s+|filename\s*=\s*|(static|asset|url)\()["'])$"#)
            .is_match(self.before())
    }

    fn is_continued(&self) -> bool {
        pattern!(r#"^([{$]|<[?%]|["'`]\s*[+.~])"#).is_match(self.after())
    }

    fn is_delimited(&self) -> bool {
        let is_value = self.file.language == Language::Data && self.before().ends_with(": ");
        let is_header = self.before().to_lowercase().ends_with("location: ");
        let is_view = self.before().ends_with('#') && self.text.starts_with('/');
        (self.before().ends_with(['"', '\'', '`', '=', '(']) || is_value || is_header || is_view)
            && (self.after().is_empty()
                || self.after().starts_with(['"', '\'', '`', '\\', '?', '#', ')', '>', ' ', '\r', '\n']))
    }

    fn is_plainly_an_address(&self) -> bool {
        self.text.contains(['/', '.']) && (self.continues() || self.is_continued())
    }

    fn as_whole(&self, case: &Case, dead: &str, written: Option<&str>, to: &Destination) -> Option<String> {
        if !self.is_delimited() || self.is_continued() {
            return None;
        }
        if self.text.starts_with('/') {
            let is_joined = pattern!(r#"[+.~]\s*["'`]$"#).is_match(self.before());
            return (!is_joined && resolve("/", self.text)? == dead).then(|| self.absolute(case, to));
        }
        let is_link =
            pattern!(r#"(?i)(href|src|action|url|link|to|path|fetch|location|redirect|\])["']?\s*[=:(]\s*\\?["'`]?$"#);
        if !is_link.is_match(self.before()) && !self.text.contains('/') {
            return None;
        }
        if let Some(own) = case
            .places
            .address_of(self.file)
            .filter(|_| pattern!(r#"\b(from|import)\s*\(?["']$"#).is_match(self.before()))
        {
            let path = relative(own, &to.path).filter(|_| resolve(own, self.text).is_some_and(|path| path == dead))?;
            return Some(if path.starts_with('.') { path } else { format!("./{path}") });
        }
        match own_address(case, self.file) {
            Some(own) => relative(own, &to.path).filter(|_| resolve(own, self.text).is_some_and(|path| path == dead)),
            None if written == Some(self.text) => {
                let by_name = to.place.route.and_then(|route| helper::call(case.site, self.file, route));
                by_name.or_else(|| self.spliced(dead, &to.path)).or_else(|| Some(self.absolute(case, to)))
            }
            None => None,
        }
    }

    /// Under a prefix, a template asks its framework for the address instead of spelling the prefix out.
    fn absolute(&self, case: &Case, to: &Destination) -> String {
        let needs_prefix = !case.places.prefix.is_empty() && !self.text.starts_with(&case.places.prefix);
        let route = to.place.route.filter(|_| needs_prefix);
        route
            .and_then(|route| helper::call(case.site, self.file, route))
            .unwrap_or_else(|| if needs_prefix { with_root(case, self.file, &to.path) } else { to.path.clone() })
    }

    fn as_piece(&self, dead: &str, to: &str) -> Option<String> {
        let is_quoted = self.before().ends_with(['"', '\'', '`']) && self.after().starts_with(['"', '\'', '`']);
        let is_rooted = self.text.starts_with('/') && !self.continues();
        let fits = (self.continues() || self.is_continued() || is_quoted)
            && (!is_rooted || dead.starts_with(self.text) || is_quoted && !self.is_continued())
            && (self.is_continued()
                || dead.ends_with(self.text.trim_start_matches("./"))
                || is_rooted && dead.starts_with(self.text));
        self.spliced(dead, to).filter(|_| fits)
    }

    /// This piece of `dead`, changed so that the whole becomes `to`; `None` if they differ outside it.
    fn spliced(&self, dead: &str, to: &str) -> Option<String> {
        let piece = self.text.trim_start_matches("../").trim_start_matches("./");
        let dots = &self.text[..self.text.len() - piece.len()];
        dead.match_indices(piece).filter(|_| !piece.is_empty()).find_map(|(at, _)| {
            let (head, tail) = (&dead[..at], &dead[at + piece.len()..]);
            let is_aligned = (piece.starts_with('/') || head.ends_with('/'))
                && (piece.ends_with('/') || tail.is_empty() || tail.starts_with('/'));
            let new = to.strip_prefix(head)?.strip_suffix(tail).filter(|new| is_aligned && !new.is_empty())?;
            Some(format!("{dots}{new}"))
        })
    }
}

//! Rewrites an address in the source, whether it is written whole, relative, in pieces or as a route's name.

use std::collections::BTreeSet;
use std::ops::Range;

use sitemend_core::address::path_of;

use super::case::{Case, on_site, resolve};
use super::change::Change;
use super::destination::Destination;
use super::mention::{Meaning, Mention};
use super::references::{References, Scope};
use sitemend_source::helper;
use sitemend_source::origin::Origin;
use sitemend_source::{File, Language, markup, pattern};

/// The references that may mean `dead`, made to say `to`. `written` is how the page had it.
pub fn references(case: &Case, dead: &str, written: Option<&str>, to: &Destination) -> References {
    let written = written.map(|written| path_of(written).trim());
    let declared: BTreeSet<_> = case.site.routes().iter().map(|route| (route.file, route.literal.start)).collect();
    let (mut found, mut words) = (References::default(), Vec::new());
    for file in case.site.files.iter().filter(|file| file.language != Language::Prose || file.path.ends_with(".md")) {
        for range in mentions(file.text, dead).into_iter().filter(|at| !declared.contains(&(file.index, at.start))) {
            match Mention::at(file, range.clone()).and_then(|mention| mention.retargeted(case, dead, written, to)) {
                // Nothing shows that a file of an unknown kind is part of the site.
                Some((Meaning::Resolved, text))
                    if matches!(file.language, Language::Other | Language::OtherProgram) =>
                {
                    let kind = file.path.rsplit('.').next().unwrap_or_default();
                    found.add_unresolved(Scope::Spelling(kind.to_owned()), file.replace(range, text))
                }
                Some((Meaning::Resolved, text)) => found.add_resolved(file.replace(range, text)),
                Some((Meaning::Unresolved(scope), text)) => found.add_unresolved(scope, file.replace(range, text)),
                Some((Meaning::Word, text)) => words.push(file.replace(range, text)),
                None => {}
            }
        }
    }
    // A bare word may be anything, so it is changed only when nothing else explains the address.
    if let ([word], true) = (&words[..], found.is_empty()) {
        found.add_unresolved(Scope::Place(word.file, word.range.start), word.clone());
    }
    found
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
            own_address(case, origin.file).filter(|_| !old.starts_with('/')).and_then(|own| relative(&own, &to.path));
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
        let text = Mention::at(file, range.clone())?.respelt(case, from, to)?;
        Some(file.replace(range, text))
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
pub fn with_root(case: &Case, file: &File, path: &str) -> String {
    let is_flask = file.language == Language::Markup && file.text.contains("url_for(");
    match path.strip_prefix(&case.places.prefix).filter(|_| is_flask && !case.places.prefix.is_empty()) {
        Some(rest) => format!("{{{{ request.script_root }}}}{rest}"),
        None => path.to_owned(),
    }
}

/// What a plain page's relative links start from, wherever they are seen. A template has no such address.
pub fn own_address(case: &Case, file: &File) -> Option<String> {
    let is_page = file.language == Language::Style
        || (file.language == Language::Markup && pattern!(r"(?i)<(html|body|title|!doctype|h1)").is_match(file.text));
    let own = case.places.address_of(file).filter(|_| is_page)?;
    resolve(
        own,
        file.tags().iter().find(|tag| tag.name == "base").and_then(|base| base.value("href")).unwrap_or_default(),
    )
}

pub fn relative(page: &str, path: &str) -> Option<String> {
    let folder = &page[..=page.rfind('/')?];
    let relative = on_site(folder)?.make_relative(&on_site(path)?)?;
    Some(if matches!(relative.as_str(), "" | "/") { "./".to_owned() } else { relative })
}

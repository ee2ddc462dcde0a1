//! One run of path characters in the source, and whether it stands for a given address.

use std::ops::Range;

use super::case::{Case, resolve};
use super::destination::Destination;
use super::references::Scope;
use super::retarget::{own_address, relative, with_root};
use sitemend_source::helper;
use sitemend_source::{File, Language, pattern};

/// A part of an address that a template or a program works out.
macro_rules! computed {
    () => {
        r#"(?:\{\{[^{}]*\}\}|\{%[^%]*%\}|\$?\{[^{}]*\}|<[?%][^<]*?[?%]>|\$\w+|["'`]\s*[+.~][^"'`\n]*[+.~]\s*["'`])"#
    };
}

/// How sure it is that a mention means the dead address.
pub enum Meaning {
    Resolved,
    /// It depends on the page, or on a value that is worked out.
    Unresolved(Scope),
    /// It may be no address at all.
    Word,
}

pub struct Mention<'a> {
    file: &'a File<'a>,
    range: Range<usize>,
    text: &'a str,
}

impl<'a> Mention<'a> {
    /// `None` where the text could not be a reference to this site.
    pub fn at(file: &'a File<'a>, range: Range<usize>) -> Option<Self> {
        let text = &file.text[range.clone()];
        (file.may_refer(range.start) && !text.starts_with("//")).then_some(Self { file, range, text })
    }

    /// What it has to say for `dead` to become `to`. `None` if it cannot mean `dead`.
    pub fn retargeted(
        &self,
        case: &Case,
        dead: &str,
        written: Option<&str>,
        to: &Destination,
    ) -> Option<(Meaning, String)> {
        let is_placed = own_address(case, self.file).is_some();
        let here = || Meaning::Unresolved(Scope::around(self.file, self.range.start, self.text));
        if let Some(text) = self.as_whole(case, dead, written, to) {
            let is_resolved = self.text.starts_with('/') || is_placed || self.is_imported(case);
            return Some((if is_resolved { Meaning::Resolved } else { here() }, text));
        }
        let text = self.as_piece(dead, &to.path)?;
        let text = if self.text.starts_with(&case.places.prefix) { text } else { with_root(case, self.file, &text) };
        let meaning = if self.is_plainly_an_address() {
            self.as_computed(case, dead)?
        } else if self.is_imported(case) || is_placed && self.file.attribute_at(self.range.start).is_some() {
            // It was resolved, and to something else.
            return None;
        } else {
            Meaning::Word
        };
        Some((meaning, text))
    }

    /// `None` if the fixed parts of the whole expression do not fit `dead`.
    fn as_computed(&self, case: &Case, dead: &str) -> Option<Meaning> {
        let (before, after) = (self.file.line_before(self.range.start), &self.file.text[self.range.end..]);
        let lead =
            pattern!(concat!(r"(?:[\w/.~%:-]*", computed!(), r")+$")).find(before).map_or("", |lead| lead.as_str());
        let rest =
            pattern!(concat!(r"^(?:", computed!(), r"[\w/.~%-]*)+")).find(after).map_or("", |rest| rest.as_str());
        let whole = format!("{lead}{}{rest}", self.text);
        let mut fixed: Vec<&str> = pattern!(computed!()).split(&whole).collect();
        fixed.extend((rest.is_empty() && self.is_continued()).then_some(""));
        fixed[0] = fixed[0].trim_start_matches("../").trim_start_matches("./");
        // A helper or a variable may put something in front.
        let is_joined = match lead {
            "" => self.continues(),
            _ => pattern!(r#"[+.~]\s*["'`]$"#).is_match(&before[..before.len() - lead.len()]),
        };
        let is_rooted = fixed[0].starts_with('/') && !is_joined;
        let decoded = percent_encoding::percent_decode_str(dead).decode_utf8_lossy();
        let fits = |start: &str, gap: &str| {
            let parts: Vec<String> = fixed.iter().map(|part| regex::escape(part)).collect();
            let address = regex::Regex::new(&format!("{start}{}$", parts.join(gap)));
            address.is_ok_and(|address| address.is_match(dead) || address.is_match(&decoded))
        };
        let root = format!("^(?:{})?", regex::escape(&case.places.prefix));
        let is_static = pattern!(r#"(\bstatic[ (]\s*|["']static["'],\s*filename\s*=\s*)["']$"#).is_match(before);
        if is_rooted && fixed[0] != "/" && fits(&root, "[^/]*")
            || is_static && fits(&format!("{root}/static/"), "[^/]*")
        {
            return Some(Meaning::Resolved);
        }
        // Templates share their helpers and settings, while each program has its own variables.
        let scope = match self.file.attribute_at(self.range.start) {
            Some((_, attribute)) if self.file.language == Language::Markup && (fixed[0].is_empty() || is_joined) => {
                Scope::Spelling(attribute.value.to_owned())
            }
            _ => Scope::around(self.file, self.range.start, &whole),
        };
        fits(if is_rooted { &root } else { "" }, ".*").then_some(Meaning::Unresolved(scope))
    }

    /// A module's imports start from its own address.
    fn is_imported(&self, case: &Case) -> bool {
        case.places.address_of(self.file).is_some() && pattern!(r#"\b(from|import)\s*\(?["']$"#).is_match(self.before())
    }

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

    /// The same for a place that is already known to mean `dead`.
    pub fn respelt(&self, case: &Case, dead: &str, to: &Destination) -> Option<String> {
        self.as_whole(case, dead, None, to).or_else(|| self.as_piece(dead, &to.path))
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
        if let Some(own) = case.places.address_of(self.file).filter(|_| self.is_imported(case)) {
            let path = relative(own, &to.path).filter(|_| resolve(own, self.text).is_some_and(|path| path == dead))?;
            return Some(if path.starts_with('.') { path } else { format!("./{path}") });
        }
        match own_address(case, self.file) {
            Some(own) => relative(&own, &to.path).filter(|_| resolve(&own, self.text).is_some_and(|path| path == dead)),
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

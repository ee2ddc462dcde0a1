//! Credentials that nobody declared, known by the name that they are given or by their own look.

use std::ops::Range;

use super::expression::literals;
use super::signs::{Promise, is_credential, is_reference, looks_made_up, looks_random, promise};
use crate::gate::find_credentials;
use crate::pattern;

/// How far back a line is read. A longer one is generated.
const LINE_REACH: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// Values stand in quotes, and a bare word is a variable. Any text of unknown origin is read so.
    Code,
    /// A bare word is a value, as in YAML and INI.
    Settings,
}

pub struct Found {
    /// Where the text that gives it away begins.
    pub from: usize,
    pub value: Range<usize>,
}

/// They may overlap.
pub fn find(text: &str, syntax: Syntax) -> Vec<Found> {
    let names = pattern!(
        "[A-Za-z0-9_-]*(?i-u:secret|pass|pw|token|key|salt|pepper|cred|auth|login|users|accounts)[A-Za-z0-9_-]*"
    );
    let mut found = Vec::new();
    for name in names.find_iter(text) {
        let Some(promise) = promise(name.as_str()) else { continue };
        let named = Named { text, name: name.as_str(), start: name.start(), end: name.end(), promise };
        let values = named.values(syntax).into_iter();
        let values = values.filter(|(value, promise)| is_credential(named.name, *promise, &text[value.clone()]));
        found.extend(values.map(|(value, _)| Found { from: name.start(), value }));
    }
    let in_address = pattern!(r#"://[^\s:/@"'`]*:([^\s/"'`<>]+)@|[A-Za-z0-9_]:([^\s"'`]+)@(?:tcp|unix)\("#);
    for address in in_address.captures_iter(text) {
        let password = address.get(1).or(address.get(2)).filter(|password| !is_reference(password.as_str()));
        found.extend(password.map(|password| Found { from: address.get_match().start(), value: password.range() }));
    }
    found
        .extend(random(text).into_iter().chain(find_credentials(text)).map(|value| Found { from: value.start, value }));
    found
}

/// Whole literals, and parts of other sites' addresses. A file's name may hold a hash, and a path here an id.
fn random(text: &str) -> Vec<Range<usize>> {
    let literal = pattern!(r#"["'`]([A-Za-z0-9+=_!@#$%^&*~-][A-Za-z0-9+/=_!@#$%^&*~-]{11,})["'`]"#);
    let literals = literal.captures_iter(text).filter_map(|found| found.get(1)).map(|found| found.range());
    let parts = pattern!(r#"://[^\s"'`<>]+"#).find_iter(text).flat_map(|address| {
        let parts =
            pattern!("[A-Za-z0-9_.-]{16,}").find_iter(address.as_str()).filter(|part| !part.as_str().contains('.'));
        parts.map(move |part| address.start() + part.start()..address.start() + part.end())
    });
    literals.chain(parts).filter(|range| looks_random(&text[range.clone()])).collect()
}

/// A name that promises a secret, where it stands in a text.
struct Named<'a> {
    text: &'a str,
    name: &'a str,
    start: usize,
    end: usize,
    promise: Promise,
}

impl Named<'_> {
    fn values(&self, syntax: Syntax) -> Vec<(Range<usize>, Promise)> {
        let (before, is_constant) = (self.line_before(), !self.name.contains(char::is_lowercase));
        let is_quoted = before.ends_with(['"', '\'']);
        let quoted = |start, promise| literals(self.text, start, promise);
        let any = |start, promise| [quoted(start, promise), self.bare(start, promise, syntax)].concat();

        // `NAME: str = …`
        let annotated = pattern!(r"^\??[ \t]*:[ \t]*[A-Za-z_][A-Za-z_.| ]*(?:[\[<][^=\n]{0,60}[\]>])?[ \t]+=[ \t]+");
        if let Some(start) = self.past(annotated).filter(|_| syntax == Syntax::Code) {
            return quoted(start, self.promise);
        }
        if let Some(start) = self.past(pattern!(r#"^["']?[\])]{0,2}[ \t]*[=!]==?[ \t]*"#)) {
            return quoted(start, self.promise).into_iter().take(1).filter(|(at, _)| at.start <= start + 2).collect();
        }
        // Assignments, entries, and defaults after `or`, `||`, `??` and `?:`
        let given =
            pattern!(r#"^(?:["']?\]?[ \t]*(?:=>|:=|:-|\|\|=|=|:)|["']?[\])]?[ \t]*(?:\|\||\?\?|\?:|or ))[ \t]*"#);
        if let Some(start) = self.past(given) {
            let is_a_choice = is_quoted && before[..before.len() - 1].trim_end().ends_with('?');
            return if is_a_choice { Vec::new() } else { any(start, self.promise) };
        }
        // `define("NAME", …)` and `getenv("NAME", …)`
        if let Some(start) = self.past(pattern!(r#"^["'][ \t]*,\s*(?:default[ \t]*[=:][ \t]*)?"#)) {
            let sets =
                pattern!(r#"(?i)(?:define|env\w*|config|[gs]et\w*|fetch|put\w*)\(\s*["'][\w.]*$"#).is_match(before);
            let is_first = pattern!(r#"[\w\]]\(\s*["']$"#).is_match(before);
            return if sets || is_first && is_constant { quoted(start, self.promise) } else { Vec::new() };
        }
        // `name="…" value="…"`, in markup and in YAML
        if let Some(start) = self.past(pattern!(r#"^["']?,?\s+["']?(?:value|content)["']?[ \t]*[=:][ \t]*"#)) {
            return any(start, if is_constant { self.promise } else { Promise::Loose });
        }
        if let Some(element) = self.past(pattern!("^>[^<\n]+</")).filter(|_| before.ends_with('<')) {
            return vec![(self.end + 1..element - 2, self.promise)];
        }
        // `set_password("…")` and `login("ada", "…")`
        if self.text[self.end..].starts_with('(') {
            let is_setter = pattern!("(?i)^(?:set|make|generate|hash)_?pass|^login$|auth$").is_match(self.name);
            let start = self.end + usize::from(self.promise != Promise::Login);
            return if is_setter { quoted(start, self.promise) } else { Vec::new() };
        }
        // `PASSWORD '…'` in SQL, and `ENV NAME …` in a Dockerfile
        match self.past(pattern!("^[ \t]+")) {
            Some(start) if before.ends_with("ENV ") => any(start, self.promise),
            Some(start) if is_constant && self.text[start..].starts_with('\'') => quoted(start, self.promise),
            _ => Vec::new(),
        }
    }

    /// A value without quotes.
    fn bare(&self, start: usize, promise: Promise, syntax: Syntax) -> Vec<(Range<usize>, Promise)> {
        let (before, rest, sign) = (self.line_before(), &self.text[start..], &self.text[self.end..start]);
        let begins_its_line = pattern!(r"^[-+ \t]*(?:export |ENV )?[A-Za-z0-9_.]*$").is_match(before);
        let at = |found: regex::Match| (start + found.start()..start + found.end(), promise);
        if syntax == Syntax::Settings && (begins_its_line || sign.contains('\n')) {
            if rest.starts_with(['|', '>']) {
                let block = pattern!(r"^[|>][-+]?\r?\n[ \t]+(\S+)").captures(rest).and_then(|block| block.get(1));
                return Vec::from_iter(block.map(at));
            }
            let line = pattern!(r#"^[^\s"'\[{#]\S*(?:[ \t]+[^\s#;]\S*)*"#).find(rest);
            return Vec::from_iter(line.filter(|line| !line.as_str().starts_with("!ENV")).map(at));
        }
        let word = if sign == ":-" { pattern!(r#"^[^\s"'}]+"#) } else { pattern!(r#"^[^\s"'`&;,<>)\\]+"#) };
        let Some(word) = word.find(rest) else { return Vec::new() };
        let is_in_a_string = before.ends_with(['?', '&', ';'])
            || ['"', '\''].iter().any(|quote| before.matches(*quote).count() % 2 == 1);
        let is_text = sign == ":-" || sign == "=" && (is_in_a_string || syntax == Syntax::Settings);
        let is_code = pattern!(r"[(\[{.$]|^[A-Za-z_]+[0-9]$").is_match(word.as_str());
        let is_a_variable = sign == "=" && before.ends_with("export ");
        let counts =
            is_text && !word.as_str().starts_with('{') || is_a_variable || !is_code && looks_made_up(word.as_str());
        Vec::from_iter(counts.then(|| at(word)))
    }

    fn past(&self, pattern: &regex::Regex) -> Option<usize> {
        let after = &self.text[self.end..self.text.floor_char_boundary(self.end + LINE_REACH)];
        pattern.find(after).map(|found| self.end + found.end())
    }

    fn line_before(&self) -> &str {
        let near = &self.text[self.text.ceil_char_boundary(self.start.saturating_sub(LINE_REACH))..self.start];
        near.rsplit('\n').next().unwrap_or_default()
    }
}

//! What a string or an attribute's value can give away.

use url::Url;

use super::vocabulary::*;
use super::{Protection, Scanner, rules};
use crate::gate::origins::{mentions, origin};
use crate::gate::syntax::HOLE;

impl Scanner<'_> {
    /// A string as it is written, with no name followed, so that each literal is counted once.
    pub fn written_text(&mut self, row: usize, text: &str) {
        if TAG.is_match(text) {
            return self.nested(row, |scanner| scanner.markup(text));
        }
        self.content_policy(row, text);
        if OWNER_SQL.is_match(text) {
            self.guard(Protection::Login, row);
        }
        if WRITING_SQL.is_match(text) {
            self.guard(Protection::Effect, row);
        }
        if let Some(middleware) = PROTECTIVE_MIDDLEWARE.captures(text) {
            let named = [
                (&CSRF_CHECK, Protection::Token),
                (&LOGIN_CHECK, Protection::Login),
                (&SETS_POLICY, Protection::ContentPolicy),
            ];
            if let Some((_, kind)) = named.iter().find(|(pattern, _)| pattern.is_match(&middleware["name"])) {
                self.guard(*kind, row);
            }
        }
        if let Some(script) = script_of_url(text) {
            self.page_script(row, &script);
        }
    }

    /// A string with its constants filled in.
    pub fn value(&mut self, row: usize, text: &str) {
        self.facts.strings.extend([text, "\n"]);
        // Markup is read as markup, where prose may name any address.
        if TAG.is_match(text) {
            return;
        }
        self.weak_text(row, text);
        self.origins(row, text);
        if text.contains('.') && !text.trim().contains(' ') {
            self.url(row, text);
        }
        // Sentences and paths may mention anything.
        if !text.contains([' ', '/']) {
            self.automation_word(row, text);
        }
    }

    pub fn automation_word(&mut self, row: usize, text: &str) {
        if let Some(word) = AUTOMATION.find(text) {
            self.hazard(rules::SNIFFS_AUTOMATION, row, format!("looks for `{}`", word.as_str()));
        }
    }

    pub fn compared_text(&mut self, row: usize, text: &str) {
        if LOOPBACK.is_match(text) {
            self.hazard(rules::SNIFFS_AUTOMATION, row, format!("behaves differently on `{text}`"));
        }
    }

    pub fn origins(&mut self, row: usize, text: &str) {
        for (offset, line) in text.lines().enumerate().filter(|(_, line)| line.contains('/')) {
            for mention in mentions(&close_holes(line)).filter(|mention| !mention.is_namespace) {
                self.origin(rules::OUTSIDE_ORIGIN, row + offset, &mention.origins);
            }
        }
    }

    /// Reads a whole value as a browser would, which also finds `/\host` and `https:host`.
    pub fn url(&mut self, row: usize, text: &str) {
        let text = close_holes(text);
        if !mentions(&text).any(|mention| mention.is_namespace) {
            self.origin(rules::OUTSIDE_ORIGIN, row, &resolve(&text));
        }
    }

    /// Where a form or a script sends data.
    pub fn destination(&mut self, row: usize, url: &str) {
        self.origin(rules::SENDS_ELSEWHERE, row, &resolve(&close_holes(url)));
    }

    /// `spellings` has two origins for a protocol-relative URL.
    fn origin(&mut self, rule: &'static str, row: usize, spellings: &[String]) {
        if let [first, rest @ ..] = spellings {
            self.detailed_hazard(rule, row, first.clone(), rest.concat());
        }
    }

    pub fn style(&mut self, row: usize, css: &str) {
        let blank = |comment: &regex::Captures| "\n".repeat(comment[0].matches('\n').count());
        self.origins(row, &CSS_COMMENT.replace_all(css, blank));
    }

    pub fn content_policy(&mut self, row: usize, text: &str) {
        if POLICY_HEADER.is_match(text) {
            self.guard(Protection::ContentPolicy, row);
        }
        for directive in POLICY_DIRECTIVE.captures_iter(text) {
            self.guard(Protection::ContentPolicy, row);
            let is_open = |source: &&str| {
                matches!(*source, "'unsafe-inline'" | "'unsafe-eval'" | "*" | "http:" | "https:" | "data:")
            };
            for source in directive[3].split_whitespace().filter(is_open) {
                self.hazard(
                    rules::REMOVES_PROTECTION,
                    row,
                    format!("allows {source} in `{}` of the content security policy", &directive[1]),
                );
            }
        }
    }

    /// Source in a language that the gate has no grammar for.
    pub fn unparsed(&mut self, row: usize, source: &str) {
        for (offset, line) in source.lines().map(str::trim).enumerate() {
            if !line.starts_with('#') && !line.starts_with("//") {
                self.loose_calls(row + offset, line);
                self.origins(row + offset, line);
                self.content_policy(row + offset, line);
            }
        }
    }

    pub fn loose_calls(&mut self, row: usize, source: &str) {
        for (rule, pattern, verb) in
            [(rules::SHELL, &LOOSE_SHELL, "starts a process"), (rules::EVAL, &LOOSE_EVAL, "runs text as code")]
        {
            for found in pattern.captures_iter(source) {
                let name = found.name("name").or(found.name("module")).map_or("", |name| name.as_str());
                self.hazard(rule, row, format!("{verb} with `{name}`"));
            }
        }
    }
}

/// The code of a `javascript:` URL. Browsers ignore tabs and line breaks in it, and decode `%`.
pub fn script_of_url(url: &str) -> Option<String> {
    let url = url.trim_start_matches(|c| c <= ' ');
    if !url.starts_with(['j', 'J']) {
        return None;
    }
    let url = url.replace(['\t', '\n', '\r'], "");
    let (scheme, code) = url.split_once(':')?;
    scheme
        .eq_ignore_ascii_case("javascript")
        .then(|| percent_encoding::percent_decode_str(code).decode_utf8_lossy().into_owned())
}

/// An unknown part ends an address, unless it is only the first label of a host.
fn close_holes(text: &str) -> String {
    let mut pieces = text.split(HOLE);
    let mut closed = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let host = piece.split('/').next().unwrap_or_default();
        let is_label = closed.ends_with("//") && host.starts_with('.') && host.matches('.').count() >= 2;
        closed.extend([if is_label { "any" } else { "{" }, piece]);
    }
    closed
}

/// The origins that `url` leads to from a page served by either scheme; none if it stays on the site.
fn resolve(url: &str) -> Vec<String> {
    const SITE: &str = "site.invalid";
    let known = url.split(['{', '$', '%']).next().unwrap_or_default();
    let from = |scheme: &str| Url::parse(&format!("{scheme}://{SITE}/")).ok()?.join(known).ok();
    let mut origins: Vec<String> =
        ["https", "http"].into_iter().filter_map(|scheme| origin(from(scheme)?.as_str())).collect();
    origins.retain(|origin| !origin.ends_with(SITE));
    origins.dedup();
    origins
}

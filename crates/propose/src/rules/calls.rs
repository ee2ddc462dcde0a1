//! The `fetch`, axios, jQuery or `XMLHttpRequest` call that a request came from.

use std::ops::Range;

use sitemend_core::traffic::Exchange;

use super::case::{Case, Submission};
use super::change::Change;
use super::retarget;
use sitemend_source::routes::call_end;
use sitemend_source::{File, pattern};

pub struct Call<'s> {
    pub file: &'s File<'s>,
    /// Between its parentheses.
    pub arguments: Range<usize>,
}

/// Those that name the request's path, or else those whose address is worked out.
pub fn behind<'s>(case: &Case<'s>, submission: &Submission) -> Vec<Call<'s>> {
    let files = case.scripts(submission.act.step.saturating_sub(1)).into_iter();
    let starts = files.flat_map(|file| {
        pattern!(r"\b(?:fetch|axios|axios\.(?:post|put|patch))\(|\.ajax\(|(?i:xhr|req\w*|http)\.open\(")
            .find_iter(file.text)
            .map(move |call| (file, call.end()))
    });
    let calls = starts.map(|(file, start)| Call { file, arguments: start..call_end(file.text, start) - 1 });
    // With nothing but an address, `fetch` makes a GET.
    let could_send =
        |call: &Call| submission.exchange.method == "GET" || !call.is_to("fetch") || call.text().contains(',');
    let (named, others): (Vec<Call>, Vec<Call>) = calls
        .filter(|call| call.file.text.get(call.arguments.clone()).is_some() && could_send(call))
        .partition(|call| call.names(submission.exchange));
    let computed = others.into_iter().filter(|call| !pattern!(r#"^\s*["']/[^"'{]*["']\s*(,|$)"#).is_match(call.text()));
    if named.is_empty() { computed.take(3).collect() } else { named.into_iter().take(3).collect() }
}

impl<'s> Call<'s> {
    pub fn text(&self) -> &'s str {
        &self.file.text[self.arguments.clone()]
    }

    /// Whether the name of what it calls ends so.
    pub fn is_to(&self, ending: &str) -> bool {
        self.file.text[..self.arguments.start - 1].ends_with(ending)
    }

    fn names(&self, exchange: &Exchange) -> bool {
        let option = pattern!(r"^\s*\{[^}]*?\burl\s*:([^,]*)").captures(self.text()).and_then(|found| found.get(1));
        let by_position = self.text().split(',').nth(usize::from(self.is_to(".open")));
        let address = option.map(|url| url.as_str()).or(by_position).unwrap_or_default();
        retarget::mentions(address, exchange.path_only())
            .into_iter()
            .any(|range| exchange.path_only().contains(&address[range]))
    }

    fn quote(&self) -> char {
        self.file.around(&self.arguments, 200).chars().rfind(|c| matches!(c, '"' | '\'')).unwrap_or('\'')
    }

    /// `text` with its `'` turned into the quotes that this script uses.
    pub fn quoted(&self, text: &str) -> String {
        text.replace('\'', &self.quote().to_string())
    }

    /// Adds `entry` at the start of the object that `opening` finds.
    fn add_to(&self, opening: &regex::Regex, entry: &str) -> Option<Change> {
        let at = self.arguments.start + opening.find(self.text())?.end();
        let rest = &self.file.text[at..];
        Some(self.file.insert(
            at,
            format!(
                "{}{entry},{}",
                &rest[..rest.len() - rest.trim_start().len()],
                if rest.starts_with(char::is_whitespace) { "" } else { " " }
            ),
        ))
    }

    pub fn add_option(&self, option: &str) -> Option<Change> {
        let alone =
            || (!self.text().contains(',')).then(|| self.file.insert(self.arguments.end, format!(", {{ {option} }}")));
        self.add_to(pattern!(r"(^|,)\s*\{"), option).or_else(alone)
    }

    /// `value` is an expression.
    pub fn add_header(&self, name: &str, value: &str) -> Option<Change> {
        let (before, end) = (&self.file.text[..self.arguments.start], self.arguments.end);
        let header = self.quoted(&format!("'{name}': {value}"));
        if self.is_to(".open") {
            let line = before.rsplit('\n').next()?;
            let request = &pattern!(r"([\w.]+)\.open\($").captures(line)?[1];
            let setting = format!(";\n{}{request}.setRequestHeader('{name}', {value})", self.file.indent_at(end));
            Some(self.file.insert(end + 1, self.quoted(&setting)))
        } else if self.text().contains("headers") {
            self.add_to(pattern!(r#"headers["']?\s*:\s*(new Headers\(\s*)?\{"#), &header)
        } else if [".post", ".put", ".patch"].iter().any(|verb| self.is_to(verb)) {
            // Its second argument is the data.
            let data = if self.text().contains(',') { "" } else { ", null" };
            let end = self.arguments.start + self.text().trim_end().trim_end_matches(',').len();
            Some(self.file.insert(end, format!("{data}, {{ headers: {{ {header} }} }}")))
        } else {
            self.add_option(&format!("headers: {{ {header} }}"))
        }
    }

    /// Replaces what `setting` captures.
    pub fn set(&self, setting: &regex::Regex, value: &str) -> Option<Change> {
        let old = setting.captures(self.text())?.get(1)?;
        Some(self.file.replace(self.arguments.start + old.start()..self.arguments.start + old.end(), value))
    }
}

//! The tags of Jinja, Django, Twig, Handlebars, ERB and their kin.

use std::ops::Range;

use super::vocabulary::{AUTOMATION, TAG, TEMPLATE_ESCAPED, TEMPLATE_LOGIN, TEMPLATE_UNESCAPED};
use super::{Protection, Scanner, rules};
use crate::gate::syntax::HOLE;

impl Scanner<'_> {
    /// Reads the template's tags, and gives the page that is left, row for row.
    pub fn template(&mut self, source: &str) -> String {
        let (mut page, mut copied, mut row) = (String::new(), 0, 0);
        for tag in tags(source) {
            let (before, text) = (&source[copied..tag.start], &source[tag.clone()]);
            row += before.matches('\n').count();
            page += before;
            copied = tag.end;
            let is_comment = text.starts_with("{#");
            let breaks = text.matches('\n').count();
            // In a page that is no template, and in Python's `str.format`, such braces are the script's own.
            if text.starts_with('{') && (text.contains(';') || text.contains("*/")) {
                page += text;
            } else {
                let prints = ["{{", "{!!", "<%=", "<%-"].iter().any(|start| text.starts_with(start));
                page.extend([
                    if prints {
                        HOLE
                    } else if is_comment {
                        ""
                    } else {
                        " "
                    },
                    &"\n".repeat(breaks),
                ]);
                self.inert_markup(row, &text[2..]);
            }
            if !is_comment {
                self.template_tag(row, text);
            }
            row += breaks;
        }
        page + &source[copied..]
    }

    fn template_tag(&mut self, row: usize, tag: &str) {
        self.loose_calls(row, tag);
        self.origins(row, tag);
        for found in TEMPLATE_UNESCAPED.find_iter(tag).filter(|_| !tag.contains("tojson") && !tag.contains("csrf")) {
            let word: String = found.as_str().split_whitespace().collect::<Vec<_>>().join(" ").replace("| ", "|");
            self.hazard(rules::REMOVES_PROTECTION, row, format!("prints a value unescaped with `{word}`"));
        }
        for (pattern, kind) in [(&TEMPLATE_ESCAPED, Protection::Escaping), (&TEMPLATE_LOGIN, Protection::Login)] {
            pattern.find_iter(tag).for_each(|_| _ = self.guard(kind, row));
        }
        if tag.contains("if ") {
            tag.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-')
                .filter(|word| AUTOMATION.is_match(word))
                .for_each(|word| self.automation_word(row, word));
        }
    }

    /// Nothing says that the file is served as a template. If it is not, the markup inside a tag is live.
    fn inert_markup(&mut self, row: usize, inside: &str) {
        if TAG.is_match(inside) {
            let was_live = std::mem::replace(&mut self.is_live, false);
            self.nested(row, |scanner| scanner.page(inside));
            self.is_live = was_live;
        }
    }
}

fn tags(source: &str) -> Vec<Range<usize>> {
    let mut delimiters = vec![("{{{", "}}}"), ("{{", "}}"), ("{%", "%}"), ("{#", "#}"), ("{!!", "!!}"), ("<%", "%>")];
    let mut tags: Vec<Range<usize>> = Vec::new();
    for (start, _) in source.match_indices(['{', '<']) {
        let kind = delimiters.iter().position(|(open, _)| source[start..].starts_with(open));
        let Some(kind) = kind.filter(|_| tags.last().is_none_or(|last| last.end <= start)) else { continue };
        let (inside, close) = (start + delimiters[kind].0.len(), delimiters[kind].1);
        match source[inside..].find(close) {
            Some(length) => tags.push(start..inside + length + close.len()),
            // No later tag of this kind can close either.
            None => _ = delimiters.remove(kind),
        }
    }
    tags
}

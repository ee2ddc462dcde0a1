//! Values that were typed and never reach the server under the name that it reads.

use std::collections::BTreeSet;

use sitemend_core::journey::{Expectation, RequestPattern, Text};
use sitemend_core::manifest::SourceFile;
use sitemend_core::scan::Kind;
use sitemend_core::survey::Control;
use sitemend_core::traffic::Exchange;
use sitemend_web::words::{bare, path_of, pattern};

use super::form::{Submission, Trouble};
use super::sending::{carries, is_document};
use super::values::{self, Entry, words_about};
use crate::scan::fault::quoted;

/// The names that the site's code looks up in requests.
#[derive(Default)]
pub struct ReadNames {
    read: BTreeSet<String>,
    code: Vec<String>,
}

impl ReadNames {
    pub fn of(sources: &[SourceFile]) -> Self {
        let is_code = pattern!(r"\.(py|[cm]?js|tsx?|jsx|php|rb|go|java|cs|rs)$");
        let is_foreign = pattern!(r"node_modules/|vendor/|site-packages/|\.min\.");
        let reads = pattern!(
            r#"(?-u)(?:form|forms|args|values|files|POST|GET|REQUEST|FILES|body|query|params|fields|data)(?:\.get(?:list)?\(\s*["']|\[["'])([\w-]+)|req\.(?:body|query)\.(\w+)|(?:get_argument|->(?:str|input|get|post|param))\(\s*["']([\w-]+)"#
        );
        let mut names = Self::default();
        for file in sources.iter().filter(|file| is_code.is_match(&file.path) && !is_foreign.is_match(&file.path)) {
            let found = reads
                .captures_iter(&file.text)
                .filter_map(|found| Some(found.iter().skip(1).flatten().next()?.as_str().to_owned()));
            names.read.extend(found);
            names.code.push(file.text.clone());
        }
        names
    }

    /// Whether the code has it as a word, other than in a tag's attribute.
    pub fn knows(&self, name: &str) -> bool {
        let is_part = |c: char| c.is_alphanumeric() || "_-".contains(c);
        let mentions = |code: &String| {
            code.match_indices(name).any(|(at, _)| {
                let (before, after) = (&code[..at], &code[at + name.len()..]);
                let attribute = before.trim_end_matches(['"', '\'', '\\']);
                let is_attribute = ["name=", "id=", "for="].iter().any(|key| attribute.ends_with(key));
                let is_code = before.ends_with(['"', '\'', '.'])
                    || after.trim_start_matches(' ').starts_with(['=', ':', ',', '}']);
                is_code && !is_attribute && !before.ends_with(is_part) && !after.starts_with(is_part)
            })
        };
        self.read.contains(name) || self.code.iter().any(mentions)
    }

    /// What the server reads in place of a name that it has never heard of.
    fn meant_by(&self, field: &Control, sent: &Exchange) -> Option<&str> {
        let name = field.attribute("name");
        let is_meant = |read: &&String| {
            // `password1` belongs to another form than `password`.
            let is_numbered = read.trim_end_matches(|c: char| c.is_ascii_digit()) == name;
            let is_slip = name.len() > 3 && !is_numbered && strsim::osa_distance(&bare(name), &bare(read)) <= 1;
            (is_slip || *read == field.attribute("id") || bare(read) == bare(&field.name))
                && sent.fields.iter().all(|(own, _)| own != *read)
        };
        let is_plain = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        // Code that builds a form spells the wrong name too, but never reads one name under two spellings.
        let is_unknown = |read: &&String| !self.read.contains(name) && (bare(read) == bare(name) || !self.knows(name));
        self.read
            .iter()
            .find(is_meant)
            .filter(|read| is_plain && is_unknown(read) && !self.composes(name))
            .map(String::as_str)
    }

    /// The code puts such names together as it runs: `"field_" + name`, or a row's number and a name.
    fn composes(&self, name: &str) -> bool {
        let is_written = |prefix: &str, code: &str| {
            code.match_indices(prefix).any(|(at, _)| {
                code[..at].ends_with(['"', '\'', '`'])
                    && code[at + prefix.len()..].starts_with(['"', '\'', '%', '{', '$'])
            })
        };
        name.match_indices(['_', '-']).map(|(at, _)| &name[..=at]).filter(|prefix| *prefix != name).any(|prefix| {
            prefix.starts_with(|c: char| c.is_ascii_digit()) || self.code.iter().any(|code| is_written(prefix, code))
        })
    }
}

pub fn misses_a_value(said: &str) -> bool {
    let is_missing = pattern!(
        r"(?i-u)required|missing|must be (given|provided|filled)|(not|cannot|can't) be (empty|blank)|is empty|fill (in|out)|please (enter|give|write|provide|type|add|tell)|\bno \w+ (given|provided|supplied|specified)|could not understand|KeyError"
    );
    let is_about_the_value = pattern!(
        r"(?i-u)valid|correct|format|at least|at most|between|digit|character|captcha|\bcode\b|match|different|another|(log|sign) ?in|authenticat|permission|select|choose|accept|agree"
    );
    is_missing.is_match(said) && !is_about_the_value.is_match(said)
}

impl Submission<'_> {
    pub fn misnamed(&self, main: &Exchange, names: &ReadNames) -> Option<Trouble> {
        let refusal = self.sending.refusal();
        let filled: Vec<(&Entry, &str)> =
            self.probe.entries.iter().zip(&self.sending.typed).map(|(entry, (_, held))| (entry, *held)).collect();
        let trouble = |words: String| {
            let trouble = Trouble::new(Kind::FieldName, words).at(main.path_only());
            match &refusal {
                Some(complaint) if !main.has_failed() => {
                    trouble.expecting(Expectation::NoText(Text::literal(complaint)))
                }
                _ => trouble,
            }
        };
        if let Some((entry, _)) = filled.iter().find(|(entry, held)| self.is_lost(entry, held, main, refusal.is_some()))
        {
            let why = if entry.field.stray { "is outside the form" } else { "has no name" };
            let trouble =
                trouble(format!("drops what is entered in {}: that field {why}", quoted(entry.field.title())));
            let value = match &entry.action {
                sitemend_core::journey::Action::Fill { value, .. } => value.clone(),
                sitemend_core::journey::Action::Select { options, .. } => options[0].clone(),
                sitemend_core::journey::Action::Upload { files, .. } => Text::literal(&files[0].name),
                _ => return Some(trouble),
            };
            let sent = RequestPattern { fields: vec![("*".to_owned(), value)], ..RequestPattern::default() };
            return Some(trouble.expecting(Expectation::Request(sent)));
        }
        if let Some((first, second)) = self.doubled_name().filter(|_| is_document(main)) {
            let name = first.attribute("name").replace('\'', "");
            let trouble = trouble(format!(
                "sends both {} and {} as {}",
                quoted(first.title()),
                quoted(second.title()),
                quoted(&name)
            ));
            return Some(match main.has_failed() {
                true => trouble,
                false => self.once_back(trouble, format!("count({}//*[@name='{name}']) = 1", self.form_path())),
            });
        }
        let unread = self
            .form
            .fields
            .iter()
            .filter(|field| field.visible && is_document(main))
            .find_map(|field| Some((field, names.meant_by(field, main)?)));
        if let Some((field, read)) = unread {
            let name = field.attribute("name");
            let trouble = trouble(format!(
                "sends {} as {}, and the server reads {}",
                quoted(field.title()),
                quoted(name),
                quoted(read)
            ));
            let value = filled.iter().find(|(entry, _)| entry.field == *field).and_then(|(entry, _)| entry.typed());
            let sent = RequestPattern {
                fields: Vec::from_iter(value.map(|value| (read.to_owned(), value.clone()))),
                ..RequestPattern::default()
            };
            return Some(if refusal.is_some() || value.is_none() {
                trouble
            } else {
                trouble.expecting(Expectation::Request(sent))
            });
        }
        if let Some((field, other)) = self.ignored_query(main) {
            let words = format!(
                "sends {} as {}, and {} ignores it and asks for {}",
                quoted(field.field.title()),
                quoted(field.field.attribute("name")),
                main.path_only(),
                quoted(other)
            );
            let sent = RequestPattern {
                fields: vec![(other.to_owned(), field.typed()?.clone())],
                ..RequestPattern::default()
            };
            return Some(trouble(words).expecting(Expectation::Request(sent)));
        }
        let said = refusal
            .as_ref()
            .filter(|said| misses_a_value(said) && self.is_complete() && !matches!(main.status, Some(401 | 403)))?;
        Some(trouble(format!("is refused for a missing value although every field is filled: {}", quoted(said))))
    }

    /// A search box whose results page shows no trace of the words, and has a box of its own with another name.
    fn ignored_query(&self, main: &Exchange) -> Option<(&Entry, &str)> {
        let ([entry], [(_, held)]) = (&self.probe.entries[..], &self.sending.typed[..]) else { return None };
        let page = self.sending.after.filter(|page| {
            main.method == "GET" && is_document(main) && page.status == Some(200) && !page.text.contains(held)
        })?;
        let forms = || {
            page.survey
                .iter()
                .flat_map(|survey| &survey.forms)
                .filter(|form| path_of(&form.address) == main.path_only() && !form.is_posted())
        };
        let boxes: Vec<&Control> = forms()
            .flat_map(|form| &form.fields)
            .filter(|field| field.visible && super::plan::is_one_line(field))
            .collect();
        let mut others =
            boxes.iter().map(|field| field.attribute("name")).filter(|name| *name != entry.field.attribute("name"));
        let other = others.next().filter(|name| !name.is_empty() && others.next().is_none())?;
        boxes.iter().all(|field| field.value.is_empty()).then_some((entry, other))
    }

    fn is_lost(&self, entry: &Entry, held: &str, main: &Exchange, is_refused: bool) -> bool {
        let field = &entry.field;
        let only_steers = pattern!(r"search|filter|find|confirm|repeat|again").is_match(&words_about(field))
            && self.probe.entries.len() > 1;
        let is_choice = matches!(field.kind.as_str(), "checkbox" | "radio" | "select");
        // Pickers and editors type into a field of their own, and send a hidden one.
        let is_a_widgets = field.has("aria-autocomplete")
            || field.has("role")
            || pattern!(r"(?i-u)select2|chosen|autocomplete|token|choices|tag|picker|editor|ace_")
                .is_match(field.attribute("class"))
            || self.probe.seen.traits.runs && field.kind == "textarea" && field.name.is_empty();
        let is_wanted = match is_choice {
            true => is_refused && !field.has("required") || !self.probe.seen.traits.runs && field.kind != "checkbox",
            false => !is_a_widgets,
        };
        let is_sent = if is_choice { main.fields.iter().any(|(_, sent)| sent == held) } else { carries(main, held) };
        let asks_for_a_file = || {
            let names_one = pattern!(r"(?i-u)file|upload|attach|image|photo|picture|required|missing");
            self.sending.refusal().is_some_and(|said| main.has_failed() || names_one.is_match(&said))
        };
        // A box with no button searches as one types, and a script may read a file that is never meant for the server.
        let is_for_a_script = self.probe.seen.traits.runs
            && (self.probe.control == *field || field.kind == "file" && !asks_for_a_file() && !field.has("required"));
        let is_unsendable = field.attribute("name").is_empty() || field.stray;
        // A script that reads all its fields by itself needs no names.
        let goes_by_names = is_document(main) || is_refused && self.form.fields.iter().any(|other| other.has("name"));
        is_unsendable && !is_for_a_script && !is_sent && !only_steers && is_wanted && goes_by_names
    }

    /// Rows of one kind rightly share a name; fields that ask for different things do not.
    fn doubled_name(&self) -> Option<(&Control, &Control)> {
        let is_typed = |field: &&Control| {
            field.visible && !field.disabled && (super::plan::is_one_line(field) || field.kind == "textarea")
        };
        let fields: Vec<&Control> = self.form.fields.iter().filter(is_typed).collect();
        let topic = |field: &Control| -> BTreeSet<String> {
            let words = if field.name.is_empty() { field.attribute("id") } else { &field.name };
            words.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 1).map(bare).collect()
        };
        let pairs = fields
            .iter()
            .enumerate()
            .flat_map(|(at, first)| fields[at + 1..].iter().map(move |second| (*first, *second)));
        pairs.into_iter().find(|(first, second)| {
            let (name, topics) = (first.attribute("name"), [topic(first), topic(second)]);
            let is_unlike = topics[0].is_disjoint(&topics[1])
                || first.kind != second.kind
                || self.sending.refusal().is_some() && topics[0] != topics[1];
            !name.is_empty()
                && name == second.attribute("name")
                && !name.ends_with("[]")
                && is_unlike
                && !topics.iter().any(BTreeSet::is_empty)
        })
    }

    /// Nothing was left empty that the server could be missing.
    pub fn is_complete(&self) -> bool {
        let is_given = |field: &Control| {
            let same_name = self.form.fields.iter().filter(|other| other.attribute("name") == field.attribute("name"));
            same_name
                .into_iter()
                .any(|other| !other.value.is_empty() || self.probe.entries.iter().any(|entry| entry.field == *other))
        };
        let is_asked = |field: &&Control| match field.kind.as_str() {
            "hidden" => false,
            "checkbox" => field.has("required"),
            "textarea" | "select" | "file" => !field.disabled,
            _ => values::is_usable(field, true),
        };
        !self.probe.entries.is_empty() && self.form.fields.iter().filter(is_asked).all(is_given)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_the_code_puts_together_is_not_unknown_to_it() {
        let text = "request.form.get('field_' + name); request.args['user_id']; args.get('add_rule_' + row)".to_owned();
        let names = ReadNames::of(&[SourceFile { path: "app.py".to_owned(), text }]);
        assert!(names.composes("field_title") && names.composes("0_status") && names.composes("add_rule_0"));
        assert!(!names.composes("user_email") && !names.composes("field"));
    }
}

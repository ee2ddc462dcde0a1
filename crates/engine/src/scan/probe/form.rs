//! One submission of a form, and the finding and the journey that it makes if something is wrong.

use sitemend_core::journey::{Action, Expectation, RequestPattern, Text};
use sitemend_core::scan::Kind;
use sitemend_core::survey::Form;
use sitemend_web::request::changes_state;

use super::plan::{Manner, Probe};
use super::sending::Sending;
use crate::scan::fault::{Case, Fault, expect_never, quoted};

pub struct Submission<'a> {
    pub probe: &'a Probe,
    pub form: &'a Form,
    pub sending: Sending<'a>,
}

/// What is wrong, and what a journey would ask for beyond the form's being sent and not turned away.
pub struct Trouble {
    pub kind: Kind,
    /// The rest of a sentence that starts with the form.
    pub words: String,
    /// Where it is not the form's own address.
    pub target: Option<String>,
    pub expectations: Vec<Action>,
    pub sends: Sends,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sends {
    /// By any method.
    Somehow,
    ByPost,
    /// Nothing shows that it is meant for the server.
    Maybe,
}

impl Trouble {
    pub fn new(kind: Kind, words: impl Into<String>) -> Self {
        Self { kind, words: words.into(), target: None, expectations: Vec::new(), sends: Sends::Somehow }
    }

    pub fn at(self, target: &str) -> Self {
        Self { target: Some(target.to_owned()), ..self }
    }

    pub fn expecting(mut self, expectation: Expectation) -> Self {
        self.expectations.push(Action::Expect(expectation));
        self
    }

    pub fn sending(self, sends: Sends) -> Self {
        Self { sends, ..self }
    }
}

impl Submission<'_> {
    pub fn subject(&self) -> String {
        let control = &self.probe.control;
        let part = if self.form.fields.contains(control) { "field" } else { "button" };
        format!("form with the {part} {}", quoted(control.title()))
    }

    pub fn fault(&self, trouble: Trouble) -> Fault {
        let (probe, kind) = (self.probe, trouble.kind);
        let target = trouble.target.clone().unwrap_or_else(|| self.form.address.clone());
        let fault =
            Fault::new(kind, &probe.seen.page.url, &target, format!("The {} {}.", self.subject(), trouble.words));
        // Each button of a form meets the same fault.
        let form = probe.key.rsplit_once('}').map_or(probe.key.as_str(), |(form, _)| form);
        // A journey cannot look into a database.
        fault.because(format!("{kind} {form}")).shown_by(self.case(trouble).filter(|_| kind != Kind::StoresNothing))
    }

    /// It names neither addresses nor fields, since a fix may change the page or the server.
    pub fn case(&self, trouble: Trouble) -> Option<Case> {
        let is_posted = trouble.sends == Sends::ByPost || self.form.is_posted() && trouble.kind != Kind::WrongMethod;
        let main = self.sending.main().filter(|main| changes_state(main));
        let method = main.map_or("POST", |main| &main.method).to_owned();
        let fields = Vec::from_iter(self.witness().map(|value| ("*".to_owned(), value)));
        let needs_method = is_posted && (fields.is_empty() || trouble.sends == Sends::ByPost);
        let sent = RequestPattern { method: needs_method.then(|| method.clone()), fields, ..RequestPattern::default() };
        let is_told = trouble.sends != Sends::Maybe && sent != RequestPattern::default();
        let mut expected = Vec::from_iter(is_told.then_some(Action::Expect(Expectation::Request(sent))));
        // Made-up values may rightly be refused, so only the answers that no values deserve are ruled out.
        if is_posted || main.is_some() {
            let seen = main.and_then(|main| main.status).filter(|status| *status >= 400);
            let statuses: std::collections::BTreeSet<u16> = seen.into_iter().chain([404, 405, 500]).collect();
            let posts = RequestPattern { method: Some(method), ..RequestPattern::default() };
            expected.extend(statuses.into_iter().map(|status| expect_never(status, posts.clone())));
        } else if let Some(failed) = self.sending.main().filter(|main| main.has_failed()) {
            expected.push(expect_never(failed.status?, crate::scan::fault::at_path(failed.path_only())));
        }
        expected.extend(trouble.expectations);
        let how = match self.probe.manner {
            Manner::Click => "",
            Manner::DoubleClick => " on a double click",
            Manner::Enter(_) => " on Enter",
        };
        let name = format!("the {} on {} works{how}", self.subject(), self.probe.seen.name());
        let is_empty = expected.is_empty();
        let case = Case::new(trouble.kind, name, &self.probe.steps(), expected);
        (!is_empty).then(|| Case {
            from: self.probe.route().len(),
            sends_form: true,
            is_risky: self.probe.is_risky(),
            ..case
        })
    }

    /// A typed value by which the form's request can be known.
    pub fn witness(&self) -> Option<Text> {
        let main = self.sending.main().filter(|main| self.sending.carries_any(main) && !main.fields.is_empty());
        let entries = self.probe.entries.iter().zip(&self.sending.typed);
        let mut typed = entries.filter(|(entry, (_, held))| {
            let is_sent_as_is =
                main.map_or(entry.field.has("name"), |main| main.fields.iter().any(|(_, sent)| sent == held));
            is_sent_as_is && held.len() > 3 && entry.field.kind != "password"
        });
        typed.find_map(|(entry, _)| entry.typed().cloned())
    }
}

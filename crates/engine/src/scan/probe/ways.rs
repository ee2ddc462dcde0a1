//! Enter and a double click, tried on a form that a plain click sends well.

use sitemend_core::evidence::JourneyResult;
use sitemend_core::journey::{Expectation, RequestPattern, Text};
use sitemend_core::scan::Kind;
use sitemend_core::survey::Control;
use sitemend_core::traffic::Exchange;
use sitemend_web::request::changes_state;
use sitemend_web::words::pattern;

use super::form::{Submission, Trouble};
use super::plan::{self, Manner, Probe};
use crate::scan::fault::{at_path, quoted};

impl Submission<'_> {
    pub fn other_ways(&self, doubles_every_click: bool) -> Vec<Probe> {
        let (probe, mut ways) = (self.probe, Vec::new());
        let Some(main) = self.sending.main().filter(|_| probe.manner == Manner::Click) else { return Vec::new() };
        let field = self.form.fields.iter().find(|field| field.visible && !field.disabled && plan::is_one_line(field));
        if self.default_button().is_some_and(plan::is_secondary)
            && !plan::is_secondary(&probe.control)
            && self.sending.carries_any(main)
        {
            ways.extend(field.map(|field| Manner::Enter(Box::new(field.clone()))));
        }
        // Most forms can be sent twice, and for most it does little harm.
        let takes_money =
            pattern!(r"(?i-u)\b(pay|buy|order|purchase|check ?out|donate|transfer)\b").is_match(&probe.control.name);
        if changes_state(main) && !probe.is_questioned && (doubles_every_click || takes_money) {
            ways.push(Manner::DoubleClick);
        }
        let key = |manner: &Manner| format!("{} {}", probe.key, manner == &Manner::DoubleClick);
        ways.into_iter().map(|manner| Probe { key: key(&manner), manner, ..probe.clone() }).collect()
    }

    pub fn is_another_way(&self) -> bool {
        self.probe.manner != Manner::Click && !self.form.fields.contains(&self.probe.control)
    }

    pub fn another_way_gone_wrong(&self, result: &JourneyResult) -> Option<Trouble> {
        match self.probe.manner {
            Manner::DoubleClick => self.taken_twice(),
            _ if result.failure.is_some() && self.sending.main().is_none() => None,
            _ => self.wrong_default(),
        }
    }

    /// The one that Enter presses.
    fn default_button(&self) -> Option<&Control> {
        self.form.buttons.iter().find(|button| plan::submits(button) && !button.stray).filter(|button| !button.disabled)
    }

    fn taken_twice(&self) -> Option<Trouble> {
        let main = self.sending.main()?;
        let twins = self.sending.requests.iter().filter(|other| other.path == main.path && changes_state(other));
        let taken: Vec<_> = twins.filter(|other| other.status.is_some_and(|status| status < 400)).collect();
        // A server that knows the second for a repeat answers both alike, refuses it, or says that it made nothing new.
        let differ = |a: &Exchange, b: &Exchange| {
            a.status == b.status && a.response.body != b.response.body && a.finished && b.finished
                || a.location != b.location
        };
        matches!(taken[..], [first, second, ..] if differ(first, second))
            .then(|| self.sent_twice(main, "a double click"))
    }

    fn wrong_default(&self) -> Option<Trouble> {
        let default = self.default_button()?;
        let words = format!("answers Enter with {}, because that button comes first", quoted(default.title()));
        let trouble = Trouble::new(Kind::WrongDefaultButton, words).at(default.title());
        let Some(main) = self.sending.main().filter(|main| self.sending.carries_any(main)) else {
            return Some(trouble);
        };
        let pair = |button: &Control| (button.attribute("name").to_owned(), button.attribute("value").to_owned());
        let wrong = match pair(default) {
            _ if default.has("formaction") => {
                RequestPattern { method: Some(main.method.clone()), ..at_path(main.path_only()) }
            }
            named if main.fields.contains(&named) && named != pair(&self.probe.control) => {
                RequestPattern { fields: vec![(named.0, Text::literal(named.1))], ..RequestPattern::default() }
            }
            _ => return None,
        };
        Some(trouble.expecting(Expectation::Request(RequestPattern { count: Some(0), ..wrong })))
    }
}

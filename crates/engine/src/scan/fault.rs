//! Findings in the making: grouped by cause, each with the journeys that would show it.

use std::collections::{HashMap, HashSet};

use sitemend_core::input::shorten;
use sitemend_core::journey::{Action, By, ElementState, Expectation, RequestPattern, Step, Text};
use sitemend_core::scan::{Finding, Kind};

use super::links::BrokenLink;

const LISTED_PAGES: usize = 20;
/// One dead address may be written in several templates.
const MOST_CASES: usize = 3;
const LONGEST_TEXT: usize = 500;

pub(super) struct Fault {
    pub kind: Kind,
    /// Faults that share one of these are one.
    pub causes: Vec<String>,
    pub target: String,
    pub message: String,
    pub pages: Vec<String>,
    pub cases: Vec<Case>,
    /// Those that the crawl found. They become cases once the browser has looked at their pages.
    pub links: Vec<BrokenLink>,
}

/// A journey that fails because of a fault, and that any sound fix makes pass.
#[derive(Clone)]
pub(super) struct Case {
    pub name: String,
    pub kind: Kind,
    pub steps: Vec<Step>,
    /// A failure before this step has some other cause.
    pub from: usize,
    pub sends_form: bool,
    pub is_risky: bool,
}

#[derive(Default)]
pub(super) struct Faults {
    pub all: Vec<Fault>,
    by_cause: HashMap<String, usize>,
}

impl Fault {
    pub fn new(kind: Kind, page: &str, target: &str, message: String) -> Self {
        let (causes, pages) = (vec![format!("{kind} {target}")], vec![page.to_owned()]);
        Self { kind, causes, target: target.to_owned(), message, pages, cases: Vec::new(), links: Vec::new() }
    }

    pub fn because(self, cause: String) -> Self {
        Self { causes: vec![cause], ..self }
    }

    pub fn shown_by(self, case: impl Into<Option<Case>>) -> Self {
        Self { cases: Vec::from_iter(case.into()), ..self }
    }

    pub fn finding(&self) -> Finding {
        let mut seen = HashSet::new();
        let pages: Vec<&String> = self.pages.iter().filter(|page| seen.insert(*page)).collect();
        Finding {
            kind: self.kind,
            page: self.pages[0].clone(),
            target: self.target.clone(),
            message: self.message.clone(),
            page_count: pages.len(),
            pages: pages.into_iter().take(LISTED_PAGES).cloned().collect(),
            journeys: Vec::new(),
        }
    }
}

impl Faults {
    pub fn of_cause(&self, fault: &Fault) -> Option<usize> {
        fault.causes.iter().find_map(|cause| self.by_cause.get(cause).copied())
    }

    pub fn add(&mut self, fault: Fault) {
        let at = self.of_cause(&fault).unwrap_or(self.all.len());
        for cause in &fault.causes {
            self.by_cause.entry(cause.clone()).or_insert(at);
        }
        let Some(known) = self.all.get_mut(at) else { return self.all.push(fault) };
        known.pages.extend(fault.pages);
        // The same fault on another page teaches nothing, but a form that it kills is the better proof.
        for case in fault.cases {
            let is_like = |other: &Case| other.kind == case.kind && !case.sends_form || other.name == case.name;
            if known.cases.len() < MOST_CASES && !known.cases.iter().any(is_like) {
                known.cases.push(case);
            }
        }
        for link in fault.links {
            if known.links.len() < MOST_CASES && !known.links.iter().any(|other| other.is_like(&link)) {
                known.links.push(link);
            }
        }
    }
}

impl Case {
    pub fn new(kind: Kind, name: String, route: &[Step], rest: impl IntoIterator<Item = Action>) -> Self {
        let steps = route.iter().cloned().chain(rest.into_iter().map(step)).collect();
        Self { name, kind, steps, from: route.len(), sends_form: false, is_risky: false }
    }
}

pub(super) fn step(action: Action) -> Step {
    action.into()
}

pub(super) fn expect_xpath(path: String) -> Action {
    let target = By::XPath(Text::literal(path)).into();
    Action::Expect(Expectation::Element { target, state: ElementState::Visible })
}

/// No request that fits was answered with `status`.
pub(super) fn expect_never(status: u16, pattern: RequestPattern) -> Action {
    Action::Expect(Expectation::Request(RequestPattern { status: Some(status), count: Some(0), ..pattern }))
}

pub(super) fn at_path(path: &str) -> RequestPattern {
    RequestPattern { path: Some(Text::literal(path)), ..RequestPattern::default() }
}

/// Words from a page, fit to stand in a sentence.
pub(super) fn quoted(text: &str) -> String {
    format!("\"{}\"", shorten(&text.split_whitespace().collect::<Vec<_>>().join(" "), LONGEST_TEXT))
}

//! Writes down a failing journey as the browser would have recorded it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use scraper::{ElementRef, Html, Selector};
use sitemend_core::evidence::{
    ConsoleEntry, Element, Failure, InvalidField, JourneyResult, Level, Page, Status, StepRecord,
};
use sitemend_core::gate::{self, Baseline, Policy};
use sitemend_core::manifest::{Entry, Manifest, SourceFile};
use sitemend_core::patch::{Patch, Proposal};
use sitemend_core::traffic::{Exchange, Message};
use sitemend_propose::{Brief, Study, by_rules};

pub struct Visit {
    sources: Vec<SourceFile>,
    manifest: Manifest,
    journeys: Vec<JourneyResult>,
}

impl Visit {
    pub fn to(files: &[(&str, &str)]) -> Self {
        let sources = files.iter().map(|(path, text)| SourceFile { path: (*path).into(), text: (*text).into() });
        let entry = |text: &str| Entry::File { hash: String::new(), size: text.len() as u64, mode: 0o644 };
        let manifest = Manifest(files.iter().map(|(path, text)| ((*path).to_owned(), entry(text))).collect());
        Self { sources: sources.collect(), manifest, journeys: Vec::new() }.again()
    }

    /// Begins another journey.
    pub fn again(mut self) -> Self {
        self.journeys.push(JourneyResult {
            test: None,
            name: format!("journey {}", self.journeys.len() + 1),
            status: Status::Failed,
            message: None,
            duration_ms: 0,
            steps: Vec::new(),
            failure: Some(Failure::default()),
        });
        self
    }

    fn journey(&mut self) -> &mut JourneyResult {
        self.journeys.last_mut().unwrap()
    }

    fn step(&mut self) -> &mut StepRecord {
        self.journey().steps.last_mut().unwrap()
    }

    fn exchange(&mut self) -> &mut Exchange {
        self.step().exchanges.last_mut().unwrap()
    }

    pub fn then(mut self, summary: &str) -> Self {
        let page = self.journey().steps.last().and_then(|step| step.page.clone());
        self.journey().steps.push(StepRecord { summary: summary.into(), page, ..StepRecord::default() });
        self
    }

    pub fn open(self, url: &str, html: &str) -> Self {
        let mut visit = self.then(&format!("open {url}")).loads(&format!("GET {url}"), 200);
        visit.step().page =
            Some(Page { url: url.into(), source: Html::parse_document(html).html(), ..Page::default() });
        visit
    }

    /// Opens a page that is served just as it is written.
    pub fn open_file(self, url: &str, path: &str) -> Self {
        let html = self.sources.iter().find(|source| source.path == path).unwrap().text.clone();
        self.open(url, &html)
    }

    pub fn act(self, verb: &str, selector: &str) -> Self {
        let mut visit = self.then(&format!("{verb} {selector}"));
        let page = visit.step().page.clone().unwrap();
        let document = Html::parse_document(&page.source);
        let found = document.select(&Selector::parse(selector).unwrap()).next().expect("the selector matches");
        let attributes = |element: ElementRef| -> BTreeMap<String, String> {
            element.value().attrs().map(|(name, value)| (name.into(), value.into())).collect()
        };
        let form = found.ancestors().filter_map(ElementRef::wrap).find(|outer| outer.value().name() == "form");
        let text: String = found.text().collect();
        visit.step().element = Some(Element {
            tag: found.value().name().into(),
            attributes: attributes(found),
            name: found.attr("aria-label").or(found.attr("value")).unwrap_or(text.trim()).into(),
            page: page.url,
            is_checked: false,
            form: form.filter(|_| found.attr("form").is_none() && found.value().name() != "a").map(attributes),
        });
        visit
    }

    pub fn click(self, selector: &str) -> Self {
        self.act("click", selector)
    }

    pub fn fill(self, selector: &str) -> Self {
        self.act("fill", selector)
    }

    /// `request` is a method, a path and the names of its fields.
    pub fn asks(mut self, destination: &str, request: &str, status: u16) -> Self {
        let mut words = request.split(' ').map(str::to_owned);
        self.step().exchanges.push(Exchange {
            method: words.next().unwrap(),
            path: words.next().unwrap(),
            fields: words.map(|name| (name, "typed".into())).collect(),
            destination: destination.into(),
            status: Some(status),
            ..Exchange::default()
        });
        self
    }

    pub fn loads(self, request: &str, status: u16) -> Self {
        self.asks("document", request, status)
    }

    pub fn fetches(self, request: &str, status: u16) -> Self {
        self.asks("empty", request, status)
    }

    pub fn pointing_at(mut self, location: &str) -> Self {
        self.exchange().location = Some(location.into());
        self
    }

    pub fn redirected_to(self, location: &str, status: u16) -> Self {
        self.pointing_at(location).loads(&format!("GET {location}"), status)
    }

    pub fn sending(mut self, content_type: &str, body: &str) -> Self {
        let headers = vec![("content-type".into(), content_type.into())];
        self.exchange().request = Arc::new(Message { headers, body: body.into(), truncated: false });
        self
    }

    pub fn answered(mut self, body: &str) -> Self {
        self.exchange().response = Arc::new(Message { body: body.into(), ..Message::default() });
        self
    }

    pub fn console(mut self, message: &str, source: &str) -> Self {
        self.step().console.push(ConsoleEntry {
            level: Level::Error,
            message: message.into(),
            source: Some(source.into()),
        });
        self
    }

    pub fn failure(mut self, fill_in: impl FnOnce(&mut Failure)) -> Self {
        fill_in(self.journey().failure.as_mut().unwrap());
        self
    }

    /// The browser refused to send the form, for this flag of the field's validity.
    pub fn stopped_by(self, selector: &str, flag: &str) -> Self {
        let mut visit = self.act("look at", selector);
        let element = visit.journey().steps.pop().unwrap().element.unwrap();
        let is_hidden = element.attributes.contains_key("hidden");
        let field =
            InvalidField { element, validity: vec![flag.into()], is_hidden, words: "a field is invalid".into() };
        visit.failure(|failure| failure.invalid.push(field))
    }

    pub fn holding(mut self, value: &str) -> Self {
        self.step().entered = vec![value.into()];
        self
    }

    pub fn logs(self, log: &str) -> Self {
        self.failure(|failure| failure.server_log = log.into())
    }

    pub fn misses(self, text: &str) -> Self {
        self.then(&format!("expect text \"{text}\""))
    }

    pub fn brief(&self) -> Brief<'_> {
        let Self { sources, manifest, journeys } = self;
        Brief { site: "sample", goal: None, journeys, sources, manifest, route_listing: "", advice: &[], feedback: &[] }
    }

    pub fn proposals(&self) -> Vec<Patch> {
        by_rules(&Study::new(self.brief()))
    }

    /// The first proposal makes exactly these replacements, each of a file's first match.
    #[track_caller]
    pub fn is_mended_by(&self, replacements: &[(&str, &str, &str)]) {
        self.is_first_mended_by(&self.proposals(), replacements);
    }

    #[track_caller]
    pub fn is_first_mended_by(&self, patches: &[Patch], replacements: &[(&str, &str, &str)]) {
        let mut wanted: BTreeMap<String, String> = BTreeMap::new();
        for (path, old, new) in replacements {
            let original = || self.sources.iter().find(|source| source.path == *path).unwrap().text.clone();
            let text = wanted.entry((*path).to_owned()).or_insert_with(original);
            assert!(text.contains(old), "{path} has no {old}");
            *text = text.replacen(old, new, 1);
        }
        assert_eq!(self.applied(patches.first().expect("a proposal")), wanted, "{patches:#?}");
    }

    #[track_caller]
    pub fn gets_no_proposal(&self) {
        assert_eq!(self.proposals(), []);
    }

    fn applied(&self, patch: &Patch) -> BTreeMap<String, String> {
        let read =
            |path: &str| self.sources.iter().find(|source| source.path == path).map(|s| s.text.clone().into_bytes());
        let baseline =
            Baseline { manifest: &self.manifest, sources: &self.sources, read: &read, exists_outside_copy: &|_| false };
        let (settings, redactor, allowed_origins) = (&Default::default(), &Default::default(), &BTreeSet::new());
        let policy = Policy {
            settings,
            journeys: &[],
            protected: &[],
            allowed_origins,
            redactor,
            strictness: Default::default(),
        };
        let gated = gate::check(&Proposal::Edits(patch.clone()), &baseline, &policy).expect("the gate lets it through");
        let text = |change: &gate::Change| String::from_utf8(change.after.clone().unwrap()).unwrap();
        gated.changes().iter().map(|change| (change.path.clone(), text(change))).collect()
    }
}

//! Which secrets a journey needs, so that a missing one is refused before anything runs.

use serde_json::Value;

use super::{Action, ElementState, Expectation, Journey, Locator, RequestBody, Text};
use crate::input::Location;

impl Journey {
    /// Each name once, with the first step that uses it.
    pub fn secret_names(&self) -> Vec<(String, Location)> {
        let mut seen = std::collections::HashSet::new();
        let mut found = Vec::new();
        for step in &self.steps {
            let mut names = Names::default();
            names.action(&step.action);
            let new = names.0.into_iter().filter(|name| seen.insert(name.clone()));
            found.extend(new.map(|name| (name, step.location.clone())));
        }
        found
    }
}

#[derive(Default)]
struct Names(Vec<String>);

impl Names {
    fn texts<'a>(&mut self, texts: impl IntoIterator<Item = &'a Text>) {
        self.0.extend(texts.into_iter().flat_map(Text::secret_names).map(str::to_owned));
    }

    fn action(&mut self, action: &Action) {
        match action {
            Action::Open(path) => self.texts([path]),
            Action::Click(target)
            | Action::DoubleClick(target)
            | Action::Hover(target)
            | Action::Check(target)
            | Action::Uncheck(target)
            | Action::Upload { target, .. } => self.locator(target),
            Action::Fill { target, value, .. } => {
                self.locator(target);
                self.texts([value]);
            }
            Action::Select { target, options } => {
                self.locator(target);
                self.texts(options);
            }
            Action::Press { target, .. } => target.iter().for_each(|target| self.locator(target)),
            Action::Dialog { text, .. } => self.texts(text),
            Action::Request(request) => {
                self.texts([&request.path]);
                match &request.body {
                    RequestBody::Empty => {}
                    RequestBody::Form(fields) => self.texts(fields.iter().map(|(_, value)| value)),
                    RequestBody::Json(json) => self.json(json),
                }
            }
            Action::Expect(expectation) => self.expectation(expectation),
            Action::Tab(_) | Action::Reload | Action::Back | Action::Viewport { .. } => {}
        }
    }

    fn expectation(&mut self, expectation: &Expectation) {
        match expectation {
            Expectation::Text(text)
            | Expectation::NoText(text)
            | Expectation::NoError(text)
            | Expectation::Title(text)
            | Expectation::WholeTitle(text)
            | Expectation::Url(text) => {
                self.texts([text]);
            }
            Expectation::Status(_) => {}
            Expectation::Request(pattern) => {
                self.texts(pattern.path.iter().chain(pattern.fields.iter().map(|(_, value)| value)));
            }
            Expectation::Element { target, state } => {
                self.locator(target);
                if let ElementState::Value(value) | ElementState::WholeText(value, _) = state {
                    self.texts([value]);
                }
            }
        }
    }

    fn locator(&mut self, locator: &Locator) {
        self.texts(locator.by.text());
        locator.within.iter().chain(&locator.frame).for_each(|outer| self.locator(outer));
    }

    fn json(&mut self, json: &Value) {
        match json {
            Value::String(written) => self.texts(&Text::parse(written)),
            Value::Array(items) => items.iter().for_each(|item| self.json(item)),
            Value::Object(entries) => entries.values().for_each(|item| self.json(item)),
            _ => {}
        }
    }
}

//! Words, selectors and paths that a model made up fail on any site, and a patch that supplies them mends nothing.

use regex::{Regex, RegexBuilder, escape};
use sitemend_core::evidence::JourneyResult;
use sitemend_core::journey::{Action, By, ElementState, Expectation, Journey, Locator, RequestBody, Text};
use sitemend_core::manifest::SourceFile;
use sitemend_web::words::pattern;

/// Where a journey may take its words from.
pub struct Grounds<'a> {
    texts: Vec<&'a str>,
    /// What the journey itself enters, longest first.
    typed: Vec<String>,
}

impl<'a> Grounds<'a> {
    pub fn new(goal: &'a str, sources: &'a [SourceFile], result: &'a JourneyResult, journey: &Journey) -> Self {
        let pages =
            result.steps.iter().flat_map(|step| &step.page).flat_map(|page| [&page.text, &page.source, &page.url]);
        let texts = pages.chain(sources.iter().flat_map(|source| [&source.path, &source.text])).map(String::as_str);
        let typed = journey.steps.iter().flat_map(|step| match &step.action {
            Action::Fill { value, .. } => vec![value.to_string()],
            Action::Request(request) => match &request.body {
                RequestBody::Form(fields) => fields.iter().map(|(_, value)| value.to_string()).collect(),
                RequestBody::Json(body) => body
                    .as_object()
                    .into_iter()
                    .flatten()
                    .filter_map(|(_, value)| Some(value.as_str()?.to_owned()))
                    .collect(),
                RequestBody::Empty => Vec::new(),
            },
            _ => Vec::new(),
        });
        let mut typed: Vec<String> = typed.filter(|value| value.len() > 2).collect();
        typed.sort_by_key(|value| std::cmp::Reverse(value.len()));
        Self { texts: [goal].into_iter().chain(texts).collect(), typed }
    }

    /// The error is for the model.
    pub fn support(&self, action: &Action) -> Result<(), String> {
        match action {
            Action::Expect(Expectation::Text(text) | Expectation::Title(text) | Expectation::WholeTitle(text)) => {
                self.phrase(text)
            }
            Action::Expect(Expectation::Url(path)) | Action::Open(path) => self.path(path),
            Action::Expect(Expectation::Request(pattern)) => pattern.path.iter().try_for_each(|path| self.path(path)),
            Action::Expect(Expectation::Element {
                target,
                state: ElementState::Value(value) | ElementState::WholeText(value, true),
            }) => self.locator(target).and_then(|()| self.phrase(value)),
            Action::Expect(Expectation::Element { target, .. })
            | Action::Click(target)
            | Action::DoubleClick(target)
            | Action::Fill { target, .. } => self.locator(target),
            _ => Ok(()),
        }
    }

    fn locator(&self, target: &Locator) -> Result<(), String> {
        [&target.within, &target.frame].into_iter().flatten().try_for_each(|outer| self.locator(outer))?;
        match &target.by {
            By::XPath(_) => Err("from the failing step on, use `css` in place of `xpath`".to_owned()),
            By::Css(selector) => {
                let selector = selector.to_string();
                let bare = pattern!(r"\[[^\]]*\]|:[\w-]+(\([^)]*\))?").replace_all(&selector, ".a");
                scraper::Selector::parse(&bare).map_err(|_| format!("`{selector}` is not a CSS selector"))?;
                let names = pattern!(r#"[.#=]["']?([A-Za-z_][\w-]*)"#).captures_iter(&selector);
                names.into_iter().try_for_each(|name| self.name(&name[1]))
            }
            by => by.text().map_or(Ok(()), |text| self.phrase(text)),
        }
    }

    fn path(&self, path: &Text) -> Result<(), String> {
        let path = self.without_values(path);
        pattern!(r"[A-Za-z_][\w-]*").find_iter(&path).try_for_each(|part| self.name(part.as_str()))
    }

    fn name(&self, name: &str) -> Result<(), String> {
        if self.hold(&format!(r"(?-u:\b){}(?-u:\b)", escape(name))) { Ok(()) } else { Err(made_up(name)) }
    }

    /// Templates join fixed words to data, so every word must be known, but only half of the neighbouring pairs.
    fn phrase(&self, text: &Text) -> Result<(), String> {
        let fixed = self.without_values(text);
        let is_grounded = pattern!(r"[^\p{L}\p{M} ]+").split(&fixed).all(|run| {
            let words: Vec<String> = run.split_whitespace().map(escape).collect();
            let is_known = |pair: &&[String]| self.hold(&pair.join(r"(?:\s|&\w+;|</?\w+>)+"));
            words.iter().all(|word| self.hold(word)) && 2 * words.windows(2).filter(is_known).count() + 1 >= words.len()
        });
        if is_grounded { Ok(()) } else { Err(made_up(&text.to_string())) }
    }

    fn without_values(&self, text: &Text) -> String {
        let text = self.typed.iter().fold(text.to_string(), |text, value| text.replace(value, "0"));
        pattern!(r"\$\{[^}]*\}").replace_all(&text, "0").into_owned()
    }

    fn hold(&self, pattern: &str) -> bool {
        let is_found = |pattern: Regex| {
            self.texts.iter().copied().chain(self.typed.iter().map(String::as_str)).any(|text| pattern.is_match(text))
        };
        RegexBuilder::new(pattern).case_insensitive(true).build().is_ok_and(is_found)
    }
}

fn made_up(words: &str) -> String {
    format!(
        "\"{words}\" is not in the site's source, on its pages or in the goal, so the journey would fail on a healthy site too"
    )
}

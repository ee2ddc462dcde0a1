//! A journey while it is being converted. Steps are JSON in the shape of the YAML that they will become.

use serde_json::{Value, json};
use url::Url;

use super::{SkippedStep, emit};
use crate::input::shorten;
use crate::journey::{self, Text};

/// Half of what a journey may hold, since one step can hold two expectations.
const MAX_LINES: usize = 2_500;

/// A key of a step whose value is a password, until [`super::passwords`] replaces that.
const PASSWORD_MARK: &str = "is_password";

/// The steps that stand for one recorded step, or the reason why there can be none.
pub type Converted = Result<Vec<Value>, String>;

#[derive(Default)]
pub struct Draft {
    pub title: String,
    pub tags: Vec<String>,
    pub lines: Vec<Line>,
    /// What was typed into fields for passwords.
    pub passwords: Vec<String>,
    /// Its origin stands for the site. Unless the recording names one, it is the first page that was opened.
    pub site: Option<Url>,
}

pub enum Line {
    Step(Value),
    Skipped { step: String, reason: String, matters: bool },
}

impl Draft {
    pub fn new(title: &str) -> Self {
        Self { title: title.to_owned(), ..Self::default() }
    }

    /// A step that the journey parser would refuse is skipped for the parser's reason, so the result always parses.
    pub fn add(&mut self, number: usize, recorded: &str, converted: Converted) {
        match converted.and_then(|steps| steps.iter().try_for_each(check).map(|()| steps)) {
            Ok(steps) => self.lines.extend(steps.into_iter().map(Line::Step)),
            Err(reason) => self.skip(number, recorded, &reason, true),
        }
    }

    pub fn skip(&mut self, number: usize, recorded: &str, reason: &str, matters: bool) {
        let step = format!("{number} ({})", emit::one_line(&shorten(recorded, 80)));
        self.lines.push(Line::Skipped { step, reason: emit::one_line(&shorten(reason, 200)), matters });
    }

    pub fn fill(&mut self, target: Value, value: &str, is_password: bool) -> Converted {
        if value.starts_with("C:\\fakepath\\") {
            return Err("the recording does not hold the file; add an `upload` step".to_owned());
        }
        Ok(vec![json!({ "fill": self.with_value(target, value, is_password) })])
    }

    pub fn with_value(&mut self, target: Value, value: &str, is_password: bool) -> Value {
        let mut keys = with(target, "value", text(value));
        // After the value, where it reads best.
        let append = keys.as_object_mut().and_then(|keys| keys.shift_remove("append"));
        keys = append.into_iter().fold(keys, |keys, append| with(keys, "append", append));
        if !is_password {
            return keys;
        }
        self.passwords.push(value.to_owned());
        with(keys, PASSWORD_MARK, true)
    }

    pub fn check_length(&self) -> Result<(), String> {
        if self.lines.len() > MAX_LINES { Err(format!("a recording may have {MAX_LINES} steps")) } else { Ok(()) }
    }

    pub fn steps(&self) -> impl Iterator<Item = &Value> {
        self.lines.iter().filter_map(|line| match line {
            Line::Step(step) => Some(step),
            Line::Skipped { .. } => None,
        })
    }

    pub fn skipped(&self, journey: &str) -> impl Iterator<Item = SkippedStep> {
        self.lines.iter().filter_map(|line| match line {
            Line::Skipped { step, reason, matters } => Some(SkippedStep {
                journey: journey.to_owned(),
                step: step.clone(),
                reason: reason.clone(),
                matters: *matters,
            }),
            Line::Step(_) => None,
        })
    }

    /// Pages of the recorded site become paths, so that the journey runs on any copy of it.
    pub fn open(&mut self, url: &Url) -> Converted {
        if !matches!(url.scheme(), "http" | "https") {
            return Err("only http and https pages can be opened".to_owned());
        }
        if url.password().is_some() {
            return Err("a journey's address cannot hold a password".to_owned());
        }
        self.site.get_or_insert_with(|| url.clone());
        let address = if self.is_on_site(url) { &url[url::Position::BeforePath..] } else { url.as_str() };
        Ok(vec![json!({ "open": text(address) })])
    }

    pub fn is_on_site(&self, url: &Url) -> bool {
        self.site.as_ref().is_some_and(|site| site.origin() == url.origin())
    }
}

/// Recorded text, in which `${` means nothing.
pub fn text(recorded: &str) -> Value {
    Text::literal(recorded).to_string().into()
}

/// `locator` with one more key.
pub fn with(mut locator: Value, key: &str, value: impl Into<Value>) -> Value {
    locator[key] = value.into();
    locator
}

pub fn take_password_mark(keys: &mut Value) -> bool {
    keys.as_object_mut().and_then(|keys| keys.shift_remove(PASSWORD_MARK)).is_some()
}

fn check(step: &Value) -> Result<(), String> {
    let mut step = step.clone();
    step.as_object_mut().into_iter().flatten().for_each(|(_, keys)| _ = take_password_mark(keys));
    let yaml = format!("name: step\nsteps:\n{}", emit::step(&step));
    let parsed = journey::parse_suite(&["step".to_owned()], &mut |_| Ok(yaml.clone().into_bytes()));
    parsed.map(drop).map_err(|error| error.message)
}

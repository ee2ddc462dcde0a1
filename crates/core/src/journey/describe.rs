//! Steps in a few words, for progress lines and reports.

use std::fmt::{Display, Formatter, Result};

use super::{Action, By, ElementState, Expectation, Locator, RequestPattern, Tab, Text};

impl Display for Action {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Open(path) => write!(f, "open {path}"),
            Self::Click(target) => write!(f, "click {target}"),
            Self::DoubleClick(target) => write!(f, "double-click {target}"),
            Self::Hover(target) => write!(f, "hover over {target}"),
            Self::Fill { target, value, appends: true, .. } => {
                write!(f, "fill {target} with \"{value}\" after its text")
            }
            Self::Fill { target, value, .. } => write!(f, "fill {target} with \"{value}\""),
            Self::Select { target, options } => {
                let options: Vec<String> = options.iter().map(Text::to_string).collect();
                write!(f, "select \"{}\" in {target}", options.join("\", \""))
            }
            Self::Check(target) => write!(f, "check {target}"),
            Self::Uncheck(target) => write!(f, "uncheck {target}"),
            Self::Upload { target, files } => {
                let names: Vec<&str> = files.iter().map(|file| file.name.as_str()).collect();
                write!(f, "upload {} to {target}", names.join(", "))
            }
            Self::Press { key, target: None } => write!(f, "press {key}"),
            Self::Press { key, target: Some(target) } => write!(f, "press {key} in {target}"),
            Self::Dialog { accept: true, .. } => f.write_str("accept the dialog"),
            Self::Dialog { accept: false, .. } => f.write_str("dismiss the dialog"),
            Self::Tab(Tab::New) => f.write_str("go to the new tab"),
            Self::Tab(Tab::Main) => f.write_str("go to the main tab"),
            Self::Reload => f.write_str("reload"),
            Self::Back => f.write_str("go back"),
            Self::Viewport { width, height } => write!(f, "resize to {width}x{height}"),
            Self::Request(request) if request.concurrent > 1 => {
                write!(f, "send {} {}, {} at once", request.method, request.path, request.concurrent)
            }
            Self::Request(request) => write!(f, "send {} {}", request.method, request.path),
            Self::Expect(expectation) => write!(f, "expect {expectation}"),
        }
    }
}

impl Display for Expectation {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Text(text) => write!(f, "text \"{text}\""),
            Self::NoText(text) => write!(f, "no text \"{text}\""),
            Self::NoError(text) => write!(f, "no error \"{text}\""),
            Self::Title(text) => write!(f, "title \"{text}\""),
            Self::WholeTitle(text) => write!(f, "the title to be \"{text}\""),
            Self::Url(url) => write!(f, "url {url}"),
            Self::Status(status) => write!(f, "status {status}"),
            Self::Request(pattern) => pattern.fmt(f),
            Self::Element { target, state } => match state {
                ElementState::Visible => write!(f, "{target} to be visible"),
                ElementState::Count(count) => write!(f, "{count} of {target}"),
                ElementState::Value(value) => write!(f, "{target} to have the value \"{value}\""),
                ElementState::WholeText(text, true) => write!(f, "{target} to read \"{text}\""),
                ElementState::WholeText(text, false) => write!(f, "{target} not to read \"{text}\""),
                ElementState::Checked(true) => write!(f, "{target} to be checked"),
                ElementState::Checked(false) => write!(f, "{target} to be unchecked"),
            },
        }
    }
}

impl Display for RequestPattern {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self.count {
            None => f.write_str("a request")?,
            Some(1) => f.write_str("1 request")?,
            Some(count) => write!(f, "{count} requests")?,
        }
        self.method.iter().try_for_each(|method| write!(f, " {method}"))?;
        self.path.iter().try_for_each(|path| write!(f, " {path}"))?;
        self.fields.iter().try_for_each(|(name, value)| write!(f, " {name}=\"{value}\""))?;
        self.status.iter().try_for_each(|status| write!(f, " answered with {status}"))
    }
}

impl Display for Locator {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match &self.by {
            By::Name(name) => write!(f, "\"{name}\""),
            By::Label(label) => write!(f, "field \"{label}\""),
            By::Role { role, name: None } => f.write_str(role),
            By::Role { role, name: Some(name) } => write!(f, "{role} \"{name}\""),
            By::Text(text) => write!(f, "text \"{text}\""),
            By::Placeholder(text) => write!(f, "placeholder \"{text}\""),
            By::TestId(id) => write!(f, "test id \"{id}\""),
            By::Css(selector) => write!(f, "css `{selector}`"),
            By::XPath(path) => write!(f, "xpath `{path}`"),
        }?;
        self.filter.text.iter().try_for_each(|text| write!(f, " with \"{text}\""))?;
        f.write_str(if self.filter.is_last { " (the last)" } else { "" })?;
        self.nth.iter().try_for_each(|nth| write!(f, " (nth {nth})"))?;
        self.within.iter().try_for_each(|scope| write!(f, " within {scope}"))?;
        self.frame.iter().try_for_each(|frame| write!(f, " in frame {frame}"))
    }
}

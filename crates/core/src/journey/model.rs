//! A parsed journey. Includes are already spliced in and uploads already read, so running one needs no files.

use std::sync::Arc;
use std::time::Duration;

use super::Text;
use crate::input::Location;

#[derive(Debug, Clone, PartialEq)]
pub struct Journey {
    pub name: String,
    pub tags: Vec<String>,
    pub location: Location,
    pub steps: Vec<Step>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Step {
    pub action: Action,
    /// In place of the suite's time-out.
    pub timeout: Option<Duration>,
    pub location: Location,
}

/// A step that no file holds.
impl From<Action> for Step {
    fn from(action: Action) -> Self {
        Self { action, timeout: None, location: Location::default() }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Action {
    /// A path on the site, or a whole URL.
    Open(Text),
    Click(Locator),
    DoubleClick(Locator),
    Hover(Locator),
    /// `fixed` tells the challenges not to vary the value. With `appends`, it goes after what the field holds.
    Fill {
        target: Locator,
        value: Text,
        fixed: bool,
        appends: bool,
    },
    /// Each of `options` is an option's label or value.
    Select {
        target: Locator,
        options: Vec<Text>,
    },
    Check(Locator),
    Uncheck(Locator),
    Upload {
        target: Locator,
        files: Vec<Upload>,
    },
    /// A key or chord (`Enter`, `Control+a`), sent to `target` or else to whatever has the focus.
    Press {
        key: String,
        target: Option<Locator>,
    },
    /// Answers the dialog that the previous step opened; `text` is typed into a `prompt()`.
    Dialog {
        accept: bool,
        text: Option<Text>,
    },
    Tab(Tab),
    Reload,
    Back,
    Viewport {
        width: u32,
        height: u32,
    },
    Request(Request),
    Expect(Expectation),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tab {
    /// The tab that the page opened most recently.
    New,
    Main,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Upload {
    pub name: String,
    pub bytes: Arc<[u8]>,
}

/// HTTP sent with the browser's cookies.
#[derive(Debug, Clone, PartialEq)]
pub struct Request {
    /// Upper case.
    pub method: String,
    pub path: Text,
    pub body: RequestBody,
    /// How many copies leave at once; at least 1.
    pub concurrent: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub enum RequestBody {
    Empty,
    Form(Vec<(String, Text)>),
    /// Its strings may hold `${…}`; see [`Values::resolve_json`](super::Values::resolve_json).
    Json(serde_json::Value),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Expectation {
    Text(Text),
    NoText(Text),
    /// No error in the console since the journey began holds this text.
    NoError(Text),
    Title(Text),
    WholeTitle(Text),
    /// The path; query and fragment too where given.
    Url(Text),
    /// Of the current page, or of the replies to a `request` step just before.
    Status(u16),
    Request(RequestPattern),
    Element {
        target: Locator,
        state: ElementState,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub enum ElementState {
    /// A locator with no other key.
    Visible,
    /// Of visible matches.
    Count(usize),
    Value(Text),
    /// Whether or not this is all that it shows.
    WholeText(Text, bool),
    Checked(bool),
}

/// Matched against everything that the gateway saw since the journey began.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct RequestPattern {
    /// Upper case.
    pub method: Option<String>,
    /// The query counts only where given.
    pub path: Option<Text>,
    /// The name `*` stands for any.
    pub fields: Vec<(String, Text)>,
    pub status: Option<u16>,
    /// `None` means at least one.
    pub count: Option<usize>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Locator {
    pub by: By,
    /// From 0.
    pub nth: Option<usize>,
    pub within: Option<Box<Locator>>,
    pub frame: Option<Box<Locator>>,
    /// Only a Playwright test's locator has one.
    pub filter: Filter,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Filter {
    /// Only matches that show this text.
    pub text: Option<String>,
    /// Only the last match.
    pub is_last: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum By {
    /// A bare string: the accessible name of a link or button, else visible text. Where the step needs a form
    /// control (`check: I agree`), its label.
    Name(Text),
    Label(Text),
    Role {
        role: String,
        name: Option<Text>,
    },
    Text(Text),
    Placeholder(Text),
    TestId(Text),
    Css(Text),
    XPath(Text),
}

impl Expectation {
    /// The text that the page must show for it to hold.
    pub fn wanted_text(&self) -> Option<&Text> {
        match self {
            Self::Text(text) | Self::Title(text) | Self::WholeTitle(text) => Some(text),
            Self::Element { state: ElementState::WholeText(text, true), .. } => Some(text),
            Self::Element { target, state: ElementState::Visible | ElementState::Count(1..) } => match &target.by {
                By::Name(text) | By::Text(text) | By::Role { name: Some(text), .. } => Some(text),
                _ => None,
            },
            _ => None,
        }
    }
}

impl By {
    /// What it looks for; a role may have no name.
    pub fn text(&self) -> Option<&Text> {
        match self {
            Self::Role { name, .. } => name.as_ref(),
            Self::Name(text)
            | Self::Label(text)
            | Self::Text(text)
            | Self::Placeholder(text)
            | Self::TestId(text)
            | Self::Css(text)
            | Self::XPath(text) => Some(text),
        }
    }
}

impl From<By> for Locator {
    fn from(by: By) -> Self {
        Self { by, nth: None, within: None, frame: None, filter: Filter::default() }
    }
}

//! What a live page offers a visitor, as a scan needs to know it. The browser's survey.js fills it in.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::journey::{Action, By, Locator, Text};

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Survey {
    pub links: Vec<Control>,
    /// Those that no form's submission would explain: menus, toggles, scripted actions.
    pub buttons: Vec<Control>,
    pub forms: Vec<Form>,
    /// Every `id`, and the `name` of every `a`.
    pub anchors: Vec<String>,
    pub covered: Vec<Covered>,
    /// The first `h1`, else the first `h2`.
    pub heading: String,
    /// A field stopped its form since the last click.
    pub was_stopped: bool,
    /// How many alerts and tabs the journey's pages have opened.
    pub pop_ups: usize,
    /// How many dialogs it was asked to confirm, or to fill in.
    pub questions: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Control {
    pub handle: Handle,
    pub tag: String,
    /// The `type` that the browser goes by, else the tag.
    pub kind: String,
    pub attributes: BTreeMap<String, String>,
    /// Its accessible name.
    pub name: String,
    pub visible: bool,
    pub disabled: bool,
    /// What a visitor would use first to bring it into sight.
    pub opener: Option<Opener>,
    /// A link's address: a path on this site, or a whole URL.
    pub address: String,
    /// A field's value, or "" for a box that is not ticked.
    pub value: String,
    /// The values that a list offers.
    pub options: Vec<String>,
    /// It stands with a form that it does not belong to.
    pub stray: bool,
    /// The hidden thing that a toggle says it shows.
    pub reveals: Option<Handle>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Form {
    pub attributes: BTreeMap<String, String>,
    /// Where it is sent: a path on this site, or a whole URL.
    pub address: String,
    pub fields: Vec<Control>,
    pub buttons: Vec<Control>,
    /// It is only a box with fields and a button, which a script has to send.
    pub is_loose: bool,
}

/// A control whose clicks go to something that nobody can see.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
pub struct Covered {
    pub control: Control,
    pub obstacle: String,
    pub saw: String,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
pub struct Opener {
    pub handle: Handle,
    pub hovers: bool,
}

/// The way to an element that is likeliest to survive a fix.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
pub struct Handle {
    pub by: String,
    pub text: String,
    pub nth: Option<usize>,
}

impl Handle {
    pub fn locator(&self) -> Locator {
        let text = Text::literal(&self.text);
        let by = match self.by.as_str() {
            "name" => By::Name(text),
            "label" => By::Label(text),
            "placeholder" => By::Placeholder(text),
            "css" => By::Css(text),
            _ => By::XPath(text),
        };
        Locator { nth: self.nth, ..by.into() }
    }
}

impl Opener {
    pub fn action(&self) -> Action {
        if self.hovers { Action::Hover(self.handle.locator()) } else { Action::Click(self.handle.locator()) }
    }
}

impl Control {
    /// Empty if it has none.
    pub fn attribute(&self, name: &str) -> &str {
        self.attributes.get(name).map_or("", String::as_str)
    }

    pub fn has(&self, attribute: &str) -> bool {
        self.attributes.contains_key(attribute)
    }

    pub fn is_reachable(&self) -> bool {
        self.visible || self.opener.is_some()
    }

    /// What a person would call it.
    pub fn title(&self) -> &str {
        let names = [self.name.as_str(), self.attribute("name"), self.attribute("id"), self.attribute("href")];
        names.into_iter().find(|name| !name.is_empty()).unwrap_or(&self.tag)
    }
}

impl Form {
    /// Empty if it has none.
    pub fn attribute(&self, name: &str) -> &str {
        self.attributes.get(name).map_or("", String::as_str)
    }

    pub fn is_posted(&self) -> bool {
        self.attribute("method").eq_ignore_ascii_case("post")
    }

    pub fn asks_for_password(&self) -> bool {
        self.fields.iter().any(|field| field.kind == "password")
    }
}

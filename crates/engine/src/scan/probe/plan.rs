//! What is worth trying on a page: each form, each button, and the links that the crawl could not follow.

use std::sync::Arc;

use sitemend_core::journey::{Action, Step};
use sitemend_core::survey::{Control, Form};
use sitemend_web::words::{bare, pattern};

use super::values::{self, Entry, Known};
use crate::scan::crawl::{family, is_risky};
use crate::scan::fault::step;
use crate::scan::links::{lacking_scheme, route_to};
use crate::scan::visit::Seen;

const MOST_BUTTONS_A_FORM: usize = 3;

#[derive(Clone)]
pub struct Probe {
    pub seen: Arc<Seen>,
    /// What is clicked. For a form without a button, the field in which Enter is pressed.
    pub control: Control,
    pub form: Option<Form>,
    pub entries: Vec<Entry>,
    pub manner: Manner,
    /// The click opens a `confirm` or a `prompt`.
    pub is_questioned: bool,
    /// Probes with the same key try the same thing on different pages.
    pub key: String,
}

#[derive(Clone, PartialEq)]
pub enum Manner {
    Click,
    DoubleClick,
    /// In this field.
    Enter(Box<Control>),
}

impl Probe {
    fn new(seen: &Arc<Seen>, control: &Control, key: String) -> Self {
        let (seen, control, manner) = (seen.clone(), control.clone(), Manner::Click);
        Self { seen, control, form: None, entries: Vec::new(), manner, is_questioned: false, key }
    }

    /// Up to the first entry.
    pub fn route(&self) -> Vec<Step> {
        route_to(&self.seen, &self.control)
    }

    /// The index of the step that sets it off.
    pub fn trigger(&self) -> usize {
        self.route().len() + self.entries.len()
    }

    pub fn steps(&self) -> Vec<Step> {
        let target = self.control.handle.locator();
        let trigger = match &self.manner {
            Manner::Click => Action::Click(target),
            Manner::DoubleClick => Action::DoubleClick(target),
            Manner::Enter(field) => Action::Press { key: "Enter".to_owned(), target: Some(field.handle.locator()) },
        };
        let answer = self.is_questioned.then_some(Action::Dialog { accept: true, text: None });
        let actions = self.entries.iter().map(|entry| entry.action.clone()).chain([trigger]).chain(answer);
        self.route().into_iter().chain(actions.map(step)).collect()
    }

    /// It may end the session, or destroy what other probes look at.
    pub fn is_risky(&self) -> bool {
        let address = self.form.as_ref().map_or(&self.control.address, |form| &form.address);
        is_risky(address, &self.control.name) || is_risky(self.control.attribute("formaction"), "")
    }

    pub fn may_end_the_login(&self) -> bool {
        self.is_risky() || self.form.as_ref().is_some_and(Form::asks_for_password)
    }

    /// After a new password or a new name, other probes would not find their way.
    pub fn goes_last(&self) -> bool {
        let moves = self.form.is_some() && pattern!(r"(?i)^\W*(move|rename)\b").is_match(&self.control.name);
        self.is_risky() || moves || self.seen.login_steps > 0 && self.may_end_the_login()
    }

    pub fn address(&self) -> &str {
        self.form.as_ref().map_or(&self.control.address, |form| &form.address)
    }
}

pub fn forms(seen: &Arc<Seen>, known: &Known) -> Vec<Probe> {
    let mut probes = Vec::new();
    for form in &seen.survey.forms {
        let is_own = form.address.starts_with('/') || lacking_scheme(form.attribute("action")).is_some();
        if !(is_own || form.address.starts_with("javascript:")) || form.attribute("method") == "dialog" {
            continue;
        }
        let names: std::collections::BTreeSet<_> =
            form.fields.iter().map(|field| family(field.attribute("name"))).collect();
        let action = if form.attribute("action").is_empty() { String::new() } else { family(&form.address) };
        let probe = |control: &Control, manner| Probe {
            entries: values::entries(form, known, control.opener.is_some()),
            form: Some(form.clone()),
            manner,
            ..Probe::new(seen, control, format!("form {action} {names:?} {}", caption(control)))
        };
        let buttons = senders(form);
        let lone_field = form.fields.iter().find(|field| is_one_line(field) && values::is_usable(field, false));
        if let (None, Some(field)) = (form.buttons.iter().find(|button| button.is_reachable()), lone_field) {
            probes.push(probe(field, Manner::Enter(Box::new(field.clone()))));
        }
        probes.extend(buttons.into_iter().take(MOST_BUTTONS_A_FORM).map(|button| probe(button, Manner::Click)));
    }
    probes
}

/// Its first word says what a button does, and the others may name an item.
fn caption(control: &Control) -> String {
    format!("{} {}", control.name.split(' ').next().unwrap_or_default(), family(&control.name.replace(' ', "/")))
}

/// The buttons that a visitor would expect to send the form.
fn senders(form: &Form) -> Vec<&Control> {
    let reachable = || form.buttons.iter().filter(|button| button.is_reachable());
    let is_toggle = |button: &Control| {
        button.attributes.keys().any(|key| pattern!("toggle|dismiss|aria-(exp|has|con)").is_match(key))
    };
    let has_submit = reachable().any(|button| submits(button) && !button.stray && !is_secondary(button));
    let sends = |button: &&Control| match submits(button) && !button.stray {
        true => !pattern!(r"(?i)^\W*(cancel|back|close)\b").is_match(&button.name),
        false if is_secondary(button) && reachable().count() > 1 || is_toggle(button) => false,
        false if has_submit => sounds_like_sending(&button.name) && button.tag != "a" && !button.has("onclick"),
        false => sounds_like_sending(&button.name) || button.tag != "a" && reachable().count() == 1,
    };
    let is_meant =
        |button: &&Control| !form.is_loose || sounds_like_sending(&button.name) || bare(&button.name) == "add";
    let mut senders: Vec<&Control> = reachable().filter(sends).filter(is_meant).collect();
    senders.sort_by_key(|button| (is_secondary(button), !sounds_like_sending(&button.name)));
    let mut names = std::collections::BTreeSet::new();
    senders.retain(|button| names.insert(bare(&button.name)));
    senders
}

pub fn submits(button: &Control) -> bool {
    matches!(button.kind.as_str(), "submit" | "image")
}

pub fn is_secondary(button: &Control) -> bool {
    pattern!(r"(?i)^\W*(cancel|back|previous|reset|clear|close|discard|delete|remove|empty)\b").is_match(&button.name)
}

pub fn sounds_like_sending(caption: &str) -> bool {
    pattern!(r"(?i)^\W*(send|submit|save|(sign|log) ?(in|up|out)|register|subscribe|create|post|publish|search|go|book|pay|place|order|continue|update|upload|apply|confirm)\b")
        .is_match(caption)
}

pub fn is_one_line(field: &Control) -> bool {
    matches!(field.kind.as_str(), "text" | "email" | "password" | "search" | "tel" | "url" | "number")
}

/// Those that only a script gives a meaning.
pub fn buttons(seen: &Arc<Seen>) -> Vec<Probe> {
    let senders: Vec<&Control> = seen.survey.forms.iter().flat_map(senders).collect();
    let is_sender = |button: &Control| senders.iter().any(|sender| sender.handle == button.handle);
    // A selected tab has nothing left to do.
    let is_idle = |button: &Control| button.disabled || button.attribute("aria-selected") == "true";
    let is_scripted = seen.traits.runs;
    let buttons = seen.survey.buttons.iter().filter(|button| is_scripted && !is_sender(button) && !is_idle(button));
    let key = |button: &Control| {
        // The buttons of a list differ only in their captions.
        let class = button.attribute("class");
        let caption =
            if class.is_empty() || button.name.len() < 16 { button.name.replace(' ', "/") } else { String::new() };
        format!("button {} {}", family(&caption), family(&class.replace(' ', "/")))
    };
    let mut probes: Vec<Probe> = buttons.map(|button| Probe::new(seen, button, key(button))).collect();
    // An editor's toolbar would use up the limit before its Save button.
    probes.sort_by_key(|probe| !sounds_like_sending(&probe.control.name));
    probes
}

pub fn links(seen: &Arc<Seen>, is_unfollowed: impl Fn(&Control) -> bool) -> Vec<Probe> {
    let here = seen.page.url.split('#').next();
    let leads_on = |link: &&Control| {
        link.address.starts_with('/') && link.address.split('#').next() != here && link.is_reachable() && !link.disabled
    };
    let links = seen.survey.links.iter().filter(leads_on).filter(|link| is_unfollowed(link));
    let key = |link: &Control| {
        let verb = link.name.split(' ').next().filter(|_| is_risky("", &link.name));
        format!("link {} {}", family(&link.address), verb.unwrap_or_default())
    };
    links.map(|link| Probe::new(seen, link, key(link))).collect()
}

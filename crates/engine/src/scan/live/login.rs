//! Lets the user's own login through to a live site, and not what the page behind it then sends by itself.

use std::sync::Arc;

use parking_lot::Mutex;
use sitemend_core::journey::{Action, RequestBody, Step, Text, Values};
use sitemend_core::traffic::Exchange;

use super::{Live, may_write};
use crate::scan::login::enters_password;
use crate::trial::TamperingRule;

/// A shorter value turns up in requests by chance.
const SHORTEST_TELLING: usize = 3;

/// How far one run of the login has got.
struct Progress {
    /// What the journey enters, in order, and has not yet been seen to send.
    unsent: Vec<String>,
    /// A request that holds one belongs to the login, even if it is not the first.
    passwords: Vec<String>,
    /// Its clicks and key presses, each of which may send a form.
    clicks: usize,
    has_written: bool,
    /// The credentials have gone, so what follows is behind the login.
    is_in: bool,
    /// The last request was let through, so the next page is its redirect or its script's.
    awaits_page: bool,
}

impl Live {
    /// The gateway's rule for a journey that begins with `login`.
    pub fn rule_for_login(&self, login: &[Step], values: &Values) -> TamperingRule {
        let clicks = login.iter().filter(|step| matches!(step.action, Action::Click(_) | Action::Press { .. })).count();
        let telling = |texts: Vec<Text>| -> Vec<String> {
            let known = texts.iter().filter(|text| !text.has_unique()).map(|text| values.resolve(text));
            known.filter(|value| value.len() >= SHORTEST_TELLING).collect()
        };
        let unsent = telling(login.iter().flat_map(entered).collect());
        let is_password = |step: &&Step| matches!(step.action, Action::Fill { .. }) && enters_password(&step.action);
        let passwords = telling(login.iter().filter(is_password).flat_map(entered).collect());
        let progress =
            Mutex::new(Progress { unsent, passwords, clicks, has_written: false, is_in: false, awaits_page: false });
        let (stranger, member) = (self.as_stranger(), self.logged_in(None));
        let requests: Vec<(String, String)> = (login.iter())
            .filter_map(|step| match &step.action {
                Action::Request(request) => Some((request.method.clone(), values.resolve(&request.path))),
                _ => None,
            })
            .collect();
        Arc::new(move |sent| {
            let mut progress = progress.lock();
            let is_a_step = requests.iter().any(|(method, path)| *method == sent.method && *path == sent.path);
            match progress.is_part_of_login(sent) || is_a_step {
                true => None,
                false if progress.is_in => member.withholds(sent),
                false => stranger.withholds(sent),
            }
        })
    }

    fn as_stranger(&self) -> Self {
        Self { shared: self.shared.clone(), is_logged_in: false }
    }
}

impl Progress {
    fn is_part_of_login(&mut self, sent: &Exchange) -> bool {
        let is_page = sent.destination == "document";
        // The browser marks a navigation that a step set off, and keeps the mark through its redirects.
        let is_by_a_step = is_page && sent.request.header("sec-fetch-user").is_some();
        let body = String::from_utf8_lossy(&sent.request.body);
        let carries = |value: &String| sent.fields.iter().any(|(_, own)| own == value) || body.contains(value);
        let (had, is_write) = (self.unsent.len(), may_write(sent));
        if !is_write {
            self.is_in |= is_page && self.has_written;
            return is_page && (std::mem::take(&mut self.awaits_page) || is_by_a_step);
        }
        self.unsent.retain(|value| !carries(value));
        self.is_in |= self.unsent.is_empty() && had > 0;
        let is_clicked = is_by_a_step && self.clicks > 0;
        self.clicks -= usize::from(is_clicked);
        let is_part = self.unsent.len() < had || is_clicked || self.passwords.iter().any(carries);
        (self.has_written, self.awaits_page) = (self.has_written || is_part, self.awaits_page || is_part);
        is_part
    }
}

fn entered(step: &Step) -> Vec<Text> {
    match &step.action {
        Action::Fill { value, .. } => vec![value.clone()],
        Action::Request(request) => match &request.body {
            RequestBody::Form(fields) => fields.iter().map(|(_, value)| value.clone()).collect(),
            RequestBody::Json(body) => {
                let values = body.as_object().into_iter().flat_map(|object| object.values());
                values.filter_map(|value| Text::parse(value.as_str()?).ok()).collect()
            }
            RequestBody::Empty => Vec::new(),
        },
        _ => Vec::new(),
    }
}

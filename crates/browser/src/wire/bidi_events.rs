//! Folds WebDriver BiDi events into the [`Watch`].

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};
use sitemend_core::address::path_of;
use sitemend_core::evidence::Level;
use tokio::time::Instant;

use super::socket::Socket;
use super::{items, judge, source_of, text};
use crate::watch::{Dialog, Document, Phase, Purpose, State, Watch};

pub const EVENTS: [&str; 7] = [
    "browsingContext",
    "log.entryAdded",
    "network.beforeRequestSent",
    "network.responseStarted",
    "network.responseCompleted",
    "network.fetchError",
    "script.message",
];

#[derive(Default)]
pub struct Contexts {
    /// That of the journey under way.
    pub user_context: String,
    /// Tab by frame.
    tabs: HashMap<String, String>,
    /// By tab, the frame whose dialog is open.
    pub prompting: HashMap<String, String>,
}

pub struct Events {
    pub watch: Watch,
    pub contexts: Arc<Mutex<Contexts>>,
}

impl Events {
    pub fn handle(&self, socket: &Socket, event: &Value) {
        let (method, params) = (text(&event["method"]), &event["params"]);
        let frame = params["context"].as_str().unwrap_or(text(&params["source"]["context"]));
        let mut contexts = self.contexts.lock();
        if method == "browsingContext.contextCreated" && params["userContext"] == contexts.user_context.as_str() {
            let tab = contexts.tabs.get(text(&params["parent"])).cloned().unwrap_or(frame.to_owned());
            contexts.tabs.insert(frame.to_owned(), tab);
        }
        let tab = contexts.tabs.get(frame).cloned();
        if let (Some(tab), "browsingContext.userPromptOpened") = (&tab, method) {
            contexts.prompting.insert(tab.clone(), frame.to_owned());
        }
        drop(contexts);
        if let Some(tab) = &tab {
            self.watch.send_modify(|state| match method.split_once('.') {
                Some(("browsingContext", name)) => context_event(state, tab, name, params),
                Some(("network", name)) => network_event(state, tab, name, params),
                Some(("log", _)) => log_event(state, params),
                _ => drop(state.form_targets.insert(path_of(text(&params["data"]["value"])).to_owned())),
            });
        }
        if method == "network.beforeRequestSent" && params["isBlocked"] == true {
            self.on_paused(socket, params, tab);
        }
    }

    fn on_paused(&self, socket: &Socket, paused: &Value, tab: Option<String>) {
        let request = &paused["request"];
        // A preflight is judged as the request that it asks about.
        let method = header(request, "access-control-request-method").unwrap_or(text(&request["method"]));
        let (socket, watch, id) = (socket.clone(), self.watch.clone(), text(&request["request"]).to_owned());
        let url = self.watch.borrow().through_gateway(text(&request["url"])).map(String::from);
        judge(&self.watch, method, text(&request["url"]), paused["navigation"].is_string(), move |allowed| {
            if !allowed {
                watch.send_modify(|state| {
                    state.change_tab(&tab.unwrap_or_default(), |tab| {
                        if let Some(document) = tab.fetched_by(&id) {
                            document.error = Some("BLOCKED_BY_CLIENT".to_owned());
                        }
                    });
                });
            }
            let command = if allowed { "network.continueRequest" } else { "network.failRequest" };
            socket.send(None, command, super::without_nulls(json!({ "request": id, "url": url })));
        });
    }
}

fn header<'a>(message: &'a Value, name: &str) -> Option<&'a str> {
    let found = items(&message["headers"]).iter().find(|header| text(&header["name"]).eq_ignore_ascii_case(name))?;
    found["value"]["value"].as_str()
}

fn context_event(state: &mut State, tab: &str, name: &str, params: &Value) {
    let url = text(&params["url"]);
    match name {
        "userPromptOpened" => {
            let [kind, message, default_text] =
                ["type", "message", "defaultValue"].map(|key| text(&params[key]).into());
            state.change_tab(tab, |tab| tab.dialog = Some(Dialog { kind, message, default_text }));
        }
        "userPromptClosed" => state.change_tab(tab, |tab| tab.dialog = None),
        "contextDestroyed" if params["context"] != tab => {
            state.requests.retain(|_, request| params["context"] != request.frame.as_str());
        }
        _ if params["context"] != tab => {}
        "contextCreated" => state.open_tab(tab),
        "contextDestroyed" => state.close_tab(tab),
        "navigationStarted" if url.starts_with("http") => state.change_tab(tab, |tab| tab.asked = Some(Instant::now())),
        "navigationCommitted" if url.starts_with("http") => state.commit(tab, url),
        "fragmentNavigated" | "historyUpdated" => {
            state.change_tab(tab, |tab| (tab.asked, tab.document.url) = (None, url.to_owned()));
        }
        "domContentLoaded" => state.change_tab(tab, |tab| tab.phase = Phase::Parsed(Instant::now())),
        "load" => state.change_tab(tab, |tab| tab.phase = Phase::Loaded(Instant::now())),
        "downloadWillBegin" => state.change_tab(tab, |tab| (tab.asked, tab.next) = (None, None)),
        _ => {}
    }
}

fn network_event(state: &mut State, tab: &str, name: &str, params: &Value) {
    let (request, response) = (&params["request"], &params["response"]);
    let (id, url) = (text(&request["request"]), text(&request["url"]));
    let is_page = params["navigation"].is_string() && params["context"] == tab;
    match name {
        _ if !url.starts_with("http") => {}
        "beforeRequestSent" if is_page => {
            let next = Document { request: id.to_owned(), url: url.to_owned(), ..Document::default() };
            state.change_tab(tab, |tab| (tab.asked, tab.next) = (None, Some(next)));
        }
        "beforeRequestSent" => {
            let purpose = match text(&request["destination"]) {
                "script" | "style" | "iframe" | "frame" | "document" => Purpose::Code,
                "audio" | "video" => Purpose::Stream,
                "" => Purpose::Data,
                _ => Purpose::Decoration,
            };
            let words = format!("{} {url}", text(&request["method"]));
            state.begin_request(id, [tab, text(&params["context"])], purpose, words);
        }
        "responseStarted" => {
            state.answer_request(id, text(&response["mimeType"]));
            let status = response["status"].as_u64().and_then(|status| u16::try_from(status).ok());
            // Browsers do not pass their own messages on, and this is the one that matters most.
            if let Some(status) = status.filter(|status| *status >= 400) {
                let message = format!("Failed to load resource: the server responded with a status of {status}");
                state.log(Level::Error, &message, Some(url.to_owned()));
            }
            state.change_tab(tab, |tab| match tab.fetched_by(id) {
                Some(_) if matches!(status, Some(204 | 205)) => tab.next = None,
                Some(document) => {
                    document.status = status.map(|status| if status == 304 { 200 } else { status });
                    document.refreshes = header(response, "refresh").is_some();
                }
                None => {}
            });
        }
        "fetchError" => {
            state.requests.remove(id);
            fail_navigation(state, tab, id, text(&params["errorText"]));
        }
        _ => drop(state.requests.remove(id)),
    }
}

/// Browsers differ in what they report of their error pages, so the failed request stands for the page.
fn fail_navigation(state: &mut State, tab: &str, request: &str, error: &str) {
    let next = state.tab(tab).and_then(|tab| tab.next.clone()).filter(|next| next.request == request);
    let Some(next) = next else { return };
    if next.error.is_none() && error.contains("ABORT") {
        return state.change_tab(tab, |tab| tab.next = None);
    }
    state.commit(tab, &next.url);
    state.change_tab(tab, |tab| {
        tab.document.error = next.error.or(Some(error.to_owned()));
        tab.document.status = next.status.filter(|status| *status >= 400);
        tab.phase = Phase::Loaded(Instant::now());
    });
}

fn log_event(state: &mut State, entry: &Value) {
    let level = match text(&entry["level"]) {
        "error" => Level::Error,
        "warn" => Level::Warning,
        _ => return,
    };
    let prefix = if entry["type"] == "javascript" { "Uncaught " } else { "" };
    state.log(level, &format!("{prefix}{}", text(&entry["text"])), source_of(&entry["stackTrace"]["callFrames"][0]));
}

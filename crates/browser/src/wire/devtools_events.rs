//! Folds DevTools events into the [`Watch`], and sets up each tab before its first script runs.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};
use sitemend_core::address::path_of;
use sitemend_core::evidence::Level;
use tokio::time::Instant;

use super::socket::Socket;
use super::{DEFAULT_VIEWPORT, items, judge, source_of, text};
use crate::page;
use crate::watch::{Dialog, Document, Phase, Purpose, State, TabState, Watch};

#[derive(Default)]
pub struct Targets {
    /// The browser context of the journey under way.
    pub context: String,
    /// The user agent to show, when automation is masked.
    pub mask: Option<String>,
    /// Tab by DevTools session.
    tabs: HashMap<String, String>,
    /// Isolated world by frame.
    pub worlds: HashMap<String, String>,
}

impl Targets {
    pub fn new(context: &str, masked_agent: Option<&String>) -> Self {
        let mask = masked_agent.map(|agent| agent.replace("Headless", ""));
        Self { context: context.to_owned(), mask, ..Self::default() }
    }

    pub fn session_of(&self, tab: &str) -> String {
        self.tabs.iter().find(|(_, id)| *id == tab).map_or("closed", |(session, _)| session).to_owned()
    }
}

pub fn metrics((width, height): (u32, u32)) -> Value {
    json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false })
}

pub struct Events {
    pub watch: Watch,
    pub targets: Arc<Mutex<Targets>>,
}

impl Events {
    pub fn handle(&self, socket: &Socket, event: &Value) {
        let (method, params) = (text(&event["method"]), &event["params"]);
        match method {
            "Fetch.requestPaused" => self.on_paused(socket, params),
            "Target.attachedToTarget" => self.attach(socket, params),
            "Target.detachedFromTarget" => self.watch.send_modify(|state| state.close_tab(text(&params["targetId"]))),
            "Runtime.executionContextCreated" if params["context"]["name"] == page::WORLD => {
                let (frame, world) = (&params["context"]["auxData"]["frameId"], &params["context"]["uniqueId"]);
                self.targets.lock().worlds.insert(text(frame).to_owned(), text(world).to_owned());
            }
            _ => {
                let Some(tab) = self.targets.lock().tabs.get(text(&event["sessionId"])).cloned() else { return };
                self.watch.send_if_modified(|state| match method.split_once('.') {
                    Some(("Page", name)) => page_event(state, &tab, name, params),
                    Some(("Network", name)) => network_event(state, &tab, name, params),
                    _ => other_event(state, method, params),
                });
            }
        }
    }

    fn on_paused(&self, socket: &Socket, paused: &Value) {
        let request = &paused["request"];
        // A preflight is judged as the request that it asks about.
        let asked = request["headers"]["Access-Control-Request-Method"].as_str();
        let method = asked.unwrap_or(text(&request["method"]));
        let (socket, id) = (socket.clone(), paused["requestId"].clone());
        let url = self.watch.borrow().through_gateway(text(&request["url"])).map(String::from);
        judge(&self.watch, method, text(&request["url"]), paused["resourceType"] == "Document", move |allowed| {
            if allowed {
                socket.send(
                    None,
                    "Fetch.continueRequest",
                    super::without_nulls(json!({ "requestId": id, "url": url })),
                );
            } else {
                socket.send(None, "Fetch.failRequest", json!({ "requestId": id, "errorReason": "BlockedByClient" }));
            }
        });
    }

    fn attach(&self, socket: &Socket, attached: &Value) {
        let (session, target) = (text(&attached["sessionId"]), &attached["targetInfo"]);
        let mut targets = self.targets.lock();
        let ours = target["browserContextId"] == targets.context.as_str();
        let is_tab = ours && target["type"] == "page";
        if is_tab {
            targets.tabs.insert(session.to_owned(), text(&target["targetId"]).to_owned());
            for (method, params) in tab_setup(targets.mask.as_deref()) {
                socket.send(Some(session), method, params);
            }
        }
        drop(targets);
        socket.send(Some(session), "Runtime.runIfWaitingForDebugger", json!({}));
        if is_tab {
            self.watch.send_modify(|state| state.open_tab(text(&target["targetId"])));
        } else {
            // Shared and service workers outlive their page.
            self.watch.send_modify(|state| state.tainted |= ours && text(&target["type"]).ends_with("worker"));
        }
    }
}

fn tab_setup(mask: Option<&str>) -> Vec<(&'static str, Value)> {
    let inject = "Page.addScriptToEvaluateOnNewDocument";
    let library = format!("({})()", page::library());
    vec![
        ("Page.enable", json!({})),
        ("Runtime.enable", json!({})),
        ("Log.enable", json!({})),
        ("Network.enable", json!({ "maxTotalBufferSize": 0, "maxResourceBufferSize": 0, "maxPostDataSize": 1 })),
        (inject, json!({ "source": format!("({})()", page::timer_watch(mask.is_some())), "runImmediately": true })),
        (inject, json!({ "source": library, "worldName": page::WORLD, "runImmediately": true })),
        ("Page.setInterceptFileChooserDialog", json!({ "enabled": true })),
        ("Emulation.setDeviceMetricsOverride", metrics(DEFAULT_VIEWPORT)),
        ("Emulation.setFocusEmulationEnabled", json!({ "enabled": true })),
        match mask {
            Some(agent) => ("Emulation.setUserAgentOverride", ordinary_agent(agent)),
            None => ("Emulation.setAutomationOverride", json!({ "enabled": true })),
        },
    ]
}

fn ordinary_agent(agent: &str) -> Value {
    let version = agent.split_once("Chrome/").and_then(|(_, rest)| rest.split('.').next()).unwrap_or_default();
    let brands = ["Chromium", "Google Chrome"].map(|brand| json!({ "brand": brand, "version": version }));
    let platform = if agent.contains("Macintosh") { "macOS" } else { "Linux" };
    json!({
        "userAgent": agent,
        "userAgentMetadata": {
            "brands": brands, "fullVersionList": brands, "platform": platform, "platformVersion": "",
            "architecture": "x86", "model": "", "mobile": false,
        },
    })
}

/// These three return whether the event mattered.
fn page_event(state: &mut State, tab: &str, name: &str, params: &Value) -> bool {
    let is_top = params["frameId"] == tab;
    let url = text(&params["url"]);
    let mut change = |change: &dyn Fn(&mut TabState)| state.change_tab(tab, change);
    match name {
        "frameRequestedNavigation" => {
            if is_top && params["disposition"] == "currentTab" && url.starts_with("http") {
                change(&|tab| tab.asked = Some(Instant::now()));
            }
            if params["reason"] == "formSubmissionGet" {
                state.form_targets.insert(path_of(url).to_owned());
            }
        }
        "navigatedWithinDocument" if is_top => change(&|tab| (tab.asked, tab.document.url) = (None, url.to_owned())),
        "domContentEventFired" => change(&|tab| tab.phase = Phase::Parsed(Instant::now())),
        "loadEventFired" => change(&|tab| tab.phase = Phase::Loaded(Instant::now())),
        "frameStoppedLoading" if is_top => change(&|tab| {
            if !matches!(tab.phase, Phase::Loaded(_)) {
                tab.phase = Phase::Loaded(Instant::now());
            }
        }),
        "downloadWillBegin" => change(&|tab| tab.asked = None),
        "javascriptDialogOpening" => {
            let [kind, message, default_text] =
                ["type", "message", "defaultPrompt"].map(|key| text(&params[key]).into());
            state.change_tab(tab, |tab| tab.dialog = Some(Dialog { kind, message, default_text }));
        }
        "javascriptDialogClosed" => change(&|tab| tab.dialog = None),
        "frameNavigated" if params["frame"]["id"] == tab => {
            let frame = &params["frame"];
            state.commit(tab, frame["unreachableUrl"].as_str().unwrap_or(text(&frame["url"])));
        }
        "frameDetached" => state.requests.retain(|_, request| params["frameId"] != request.frame.as_str()),
        _ => return false,
    }
    true
}

fn network_event(state: &mut State, tab: &str, name: &str, params: &Value) -> bool {
    let id = text(&params["requestId"]);
    match name {
        "requestWillBeSent" => {
            let url = text(&params["request"]["url"]);
            let purpose = match text(&params["type"]) {
                "Document" if params["frameId"] == tab => {
                    let next = Document { request: id.to_owned(), url: url.to_owned(), ..Document::default() };
                    state.change_tab(tab, |tab| (tab.asked, tab.next) = (None, Some(next)));
                    return true;
                }
                // A worker's script ends in the worker's own session, which is not watched.
                _ if params["loaderId"] == "" || !url.starts_with("http") => return false,
                "Document" | "Script" | "Stylesheet" => Purpose::Code,
                "XHR" | "Fetch" | "Ping" => Purpose::Data,
                "EventSource" | "Media" => Purpose::Stream,
                _ => Purpose::Decoration,
            };
            let words = format!("{} {url}", text(&params["request"]["method"]));
            state.begin_request(id, [tab, text(&params["frameId"])], purpose, words);
        }
        "responseReceived" => {
            let response = &params["response"];
            state.answer_request(id, text(&response["mimeType"]));
            state.change_tab(tab, |tab| {
                if let Some(document) = tab.fetched_by(id) {
                    let mut headers = response["headers"].as_object().into_iter().flat_map(|headers| headers.keys());
                    document.refreshes = headers.any(|name| name.eq_ignore_ascii_case("refresh"));
                    document.status = response["status"].as_u64().and_then(|status| status.try_into().ok());
                }
            });
        }
        "loadingFinished" => drop(state.requests.remove(id)),
        "loadingFailed" => {
            state.requests.remove(id);
            state.change_tab(tab, |tab| match &mut tab.next {
                // A download or a 204 leaves the page where it is.
                Some(next) if next.request == id && params["errorText"] == "net::ERR_ABORTED" => tab.next = None,
                Some(next) if next.request == id => next.error = Some(text(&params["errorText"]).to_owned()),
                _ => {}
            });
        }
        "webSocketCreated" => drop(state.admit("GET", text(&params["url"]))),
        _ => return false,
    }
    true
}

fn other_event(state: &mut State, method: &str, params: &Value) -> bool {
    let level = |name: &Value| match text(name) {
        "error" | "assert" => Some(Level::Error),
        "warning" => Some(Level::Warning),
        _ => None,
    };
    match method {
        "Inspector.targetCrashed" => (state.crashed, state.tainted) = (true, true),
        "Runtime.exceptionThrown" => {
            let details = &params["exceptionDetails"];
            let thrown = shown(&details["exception"]);
            let message =
                format!("{} {}", text(&details["text"]), thrown.split("\n    at ").next().unwrap_or_default());
            let source = source_of(&details["stackTrace"]["callFrames"][0]).or_else(|| source_of(details));
            state.log(Level::Error, message.trim(), source);
        }
        "Runtime.consoleAPICalled" => {
            let Some(level) = level(&params["type"]) else { return false };
            let words: Vec<String> = items(&params["args"]).iter().map(shown).collect();
            state.log(level, &words.join(" "), source_of(&params["stackTrace"]["callFrames"][0]));
        }
        "Log.entryAdded" => {
            let entry = &params["entry"];
            let Some(level) = level(&entry["level"]) else { return false };
            state.log(level, text(&entry["text"]), source_of(entry));
        }
        _ => return false,
    }
    true
}

fn shown(object: &Value) -> String {
    match (&object["value"], object["description"].as_str()) {
        (Value::String(value), _) => value.clone(),
        (_, Some(description)) => description.to_owned(),
        (Value::Null, None) => String::new(),
        (value, None) => value.to_string(),
    }
}

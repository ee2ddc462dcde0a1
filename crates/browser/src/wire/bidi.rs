//! Any browser, over the W3C's WebDriver BiDi. Each journey gets a user context of its own.

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use fantoccini::cookies::Cookie;
use parking_lot::Mutex;
use serde_json::{Value, json};
use url::Url;

use super::bidi_events::{Contexts, EVENTS, Events};
use super::socket::{Pump, Socket};
use super::{DEFAULT_VIEWPORT, Fault, Frame, Navigation, Reply, Setup, Spot, Wire, items, text, without_nulls};
use crate::BrowserError;
use crate::keys::Key;
use crate::page::{self, Point};
use crate::watch::{State, Watch};

pub struct Bidi {
    socket: Socket,
    watch: Watch,
    contexts: Arc<Mutex<Contexts>>,
    /// The preload scripts of the current user context.
    scripts: Mutex<Vec<Value>>,
    _pump: Pump,
}

impl Bidi {
    pub async fn connect(address: &str, watch: Watch) -> Result<Self, BrowserError> {
        let contexts = Arc::<Mutex<Contexts>>::default();
        let events = Events { watch: watch.clone(), contexts: contexts.clone() };
        let (socket, pump) = Socket::connect(address, move |socket, event| events.handle(socket, event)).await?;
        let bidi = Self { socket, watch, contexts, scripts: Mutex::default(), _pump: pump };
        bidi.call("session.subscribe", json!({ "events": EVENTS })).await?;
        bidi.call("network.addIntercept", json!({ "phases": ["beforeRequestSent"] })).await?;
        Ok(bidi)
    }

    async fn call(&self, method: &str, params: Value) -> Reply<Value> {
        self.socket.call(None, method, params).await
    }

    async fn order(&self, method: &str, params: Value) -> Reply {
        self.call(method, params).await.map(drop)
    }

    async fn run_script(&self, frame: &Frame, expression: &str) -> Reply<Value> {
        let target = json!({ "context": frame.id, "sandbox": page::WORLD });
        // Browsers skip preload scripts in some documents, such as a tab's first.
        let guarded = format!("globalThis.sitemend ? {expression} : 'not installed'");
        let params = |expression: &str| json!({ "expression": expression, "target": target, "awaitPromise": true });
        let mut reply = self.call("script.evaluate", params(&guarded)).await?;
        if reply["result"]["value"] == "not installed" {
            reply = self.call("script.evaluate", params(&format!("({})(), {expression}", page::library()))).await?;
        }
        match reply["exceptionDetails"]["text"].as_str() {
            Some(error) => Err(Fault::Script(error.to_owned())),
            None => Ok(reply["result"].take()),
        }
    }

    async fn perform(&self, context: &str, device: &str, actions: Vec<Value>) -> Reply {
        let source = json!({ "type": device, "id": device, "actions": actions });
        self.order("input.performActions", json!({ "context": context, "actions": [source] })).await
    }

    fn partition(&self) -> Value {
        json!({ "type": "storageKey", "userContext": self.contexts.lock().user_context })
    }

    async fn hide_headless(&self, tab: &str, user_context: &str) -> Reply {
        let top = Frame { tab: tab.to_owned(), id: tab.to_owned() };
        let agent = self.evaluate(&top, "navigator.userAgent").await?;
        if !agent.contains("Headless") {
            return Ok(());
        }
        let params = json!({ "userAgent": agent.replace("Headless", ""), "userContexts": [user_context] });
        self.order("emulation.setUserAgentOverride", params).await
    }
}

#[async_trait]
impl Wire for Bidi {
    async fn begin(&self, setup: Setup<'_>) -> Reply<String> {
        self.end().await?;
        let created = self.call("browser.createUserContext", json!({})).await?;
        let user_context = text(&created["userContext"]);
        self.contexts.lock().user_context = user_context.to_owned();
        let channel = json!([{ "type": "channel", "value": { "channel": "form" } }]);
        for mut script in [
            json!({ "functionDeclaration": page::timer_watch(setup.masked) }),
            json!({ "functionDeclaration": page::library(), "sandbox": page::WORLD }),
            json!({ "functionDeclaration": page::form_watch(), "sandbox": page::WORLD, "arguments": channel }),
        ] {
            script["userContexts"] = json!([user_context]);
            let added = self.call("script.addPreloadScript", script).await?;
            self.scripts.lock().push(added);
        }
        let created =
            self.call("browsingContext.create", json!({ "type": "tab", "userContext": user_context })).await?;
        let tab = text(&created["context"]);
        let _ = self.watch.subscribe().wait_for(|state| state.tab(tab).is_some()).await;
        self.resize(tab, DEFAULT_VIEWPORT).await?;
        if setup.masked {
            self.hide_headless(tab, user_context).await?;
        }
        Ok(tab.to_owned())
    }

    async fn end(&self) -> Reply {
        let user_context = std::mem::take(&mut *self.contexts.lock()).user_context;
        self.watch.send_modify(|state| *state = State::default());
        for script in std::mem::take(&mut *self.scripts.lock()) {
            self.socket.send(None, "script.removePreloadScript", script);
        }
        if user_context.is_empty() {
            return Ok(());
        }
        self.order("browser.removeUserContext", json!({ "userContext": user_context })).await
    }

    async fn navigate(&self, tab: &str, navigation: Navigation<'_>) -> Reply {
        let (method, params) = match navigation {
            Navigation::To(url) => ("navigate", json!({ "context": tab, "url": url.as_str(), "wait": "none" })),
            Navigation::Reload => ("reload", json!({ "context": tab, "wait": "none" })),
            Navigation::Back => ("traverseHistory", json!({ "context": tab, "delta": -1 })),
        };
        self.order(&format!("browsingContext.{method}"), params).await
    }

    async fn stop_loading(&self, _tab: &str) -> Reply {
        // The protocol has no such command; closing the user context stops it.
        Err(Fault::Refused("unsupported operation".to_owned()))
    }

    async fn evaluate(&self, frame: &Frame, expression: &str) -> Reply<String> {
        Ok(text(&self.run_script(frame, expression).await?["value"]).to_owned())
    }

    async fn frame_in(&self, frame: &Frame, element: &str) -> Reply<Frame> {
        let window = self.run_script(frame, &format!("{element}.contentWindow")).await?;
        Ok(Frame { tab: frame.tab.clone(), id: text(&window["value"]["context"]).to_owned() })
    }

    async fn set_files(&self, frame: &Frame, element: &str, files: &[PathBuf]) -> Reply {
        let element = json!({ "sharedId": self.run_script(frame, element).await?["sharedId"] });
        self.order("input.setFiles", json!({ "context": frame.id, "element": element, "files": files })).await
    }

    async fn click(&self, frame: &Frame, spot: Spot, clicks: u8) -> Reply {
        let Point { x, y } = spot.in_frame;
        let mut actions = vec![json!({ "type": "pointerMove", "x": x.floor() as i64, "y": y.floor() as i64 })];
        for _ in 0..clicks {
            actions.extend(["pointerDown", "pointerUp"].map(|kind| json!({ "type": kind, "button": 0 })));
        }
        // Otherwise two steps that click one spot make a double click.
        self.order("input.releaseActions", json!({ "context": frame.id })).await?;
        self.perform(&frame.id, "pointer", actions).await
    }

    async fn press(&self, frame: &Frame, chord: &[Key]) -> Reply {
        let down = chord.iter().map(|key| json!({ "type": "keyDown", "value": key.webdriver }));
        let up = chord.iter().rev().map(|key| json!({ "type": "keyUp", "value": key.webdriver }));
        self.perform(&frame.id, "key", down.chain(up).collect()).await
    }

    async fn type_text(&self, frame: &Frame, text: &str) -> Reply {
        let (inserted, last) = super::split_last_key(text);
        // The protocol can only press keys, and Enter or Tab would leave the field.
        if !inserted.is_empty() {
            self.run_script(frame, &format!("document.execCommand('insertText', false, {})", json!(inserted))).await?;
        }
        match last {
            Some(key) => self.press(frame, &[key]).await,
            None => Ok(()),
        }
    }

    async fn answer_dialog(&self, tab: &str, accept: bool, text: &str) -> Reply {
        let context = self.contexts.lock().prompting.remove(tab).unwrap_or(tab.to_owned());
        let params =
            json!({ "context": context, "accept": accept, "userText": Some(text).filter(|text| !text.is_empty()) });
        self.order("browsingContext.handleUserPrompt", without_nulls(params)).await
    }

    async fn activate(&self, tab: &str) -> Reply {
        self.order("browsingContext.activate", json!({ "context": tab })).await
    }

    async fn resize(&self, tab: &str, (width, height): (u32, u32)) -> Reply {
        let params = json!({ "context": tab, "viewport": { "width": width, "height": height } });
        self.order("browsingContext.setViewport", params).await
    }

    async fn screenshot(&self, tab: &str) -> Reply<String> {
        Ok(text(&self.call("browsingContext.captureScreenshot", json!({ "context": tab })).await?["data"]).to_owned())
    }

    async fn cookies(&self, _tab: &str, url: &Url) -> Reply<Vec<String>> {
        let reply = self.call("storage.getCookies", json!({ "partition": self.partition() })).await?;
        let applies = |cookie: &&Value| {
            let folder = text(&cookie["path"]).trim_end_matches('/');
            url.host_str() == Some(text(&cookie["domain"]).trim_start_matches('.'))
                && url.path().strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let pair = |cookie: &Value| format!("{}={}", text(&cookie["name"]), text(&cookie["value"]["value"]));
        Ok(items(&reply["cookies"]).iter().filter(applies).map(pair).collect())
    }

    async fn set_cookie(&self, _tab: &str, url: &Url, cookie: &Cookie<'_>, expiry: Option<i64>) -> Reply {
        let cookie = without_nulls(json!({
            "name": cookie.name(), "value": { "type": "string", "value": cookie.value() }, "domain": url.host_str(),
            "path": cookie.path(), "httpOnly": cookie.http_only(), "secure": cookie.secure(), "expiry": expiry,
        }));
        self.order("storage.setCookie", json!({ "cookie": cookie, "partition": self.partition() })).await
    }

    async fn ping(&self) -> Reply {
        self.order("browser.getUserContexts", json!({})).await
    }

    async fn quit(&self) {}
}

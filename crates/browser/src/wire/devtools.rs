//! Chromium, over one DevTools connection to the browser that the driver started.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use fantoccini::cookies::Cookie;
use futures_util::future::try_join_all;
use http_body_util::{BodyExt, Empty};
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;
use parking_lot::Mutex;
use serde_json::{Value, json};
use url::Url;

use super::devtools_events::{Events, Targets, metrics};
use super::devtools_fence::Fence;
use super::socket::{Pump, Socket};
use super::{Fault, Frame, Navigation, Reply, Setup, Spot, Wire, devtools_input, items, text, without_nulls};
use crate::BrowserError;
use crate::keys::Key;
use crate::watch::{Phase, State, Watch};

/// What old origins stored stays in a context's memory until it is closed.
const JOURNEYS_A_CONTEXT: usize = 50;
const WIPE_LIMIT: Duration = Duration::from_secs(2);

pub struct DevTools {
    socket: Socket,
    watch: Watch,
    targets: Arc<Mutex<Targets>>,
    user_agent: String,
    fence: Fence,
    wiped: Mutex<Option<WipedTab>>,
    /// The origins that the current context has served.
    served: Mutex<Vec<String>>,
    _pump: Pump,
}

/// A tab that is fit for another journey.
///
/// A new context costs more than a whole short journey. Each journey has an origin of its own, and browsers keep
/// storage, caches and permissions by origin. So a journey that stayed on its origin and in its tab leaves only cookies
/// (which ignore ports), history and the window's name for the next to find, and those are wiped.
struct WipedTab(String);

impl DevTools {
    pub async fn connect(address: &str, watch: Watch) -> Result<Self, BrowserError> {
        let version = fetch_version(&address.replace("localhost", "127.0.0.1"))
            .await
            .map_err(|error| BrowserError::new(format!("cannot reach the browser's DevTools: {error}")))?;
        let targets = Arc::<Mutex<Targets>>::default();
        let events = Events { watch: watch.clone(), targets: targets.clone() };
        let address = text(&version["webSocketDebuggerUrl"]);
        let (socket, pump) = Socket::connect(address, move |socket, event| events.handle(socket, event)).await?;
        let attach = json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true });
        // On the browser itself, interception covers every tab, frame and worker.
        tokio::try_join!(
            socket.call(None, "Fetch.enable", json!({})),
            socket.call(None, "Target.setAutoAttach", attach)
        )?;
        let fence = Fence::new(watch.clone())
            .await
            .map_err(|error| BrowserError::new(format!("cannot reserve a port: {error}")))?;
        let user_agent = text(&version["User-Agent"]).to_owned();
        Ok(Self {
            socket,
            watch,
            targets,
            user_agent,
            fence,
            wiped: Mutex::default(),
            served: Mutex::default(),
            _pump: pump,
        })
    }

    fn call(&self, tab: &str, method: &str, params: Value) -> impl Future<Output = Reply<Value>> + use<> {
        let session = self.targets.lock().session_of(tab);
        self.socket.call(Some(&session), method, params)
    }

    async fn call_all(&self, tab: &str, commands: Vec<(&str, Value)>) -> Reply {
        let replies: Vec<_> = commands.into_iter().map(|(method, params)| self.call(tab, method, params)).collect();
        try_join_all(replies).await.map(drop)
    }

    async fn open_context(&self, setup: &Setup<'_>) -> Reply<String> {
        self.close_context().await?;
        let created = self.socket.call(None, "Target.createBrowserContext", self.fence.context_options(setup)).await?;
        let context = text(&created["browserContextId"]);
        *self.targets.lock() = Targets::new(context, setup.masked.then_some(&self.user_agent));
        self.socket.send(
            None,
            "Browser.setDownloadBehavior",
            json!({ "behavior": "deny", "browserContextId": context }),
        );
        let blank = json!({ "url": "about:blank", "browserContextId": context });
        let created = self.socket.call(None, "Target.createTarget", blank).await?;
        let tab = text(&created["targetId"]);
        let _ = self.watch.subscribe().wait_for(|state| state.tab(tab).is_some()).await;
        // Commands run in order, so this reply means that the tab has been set up.
        self.call(tab, "Runtime.evaluate", json!({ "expression": "0" })).await?;
        Ok(tab.to_owned())
    }

    async fn close_context(&self) -> Reply {
        let context = std::mem::take(&mut *self.targets.lock()).context;
        self.served.lock().clear();
        self.watch.send_modify(|state| *state = State::default());
        if !context.is_empty() {
            self.socket.call(None, "Target.disposeBrowserContext", json!({ "browserContextId": context })).await?;
        }
        Ok(())
    }

    async fn wipe(&self, tab: &str, serial: u64) -> Reply {
        // The page goes first, because it may set a cookie as it unloads.
        self.call(tab, "Page.navigate", json!({ "url": "about:blank" })).await?;
        let is_blank = |state: &State| {
            state.tab(tab).is_none_or(|tab| tab.serial > serial && matches!(tab.phase, Phase::Loaded(_)))
        };
        let _ = self.watch.subscribe().wait_for(is_blank).await;
        // Left where it was, the mouse would hover over the next journey's page.
        drop(self.call(tab, "Input.dispatchMouseEvent", json!({ "type": "mouseMoved", "x": -1, "y": -1 })));
        self.call(tab, "Runtime.evaluate", json!({ "expression": "window.name = ''" })).await?;
        self.call(tab, "Page.resetNavigationHistory", json!({})).await.map(drop)
    }

    async fn run_script(&self, frame: &Frame, expression: &str) -> Reply<Value> {
        let world = self.targets.lock().worlds.get(&frame.id).cloned();
        let world = world.ok_or_else(|| Fault::Refused("the frame has no document yet".to_owned()))?;
        let params = json!({ "expression": expression, "uniqueContextId": world, "awaitPromise": true });
        let mut reply = self.call(&frame.tab, "Runtime.evaluate", params).await?;
        match reply["exceptionDetails"]["exception"]["description"].as_str() {
            Some(error) => Err(Fault::Script(error.to_owned())),
            None => Ok(reply["result"].take()),
        }
    }
}

#[async_trait]
impl Wire for DevTools {
    async fn begin(&self, setup: Setup<'_>) -> Reply<String> {
        if setup.resumes
            && self.resumable_origin().is_some_and(|origin| origin == setup.origin)
            && let Some(WipedTab(tab)) = self.wiped.lock().take()
        {
            return Ok(tab);
        }
        let wiped = self.wiped.lock().take().filter(|_| {
            let served = self.served.lock();
            served.len() < JOURNEYS_A_CONTEXT
                && served.iter().all(|origin| origin != setup.origin)
                && self.targets.lock().mask.is_some() == setup.masked
                && !self.watch.borrow().tainted
        });
        let tab = match wiped {
            Some(WipedTab(tab)) => {
                self.call(&tab, "Network.clearBrowserCookies", json!({})).await?;
                tab
            }
            None => self.open_context(&setup).await?,
        };
        self.served.lock().push(setup.origin.to_owned());
        Ok(tab)
    }

    async fn end(&self) -> Reply {
        let reusable = {
            let state = self.watch.borrow();
            // The answer to a request that outlives its page could still set a cookie.
            let quiet = !state.tainted && state.requests.is_empty();
            state.tabs.first().filter(|tab| quiet && tab.dialog.is_none() && !tab.is_navigating()).cloned()
        };
        let Some(tab) = reusable else { return self.close_context().await };
        let mut changes = self.watch.subscribe();
        let objects =
            async { changes.wait_for(|state| state.tabs.iter().any(|tab| tab.dialog.is_some())).await.is_ok() };
        let wiped = tokio::select! {
            wiped = tokio::time::timeout(WIPE_LIMIT, self.wipe(&tab.id, tab.serial)) => matches!(wiped, Ok(Ok(()))),
            _ = objects => false,
        };
        if !wiped {
            return self.close_context().await;
        }
        *self.wiped.lock() = Some(WipedTab(tab.id));
        Ok(())
    }

    fn resumable_origin(&self) -> Option<String> {
        let is_kept = self.wiped.lock().is_some() && !self.watch.borrow().tainted;
        self.served.lock().last().filter(|_| is_kept).cloned()
    }

    async fn navigate(&self, tab: &str, navigation: Navigation<'_>) -> Reply {
        let (method, params) = match navigation {
            Navigation::To(url) => ("Page.navigate", json!({ "url": url.as_str() })),
            Navigation::Reload => ("Page.reload", json!({})),
            Navigation::Back => {
                let history = self.call(tab, "Page.getNavigationHistory", json!({})).await?;
                let previous = history["currentIndex"].as_u64().and_then(|index| index.checked_sub(1));
                let entry = previous.map(|index| &history["entries"][index as usize]);
                let entry = entry.ok_or_else(|| Fault::Refused("no such history entry".to_owned()))?;
                ("Page.navigateToHistoryEntry", json!({ "entryId": entry["id"] }))
            }
        };
        self.call(tab, method, params).await.map(drop)
    }

    async fn stop_loading(&self, tab: &str) -> Reply {
        self.call(tab, "Page.stopLoading", json!({})).await.map(drop)
    }

    async fn evaluate(&self, frame: &Frame, expression: &str) -> Reply<String> {
        Ok(text(&self.run_script(frame, expression).await?["value"]).to_owned())
    }

    async fn frame_in(&self, frame: &Frame, element: &str) -> Reply<Frame> {
        let element = self.run_script(frame, element).await?;
        let described = self.call(&frame.tab, "DOM.describeNode", json!({ "objectId": element["objectId"] })).await?;
        Ok(Frame { tab: frame.tab.clone(), id: text(&described["node"]["frameId"]).to_owned() })
    }

    async fn set_files(&self, frame: &Frame, element: &str, files: &[PathBuf]) -> Reply {
        let element = self.run_script(frame, element).await?;
        let params = json!({ "objectId": element["objectId"], "files": files });
        self.call(&frame.tab, "DOM.setFileInputFiles", params).await.map(drop)
    }

    async fn click(&self, frame: &Frame, spot: Spot, clicks: u8) -> Reply {
        self.call_all(&frame.tab, devtools_input::click(spot.in_tab, clicks)).await
    }

    async fn press(&self, frame: &Frame, chord: &[Key]) -> Reply {
        self.call_all(&frame.tab, devtools_input::press(chord)).await
    }

    async fn type_text(&self, frame: &Frame, text: &str) -> Reply {
        self.call_all(&frame.tab, devtools_input::type_text(text)).await
    }

    async fn answer_dialog(&self, tab: &str, accept: bool, text: &str) -> Reply {
        self.call(tab, "Page.handleJavaScriptDialog", json!({ "accept": accept, "promptText": text })).await.map(drop)
    }

    async fn activate(&self, tab: &str) -> Reply {
        self.call(tab, "Page.bringToFront", json!({})).await.map(drop)
    }

    async fn resize(&self, tab: &str, size: (u32, u32)) -> Reply {
        self.watch.send_modify(|state| state.tainted = true);
        self.call(tab, "Emulation.setDeviceMetricsOverride", metrics(size)).await.map(drop)
    }

    async fn screenshot(&self, tab: &str) -> Reply<String> {
        let shot = self.call(tab, "Page.captureScreenshot", json!({ "format": "png" })).await?;
        Ok(text(&shot["data"]).to_owned())
    }

    async fn cookies(&self, tab: &str, url: &Url) -> Reply<Vec<String>> {
        let reply = self.call(tab, "Network.getCookies", json!({ "urls": [url.as_str()] })).await?;
        let pair = |cookie: &Value| format!("{}={}", text(&cookie["name"]), text(&cookie["value"]));
        Ok(items(&reply["cookies"]).iter().map(pair).collect())
    }

    async fn set_cookie(&self, tab: &str, url: &Url, cookie: &Cookie<'_>, expiry: Option<i64>) -> Reply {
        let params = json!({
            "url": url.as_str(), "name": cookie.name(), "value": cookie.value(), "path": cookie.path(),
            "httpOnly": cookie.http_only(), "secure": cookie.secure(), "expires": expiry,
        });
        self.call(tab, "Network.setCookie", without_nulls(params)).await.map(drop)
    }

    async fn ping(&self) -> Reply {
        self.socket.call(None, "Browser.getVersion", json!({})).await.map(drop)
    }

    /// The driver would end only the wrapper script that some systems start the browser with.
    async fn quit(&self) {
        let _ = self.socket.call(None, "Browser.close", json!({})).await;
    }
}

async fn fetch_version(address: &str) -> Result<Value, Box<dyn std::error::Error + Send + Sync>> {
    let client = Client::builder(TokioExecutor::new()).build_http::<Empty<&[u8]>>();
    let reply = client.get(format!("http://{address}/json/version").parse()?).await?;
    Ok(serde_json::from_slice(&reply.into_body().collect().await?.to_bytes())?)
}

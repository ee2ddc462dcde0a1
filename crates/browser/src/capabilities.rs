//! What a new session asks its driver for.

use std::path::Path;

use fantoccini::wd::Capabilities;
use serde_json::{Value, json};

use crate::find::{is_firefox, is_headless_shell};

const CHROMIUM_SWITCHES: &[&str] = &[
    // No requests of its own.
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-component-extensions-with-background-pages",
    "--disable-domain-reliability",
    "--disable-extensions",
    "--disable-sync",
    "--disable-breakpad",
    "--disable-crash-reporter",
    "--no-pings",
    // WebRTC would pass the fence.
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    // No switch stops these two, so they get a port that Chromium refuses to connect to.
    "--gaia-url=http://127.0.0.1:1",
    "--component-updater=url-source=http://127.0.0.1:1",
    // Tabs behave alike whether or not they are in front.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-ipc-flooding-protection",
    "--disable-search-engine-choice-screen",
    "--disable-smooth-scrolling",
    "--disable-back-forward-cache",
    // A tab's frames share one process, and so one DevTools session.
    "--disable-site-isolation-trials",
    // `navigator.webdriver` is set tab by tab, so that a challenge can leave it off.
    "--disable-blink-features=AutomationControlled",
    "--disable-dev-shm-usage",
    "--force-color-profile=srgb",
    "--hide-scrollbars",
    "--mute-audio",
];

const CHROMIUM_FEATURES_OFF: &[&str] = &[
    "AutofillServerCommunication",
    "BackForwardCache",
    "HttpsUpgrades",
    "IsolateSandboxedIframes",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PaintHolding",
    "PasswordLeakDetection",
    "Prerender2",
    "ProactivelySwapBrowsingInstance",
    "RenderDocument",
    "SpareRendererForSitePerProcess",
    "Translate",
];

/// Which browser to ask for, and how to start it.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    /// `None` leaves the choice to a remote driver.
    pub binary: Option<&'a Path>,
    pub firefox: bool,
    pub headed: bool,
    pub sandboxed: bool,
    /// Ask for WebDriver BiDi, which slows Chromium's start and so is left out where DevTools will do.
    pub bidi: bool,
    pub gateway_host: Option<&'a str>,
}

impl<'a> Launch<'a> {
    pub fn local(binary: &'a Path, headed: bool, sandboxed: bool) -> Self {
        let firefox = is_firefox(binary);
        Self { binary: Some(binary), firefox, headed, sandboxed, bidi: firefox, gateway_host: None }
    }

    pub fn capabilities(self) -> Capabilities {
        let (name, mut options) = if self.firefox {
            ("moz:firefoxOptions", self.firefox_options())
        } else {
            ("goog:chromeOptions", self.chromium_options())
        };
        if let Some(binary) = self.binary {
            options["binary"] = binary.to_string_lossy().into();
        }
        let mut capabilities = Capabilities::new();
        capabilities.insert(name.into(), options);
        // Otherwise the driver dismisses dialogs that a later step means to answer.
        let prompts =
            if self.bidi { json!({ "default": "ignore", "beforeUnload": "ignore" }) } else { json!("ignore") };
        capabilities.insert("unhandledPromptBehavior".into(), prompts);
        if self.bidi {
            capabilities.insert("webSocketUrl".into(), true.into());
        }
        if self.binary.is_none() {
            capabilities.insert("browserName".into(), if self.firefox { "firefox" } else { "chrome" }.into());
        }
        capabilities
    }

    fn chromium_options(self) -> Value {
        let features = format!("--disable-features={}", CHROMIUM_FEATURES_OFF.join(","));
        let mut switches = CHROMIUM_SWITCHES.to_vec();
        switches.push(&features);
        let way_back = self.gateway_host.map(|host| format!("--host-resolver-rules=MAP 127.0.0.1 {host}"));
        switches.extend(way_back.as_deref());
        if !self.headed {
            switches.push("--disable-gpu");
            if !self.binary.is_some_and(is_headless_shell) {
                switches.push("--headless");
            }
        }
        if !self.sandboxed {
            switches.push("--no-sandbox");
        }
        json!({
            "args": switches,
            "excludeSwitches": ["enable-automation", "enable-logging"],
            "prefs": { "credentials_enable_service": false, "profile.password_manager_leak_detection": false },
        })
    }

    fn firefox_options(self) -> Value {
        json!({
            "args": if self.headed { vec![] } else { vec!["-headless"] },
            "prefs": {
                "browser.sessionhistory.max_total_viewers": 0,
                "browser.chrome.site_icons": false,
                "devtools.jsonview.enabled": false,
                "dom.ipc.processPrelaunch.enabled": false,
                "dom.min_background_timeout_value": 0,
                "general.smoothScroll": false,
                "network.captive-portal-service.enabled": false,
                "network.connectivity-service.enabled": false,
                "network.dns.disablePrefetch": true,
                "network.http.speculative-parallel-limit": 0,
            },
        })
    }
}

//! Which other origins a page may reach.

use std::collections::BTreeSet;

use url::Url;

/// Origins are written `https://host[:port]`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Origins {
    /// Other origins that pages may load from; `None` means any.
    pub load: Option<BTreeSet<String>>,
    /// Other origins that may get a form's submission, or any request but a GET.
    pub submit: BTreeSet<String>,
}

impl Origins {
    pub(crate) fn allow(&self, origin: &str, submits: bool) -> bool {
        self.submit.contains(origin) || (!submits && self.load.as_ref().is_none_or(|load| load.contains(origin)))
    }
}

/// `None` for what never leaves the browser, such as `data:`. A WebSocket counts as its server's web origin.
pub(crate) fn origin_of(url: &str) -> Option<String> {
    let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https" | "ws" | "wss"))?;
    let origin = url.origin().ascii_serialization();
    Some(origin.strip_prefix("ws").map_or(origin.clone(), |rest| format!("http{rest}")))
}

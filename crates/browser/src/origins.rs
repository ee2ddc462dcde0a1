//! Which other origins a page may reach.

use std::collections::{BTreeMap, BTreeSet};

use url::Url;

/// Origins are written `https://host[:port]`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Origins {
    /// Other origins that pages may load from; `None` means any.
    pub load: Option<BTreeSet<String>>,
    /// Other origins that may get a form's submission, a WebSocket, or any request but a GET.
    pub submit: BTreeSet<String>,
    /// The site is a stranger's, so its pages may load nothing from this machine or its network.
    pub is_public_only: bool,
    /// Origins that get nothing: those by which a page could reach a live site around its gateway.
    pub barred: BTreeSet<String>,
    /// Ports of `localhost` that are the site's own, each with the gateway's port that leads to it.
    pub further_ports: BTreeMap<u16, u16>,
}

impl Origins {
    /// Where a request for one of the site's further ports is sent instead.
    pub(crate) fn through_gateway(&self, url: &str) -> Option<Url> {
        let mut url = Url::parse(url).ok().filter(sitemend_core::address::is_loopback)?;
        let port = url.port()?;
        let (_, gateway) = self.further_ports.iter().find(|(own, gateway)| [**own, **gateway].contains(&port))?;
        url.set_port(Some(*gateway)).ok()?;
        url.set_host(Some("127.0.0.1")).ok().map(|()| url)
    }

    pub(crate) fn allow(&self, origin: &str, submits: bool) -> bool {
        if self.barred.contains(origin) {
            return false;
        }
        let may_load = !submits && (!self.is_public_only || is_public(origin));
        self.submit.contains(origin) || (may_load && self.load.as_ref().is_none_or(|load| load.contains(origin)))
    }
}

/// A certificate for a public name is what a private service lacks, wherever that name is made to point.
fn is_public(origin: &str) -> bool {
    let is_public_name = |name: &str| name.contains('.') && !name.trim_end_matches('.').ends_with(".localhost");
    Url::parse(origin).is_ok_and(|url| url.scheme() == "https" && url.domain().is_some_and(is_public_name))
}

/// `None` for what never leaves the browser, such as `data:`. A WebSocket counts as its server's web origin.
pub(crate) fn origin_of(url: &str) -> Option<String> {
    let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https" | "ws" | "wss"))?;
    let origin = url.origin().ascii_serialization();
    Some(origin.strip_prefix("ws").map_or(origin.clone(), |rest| format!("http{rest}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_strangers_page_loads_only_from_public_https_origins() {
        let origins = Origins { is_public_only: true, ..Origins::default() };
        assert!(origins.allow("https://cdn.example.com", false));
        for origin in ["http://cdn.example.com", "https://127.0.0.1", "https://localhost", "https://a.localhost:8443"] {
            assert!(!origins.allow(origin, false) && Origins::default().allow(origin, false), "{origin}");
        }
    }
}

//! Keeps WebSockets, which DevTools cannot intercept, to the allowed origins.

use std::net::{Ipv4Addr, SocketAddr};

use serde_json::{Value, json};
use tokio::net::TcpSocket;
use url::Url;

use super::Setup;

/// A port that is ours and refuses every connection. Chromium is told that it is the proxy for WebSockets.
pub struct Fence {
    address: SocketAddr,
    _reserved: TcpSocket,
}

impl Fence {
    pub fn new() -> std::io::Result<Self> {
        let reserved = TcpSocket::new_v4()?;
        reserved.bind((Ipv4Addr::LOCALHOST, 0).into())?;
        Ok(Self { address: reserved.local_addr()?, _reserved: reserved })
    }

    pub fn context_options(&self, setup: &Setup<'_>) -> Value {
        let others = setup.origins.submit.iter().filter_map(|origin| Url::parse(origin).ok());
        let sockets = others.filter_map(|url| {
            let scheme = url.scheme().replace("http", "ws");
            Some(format!("{scheme}://{}:{}", url.host()?, url.port_or_known_default()?))
        });
        // A baseline's context goes on to other journeys, whose gateways have other ports.
        let own = setup.origin.trim_start_matches("http://");
        let own = if setup.origins.load.is_some() { own.to_owned() } else { Ipv4Addr::LOCALHOST.to_string() };
        let bypass: Vec<String> = ["<-loopback>".to_owned(), own].into_iter().chain(sockets).collect();
        // These rules replace the system's, so the user's own proxy has to be named again.
        let [http, https] = ["http_proxy", "https_proxy"].map(|name| {
            let given = std::env::var(name).or_else(|_| std::env::var(name.to_uppercase())).unwrap_or_default();
            if given.is_empty() { "direct://".to_owned() } else { given.trim_end_matches('/').to_owned() }
        });
        let rules = format!("http={http};https={https};socks={}", self.address);
        json!({ "proxyServer": rules, "proxyBypassList": bypass.join(";") })
    }
}

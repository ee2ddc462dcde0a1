//! Keeps WebSockets, which DevTools cannot intercept, to the allowed origins.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};

use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use url::Url;

use super::Setup;
use crate::watch::Watch;

/// Chromium's SOCKS proxy for WebSockets. It leads to the gateway of the journey under way, so one context can serve many.
pub struct Fence {
    address: SocketAddr,
    _serving: JoinSet<()>,
}

impl Fence {
    pub async fn new(watch: Watch) -> io::Result<Self> {
        let (listener, mut serving) = (TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?, JoinSet::new());
        let address = listener.local_addr()?;
        serving.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((browser, _)) = listener.accept().await {
                while connections.try_join_next().is_some() {}
                connections.spawn(pass_on(browser, watch.clone()));
            }
        });
        Ok(Self { address, _serving: serving })
    }

    pub fn context_options(&self, setup: &Setup<'_>) -> Value {
        let others = setup.origins.submit.iter().filter_map(|origin| Url::parse(origin).ok());
        let sockets = others.filter_map(|url| {
            let scheme = url.scheme().replace("http", "ws");
            Some(format!("{scheme}://{}:{}", url.host()?, url.port_or_known_default()?))
        });
        let gateways = format!("http://{}", Ipv4Addr::LOCALHOST);
        let bypass: Vec<String> = ["<-loopback>".to_owned(), gateways].into_iter().chain(sockets).collect();
        // These rules replace the system's, so the user's own proxy has to be named again.
        let [http, https] = ["http_proxy", "https_proxy"].map(|name| {
            let given = std::env::var(name).or_else(|_| std::env::var(name.to_uppercase())).unwrap_or_default();
            if given.is_empty() { "direct://".to_owned() } else { given.trim_end_matches('/').to_owned() }
        });
        let rules = format!("http={http};https={https};socks=socks5://{}", self.address);
        json!({ "proxyServer": rules, "proxyBypassList": bypass.join(";") })
    }
}

/// RFC 1928, as Chromium speaks it: with no login, and with every host given as a name.
async fn pass_on(mut browser: TcpStream, watch: Watch) -> io::Result<()> {
    browser.read_exact(&mut [0; 3]).await?;
    browser.write_all(&[5, 0]).await?;
    let mut request = [0; 5];
    browser.read_exact(&mut request).await?;
    let mut host = vec![0; usize::from(request[4])];
    browser.read_exact(&mut host).await?;
    let port = browser.read_u16().await?;
    // The site as its owner has it may use other ports of this machine.
    let is_allowed = watch.borrow().policy.as_ref().is_some_and(|(own, origins)| {
        host == b"127.0.0.1" && (origins.load.is_none() || *own == format!("http://127.0.0.1:{port}"))
    });
    let further = watch.borrow().through_gateway(&format!("ws://{}:{port}", String::from_utf8_lossy(&host)));
    if let Some(port) = further.and_then(|url| url.port()).or(is_allowed.then_some(port)) {
        let mut site = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await?;
        browser.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).await?;
        tokio::io::copy_bidirectional(&mut browser, &mut site).await?;
    }
    Ok(())
}

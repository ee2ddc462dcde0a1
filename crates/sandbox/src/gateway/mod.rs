//! The reverse proxy through which a browser reaches a site. It records every exchange outside the page's reach.

mod fields;
mod forward;
mod host_rules;
mod mailed_link;
mod mapping;
mod pass;
mod proxy;
mod recording;
mod spool;
mod static_host;
mod upstream;

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::net::{IpAddr, Ipv4Addr};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use parking_lot::RwLock;
use sitemend_core::traffic::{Exchange, Message, Traffic};
use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::CancellationToken;
use url::Url;

use self::forward::Forwarding;
pub(crate) use self::pass::Holder;
use self::pass::Pass;
pub use self::static_host::{Served, StaticHost};
pub(crate) use self::upstream::{Endpoint, Upstream};
use crate::error::{OrEngine, Result};
use crate::mail::Mailbox;

type Rule = Box<dyn Fn(&Exchange) -> Option<Tampering> + Send + Sync>;

/// What the gateway can do to a request on purpose. The traffic records it as the site would have seen it.
#[derive(Debug, Clone)]
pub enum Tampering {
    /// The site never sees the request.
    Refuse(u16),
    /// The same, with a reply of the rule's making, whose body is not compressed.
    Answer(u16, Arc<Message>),
    /// The site never sees the request, and the browser never gets an answer.
    Stall,
    /// The site gets this path and body instead.
    Rewrite { path: String, body: Vec<u8> },
    /// The site gets the request twice, and the browser gets the second reply.
    Repeat,
}

/// Stops when dropped.
pub struct Gateway(Arc<Shared>);

struct Shared {
    url: Url,
    /// The gateway's port for each further port of the site. A listener of its own keeps it an origin of its own.
    further_ports: BTreeMap<u16, u16>,
    upstream: Upstream,
    traffic: Traffic,
    rule: RwLock<Option<Rule>>,
    stopped: CancellationToken,
    /// Only one that others than this machine may reach has one.
    pass: Option<Pass>,
    forwarding: OnceLock<Forwarding>,
    mailbox: OnceLock<Mailbox>,
}

impl Gateway {
    pub(crate) async fn open(upstream: Upstream) -> Result<Self> {
        Self::listen(upstream, Ipv4Addr::LOCALHOST.into(), None).await
    }

    /// Admits only those who have the returned URL, and only for `life`.
    pub(crate) async fn open_signed(
        upstream: Upstream,
        address: IpAddr,
        holder: Holder,
        life: Duration,
    ) -> Result<(Self, Url)> {
        let gateway = Self::listen(upstream, address, Some(holder)).await?;
        let mut url = gateway.url().clone();
        url.set_query(gateway.0.pass.as_ref().map(|pass| pass.query(life)).as_deref());
        Ok((gateway, url))
    }

    async fn listen(upstream: Upstream, address: IpAddr, holder: Option<Holder>) -> Result<Self> {
        let listener = TcpListener::bind((address, 0)).await.or_engine("open a port for the gateway")?;
        let mut address = listener.local_addr().or_engine("open a port for the gateway")?;
        // The remote browser is told that loopback is here, so that its pages keep the rights of a secure origin.
        if holder == Some(Holder::RemoteBrowser) {
            address.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        let mut url = Url::parse(&format!("http://{address}/")).or_engine("name the gateway")?;
        if let Upstream::External(site) = &upstream {
            url.set_path(site.url.path());
        }
        let (traffic, rule, stopped, forwarding, mailbox) = Default::default();
        let pass = holder.map(|holder| Pass::new(address.port(), holder));
        let (mut listeners, mut further_ports) = (vec![(listener, None)], BTreeMap::new());
        for port in upstream.further_ports().iter().filter(|_| holder.is_none()) {
            let listener = TcpListener::bind((address.ip(), 0)).await.or_engine("open a port for the gateway")?;
            further_ports.insert(*port, listener.local_addr().or_engine("open a port for the gateway")?.port());
            listeners.push((listener, Some(*port)));
        }
        let shared =
            Arc::new(Shared { url, further_ports, upstream, traffic, rule, stopped, pass, forwarding, mailbox });
        listeners.into_iter().for_each(|(listener, port)| shared.spawn(accept(listener, port, shared.clone())));
        Ok(Self(shared))
    }

    pub(crate) fn read_mail_from(&self, mailbox: Mailbox) {
        self.0.mailbox.get_or_init(|| mailbox);
    }

    pub fn url(&self) -> &Url {
        &self.0.url
    }

    /// For each of the site's `ports`, the port of this machine that leads there.
    pub fn further_ports(&self) -> &BTreeMap<u16, u16> {
        &self.0.further_ports
    }

    pub fn traffic(&self) -> &Traffic {
        &self.0.traffic
    }

    /// From now on it is also an HTTP proxy, which leads to the site and to the `allowed` origins.
    pub fn act_as_proxy(&self, allowed: BTreeSet<String>) {
        self.0.forwarding.get_or_init(|| Forwarding { allowed, refused: Default::default() });
    }

    /// The hosts that it has refused as a proxy.
    pub fn refused_hosts(&self) -> BTreeSet<String> {
        self.0.forwarding.get().map(|forwarding| forwarding.refused.lock().clone()).unwrap_or_default()
    }

    /// `rule` is asked about each request, with its fields and body decoded, and replaces any earlier rule.
    pub fn tamper(&self, rule: Rule) {
        *self.0.rule.write() = Some(rule);
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        self.0.stopped.cancel();
    }
}

impl Shared {
    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(self.stopped.clone().run_until_cancelled_owned(task));
    }

    /// Nobody reads a preview's exchanges, so each is dropped with its own record.
    fn traffic(&self) -> Traffic {
        if self.pass.as_ref().is_some_and(|pass| pass.holder == Holder::Person) {
            Traffic::default()
        } else {
            self.traffic.clone()
        }
    }

    fn tampering(&self, exchange: &Exchange) -> Option<Tampering> {
        self.rule.read().as_ref().and_then(|rule| rule(exchange))
    }
}

async fn accept(listener: TcpListener, further_port: Option<u16>, shared: Arc<Shared>) {
    loop {
        match listener.accept().await {
            Ok((stream, peer)) => shared.spawn(serve(stream, peer.ip(), further_port, shared.clone())),
            // Out of file descriptors, most likely, which passes.
            Err(_) => tokio::time::sleep(Duration::from_millis(20)).await,
        }
    }
}

async fn serve(stream: TcpStream, peer: IpAddr, further_port: Option<u16>, shared: Arc<Shared>) {
    stream.set_nodelay(true).ok();
    let service = service_fn(|mut request: http::Request<hyper::body::Incoming>| {
        let shared = shared.clone();
        if let Some(port) = further_port {
            request.headers_mut().insert(upstream::PORT_HEADER, port.into());
        }
        async move {
            match (shared.pass.as_ref().and_then(|pass| pass.check(&mut request, peer)), shared.forwarding.get()) {
                (Some(own_answer), _) => Ok::<_, Infallible>(own_answer),
                (None, Some(forwarding)) => Ok(forward::answer(shared.clone(), forwarding, request).await),
                (None, None) => Ok(proxy::answer(shared.clone(), request).await),
            }
        }
    });
    let mut server = http1::Builder::new();
    server.preserve_header_case(true).auto_date_header(false).max_headers(upstream::MOST_HEADERS);
    if let Err(error) = server.serve_connection(TokioIo::new(stream), service).with_upgrades().await {
        tracing::debug!(%error, "a connection to the gateway ended early");
    }
}

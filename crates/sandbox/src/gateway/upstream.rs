//! The site behind a gateway, and how a request gets there.
//!
//! Each request has a connection of its own. A kept one could go stale under a POST, which must never be sent twice,
//! and would hold up every other visitor of a server that takes one connection at a time.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use base64::prelude::{BASE64_STANDARD, Engine};
use http::{HeaderValue, Request, Response, header};
use hyper::client::conn::http1;
use hyper_util::rt::TokioIo;
use percent_encoding::percent_decode_str;
use rustls_platform_verifier::BuilderVerifierExt;
use sitemend_core::input::InputError;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::pki_types::ServerName;
use tokio_rustls::rustls::{ClientConfig, crypto};
use url::{Position, Url};

use super::static_host::StaticHost;
use crate::error::{OrEngine, Result, SandboxError};

pub(super) const MOST_HEADERS: usize = 500;
/// Marks a request for a further port. It is recorded, so a request that is sent again goes the same way.
pub(super) const PORT_HEADER: &str = "x-sitemend-port";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub(crate) enum Upstream {
    Sandboxed(Endpoint),
    External(Arc<External>),
    Static(StaticHost),
}

#[derive(Clone)]
pub(crate) struct Endpoint {
    pub host: String,
    pub port: u16,
    /// Sent first, on a line of its own, to tell the relay which site is wanted.
    pub key: Option<String>,
    /// The site's `$PORT`.
    pub site_port: u16,
    /// Its `ports`.
    pub further: Vec<u16>,
}

pub(crate) struct External {
    pub(super) url: Url,
    pub(super) credentials: Option<HeaderValue>,
    tls: Option<TlsConnector>,
}

trait Connection: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Connection for T {}

impl Upstream {
    pub fn external(url: &Url) -> Result<Self> {
        let tls = match url.scheme() {
            "http" => None,
            "https" => Some(tls_connector().or_engine("load this machine's certificates")?),
            _ => {
                return Err(SandboxError::input(
                    format!("{url} is not a web address"),
                    "begin it with http:// or https://",
                ));
            }
        };
        let credentials = (!url.username().is_empty()).then(|| {
            let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
            let encoded = BASE64_STANDARD.encode(percent_decode_str(&pair).collect::<Vec<u8>>());
            HeaderValue::try_from(format!("Basic {encoded}")).expect("base64 is valid in a header")
        });
        Ok(Self::External(Arc::new(External { url: url.clone(), credentials, tls })))
    }

    pub async fn send(&self, request: Request<Body>) -> Result<Response<Body>, String> {
        let connection = match self {
            Self::Static(host) => return host.answer(&request.into_parts().0),
            Self::Sandboxed(endpoint) => {
                let further = endpoint.further_port(request.headers()).map(|port| endpoint.at(port));
                further.as_ref().unwrap_or(endpoint).connect().await.map(|stream| Box::new(stream) as _)
            }
            Self::External(site) => site.connect().await,
        };
        let connection = connection.map_err(|error| format!("the site could not be reached: {error}"))?;
        send_over(connection, request).await.map_err(|error| {
            if error.is_parse() {
                format!("the site's answer is not HTTP: {error}")
            } else {
                "the site closed the connection without answering".to_owned()
            }
        })
    }

    /// The status of `path` on a sandboxed site, if it answers yet.
    pub async fn probe(&self, path: &str) -> Result<Option<u16>> {
        let Self::Sandboxed(endpoint) = self else { return Ok(None) };
        let invalid = |error: &dyn std::fmt::Display| InputError::new(format!("`ready` is not a path: {error}"));
        let base = format!("http://127.0.0.1:{}/", endpoint.site_port);
        let url = Url::parse(&base).and_then(|base| base.join(path)).map_err(|error| invalid(&error))?;
        let request = Request::get(&url[Position::BeforePath..Position::AfterQuery])
            .header(header::HOST, &url[Position::BeforeHost..Position::AfterPort])
            .header(header::ACCEPT, "*/*")
            .header(header::CONNECTION, "close");
        let request = request.body(Body::empty()).map_err(|error| invalid(&error))?;
        let Ok(response) = self.send(request).await else { return Ok(None) };
        let status = response.status().as_u16();
        // Hanging up early would put a broken pipe into the site's log.
        tokio::spawn(tokio::time::timeout(Duration::from_secs(1), axum::body::to_bytes(response.into_body(), 1 << 22)));
        Ok(Some(status))
    }

    pub fn further_ports(&self) -> &[u16] {
        if let Self::Sandboxed(endpoint) = self { &endpoint.further } else { &[] }
    }

    /// A further port that does not answer yet.
    pub async fn silent_port(&self) -> Result<Option<u16>> {
        let Self::Sandboxed(endpoint) = self else { return Ok(None) };
        for port in &endpoint.further {
            if Self::Sandboxed(endpoint.at(*port)).probe("/").await?.is_none() {
                return Ok(Some(*port));
            }
        }
        Ok(None)
    }

    pub async fn check_reachable(&self) -> Result<()> {
        let Self::External(site) = self else { return Ok(()) };
        site.connect().await.map(drop).or_engine(&format!("reach {}", site.origin()))
    }
}

impl Endpoint {
    /// The way to one of its further ports.
    pub fn at(&self, port: u16) -> Self {
        Self { key: self.key.as_ref().map(|key| format!("{key}{port:04x}")), ..self.clone() }
    }

    /// The one that a request is for.
    pub fn further_port(&self, headers: &http::HeaderMap) -> Option<u16> {
        super::proxy::text(headers, PORT_HEADER).parse().ok().filter(|port| self.further.contains(port))
    }

    pub async fn connect(&self) -> io::Result<TcpStream> {
        let mut stream = connect(&self.host, self.port).await?;
        if let Some(key) = &self.key {
            stream.write_all(format!("{key}\n").as_bytes()).await?;
        }
        Ok(stream)
    }
}

impl External {
    pub(super) fn origin(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    async fn connect(&self) -> io::Result<Box<dyn Connection>> {
        let host = self.url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let stream = connect(host, self.url.port_or_known_default().unwrap_or_default()).await?;
        let Some(tls) = &self.tls else { return Ok(Box::new(stream)) };
        let name = ServerName::try_from(host.to_owned()).map_err(io::Error::other)?;
        Ok(Box::new(tokio::time::timeout(CONNECT_TIMEOUT, tls.connect(name, stream)).await??))
    }
}

async fn connect(host: &str, port: u16) -> io::Result<TcpStream> {
    let stream = tokio::time::timeout(CONNECT_TIMEOUT, TcpStream::connect((host, port))).await??;
    stream.set_nodelay(true)?;
    Ok(stream)
}

async fn send_over(connection: Box<dyn Connection>, request: Request<Body>) -> hyper::Result<Response<Body>> {
    // As forgiving as a browser.
    let (mut sender, driver) = http1::Builder::new()
        .preserve_header_case(true)
        .title_case_headers(true)
        .max_headers(MOST_HEADERS)
        .allow_spaces_after_header_name_in_responses(true)
        .allow_obsolete_multiline_headers_in_responses(true)
        .ignore_invalid_headers_in_responses(true)
        .handshake(TokioIo::new(connection))
        .await?;
    tokio::spawn(driver.with_upgrades());
    Ok(sender.send_request(request).await?.map(Body::new))
}

fn tls_connector() -> Result<TlsConnector, tokio_rustls::rustls::Error> {
    let config = ClientConfig::builder_with_provider(Arc::new(crypto::aws_lc_rs::default_provider()));
    let config = config.with_safe_default_protocol_versions()?.with_platform_verifier()?.with_no_client_auth();
    Ok(Arc::new(config).into())
}

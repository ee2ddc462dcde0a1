//! The gateway as the HTTP proxy of a user's own suite. Whatever address on this machine the suite asks for is the copy's,
//! so a `localhost:3000` in a test never reaches the site that its author has running there.

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::body::Body;
use axum::response::IntoResponse;
use http::{Method, Request, Response, StatusCode};
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use sitemend_core::address::is_loopback;
use tokio::net::TcpStream;
use url::Url;

use super::upstream::PORT_HEADER;
use super::{Shared, Upstream, proxy};

pub(super) struct Forwarding {
    /// The other origins that the suite may reach.
    pub allowed: BTreeSet<String>,
    /// The hosts that it asked for in vain.
    pub refused: Mutex<BTreeSet<String>>,
}

pub(super) async fn answer(
    shared: Arc<Shared>,
    forwarding: &Forwarding,
    mut request: Request<Incoming>,
) -> Response<Body> {
    let Some(authority) = request.uri().authority().map(ToString::to_string) else {
        return proxy::answer(shared, request).await;
    };
    let urls = ["http", "https"].map(|scheme| Url::parse(&format!("{scheme}://{authority}/")).ok());
    let is_allowed = |url: &&Url| forwarding.allowed.contains(&url.origin().ascii_serialization());
    let is_tunnel = request.method() == Method::CONNECT;
    if let Some(port) = request.uri().port_u16().filter(|port| shared.further_ports.contains_key(port)) {
        request.headers_mut().insert(PORT_HEADER, port.into());
    }
    let target = match (urls.iter().flatten().find(is_allowed), &urls[0]) {
        (Some(url), _) if !is_tunnel => return pass_on(url, request).await,
        (Some(url), _) => url,
        (None, Some(url)) if is_loopback(url) && !is_tunnel => return proxy::answer(shared, request).await,
        (None, Some(url)) if is_loopback(url) => &shared.url,
        _ => {
            forwarding.refused.lock().insert(authority);
            return (StatusCode::FORBIDDEN, "sitemend: a suite reaches only the site's copy; see --allow-origin\n")
                .into_response();
        }
    };
    let host = target.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let Ok(mut far_end) = TcpStream::connect((host, target.port_or_known_default().unwrap_or_default())).await else {
        return StatusCode::BAD_GATEWAY.into_response();
    };
    far_end.set_nodelay(true).ok();
    let upgrade = hyper::upgrade::on(&mut request);
    shared.spawn(async move {
        if let Ok(near_end) = upgrade.await {
            tokio::io::copy_bidirectional(&mut TokioIo::new(near_end), &mut far_end).await.ok();
        }
    });
    Response::default()
}

async fn pass_on(origin: &Url, mut request: Request<Incoming>) -> Response<Body> {
    *request.uri_mut() = request.uri().path_and_query().cloned().map_or_else(Default::default, Into::into);
    let sent = async { Upstream::external(origin).ok()?.send(request.map(Body::new)).await.ok() };
    sent.await.unwrap_or_else(|| StatusCode::BAD_GATEWAY.into_response())
}

//! Who may talk to the server.
//!
//! There is no cookie. Browsers send a host's cookies to all of its ports, so a preview would get a cookie session and
//! could ride on it. The page keeps the token in its own origin's storage instead, and sends it as API clients do.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::app::App;
use crate::problem::{Code, Problem};

const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

const HEADERS: [(&str, &str); 7] = [
    ("content-security-policy", CONTENT_POLICY),
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
];

/// Around every route: turns away other names for this address, and other origins' pages.
pub async fn own_origin(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let mut response = match check_origin(&app, request.headers()) {
        Ok(()) => next.run(request).await,
        Err(problem) => problem.into_response(),
    };
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

pub async fn token(State(app): State<Arc<App>>, request: Request, next: Next) -> Result<Response, Problem> {
    if !has_token(&app, request.headers()) && !crate::alerts::checks_its_own_caller(&request) {
        let message = "send the token that `sitemend serve` printed, as `Authorization: Bearer TOKEN`";
        return Err(Problem::new(Code::Unauthorized, message));
    }
    Ok(next.run(request).await)
}

pub fn has_token(app: &App, headers: &HeaderMap) -> bool {
    bears(headers, app.setup.token.as_str())
}

/// Compares hashes, so that the time taken tells neither the secret's length nor its start.
pub fn bears(headers: &HeaderMap, secret: &str) -> bool {
    text(headers, "authorization").split_once(' ').is_some_and(|(scheme, offered)| {
        let is_same = Sha256::digest(offered.trim()).as_slice().ct_eq(Sha256::digest(secret).as_slice());
        scheme.eq_ignore_ascii_case("bearer") && is_same.into()
    })
}

/// The name or address by which the client reached the server, without the port.
pub fn host_name(headers: &HeaderMap) -> String {
    let authority = text(headers, "host").parse::<Authority>().ok().filter(|host| !host.as_str().contains('@'));
    authority.map(|authority| authority.host().to_ascii_lowercase()).unwrap_or_default()
}

fn check_origin(app: &App, headers: &HeaderMap) -> Result<(), Problem> {
    let (setup, name) = (&app.setup, host_name(headers));
    // Only a name can be pointed at this machine by somebody else's DNS.
    let is_own = match name.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => address.is_loopback() || !setup.address.ip().is_loopback(),
        Err(_) => name == "localhost",
    };
    if !is_own && !setup.allowed_hosts.iter().any(|allowed| allowed.eq_ignore_ascii_case(&name)) {
        let message = format!("this server is not called `{name}` (--allow-host gives it another name)");
        return Err(Problem::new(Code::Forbidden, message));
    }
    let origin = text(headers, "origin");
    let origin_host = origin.strip_prefix("http://").or_else(|| origin.strip_prefix("https://"));
    let is_same = origin_host.is_some_and(|host| host.eq_ignore_ascii_case(text(headers, "host")));
    if headers.contains_key(header::ORIGIN) && !is_same {
        return Err(Problem::new(Code::Forbidden, "pages of other origins may not use this server"));
    }
    Ok(())
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

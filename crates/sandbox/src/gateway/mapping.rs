//! Translates between the gateway's address and the site's own, where the site would notice the difference.
//!
//! A sandboxed site is told the gateway's address in `Host`, but may write the one that it listens on. A site that is
//! already up has a name of its own, which it expects in requests and writes into replies.

use std::io::Read;

use axum::body::Body;
use flate2::read::MultiGzDecoder;
use http::{HeaderMap, HeaderName, HeaderValue, Response, StatusCode, header};
use url::{Host, Position, Url};

use super::proxy::text;
use super::upstream::{Endpoint, Upstream};
use crate::cell::HOST;

const LARGEST_REWRITTEN_PAGE_BYTES: usize = 64 * 1024 * 1024;

/// `origin` is the gateway's, as the browser names it.
pub(super) fn request(upstream: &Upstream, origin: &str, headers: &mut HeaderMap) {
    if let Upstream::Sandboxed(endpoint) = upstream
        && let Some(port) = endpoint.further_port(headers)
    {
        // An API knows itself and its front end by the ports that they listen on.
        change(headers, header::HOST, |_| Some(format!("localhost:{port}")));
        for name in [header::ORIGIN, header::REFERER] {
            change(headers, name, |value| Some(replace_origin(value, origin, &as_localhost(endpoint))));
        }
    }
    let Upstream::External(site) = upstream else {
        // Only what the recording can unpack.
        return change(headers, header::ACCEPT_ENCODING, |offered| {
            let known =
                offered.split(',').map(str::trim).filter(|name| !name.starts_with("br") && !name.starts_with("zstd"));
            Some(known.collect::<Vec<_>>().join(", "))
        });
    };
    headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
    change(headers, header::HOST, |_| Some(site.url[Position::BeforeHost..Position::AfterPort].to_owned()));
    for name in [header::ORIGIN, header::REFERER] {
        change(headers, name, |value| Some(replace_origin(value, origin, &site.origin())));
    }
    if let Some(credentials) = &site.credentials {
        headers.entry(header::AUTHORIZATION).or_insert_with(|| credentials.clone());
    }
}

pub(super) async fn response(
    upstream: &Upstream,
    origin: &str,
    mut response: Response<Body>,
) -> Result<Response<Body>, String> {
    let headers = response.headers_mut();
    match upstream {
        Upstream::Static(_) => {}
        Upstream::Sandboxed(endpoint) => {
            change(headers, header::LOCATION, |location| {
                let url = Url::parse(location).ok().filter(|url| is_inner_address(url, endpoint.site_port))?;
                Some(format!("{origin}{}", &url[Position::BeforePath..]))
            });
            change(headers, header::ACCESS_CONTROL_ALLOW_ORIGIN, |allowed| {
                (allowed == as_localhost(endpoint)).then(|| origin.to_owned())
            });
            // A page of unknown length may be a stream. PHP's own server gives no length, and is known by its `Host`.
            if headers.contains_key(header::CONTENT_LENGTH) || headers.contains_key(header::HOST) {
                return rewrite_page(response, &format!("http://{HOST}:{}", endpoint.site_port), origin).await;
            }
        }
        Upstream::External(site) => {
            change(headers, header::LOCATION, |location| {
                let is_absolute = location.starts_with("//") || Url::parse(location).is_ok();
                let url =
                    site.url.join(location).ok().filter(|url| is_absolute && url.origin() == site.url.origin())?;
                Some(format!("{origin}{}", &url[Position::BeforePath..]))
            });
            for name in [header::REFRESH, header::CONTENT_SECURITY_POLICY, header::ACCESS_CONTROL_ALLOW_ORIGIN] {
                change(headers, name, |value| Some(replace_origin(value, &site.origin(), origin)));
            }
            change(headers, header::SET_COOKIE, |cookie| Some(without_domain(cookie)));
            return rewrite_page(response, &site.origin(), origin).await;
        }
    }
    Ok(response)
}

/// Absolute links and form actions would lead the browser round the gateway.
async fn rewrite_page(response: Response<Body>, from: &str, to: &str) -> Result<Response<Body>, String> {
    let is_packed = text(response.headers(), "content-encoding").eq_ignore_ascii_case("gzip");
    let is_page = text(response.headers(), "content-type").to_ascii_lowercase().starts_with("text/html")
        && (is_packed || !response.headers().contains_key(header::CONTENT_ENCODING))
        && response.status() != StatusCode::PARTIAL_CONTENT;
    if !is_page {
        return Ok(response);
    }
    let (mut head, body) = response.into_parts();
    let page = axum::body::to_bytes(body, LARGEST_REWRITTEN_PAGE_BYTES).await;
    let sent = page.map_err(|error| format!("the page could not be read: {error}"))?;
    let mut page = Vec::new();
    let reader: Box<dyn Read> = if is_packed { Box::new(MultiGzDecoder::new(&*sent)) } else { Box::new(&*sent) };
    let length = reader.take(LARGEST_REWRITTEN_PAGE_BYTES as u64 + 1).read_to_end(&mut page);
    let is_whole = length.is_ok_and(|length| length <= LARGEST_REWRITTEN_PAGE_BYTES);
    let mut rewritten = Vec::with_capacity(page.len());
    for chunk in page.utf8_chunks() {
        rewritten.extend(replace_origin(chunk.valid(), from, to).bytes().chain(chunk.invalid().iter().copied()));
    }
    if !is_whole || rewritten == page {
        return Ok(Response::from_parts(head, Body::from(sent)));
    }
    head.headers.remove(header::CONTENT_ENCODING);
    head.headers.insert(header::CONTENT_LENGTH, rewritten.len().into());
    Ok(Response::from_parts(head, Body::from(rewritten)))
}

fn change(headers: &mut HeaderMap, name: HeaderName, change: impl Fn(&str) -> Option<String>) {
    let header::Entry::Occupied(mut values) = headers.entry(name) else { return };
    for value in values.iter_mut() {
        let changed = str::from_utf8(value.as_bytes()).ok().and_then(&change);
        if let Some(changed) = changed.and_then(|text| HeaderValue::try_from(text).ok()) {
            *value = changed;
        }
    }
}

fn as_localhost(endpoint: &Endpoint) -> String {
    format!("http://localhost:{}", endpoint.site_port)
}

fn is_inner_address(url: &Url, site_port: u16) -> bool {
    let is_local = match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.is_loopback() || address.is_unspecified(),
        None => false,
    };
    is_local && url.scheme() == "http" && url.port() == Some(site_port)
}

/// Leaves longer names and other ports alone.
fn replace_origin(text: &str, from: &str, to: &str) -> String {
    let mut pieces = text.split(from);
    let mut replaced = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let goes_on = piece.starts_with(|next: char| next.is_alphanumeric() || matches!(next, '.' | '-' | ':' | '@'));
        replaced.extend([if goes_on { from } else { to }, piece]);
    }
    replaced
}

/// `Secure` stays: browsers accept it from loopback, and `SameSite=None` needs it.
fn without_domain(cookie: &str) -> String {
    let is_domain = |part: &str| part.split('=').next().is_some_and(|name| name.trim().eq_ignore_ascii_case("domain"));
    let kept = cookie.split(';').enumerate().filter(|(index, part)| *index == 0 || !is_domain(part));
    kept.map(|(_, part)| part).collect::<Vec<_>>().join(";")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_compressed_page_is_rewritten_too() {
        let mut packed = Vec::new();
        flate2::read::GzEncoder::new(&b"<a href=http://a:1/b>"[..], Default::default())
            .read_to_end(&mut packed)
            .unwrap();
        let page = Response::builder().header("content-type", "text/html").header("content-encoding", "gzip");
        let page = rewrite_page(page.body(packed.into()).unwrap(), "http://a:1", "http://c:22").await.unwrap();
        assert!(!page.headers().contains_key("content-encoding"));
        assert_eq!(axum::body::to_bytes(page.into_body(), 99).await.unwrap(), "<a href=http://c:22/b>");
    }
}

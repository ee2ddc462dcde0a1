//! The expiring signature that admits a browser to a preview.
//!
//! It arrives once in the URL and is kept in a cookie, so that the site's own links work. The site sees neither.

use std::net::IpAddr;
use std::time::{Duration, SystemTime};

use axum::body::Body;
use axum::response::{Html, IntoResponse};
use hmac::{Hmac, KeyInit, Mac};
use http::{HeaderValue, Request, Response, StatusCode, header};
use sha2::Sha256;

const NAME: &str = "sitemend_preview";

pub(super) struct Pass {
    /// Made for one gateway, so its signature opens no other.
    key: [u8; 32],
    /// Cookies ignore ports, so each preview's has a name of its own.
    cookie: String,
    pub holder: Holder,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Holder {
    Person,
    /// It runs journeys, so its exchanges are recorded, and our own requests beside them need no pass.
    RemoteBrowser,
}

impl Pass {
    pub fn new(port: u16, holder: Holder) -> Self {
        let mut key = [0; 32];
        getrandom::fill(&mut key).expect("the system has a source of randomness");
        Self { key, cookie: format!("{NAME}_{port}"), holder }
    }

    pub fn query(&self, life: Duration) -> String {
        let expiry = (now() + life).as_secs_f64().ceil().to_string();
        format!("{NAME}={expiry}.{}", hex::encode(self.mac(&expiry).finalize().into_bytes()))
    }

    /// The gateway's own answer, unless the request may go on to the site.
    pub fn check<B>(&self, request: &mut Request<B>, peer: IpAddr) -> Option<Response<Body>> {
        let signed = request.uri().query().and_then(|query| query.strip_prefix(NAME)?.strip_prefix('='));
        if let Some(signed) = signed {
            if !self.admits(signed) {
                return Some(refusal());
            }
            let cookie = format!("{}={signed}; Path=/; HttpOnly; SameSite=Lax", self.cookie);
            let headers =
                [(header::SET_COOKIE, cookie.as_str()), (header::LOCATION, "/"), (header::CACHE_CONTROL, "no-store")];
            // A journey must begin on a page that the site did not serve.
            return Some(match self.holder {
                Holder::Person => (StatusCode::SEE_OTHER, headers).into_response(),
                Holder::RemoteBrowser => (headers, Html("<link rel=icon href=data:,>")).into_response(),
            });
        }
        let sent = request
            .headers()
            .get_all(header::COOKIE)
            .iter()
            .flat_map(|value| value.as_bytes().split(|byte| *byte == b';'));
        let (passes, others): (Vec<&[u8]>, _) =
            sent.map(<[u8]>::trim_ascii).partition(|cookie| cookie.starts_with(NAME.as_bytes()));
        let mut own = passes
            .iter()
            .filter_map(|cookie| str::from_utf8(cookie).ok()?.strip_prefix(&self.cookie)?.strip_prefix('='));
        let is_ours = self.holder == Holder::RemoteBrowser && peer.is_loopback();
        if !is_ours && !own.any(|signed| self.admits(signed)) {
            return Some(refusal());
        }
        match HeaderValue::from_bytes(&others.join(&b"; "[..])) {
            Ok(cookies) if !cookies.is_empty() => request.headers_mut().insert(header::COOKIE, cookies),
            _ => request.headers_mut().remove(header::COOKIE),
        };
        None
    }

    fn admits(&self, signed: &str) -> bool {
        let Some((expiry, signature)) = signed.split_once('.') else { return false };
        hex::decode(signature).is_ok_and(|signature| self.mac(expiry).verify_slice(&signature).is_ok())
            && expiry.parse().is_ok_and(|expiry| now() < Duration::from_secs(expiry))
    }

    fn mac(&self, expiry: &str) -> Hmac<Sha256> {
        Hmac::new_from_slice(&self.key).expect("a key may have any length").chain_update(expiry)
    }
}

fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

fn refusal() -> Response<Body> {
    let message = "sitemend: this preview's link is missing, wrong or has expired. Open it again from the cockpit.\n";
    (StatusCode::FORBIDDEN, message).into_response()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signature_admits_only_to_its_own_gateway_and_until_it_expires() {
        let pass = Pass::new(1, Holder::Person);
        let signed =
            |expiry: u64| format!("{expiry}.{}", hex::encode(pass.mac(&expiry.to_string()).finalize().into_bytes()));
        let (past, future) = (now().as_secs() - 1, now().as_secs() + 3600);
        assert!(pass.admits(&signed(future)));
        assert!(!pass.admits(&signed(past)));
        assert!(!pass.admits(&signed(past).replace(&past.to_string(), &future.to_string())));
        assert!(!Pass::new(1, Holder::Person).admits(&signed(future)));
    }

    #[test]
    fn a_remote_browser_is_refused_with_a_missing_altered_or_expired_pass() {
        let pass = Pass::new(1, Holder::RemoteBrowser);
        let status = |signed: &str| {
            let request = Request::builder().header(header::COOKIE, format!("{}={signed}", pass.cookie)).body(());
            pass.check(&mut request.unwrap(), [192, 0, 2, 1].into()).map(|refusal| refusal.status())
        };
        let signed = |expiry: &str| format!("{expiry}.{}", hex::encode(pass.mac(expiry).finalize().into_bytes()));
        let valid = signed(&(now().as_secs() + 3600).to_string());
        assert_eq!(status(&valid), None);
        for wrong in [String::new(), format!("9{valid}"), signed("1")] {
            assert_eq!(status(&wrong), Some(StatusCode::FORBIDDEN), "{wrong}");
        }
    }
}

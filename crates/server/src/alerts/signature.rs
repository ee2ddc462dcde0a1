//! The credentials that may send an alert, and do nothing else.

use axum::http::HeaderMap;
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use sitemend_core::input::InputError;

use crate::guard;

const GITHUB_HEADER: &str = "x-hub-signature-256";
const SENTRY_HEADER: &str = "sentry-hook-signature";
const SHORTEST_SECRET: usize = 16;

pub struct Secrets {
    /// The user's own choice: a bearer token, and the key of GitHub's signatures.
    webhook: Option<String>,
    /// Sentry makes its own.
    sentry: Option<String>,
}

impl Secrets {
    pub fn from_variables(variable: &dyn Fn(&str) -> Option<String>) -> Result<Self, InputError> {
        let read = |name: &str| match variable(name).map(|secret| secret.trim().to_owned()) {
            Some(secret) if secret.len() < SHORTEST_SECRET => Err(InputError::new(format!(
                "{name} is shorter than {SHORTEST_SECRET} characters, so it could be guessed"
            ))),
            secret => Ok(secret),
        };
        Ok(Self { webhook: read("SITEMEND_WEBHOOK_SECRET")?, sentry: read("SITEMEND_SENTRY_SECRET")? })
    }

    pub fn values(&self) -> impl Iterator<Item = String> {
        self.webhook.iter().chain(&self.sentry).cloned()
    }

    pub(super) fn is_bearer(&self, headers: &HeaderMap) -> bool {
        self.webhook.as_ref().is_some_and(|secret| guard::bears(headers, secret))
    }

    pub(super) fn may_have_signed(&self, headers: &HeaderMap) -> bool {
        self.signatures(headers).next().is_some()
    }

    pub(super) fn signed(&self, headers: &HeaderMap, body: &[u8]) -> bool {
        self.signatures(headers).any(|(secret, signature)| {
            let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).expect("HMAC takes any key");
            hex::decode(signature).is_ok_and(|signature| mac.chain_update(body).verify_slice(&signature).is_ok())
        })
    }

    /// Each offered signature, in hex, with the secret that should have made it.
    fn signatures<'a>(&'a self, headers: &'a HeaderMap) -> impl Iterator<Item = (&'a String, &'a str)> {
        let github = header(headers, GITHUB_HEADER).and_then(|value| value.strip_prefix("sha256="));
        self.webhook.iter().zip(github).chain(self.sentry.iter().zip(header(headers, SENTRY_HEADER)))
    }
}

pub(super) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn accepts(variable: &str, secret: &str, (header, signature): (&'static str, &str), body: &str) -> bool {
        let secrets = Secrets::from_variables(&|name| (name == variable).then(|| secret.to_owned())).unwrap();
        let headers = HeaderMap::from_iter([(header.parse().unwrap(), signature.parse().unwrap())]);
        secrets.signed(&headers, body.as_bytes())
    }

    /// From GitHub's "Validating webhook deliveries".
    #[test]
    fn githubs_published_vector_is_accepted() {
        let digest = "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
        let accepts = |signature: &str, body| {
            accepts("SITEMEND_WEBHOOK_SECRET", "It's a Secret to Everybody", (GITHUB_HEADER, signature), body)
        };
        assert!(accepts(&format!("sha256={digest}"), "Hello, World!"));
        assert!(!accepts(&format!("sha256={digest}"), "Hello, World!\n"));
        assert!(!accepts(digest, "Hello, World!") && !accepts(&format!("sha256={digest:.32}"), "Hello, World!"));
    }

    /// Sentry signs the raw body with plain HMAC-SHA256 in hex. Its key looks like hex, and is used as text. The digest
    /// is from Python's `hmac`, called as Sentry's `build_signature` calls it.
    #[test]
    fn sentrys_signature_is_a_bare_hmac() {
        let body = r#"{"action":"created","data":{"issue":{"title":"Grüße"}}}"#;
        let digest = "fcc52071356a866b991446667ac4be4eaf46b3e0cf60387d41da9e80c36689c8";
        let accepts = |variable, body| accepts(variable, &"0123456789abcdef".repeat(4), (SENTRY_HEADER, digest), body);
        assert!(accepts("SITEMEND_SENTRY_SECRET", body));
        assert!(!accepts("SITEMEND_SENTRY_SECRET", "{}") && !accepts("SITEMEND_WEBHOOK_SECRET", body));
    }
}

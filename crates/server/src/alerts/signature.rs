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

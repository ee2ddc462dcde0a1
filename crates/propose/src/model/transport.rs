//! One JSON request to a model's server, tried again when the failure may pass.

use std::error::Error;
use std::time::Duration;

use serde_json::Value;
use sitemend_core::address::is_loopback;
use sitemend_core::input::InputError;
use url::Url;

use super::provider::Provider;
use super::refusal::Failure;

const RETRIES: u32 = 2;
const FIRST_WAIT: Duration = Duration::from_millis(500);
/// A server that asks for a longer wait is treated as down.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const LARGEST_REPLY_BYTES: usize = 8 * 1024 * 1024;

pub struct Transport {
    client: reqwest::Client,
    timeout: Duration,
}

impl Transport {
    pub fn new(provider: &dyn Provider, timeout: Duration) -> Result<Self, InputError> {
        // A redirect would carry the key to a host that the user never named.
        let mut builder = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .user_agent(concat!("sitemend/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(timeout);
        if provider.endpoints().iter().all(is_loopback) {
            builder = builder.no_proxy();
        }
        let client =
            builder.build().map_err(|error| InputError::new(format!("cannot set up HTTP: {}", cause(&error))))?;
        Ok(Self { client, timeout })
    }

    pub async fn post(&self, provider: &dyn Provider, body: &Value) -> Result<Value, Failure> {
        let body = body.to_string();
        let is_missing =
            |result: &Result<Value, Failure>| matches!(result, Err(failure) if failure.status == Some(404));
        let mut result = self.with_retries(provider, &provider.endpoints()[0], &body).await;
        for url in &provider.endpoints()[1..] {
            if is_missing(&result) {
                // Of two 404s the first says more: it may be about the model's name.
                result =
                    Some(self.with_retries(provider, url, &body).await).filter(|r| !is_missing(r)).unwrap_or(result);
            }
        }
        result
    }

    async fn with_retries(&self, provider: &dyn Provider, url: &Url, body: &str) -> Result<Value, Failure> {
        for retry in 0..RETRIES {
            match self.once(provider, url, body).await {
                Err(failure) if failure.is_transient && failure.wait.is_none_or(|wait| wait <= LONGEST_WAIT) => {
                    let backoff = (FIRST_WAIT * 2u32.pow(retry)).mul_f64(1.0 - fastrand::f64() / 4.0);
                    tokio::time::sleep(failure.wait.unwrap_or(backoff)).await;
                }
                result => return result,
            }
        }
        self.once(provider, url, body).await
    }

    async fn once(&self, provider: &dyn Provider, url: &Url, body: &str) -> Result<Value, Failure> {
        let headers = provider.headers(url, body.as_bytes()).map_err(Failure::new)?;
        let request = self.client.post(url.clone()).headers(headers).header("content-type", "application/json");
        let mut response = request.body(body.to_owned()).send().await.map_err(|error| self.broken(&error))?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| self.broken(&error))? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > LARGEST_REPLY_BYTES {
                return Err(Failure::new(format!("answered with more than {} MB", LARGEST_REPLY_BYTES >> 20)));
            }
        }
        let text = String::from_utf8_lossy(&bytes);
        let json = serde_json::from_str::<Value>(&text);
        // Responses, and some gateways, report a failure with 200.
        if !response.status().is_success() || json.as_ref().is_ok_and(|json| json["error"]["message"].is_string()) {
            return Err(Failure::refused(response.status().as_u16(), response.headers(), &text));
        }
        json.map_err(|_| Failure::new(format!("answered with something other than JSON: {text}")))
    }

    fn broken(&self, error: &reqwest::Error) -> Failure {
        // A model that used up the whole time-out would do so again, and may bill for it.
        if error.is_timeout() && !error.is_connect() {
            return Failure::new(format!("did not answer within {:?}", self.timeout));
        }
        Failure { is_transient: true, ..Failure::new(format!("is unreachable: {}", cause(error))) }
    }
}

/// The innermost error: the outer ones only repeat the URL.
fn cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}

//! One JSON request to a model's server, tried again when the failure may pass.

use std::error::Error;
use std::time::{Duration, SystemTime};

use http::HeaderMap;
use serde_json::Value;
use sitemend_core::address::is_loopback;
use sitemend_core::input::InputError;
use url::Url;

use super::provider::Provider;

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

#[derive(Debug)]
pub struct Failure {
    /// Completes "the model at its address…".
    pub message: String,
    pub status: Option<u16>,
    /// Set when another form of the request might be accepted.
    pub complaint: Option<Complaint>,
    is_transient: bool,
    wait: Option<Duration>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Complaint {
    TooLong,
    CapField,
    Images,
    Tools,
    Schema,
    Other,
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
        if !response.status().is_success() {
            return Err(Failure::refused(response.status().as_u16(), response.headers(), &text));
        }
        serde_json::from_str(&text)
            .map_err(|_| Failure::new(format!("answered with something other than JSON: {text}")))
    }

    fn broken(&self, error: &reqwest::Error) -> Failure {
        // A model that used up the whole time-out would do so again, and may bill for it.
        if error.is_timeout() && !error.is_connect() {
            return Failure::new(format!("did not answer within {:?}", self.timeout));
        }
        Failure { is_transient: true, ..Failure::new(format!("is unreachable: {}", cause(error))) }
    }
}

impl Failure {
    pub fn new(message: String) -> Self {
        Self { message, status: None, complaint: None, is_transient: false, wait: None }
    }

    fn refused(status: u16, headers: &HeaderMap, body: &str) -> Self {
        let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let said = [&json["error"]["message"], &json["error"], &json["message"], &json["detail"]];
        let said = said.into_iter().find_map(Value::as_str).unwrap_or(body);
        let kind = header("x-amzn-errortype").and_then(|kind| kind.split(':').next());
        let kind = kind.map(|kind| format!(" {kind}")).unwrap_or_default();
        let complaint = complaint(status, &body.to_lowercase());
        let is_out_of_money = ["insufficient_quota", "enforced_spend_limit_reached"].iter().any(|c| body.contains(c));
        let is_transient = match header("x-should-retry") {
            Some(advice @ ("true" | "false")) => advice == "true",
            _ => matches!(status, 408 | 409 | 429 | 500..) && !is_out_of_money && complaint.is_none(),
        };
        let seconds = |text: &str, unit: f64| Duration::try_from_secs_f64(text.parse::<f64>().ok()? * unit).ok();
        let until = |text: &str| httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok();
        let wait = header("retry-after-ms")
            .and_then(|text| seconds(text, 0.001))
            .or_else(|| header("retry-after").and_then(|text| seconds(text, 1.0).or_else(|| until(text))));
        Self {
            message: format!("answered {status}{kind}: {said}"),
            status: Some(status),
            complaint,
            is_transient,
            wait,
        }
    }
}

/// Compatible servers share no error codes, so their words are all that there is to go by.
fn complaint(status: u16, body: &str) -> Option<Complaint> {
    let mentions = |words: &[&str]| words.iter().any(|word| body.contains(word));
    let names_cap = mentions(&["max_tokens", "max_completion_tokens", "maxtokens", "maximum tokens"]);
    let names_size = mentions(&["context length", "context size", "context window", "context_length", "too long"]);
    match status {
        413 => Some(Complaint::TooLong),
        400 | 422 if names_size || (names_cap && mentions(&["exceed", "too large", "less than", "at most", " > "])) => {
            Some(Complaint::TooLong)
        }
        400 | 422 if names_cap => Some(Complaint::CapField),
        400 | 404 | 415 | 422 | 500 | 501 if mentions(&["image", "multimodal", "support vision"]) => {
            Some(Complaint::Images)
        }
        400 | 404 | 422 | 500 | 501 if mentions(&["tool", "function call"]) => Some(Complaint::Tools),
        400 | 422 | 500 | 501
            if mentions(&["response_format", "schema", "grammar", "output_config", "outputconfig"]) =>
        {
            Some(Complaint::Schema)
        }
        400 | 422 => Some(Complaint::Other),
        _ => None,
    }
}

/// The innermost error: the outer ones only repeat the URL.
fn cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}

//! HTTP to the services that the user named: GitHub and a Slack-compatible webhook.

use std::error::Error;
use std::time::{Duration, SystemTime};

use reqwest::{Client, RequestBuilder, Response};
use sitemend_core::address::is_loopback;
use sitemend_core::input::InputError;
use url::Url;

const TRIES: u32 = 3;
const FIRST_WAIT: Duration = Duration::from_millis(500);
/// A service that asks for a longer wait is treated as down.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const TIMEOUT: Duration = Duration::from_secs(30);
const LARGEST_REPLY_BYTES: usize = 32 * 1024 * 1024;

pub(crate) struct Answer {
    pub status: u16,
    pub body: String,
}

/// An address that a secret is sent to. `name` is its variable; the value is never quoted, as it may be the secret.
pub(crate) fn address(name: &str, typed: &str) -> Result<Url, InputError> {
    match Url::parse(typed.trim()) {
        Ok(url) if url.scheme() == "https" || (url.scheme() == "http" && is_loopback(&url)) => Ok(url),
        _ => Err(InputError::new(format!("{name} is not an https:// address")).help("http:// is for loopback only")),
    }
}

pub(crate) fn client(url: &Url) -> Result<Client, InputError> {
    // A redirect would carry the secret to a host that the user never named.
    let builder = Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .user_agent(concat!("sitemend/", env!("CARGO_PKG_VERSION")))
        .timeout(TIMEOUT);
    let builder = if is_loopback(url) { builder.no_proxy() } else { builder };
    builder.build().map_err(|error| InputError::new(format!("cannot set up HTTP: {}", cause(error))))
}

/// Waits out rate limits. After an outage, which may have swallowed only the answer, it sends again if `may_repeat`.
pub(crate) async fn send(request: impl Fn() -> RequestBuilder, may_repeat: bool) -> Result<Answer, String> {
    let mut tries = 1;
    loop {
        let sent = request().send().await;
        let backoff = FIRST_WAIT * tries;
        let wait = match &sent {
            Ok(response) if response.status().is_server_error() => may_repeat.then_some(backoff),
            Ok(response) => rate_limit(response),
            Err(error) => (may_repeat || error.is_connect()).then_some(backoff),
        };
        match wait.filter(|wait| tries < TRIES && *wait <= LONGEST_WAIT) {
            Some(wait) => tokio::time::sleep(wait).await,
            None => return read(sent.map_err(cause)?).await,
        }
        tries += 1;
    }
}

fn rate_limit(response: &Response) -> Option<Duration> {
    let number = |name: &str| response.headers().get(name)?.to_str().ok()?.parse::<u64>().ok();
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let reset = number("x-ratelimit-reset").filter(|_| number("x-ratelimit-remaining") == Some(0));
    let asked = number("retry-after").or(reset.map(|at| at.saturating_sub(now))).map(Duration::from_secs);
    match response.status().as_u16() {
        403 => asked,
        429 => asked.or(Some(LONGEST_WAIT)),
        _ => None,
    }
}

async fn read(mut response: Response) -> Result<Answer, String> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(cause)? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > LARGEST_REPLY_BYTES {
            return Err(format!("its answer is over {} MB", LARGEST_REPLY_BYTES >> 20));
        }
    }
    Ok(Answer { status: response.status().as_u16(), body: String::from_utf8_lossy(&bytes).into_owned() })
}

/// The innermost error, without the URL: a webhook's is its secret.
fn cause(error: reqwest::Error) -> String {
    let error: &dyn Error = &error.without_url();
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}

//! HTTP as the gateway saw it, outside the page's reach.

use std::sync::Arc;

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The most that is kept of one body.
pub const RECORDED_BODY_BYTES: usize = 1024 * 1024;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Exchange {
    pub method: String,
    /// With its query.
    pub path: String,
    /// What the browser wanted it for (`Sec-Fetch-Dest`): `document`, `script`, `image`, `empty` for a fetch…
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub destination: String,
    /// Decoded from the query and from a form, multipart or JSON body. A file's value is its name; nested JSON keys are
    /// joined with dots.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<(String, String)>,
    /// `None` while it is under way, or if the site never answered.
    pub status: Option<u16>,
    /// Where a redirect points.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<String>,
    /// Why there was no answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The gateway made this answer up for a challenge; the site never saw the request.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub injected: bool,
    /// The reply's last byte has passed, or the connection has ended.
    #[serde(skip)]
    pub finished: bool,
    /// Never stored, because headers hold cookies.
    #[serde(skip)]
    pub request: Arc<Message>,
    /// Its body is kept, decompressed, only for HTML, JSON and plain text.
    #[serde(skip)]
    pub response: Arc<Message>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Message {
    /// Names are lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    /// The body was longer than [`RECORDED_BODY_BYTES`].
    pub truncated: bool,
}

impl Message {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }
}

impl Exchange {
    pub fn path_only(&self) -> &str {
        self.path.split('?').next().unwrap_or_default()
    }

    /// A script, style, image or the like, as opposed to a page or a fetch.
    pub fn is_asset(&self) -> bool {
        !matches!(self.destination.as_str(), "" | "document" | "iframe" | "frame" | "empty")
    }

    pub fn has_failed(&self) -> bool {
        self.error.is_some() || self.status.is_some_and(|status| status >= 400)
    }
}

impl std::fmt::Display for Exchange {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {} → ", self.method, self.path)?;
        match (self.status, &self.error) {
            (Some(status), _) => write!(f, "{status}")?,
            (None, Some(error)) => f.write_str(error)?,
            (None, None) => f.write_str("no answer yet")?,
        }
        self.location.iter().try_for_each(|location| write!(f, " {location}"))
    }
}

/// The exchanges of one gateway in order of arrival: the gateway writes, the journey reads.
#[derive(Debug, Clone, Default)]
pub struct Traffic(Arc<Mutex<Vec<Exchange>>>);

impl Traffic {
    /// Returns the index for [`Traffic::update`].
    pub fn begin(&self, exchange: Exchange) -> usize {
        let mut exchanges = self.0.lock();
        exchanges.push(exchange);
        exchanges.len() - 1
    }

    pub fn update(&self, index: usize, change: impl FnOnce(&mut Exchange)) {
        if let Some(exchange) = self.0.lock().get_mut(index) {
            change(exchange);
        }
    }

    pub fn read<T>(&self, look: impl FnOnce(&[Exchange]) -> T) -> T {
        look(&self.0.lock())
    }

    /// Does nothing, and is false, while an exchange is still being recorded.
    pub fn clear(&self) -> bool {
        let mut exchanges = self.0.lock();
        if exchanges.iter().all(|exchange| exchange.finished) {
            exchanges.clear();
        }
        exchanges.is_empty()
    }
}

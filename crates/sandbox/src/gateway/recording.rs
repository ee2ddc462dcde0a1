//! Writes an exchange into the traffic as it happens, without holding the reply back.

use std::io::Read;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use axum::body::{Body, HttpBody};
use bytes::Bytes;
use flate2::read::{MultiGzDecoder, ZlibDecoder};
use http::{HeaderMap, Response, StatusCode};
use hyper::body::{Frame, SizeHint};
use sitemend_core::traffic::{Exchange, Message, RECORDED_BODY_BYTES, Traffic};

use super::proxy::text;

/// Marks its exchange as finished when dropped, so that no way out leaves one pending.
pub(super) struct Record {
    traffic: Traffic,
    index: usize,
}

impl Record {
    pub fn begin(traffic: &Traffic, exchange: Exchange) -> Self {
        Self { traffic: traffic.clone(), index: traffic.begin(exchange) }
    }

    pub fn update(&self, change: impl FnOnce(&mut Exchange)) {
        self.traffic.update(self.index, change);
    }

    /// For a reply that comes after the browser has gone.
    pub fn status_setter(&self) -> impl FnOnce(StatusCode) + use<> {
        let (traffic, index) = (self.traffic.clone(), self.index);
        move |status| traffic.update(index, |exchange| exchange.status = Some(status.as_u16()))
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        self.update(|exchange| exchange.finished = true);
    }
}

pub(super) fn header_list(headers: &HeaderMap) -> Vec<(String, String)> {
    headers
        .iter()
        .map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned()))
        .collect()
}

pub(super) fn record_response(record: Record, response: Response<Body>) -> Response<Body> {
    let message = Message { headers: header_list(response.headers()), ..Message::default() };
    let status = response.status();
    record.update(|exchange| {
        exchange.status = Some(status.as_u16());
        exchange.location = message.header("location").filter(|_| status.is_redirection()).map(str::to_owned);
        exchange.response = Arc::new(message.clone());
    });
    let kind = text(response.headers(), "content-type").to_ascii_lowercase();
    // A browser sniffs a reply with no type, and small servers often send none.
    let is_kept = kind.is_empty() || ["html", "json", "text/plain"].iter().any(|readable| kind.contains(readable));
    response.map(|body| Body::new(Tee { body, record: Some(record), kept: is_kept.then_some(message) }))
}

struct Tee {
    body: Body,
    record: Option<Record>,
    kept: Option<Message>,
}

impl Tee {
    fn finish(&mut self) {
        if let (Some(record), Some(message)) = (self.record.take(), self.kept.take()) {
            let message = Arc::new(decompressed(message));
            record.update(|exchange| exchange.response = message);
        }
    }
}

impl Drop for Tee {
    fn drop(&mut self) {
        self.finish();
    }
}

impl HttpBody for Tee {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        let frame = ready!(Pin::new(&mut self.body).poll_frame(context));
        match &frame {
            Some(Ok(frame)) => {
                if let (Some(data), Some(kept)) = (frame.data_ref(), &mut self.kept) {
                    let room = RECORDED_BODY_BYTES - kept.body.len();
                    kept.body.extend_from_slice(&data[..data.len().min(room)]);
                    kept.truncated |= data.len() > room;
                }
            }
            Some(Err(_)) => {
                let error = "the site broke off its reply".to_owned();
                self.record.iter().for_each(|record| record.update(|exchange| exchange.error = Some(error.clone())));
            }
            None => {}
        }
        // Before the last bytes go out, so that whoever has seen the whole reply finds it recorded.
        if !matches!(frame, Some(Ok(_))) || self.body.is_end_stream() {
            self.finish();
        }
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

fn decompressed(mut message: Message) -> Message {
    let packed = std::mem::take(&mut message.body);
    let decoder: Box<dyn Read> = match message.header("content-encoding").map(str::to_ascii_lowercase).as_deref() {
        None | Some("identity") => Box::new(packed.as_slice()),
        Some("gzip" | "x-gzip") => Box::new(MultiGzDecoder::new(packed.as_slice())),
        Some("deflate") => Box::new(ZlibDecoder::new(packed.as_slice())),
        Some(_) => return message,
    };
    // A body that was cut short still yields its beginning.
    decoder.take(RECORDED_BODY_BYTES as u64 + 1).read_to_end(&mut message.body).ok();
    message.truncated |= message.body.len() > RECORDED_BODY_BYTES;
    message.body.truncate(RECORDED_BODY_BYTES);
    message
}

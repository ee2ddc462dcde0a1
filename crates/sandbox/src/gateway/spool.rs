//! A request's whole body, held so that its fields are known before the site sees it. A long one waits on disk.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use axum::body::Body;
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use sitemend_core::traffic::RECORDED_BODY_BYTES;

const LARGEST_GIB: u64 = 2;
const PIECE_BYTES: u64 = 256 * 1024;

pub(super) struct Spool {
    start: Bytes,
    rest: Option<Arc<File>>,
    length: u64,
}

impl Spool {
    pub async fn read(mut body: Incoming) -> Result<Self, String> {
        let (mut start, mut rest, mut length) = (Vec::new(), None, 0);
        while let Some(frame) = body.frame().await {
            let frame = frame.map_err(|_| "the browser broke off its request")?;
            let Some(data) = frame.data_ref() else { continue };
            length += data.len() as u64;
            if length > LARGEST_GIB << 30 {
                return Err(format!("the request is larger than {LARGEST_GIB} GiB"));
            }
            let (near, far) = data.split_at(data.len().min(RECORDED_BODY_BYTES - start.len()));
            start.extend_from_slice(near);
            if !far.is_empty() {
                append(&mut rest, far).map_err(|error| format!("the gateway could not hold the request: {error}"))?;
            }
        }
        Ok(Self { start: start.into(), rest: rest.map(Arc::new), length })
    }

    pub fn of(body: Vec<u8>) -> Self {
        Self { length: body.len() as u64, start: body.into(), rest: None }
    }

    /// As much as an exchange records.
    pub fn start(&self) -> &[u8] {
        &self.start
    }

    pub fn is_long(&self) -> bool {
        self.rest.is_some()
    }

    pub fn len(&self) -> u64 {
        self.length
    }

    pub fn body(&self) -> Body {
        let Some(file) = self.rest.clone() else { return Body::from(self.start.clone()) };
        let size = self.length - self.start.len() as u64;
        let pieces = stream::iter((0..size).step_by(PIECE_BYTES as usize)).then(move |offset| {
            let mut piece = vec![0; PIECE_BYTES.min(size - offset) as usize];
            let read = file.read_exact_at(&mut piece, offset);
            async move {
                // The multipart parser buffers for as long as a stream is ready.
                tokio::task::yield_now().await;
                read.map(|()| Bytes::from(piece))
            }
        });
        Body::from_stream(stream::iter([Ok(self.start.clone())]).chain(pieces))
    }
}

fn append(file: &mut Option<File>, bytes: &[u8]) -> io::Result<()> {
    match file {
        Some(file) => file.write_all(bytes),
        None => file.insert(tempfile::tempfile()?).write_all(bytes),
    }
}

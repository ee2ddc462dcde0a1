//! Serves a folder of a snapshot as a static host would. It reads the manifest, never the disk's paths.

use axum::body::Body;
use axum::response::IntoResponse;
use http::request::Parts;
use http::{Method, Response, StatusCode, header};
use percent_encoding::percent_decode_str;
use sitemend_core::manifest::Entry;
use tokio_util::io::ReaderStream;

use crate::snapshot::{Snapshot, resolve};
use crate::store::SMALL_FILE_BYTES;

#[derive(Clone)]
pub(crate) struct StaticHost {
    snapshot: Snapshot,
    root: String,
}

impl StaticHost {
    /// `None` if there is no such folder.
    pub fn new(snapshot: &Snapshot, folder: &str) -> Option<Self> {
        let root = resolve(snapshot.manifest(), folder).filter(|root| snapshot.has_folder(root))?;
        Some(Self { snapshot: snapshot.clone(), root })
    }

    pub(super) fn answer(&self, request: &Parts) -> Result<Response<Body>, String> {
        if !matches!(request.method, Method::GET | Method::HEAD) {
            let allowed = [(header::ALLOW, "GET, HEAD")];
            return Ok((StatusCode::METHOD_NOT_ALLOWED, allowed, "405 Method Not Allowed").into_response());
        }
        let path = percent_decode_str(request.uri.path()).decode_utf8_lossy();
        let is_folder = path.ends_with('/');
        let names = if is_folder {
            vec![format!("{path}index.html"), format!("{path}index.htm")]
        } else {
            vec![path.to_string()]
        };
        if let Some(found) = names.iter().find_map(|name| self.file(StatusCode::OK, name)) {
            return found;
        }
        if !is_folder && self.locate(&path).is_some_and(|path| self.snapshot.has_folder(&path)) {
            // One slash only: `//name/` would be read as a host.
            let query = request.uri.query().map(|query| format!("?{query}")).unwrap_or_default();
            let location = format!("/{}/{query}", request.uri.path().trim_start_matches('/'));
            return Ok((StatusCode::MOVED_PERMANENTLY, [(header::LOCATION, location)]).into_response());
        }
        let plain = || Ok((StatusCode::NOT_FOUND, "404 Not Found").into_response());
        self.file(StatusCode::NOT_FOUND, "404.html").unwrap_or_else(plain)
    }

    /// Links may lead anywhere in the snapshot; the request's own path stays below the root.
    fn locate(&self, path: &str) -> Option<String> {
        let climbs = path.split('/').any(|part| part == "..");
        resolve(self.snapshot.manifest(), &format!("{}/{path}", self.root)).filter(|_| !climbs)
    }

    fn file(&self, status: StatusCode, path: &str) -> Option<Result<Response<Body>, String>> {
        let Entry::File { hash, size, .. } = self.snapshot.manifest().0.get(&self.locate(path)?)? else { return None };
        let store = self.snapshot.store();
        let body = if *size < SMALL_FILE_BYTES {
            store.get(hash).map(Body::from)
        } else {
            store.file(hash).map(|file| Body::from_stream(ReaderStream::new(tokio::fs::File::from_std(file))))
        };
        let kind = mime_guess::from_path(path).first_or_octet_stream();
        let kind = if kind.type_() == "text" { format!("{kind}; charset=utf-8") } else { kind.to_string() };
        let mut response = match body {
            Ok(body) => (status, [(header::CONTENT_TYPE, kind)], body).into_response(),
            Err(error) => return Some(Err(error.to_string())),
        };
        if *size >= SMALL_FILE_BYTES {
            response.headers_mut().insert(header::CONTENT_LENGTH, (*size).into());
        }
        Some(Ok(response))
    }
}

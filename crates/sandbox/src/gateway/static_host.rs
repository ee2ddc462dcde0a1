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
pub struct StaticHost {
    snapshot: Snapshot,
    root: String,
}

pub enum Served {
    File(ServedFile),
    Moved(String),
    Missing,
}

pub struct ServedFile {
    hash: String,
    pub size: u64,
    /// Its content type.
    pub kind: String,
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
        match self.look_up(request.uri.path(), request.uri.query()) {
            Served::File(file) => self.file(StatusCode::OK, &file),
            Served::Moved(location) => {
                Ok((StatusCode::MOVED_PERMANENTLY, [(header::LOCATION, location)]).into_response())
            }
            Served::Missing => match self.file_at("404.html") {
                Some(file) => self.file(StatusCode::NOT_FOUND, &file),
                None => Ok((StatusCode::NOT_FOUND, "404 Not Found").into_response()),
            },
        }
    }

    /// What a GET of `encoded` is answered with. A scan asks this directly, and spares itself the round trip.
    pub fn look_up(&self, encoded: &str, query: Option<&str>) -> Served {
        let path = percent_decode_str(encoded).decode_utf8_lossy();
        let is_folder = path.ends_with('/');
        let names = if is_folder {
            vec![format!("{path}index.html"), format!("{path}index.htm")]
        } else {
            vec![path.to_string()]
        };
        if let Some(file) = names.iter().find_map(|name| self.file_at(name)) {
            return Served::File(file);
        }
        if !is_folder && self.locate(&path).is_some_and(|path| self.snapshot.has_folder(&path)) {
            // One slash only: `//name/` would be read as a host.
            let query = query.map(|query| format!("?{query}")).unwrap_or_default();
            return Served::Moved(format!("/{}/{query}", encoded.trim_start_matches('/')));
        }
        Served::Missing
    }

    pub fn read(&self, file: &ServedFile) -> std::io::Result<Vec<u8>> {
        self.snapshot.store().get(&file.hash)
    }

    /// The path of every file that it serves, not percent-encoded.
    pub fn paths(&self) -> impl Iterator<Item = String> {
        let folder = if self.root.is_empty() { String::new() } else { format!("{}/", self.root) };
        self.snapshot.manifest().0.keys().filter_map(move |path| Some(format!("/{}", path.strip_prefix(&folder)?)))
    }

    /// Links may lead anywhere in the snapshot; the request's own path stays below the root.
    fn locate(&self, path: &str) -> Option<String> {
        let climbs = path.split('/').any(|part| part == "..");
        resolve(self.snapshot.manifest(), &format!("{}/{path}", self.root)).filter(|_| !climbs)
    }

    fn file_at(&self, path: &str) -> Option<ServedFile> {
        let Entry::File { hash, size, .. } = self.snapshot.manifest().0.get(&self.locate(path)?)? else { return None };
        let kind = mime_guess::from_path(path).first_or_octet_stream();
        let kind = if kind.type_() == "text" { format!("{kind}; charset=utf-8") } else { kind.to_string() };
        Some(ServedFile { hash: hash.clone(), size: *size, kind })
    }

    fn file(&self, status: StatusCode, file: &ServedFile) -> Result<Response<Body>, String> {
        let body = if file.size < SMALL_FILE_BYTES {
            self.read(file).map(Body::from)
        } else {
            let opened = self.snapshot.store().file(&file.hash);
            opened.map(|file| Body::from_stream(ReaderStream::new(tokio::fs::File::from_std(file))))
        };
        let body = body.map_err(|error| error.to_string())?;
        let mut response = (status, [(header::CONTENT_TYPE, file.kind.clone())], body).into_response();
        if file.size >= SMALL_FILE_BYTES {
            response.headers_mut().insert(header::CONTENT_LENGTH, file.size.into());
        }
        Ok(response)
    }
}

//! Serves a folder of a snapshot as a static host would. It reads the manifest, never the disk's paths.

use std::io::Read;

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
        let kind = mime_guess::from_path(path).first_or_octet_stream().to_string();
        Some(ServedFile { hash: hash.clone(), size: *size, kind })
    }

    fn file(&self, status: StatusCode, file: &ServedFile) -> Result<Response<Body>, String> {
        let (body, is_utf8) = if file.size < SMALL_FILE_BYTES {
            let bytes = self.read(file).map_err(|error| error.to_string())?;
            let is_utf8 = str::from_utf8(&bytes).is_ok_and(|text| !declares_its_charset(text));
            (Body::from(bytes), is_utf8)
        } else {
            let open = || self.snapshot.store().file(&file.hash).map_err(|error| error.to_string());
            let mut start = Vec::new();
            open()?.take(SMALL_FILE_BYTES).read_to_end(&mut start).map_err(|error| error.to_string())?;
            let is_cut_at_most = str::from_utf8(&start).err().is_none_or(|error| error.error_len().is_none());
            let is_utf8 = is_cut_at_most && !declares_its_charset(&String::from_utf8_lossy(&start));
            (Body::from_stream(ReaderStream::new(tokio::fs::File::from_std(open()?))), is_utf8)
        };
        // A charset in the header overrules the file's own word, and that of the page which loads it.
        let charset = if is_utf8 && file.kind.starts_with("text/") { "; charset=utf-8" } else { "" };
        let mut response = (status, [(header::CONTENT_TYPE, format!("{}{charset}", file.kind))], body).into_response();
        if file.size >= SMALL_FILE_BYTES {
            response.headers_mut().insert(header::CONTENT_LENGTH, file.size.into());
        }
        Ok(response)
    }
}

fn declares_its_charset(text: &str) -> bool {
    let tags = text.split('<').skip(1).map(|tag| tag.split('>').next().unwrap_or_default());
    let mut metas = tags.filter(|tag| tag.get(..4).is_some_and(|name| name.eq_ignore_ascii_case("meta")));
    text.starts_with("@charset")
        || (text.trim_start().starts_with('<') && metas.any(|tag| tag.to_lowercase().contains("charset")))
}

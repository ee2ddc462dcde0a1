//! Serves a folder of a snapshot as a static host would. It reads the manifest, never the disk's paths.

use std::io::Read;
use std::sync::Arc;

use axum::body::Body;
use axum::response::IntoResponse;
use http::request::Parts;
use http::{Method, Response, StatusCode, header};
use percent_encoding::percent_decode_str;
use sitemend_core::manifest::Entry;
use sitemend_core::pattern;
use sitemend_core::settings::{Host, Hosting};
use tokio_util::io::ReaderStream;

use super::host_rules::HostRules;
use super::proxy::text;
use crate::error::SandboxError;
use crate::snapshot::{Snapshot, resolve};
use crate::store::SMALL_FILE_BYTES;

#[derive(Clone)]
pub struct StaticHost {
    snapshot: Snapshot,
    root: String,
    hosting: Hosting,
    rules: Arc<HostRules>,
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
        Some(Self { snapshot: snapshot.clone(), root, hosting: Hosting::default(), rules: Arc::default() })
    }

    /// `sources` is the site before any build, which holds the host's own settings.
    pub(crate) fn hosted(self, hosting: &Hosting, sources: &Snapshot) -> Result<Self, SandboxError> {
        let refuse = |reason| SandboxError::DidNotStart { reason, log: String::new() };
        if let Some(missing) = hosting.fallback.as_ref().filter(|page| self.file_at(page).is_none()) {
            return Err(refuse(format!("`fallback` names {missing:?}, which is not in the served folder")));
        }
        let published = |path: &str| self.read(&self.file_at(path)?).ok();
        let rules = HostRules::read(hosting.host, published, |path| sources.read(path).ok()).map_err(refuse)?;
        Ok(Self { hosting: hosting.clone(), rules: Arc::new(rules), ..self })
    }

    /// Its addresses are its files, so [`Self::look_up`] tells all.
    pub fn is_plain(&self) -> bool {
        self.hosting == Hosting::default()
    }

    pub(super) fn answer(&self, request: &Parts) -> Result<Response<Body>, String> {
        let (base, query) = (&self.hosting.base_path, request.uri.query());
        let moved = |status: u16, to: String| {
            let status = StatusCode::from_u16(status).unwrap_or(StatusCode::MOVED_PERMANENTLY);
            Ok((status, [(header::LOCATION, to)]).into_response())
        };
        let path = match request.uri.path().strip_prefix(base) {
            Some(path) if path.starts_with('/') => path,
            _ if ["/", base].contains(&request.uri.path()) => return moved(302, format!("{base}/")),
            _ => return Ok((StatusCode::NOT_FOUND, "404 Not Found").into_response()),
        };
        let served = self.look_up(path, query);
        let rule = self.rules.apply(path, query.unwrap_or_default(), !matches!(served, Served::Missing));
        let (status, served) = match (rule, self.usual_spelling(path)) {
            (_, Some(usual)) => return moved(308, format!("{base}{usual}{}", with_mark(query))),
            (Some((status @ 300..=399, to)), _) => return moved(status, to),
            // The host would fetch it. A copy reaches no other site, so the browser is sent there, within its own limits.
            (Some((_, to)), _) if !to.starts_with('/') && to.contains("://") => return moved(307, to),
            (Some((status, to)), _) => {
                let to = format!("/{}", sitemend_core::address::path_of(&to).trim_start_matches('/'));
                (StatusCode::from_u16(status).unwrap_or(StatusCode::OK), self.look_up(&to, None))
            }
            (None, None) => (StatusCode::OK, served),
        };
        let is_reading = matches!(request.method, Method::GET | Method::HEAD);
        let is_allowed = is_reading || request.method == Method::POST && self.takes_forms();
        if !is_allowed {
            let allowed = [(header::ALLOW, "GET, HEAD")];
            return Ok((StatusCode::METHOD_NOT_ALLOWED, allowed, "405 Method Not Allowed").into_response());
        }
        let wants_a_page = !path.rsplit('/').next().is_some_and(|name| name.contains('.'))
            || text(&request.headers, "accept").contains("text/html");
        let fallback = self.hosting.fallback.as_ref().filter(|_| wants_a_page);
        match served {
            Served::File(file) => self.file(status, &file),
            Served::Moved(location) => moved(301, format!("{base}{location}")),
            Served::Missing => match (fallback.and_then(|page| self.file_at(page)), self.file_at("404.html")) {
                (Some(file), _) => self.file(StatusCode::OK, &file),
                (None, Some(file)) => self.file(StatusCode::NOT_FOUND, &file),
                (None, None) => Ok((StatusCode::NOT_FOUND, "404 Not Found").into_response()),
            },
        }
    }

    /// The address that Vercel's settings prefer, if it is another.
    fn usual_spelling(&self, path: &str) -> Option<String> {
        let page = path.strip_suffix(".html").filter(|_| self.rules.hides_html);
        let page = page.map_or(path, |page| page.strip_suffix("/index").unwrap_or(page));
        let usual = match self.rules.trailing_slash {
            Some(true) if !pattern!(r"\.\w+$|/$").is_match(page) => format!("{page}/"),
            Some(false) => page.trim_end_matches('/').to_owned(),
            _ => page.to_owned(),
        };
        (usual != path).then(|| format!("/{}", usual.trim_start_matches('/'))).filter(|usual| usual != path)
    }

    /// Netlify takes a site's posts once one of its pages has a form that is marked for it.
    fn takes_forms(&self) -> bool {
        let is_marked = pattern!(r"(?i)<form\b[^>]*\s(?:data-)?netlify[\s=>]");
        let pages = self.files().filter(|path| path.ends_with(".html"));
        let mut texts = pages.filter_map(|path| self.read(&self.file_at(&path)?).ok());
        self.hosting.host == Some(Host::Netlify)
            && texts.any(|page| is_marked.is_match(&String::from_utf8_lossy(&page)))
    }

    /// What a GET of `encoded` is answered with. A scan asks this directly, and spares itself the round trip.
    pub fn look_up(&self, encoded: &str, query: Option<&str>) -> Served {
        let path = percent_decode_str(encoded).decode_utf8_lossy();
        let is_folder = path.ends_with('/');
        let host = self.hosting.host;
        let mut names = if is_folder {
            vec![format!("{path}index.html"), format!("{path}index.htm")]
        } else {
            vec![path.to_string()]
        };
        let page = format!("{}.html", path.trim_end_matches('/'));
        names.extend((self.rules.finds_html && (!is_folder || host == Some(Host::Vercel))).then(|| page.clone()));
        names.extend((host == Some(Host::Vercel)).then(|| format!("{path}/index.html")));
        if let Some(file) = names.iter().find_map(|name| self.file_at(name)) {
            return Served::File(file);
        }
        // One slash only: `//name/` would be read as a host.
        let (name, query) = (encoded.trim_matches('/'), with_mark(query));
        if !is_folder && self.locate(&path).is_some_and(|path| self.snapshot.has_folder(&path)) {
            return Served::Moved(format!("/{name}/{query}"));
        }
        if host == Some(Host::Netlify) && self.file_at(&page).is_some() {
            return Served::Moved(format!("/{name}{query}"));
        }
        Served::Missing
    }

    pub fn read(&self, file: &ServedFile) -> std::io::Result<Vec<u8>> {
        self.snapshot.store().get(&file.hash)
    }

    /// The usual address of every page that it serves, not percent-encoded.
    pub fn pages(&self) -> impl Iterator<Item = String> {
        self.files().filter(|file| file.ends_with(".html") && file != "/404.html").map(|file| {
            let folder = file.strip_suffix("index.html").filter(|folder| folder.ends_with('/'));
            let clean = file.strip_suffix(".html").filter(|_| self.rules.finds_html);
            format!("{}{}", self.hosting.base_path, folder.or(clean).unwrap_or(&file))
        })
    }

    fn files(&self) -> impl Iterator<Item = String> {
        let folder = if self.root.is_empty() { String::new() } else { format!("{}/", self.root) };
        self.snapshot.manifest().0.keys().filter_map(move |path| Some(format!("/{}", path.strip_prefix(&folder)?)))
    }

    /// Links may lead anywhere in the snapshot; the request's own path stays below the root.
    fn locate(&self, path: &str) -> Option<String> {
        let climbs = path.split('/').any(|part| part == "..");
        resolve(self.snapshot.manifest(), &format!("{}/{path}", self.root)).filter(|_| !climbs)
    }

    fn file_at(&self, path: &str) -> Option<ServedFile> {
        let (files, located) = (&self.snapshot.manifest().0, self.locate(path)?);
        let in_any_case = || {
            let mut others = files.iter().take_while(|_| self.hosting.host == Some(Host::Netlify));
            others.find(|(name, _)| name.eq_ignore_ascii_case(&located)).map(|(_, entry)| entry)
        };
        let Entry::File { hash, size, .. } = files.get(&located).or_else(in_any_case)? else { return None };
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

fn with_mark(query: Option<&str>) -> String {
    query.map(|query| format!("?{query}")).unwrap_or_default()
}

fn declares_its_charset(text: &str) -> bool {
    let tags = text.split('<').skip(1).map(|tag| tag.split('>').next().unwrap_or_default());
    let mut metas = tags.filter(|tag| tag.get(..4).is_some_and(|name| name.eq_ignore_ascii_case("meta")));
    text.starts_with("@charset")
        || (text.trim_start().starts_with('<') && metas.any(|tag| tag.to_lowercase().contains("charset")))
}

//! An HTTP client with a cookie jar, tied to one side's gateway.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use sitemend_core::traffic::RECORDED_BODY_BYTES;
use sitemend_web::reply::{Origin, Reply};
use sitemend_web::request::Request;
use sitemend_web::words::drops_the_body;
use tokio::sync::Mutex;
use url::Url;

use crate::cookies::Cookies;
use crate::runner::TrialError;

const MOST_REDIRECTS: usize = 10;
/// Stands for a redirect that loses the request on its way to the handler.
const NOT_ALLOWED: u16 = 405;
/// An endless stream is cut off here, and counts as answered.
const PATIENCE: Duration = Duration::from_secs(10);
/// After this many requests that timed out, a server is taken to hang, and is asked no more.
const MOST_SILENCES: usize = 12;
const BROWSER_AGENT: &str =
    "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/150.0.0.0 Safari/537.36";

#[derive(Clone)]
pub(crate) struct HttpSession {
    client: reqwest::Client,
    pub origin: Origin,
    pub cookies: Cookies,
    /// The latest `Set-Cookie` header for each name, which holds the cookie's flags.
    pub cookie_headers: BTreeMap<String, String>,
    /// Sent with each request that has none of its own, as the site's script would.
    pub authorization: Option<String>,
    /// Of one reply's body.
    pub most_bytes: usize,
    /// Held during a request, by this visitor and its clones. It counts the requests that timed out.
    turn: Option<Arc<Mutex<usize>>>,
}

pub(crate) fn client() -> Result<reqwest::Client, TrialError> {
    let builder =
        reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).user_agent(BROWSER_AGENT);
    // It only ever talks plain HTTP to a gateway, so it needs no certificates.
    let built = builder.tls_certs_only([]).timeout(PATIENCE).build();
    built.map_err(|cause| TrialError::Broken { rule: "sandbox.failed", message: format!("no HTTP client: {cause}") })
}

impl HttpSession {
    pub fn new(client: &reqwest::Client, base: &Url) -> Self {
        Self {
            client: client.clone(),
            origin: Origin(base.clone()),
            cookies: Cookies::default(),
            cookie_headers: BTreeMap::new(),
            authorization: None,
            most_bytes: RECORDED_BODY_BYTES,
            turn: None,
        }
    }

    /// Many apps are not safe to run on threads, although their development server does so, and then hang for good.
    pub fn one_at_a_time(self) -> Self {
        Self { turn: Some(Arc::default()), ..self }
    }

    pub async fn has_given_up(&self) -> bool {
        let Some(turn) = &self.turn else { return false };
        *turn.lock().await >= MOST_SILENCES
    }

    pub async fn get(&mut self, path: &str) -> Reply {
        let accept = vec![("accept".to_owned(), "text/html,*/*;q=0.8".to_owned())];
        self.follow(&Request { headers: accept, ..Request::get(path) }).await
    }

    pub async fn follow(&mut self, request: &Request) -> Reply {
        let mut reply = self.send(request).await;
        let first_status = reply.status;
        for _ in 0..MOST_REDIRECTS {
            let Some(path) = reply
                .header("location")
                .filter(|_| reply.status / 100 == 3)
                .and_then(|to| self.origin.resolve(&reply.path, to))
            else {
                return Reply { first_status, ..reply };
            };
            if request.method != "GET" && reply.path == request.path && drops_the_body(reply.status, &reply.path, &path)
            {
                return Reply { first_status: NOT_ALLOWED, status: NOT_ALLOWED, ..reply };
            }
            let next = if matches!(reply.status, 307 | 308) {
                Request { path, ..request.clone() }
            } else {
                Request::get(&path)
            };
            reply = self.send(&next).await;
        }
        Reply { first_status, status: 508, ..reply }
    }

    /// Redirects are not followed.
    pub async fn send(&mut self, request: &Request) -> Reply {
        let (path, body, content_type) = request.encode();
        let mut reply = Reply { path, ..Reply::default() };
        let origin = self.origin.0.origin().ascii_serialization();
        let mut call = self.client.request(
            request.method.parse().unwrap_or_default(),
            format!("{origin}/{}", reply.path.trim_start_matches('/')),
        );
        let own_headers =
            request.headers.iter().filter(|(name, _)| name != "content-type" || content_type.is_none()).cloned();
        let cookies = self.cookies.header(&reply.path).map(|header| ("cookie".to_owned(), header));
        for (name, value) in
            own_headers.chain(cookies).chain(content_type.clone().map(|kind| ("content-type".to_owned(), kind)))
        {
            call = call.header(name, value);
        }
        let has_its_own = request.headers.iter().any(|(name, _)| name == "authorization");
        if let Some(login) = self.authorization.as_ref().filter(|_| !has_its_own) {
            call = call.header("authorization", login);
        }
        if request.method != "GET" {
            if request.headers.iter().all(|(name, _)| name != "origin") {
                call = call.header("origin", origin).header("referer", self.origin.0.as_str());
            }
            call = call.header("content-length", body.len()).body(body);
        }
        let mut silences = self.turn.clone().unwrap_or_default().lock_owned().await;
        if *silences >= MOST_SILENCES {
            return reply;
        }
        let answered = call.send().await.inspect_err(|cause| *silences += usize::from(cause.is_timeout()));
        let Ok(mut response) = answered else { return reply };
        (reply.first_status, reply.status) = (response.status().as_u16(), response.status().as_u16());
        reply.headers = response
            .headers()
            .iter()
            .map(|(name, value)| (name.to_string(), value.to_str().unwrap_or_default().to_owned()))
            .collect();
        self.keep_cookies(&reply);
        let mut bytes = Vec::new();
        while !reply.is("event-stream")
            && bytes.len() < self.most_bytes
            && let Ok(Some(chunk)) = response.chunk().await
        {
            bytes.extend(chunk);
        }
        let encoding = sitemend_core::encoding::of_page(reply.header("content-type").unwrap_or_default(), &bytes);
        Reply { body: encoding.decode_without_bom_handling(&bytes).0.into_owned(), ..reply }
    }

    fn keep_cookies(&mut self, reply: &Reply) {
        for (_, header) in reply.headers.iter().filter(|(name, _)| name == "set-cookie") {
            let kept = self.cookies.set(header, &reply.path);
            self.cookie_headers.extend(kept.map(|name| (name, header.clone())));
        }
    }
}

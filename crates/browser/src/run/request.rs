//! The `request` step: HTTP that shares the browser's cookies, sent from outside the page's reach and free of its limit
//! of six connections.

use std::time::{SystemTime, UNIX_EPOCH};

use fantoccini::cookies::Cookie;
use futures_util::future::join_all;
use reqwest::header::{COOKIE, LOCATION, ORIGIN, REFERER, SET_COOKIE};
use reqwest::redirect::Policy;
use reqwest::{Client, Method, Response};
use sitemend_core::journey::{Request, RequestBody};
use url::Url;

use super::ask::unless_interrupted;
use super::{Runner, Stop, Try, seeing};
use crate::BrowserError;

const MOST_REDIRECTS: usize = 20;

/// The statuses of a request and of each redirect that followed it.
pub(super) struct Answered(Vec<u16>);

impl Answered {
    pub fn has(&self, status: u16) -> bool {
        self.0.first() == Some(&status) || self.0.last() == Some(&status)
    }
}

impl std::fmt::Display for Answered {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0.iter().map(u16::to_string).collect::<Vec<_>>().join(" then "))
    }
}

impl Runner<'_> {
    pub(super) async fn send(&mut self, request: &Request) -> Try {
        let mut url = self.address(&request.path)?;
        let mut request = request.clone();
        if let (RequestBody::Form(fields), "GET") = (&request.body, request.method.as_str()) {
            url.query_pairs_mut().extend_pairs(fields.iter().map(|(name, text)| (name, self.run.values.resolve(text))));
            request.body = RequestBody::Empty;
        }
        let mut client = Client::builder().no_proxy().redirect(Policy::none()).timeout(self.limit() * 2);
        if url.scheme() == "http" {
            // Reading the system's certificates takes longer than the request.
            client = client.tls_certs_only([]);
        }
        let client = client.build().map_err(|error| Stop::Errored(BrowserError::new(error.to_string())))?;
        // Read once, so that the copies leave together.
        let cookies = self.browser_command(self.wire.cookies(&self.tab, &url)).await?;
        let copies = (0..request.concurrent).map(|_| self.follow(&client, &request, url.clone(), cookies.clone()));
        self.replies = join_all(copies).await.into_iter().collect::<Try<_>>()?;
        Ok(())
    }

    async fn follow(
        &self,
        client: &Client,
        request: &Request,
        mut url: Url,
        mut cookies: Vec<String>,
    ) -> Try<Answered> {
        let failed = |saw: String| Stop::Failed(seeing(saw));
        let mut method: Method = request.method.parse().map_err(|_| failed("that is not an HTTP method".to_owned()))?;
        let mut body = &request.body;
        let mut statuses = Vec::new();
        while statuses.len() <= MOST_REDIRECTS {
            let mut allowed = false;
            self.watch.send_modify(|state| allowed = state.admit(method.as_str(), url.as_str()));
            if !allowed {
                return Err(failed(format!("sitemend blocked {method} {url}, which is on another origin")));
            }
            let reply = self.exchange(client, &method, &url, body, &cookies).await.map_err(|error| {
                let cause = if error.is_timeout() { "no answer in time" } else { "no answer" };
                failed(format!("{method} {} got {cause}", self.relative(url.as_str())))
            })?;
            let status = reply.status().as_u16();
            statuses.push(status);
            self.keep_cookies(&reply).await?;
            let location = reply.headers().get(LOCATION).and_then(|location| url.join(location.to_str().ok()?).ok());
            match location.filter(|next| reply.status().is_redirection() && next.origin() == url.origin()) {
                Some(next) => url = next,
                None => {
                    drain(reply).await;
                    return Ok(Answered(statuses));
                }
            }
            if status == 303 || (status < 303 && method == Method::POST) {
                (method, body) = (Method::GET, &RequestBody::Empty);
            }
            cookies =
                unless_interrupted(self.browser_command(self.wire.cookies(&self.tab, &url)).await)?.unwrap_or(cookies);
        }
        Err(failed(format!("{} redirects in a loop", self.relative(url.as_str()))))
    }

    async fn exchange(
        &self,
        client: &Client,
        method: &Method,
        url: &Url,
        body: &RequestBody,
        cookies: &[String],
    ) -> reqwest::Result<Response> {
        let values = self.run.values;
        let mut request = client.request(method.clone(), url.clone()).header(REFERER, self.run.base_url.as_str());
        if !method.is_safe() {
            request = request.header(ORIGIN, &self.origin);
        }
        if !cookies.is_empty() {
            request = request.header(COOKIE, cookies.join("; "));
        }
        let request = match body {
            RequestBody::Empty => request,
            RequestBody::Json(json) => request.json(&values.resolve_json(json)),
            RequestBody::Form(fields) => {
                let fields: Vec<_> = fields.iter().map(|(name, value)| (name, values.resolve(value))).collect();
                request.form(&fields)
            }
        };
        request.send().await
    }

    async fn keep_cookies(&self, reply: &Response) -> Try {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() as i64;
        let headers = reply.headers().get_all(SET_COOKIE).iter().filter_map(|header| header.to_str().ok());
        for mut cookie in headers.filter_map(|header| Cookie::parse(header).ok()).collect::<Vec<_>>() {
            if cookie.path().is_none() {
                let folder = reply.url().path().rsplit_once('/').map(|(folder, _)| folder);
                cookie.set_path(folder.filter(|folder| !folder.is_empty()).unwrap_or("/").to_owned());
            }
            let by_age = cookie.max_age().map(|age| if age.is_positive() { now + age.whole_seconds() } else { 1 });
            let expiry = by_age.or(cookie.expires_datetime().map(|at| at.unix_timestamp().max(1)));
            // A cookie that the browser refuses would have been dropped from a page's request too.
            unless_interrupted(
                self.browser_command(self.wire.set_cookie(&self.tab, reply.url(), &cookie, expiry)).await,
            )?;
        }
        Ok(())
    }
}

/// Reads the body so that the gateway records it, unless it is a stream that may never end.
async fn drain(mut reply: Response) {
    let kind = reply.headers().get(reqwest::header::CONTENT_TYPE);
    if !kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream")) {
        while let Ok(Some(_)) = reply.chunk().await {}
    }
}

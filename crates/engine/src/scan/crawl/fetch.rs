//! Asks a site for a batch of addresses, and reads the answers.

use std::collections::HashSet;

use futures_util::StreamExt;
use rayon::prelude::*;
use sitemend_core::encoding::{self, Encoding};
use sitemend_sandbox::{Instance, Served, StaticHost};
use sitemend_web::reply::Reply;
use sitemend_web::words::{path_of, pattern};
use url::Url;

use super::code::{self, Traits};
use super::markup::{Markup, Reference, Role};
use crate::cookies::Cookies;
use crate::runner::TrialError;
use crate::scan::live::{Live, confirmed_names};
use crate::session::{self, HttpSession};

/// Of one page, script or style sheet.
pub const MOST_MEGABYTES: usize = 16;
const AT_ONCE: usize = 4;

#[derive(Default)]
pub struct Answer {
    /// Where the redirects ended; 508 for a loop, and 0 if nothing came in time.
    pub status: u16,
    /// Where that was, if it is another address.
    pub moved_to: Option<String>,
    /// A style sheet's has only references and traits, and a script's only traits.
    pub markup: Markup,
    pub is_page: bool,
    pub is_cut_short: bool,
    /// It is missing, and offers to be written.
    pub is_invitation: bool,
}

pub struct Fetcher<'a> {
    instance: &'a Instance,
    client: reqwest::Client,
    pub cookies: Cookies,
    /// What a site that is already up may be asked for.
    pub live: Option<Live>,
}

impl<'a> Fetcher<'a> {
    pub fn new(instance: &'a Instance, cookies: Cookies) -> Result<Self, TrialError> {
        Ok(Self { instance, client: session::client()?, cookies, live: None })
    }

    pub fn static_host(&self) -> Option<&'a StaticHost> {
        self.instance.static_host()
    }

    /// It works for as long as the gateway is kept.
    pub async fn visitor(&self) -> Result<(HttpSession, sitemend_sandbox::Gateway), TrialError> {
        let gateway = self.instance.gateway().await?;
        let mut visitor = HttpSession::new(&self.client, gateway.url());
        (visitor.cookies, visitor.most_bytes) = (self.cookies.clone(), MOST_MEGABYTES << 20);
        Ok((if self.instance.has_own_server() { visitor.one_at_a_time() } else { visitor }, gateway))
    }

    pub async fn fetch(&mut self, wanted: Vec<(String, Role)>) -> Result<Vec<Answer>, TrialError> {
        if let Some(host) = self.static_host().filter(|host| host.is_plain()).cloned() {
            let read = move || wanted.par_iter().map(|(path, role)| from_files(&host, path, *role)).collect();
            let answers: std::io::Result<_> = tokio::task::spawn_blocking(read).await.expect("reading does not panic");
            return answers.map_err(|cause| TrialError::Broken { rule: "storage.failed", message: cause.to_string() });
        }
        // A gateway keeps all that passes through it, so each batch has its own.
        let (visitor, gateway) = self.visitor().await?;
        let is_alone = wanted.len() == 1;
        if let Some(live) = self.live.as_ref().filter(|live| !(is_alone && live.is_front(&wanted[0].0))) {
            // The crawl has cleared each of these, so it is their redirects that the gateway must watch.
            let (cleared, rule): (HashSet<String>, _) =
                (wanted.iter().map(|(path, _)| path.clone()).collect(), live.rule());
            gateway.tamper(Box::new(move |sent| if cleared.contains(&sent.path) { None } else { rule(sent) }));
        }
        let asking: Vec<_> =
            wanted.into_iter().map(|wanted| ask(visitor.clone(), gateway.url().clone(), wanted)).collect();
        let (answers, mut jars): (Vec<_>, Vec<_>) = futures_util::stream::iter(asking).buffered(AT_ONCE).unzip().await;
        // The first page starts the session. Later ones may only switch its language or theme.
        if is_alone && self.cookies.values().next().is_none() {
            self.cookies = jars.remove(0);
        }
        Ok(answers)
    }
}

async fn ask(mut visitor: HttpSession, site: Url, (path, role): (String, Role)) -> (Answer, Cookies) {
    let mut reply = visitor.get(&path).await;
    // A small server may drop one of several requests that come at once.
    if reply.status >= 500 && reply.status != 508 {
        reply = visitor.get(&path).await;
    }
    let read = tokio::task::spawn_blocking(move || from_reply(&site, &path, role, reply));
    (read.await.expect("reading does not panic"), visitor.cookies)
}

fn from_reply(site: &Url, path: &str, role: Role, reply: Reply) -> Answer {
    let mut answer = Answer { status: reply.status, ..Answer::default() };
    if reply.path != path && reply.status != 508 {
        answer.moved_to = Some(reply.path);
    } else if reply.status == 404 {
        answer.is_invitation = offers_creation(&reply.body);
    } else if (200..300).contains(&reply.status) && !reply.header("content-disposition").is_some_and(is_download) {
        let page = reply
            .is_html()
            .then(|| encoding::of_page(reply.header("content-type").unwrap_or_default(), reply.body.as_bytes()));
        read(&mut answer, site, path, role, page, &reply.body);
    }
    answer
}

pub fn offers_creation(page: &str) -> bool {
    pattern!(r"(?i-u)create (it|this|the page)\b").is_match(page)
}

fn is_download(disposition: &str) -> bool {
    disposition.starts_with("attachment")
}

fn from_files(host: &StaticHost, address: &str, role: Role) -> std::io::Result<Answer> {
    let path = path_of(address);
    let file = match host.look_up(path, address.get(path.len() + 1..)) {
        Served::File(file) => file,
        Served::Missing => return Ok(Answer { status: 404, ..Answer::default() }),
        Served::Moved(folder) => {
            let status = if matches!(host.look_up(path_of(&folder), None), Served::File(_)) { 200 } else { 404 };
            return Ok(Answer { status, moved_to: Some(folder), ..Answer::default() });
        }
    };
    let mut answer = Answer { status: 200, ..Answer::default() };
    let is_html = file.kind.contains("html");
    if address.ends_with("/index.html") {
        answer.moved_to = address.strip_suffix("index.html").map(str::to_owned);
    } else if is_html || matches!(role, Role::Script | Role::Style) {
        let site = Url::parse("http://site.invalid/").expect("the address is valid");
        let bytes = if file.size < (MOST_MEGABYTES as u64) << 20 { host.read(&file)? } else { Vec::new() };
        let encoding = encoding::of_page(file.kind.split(';').next().unwrap_or_default(), &bytes);
        let body = encoding.decode(&bytes).0;
        read(&mut answer, &site, address, role, is_html.then_some(encoding), &body);
        answer.is_cut_short = body.is_empty() && file.size > 0;
    }
    Ok(answer)
}

/// `page` is the encoding of an HTML page.
fn read(answer: &mut Answer, site: &Url, path: &str, role: Role, page: Option<&'static Encoding>, body: &str) {
    let Ok(url) = Url::parse(&format!("{}{path}", &site[..url::Position::BeforePath])) else { return };
    answer.is_cut_short = body.len() >= MOST_MEGABYTES << 20;
    match role {
        Role::Script => {
            (answer.markup.traits, answer.markup.confirmed) = (Traits::of_script(body), confirmed_names(body).collect())
        }
        Role::Style => {
            answer.markup.traits = Traits::of_style(body);
            // A library's sheet names pictures for widgets that the site never uses.
            let is_library = pattern!(r"(?i-u)\.min\.|vendor|node_modules|/lib/|jquery|bootstrap").is_match(path);
            let named = code::urls_in(body).filter(|(role, _)| *role == Role::Style || !is_library);
            answer.markup.references = named.map(|(role, written)| Reference::new(role, written, &url, &url)).collect();
        }
        _ if let Some(encoding) = page => (answer.markup, answer.is_page) = (Markup::of(body, &url, encoding), true),
        _ => {}
    }
}

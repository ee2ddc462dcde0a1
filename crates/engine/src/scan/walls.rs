//! What a login keeps a scan from seeing.

use std::collections::BTreeSet;

use sitemend_core::outcome::Outcome;
use sitemend_core::scan::BehindLogin;
use sitemend_core::verdict::Judgement;
use sitemend_web::words::path_of;
use url::form_urlencoded;

use super::crawl::{Answer, Crawl};
use super::links::page_name;
use super::live::without_tokens;
use super::visit::Seen;

const MOST_LISTED: usize = 20;
/// Beside a login there is a page to sign up, one for a lost password, and the like.
const PAGES_AROUND_A_LOGIN: usize = 4;

#[derive(Default)]
pub(super) struct Walls {
    /// The addresses that sent a visitor to the login, or refused them.
    closed: BTreeSet<String>,
    /// The pages that somebody was shown.
    open: BTreeSet<String>,
    /// The paths that ask for a login.
    logins: BTreeSet<String>,
}

impl Walls {
    pub fn note_crawl(&mut self, crawl: &Crawl) {
        for (at, address) in crawl.addresses.iter().enumerate().filter(|(_, address)| address.is_for_a_page()) {
            let Some(answer) = &address.answer else { continue };
            let landing = crawl.landing(at).map(|(_, landing)| landing);
            if answer.is_page {
                self.open.insert(address.path.clone());
                self.logins.extend(answer.markup.has_login.then(|| path_of(&address.path).to_owned()));
            } else if is_wall(&address.path, answer, landing) {
                self.closed.insert(address.path.clone());
                self.logins.extend(answer.moved_to.as_deref().map(|login| path_of(login).to_owned()));
            }
        }
    }

    /// A page in the browser, which a script may have given a login, or a sign-up may have opened.
    pub fn note_page(&mut self, seen: &Seen) {
        let page = seen.page.url.split('#').next().unwrap_or_default();
        self.open.extend(seen.page.status.is_none_or(|status| status < 300).then(|| page.to_owned()));
        let has_login = seen.survey.forms.iter().any(|form| form.asks_for_password());
        self.logins.extend((has_login && seen.depth == 0).then(|| path_of(page).to_owned()));
    }

    pub fn hidden(&self) -> impl Iterator<Item = &String> {
        self.closed.difference(&self.open)
    }

    pub fn is_closed(&self, address: &str) -> bool {
        self.closed.contains(address)
    }

    /// `None` if nothing suggests that a login hid anything.
    pub fn summary(&self, is_logged_in: bool) -> Option<BehindLogin> {
        let shortest = self.logins.iter().min_by_key(|page| page.len()).filter(|_| !is_logged_in);
        let hidden = BehindLogin {
            login_page: shortest.map(|page| without_tokens(page)),
            count: self.hidden().count(),
            addresses: self.hidden().take(MOST_LISTED).map(|address| without_tokens(address)).collect(),
        };
        (hidden.count > 0 || hidden.login_page.is_some()).then_some(hidden)
    }

    /// That nothing was found says little if a login hid most of the site. A live site's public pages count by themselves.
    pub fn unless_mostly_open(&self, front: &str, is_live: bool) -> Option<Judgement> {
        let is_behind_no_wall = |page: &&String| !self.logins.contains(path_of(page));
        let open =
            self.open.iter().filter(|page| is_behind_no_wall(page) || self.logins.len() > PAGES_AROUND_A_LOGIN).count();
        let is_shut = self.hidden().any(|address| address == front) && open <= PAGES_AROUND_A_LOGIN;
        let how = match is_live {
            true => "Name a journey that logs in with --login, and the paths to scan with --follow",
            false => "Add a journey that logs in, or name one with --login",
        };
        let message = format!("A login hid most of the site. {how}; --no-login scans only what a stranger sees.");
        (is_shut || !is_live && self.hidden().count() > open)
            .then(|| Judgement::new(Outcome::Inconclusive, "scan.behind_login", message))
    }
}

fn is_wall(address: &str, answer: &Answer, landing: Option<&Answer>) -> bool {
    let Some(to) = answer.moved_to.as_deref().filter(|to| page_name(to) != page_name(address)) else {
        return matches!(answer.status, 401 | 403);
    };
    // A login that has no password still says where it will return to.
    let mut query = form_urlencoded::parse(to.split_once('?').map_or("", |(_, query)| query).as_bytes());
    matches!(answer.status, 401 | 403)
        || landing.is_some_and(|landing| landing.markup.has_login)
        || query.any(|(_, back)| back == address || back == path_of(address))
}

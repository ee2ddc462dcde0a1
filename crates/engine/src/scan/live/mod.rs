//! Keeps a scan from changing a site that is already up.
//!
//! The crawl asks before each address. The gateway, which every request of the crawl and the browser passes, holds the
//! same line against redirects, frames and scripts.

mod login;
mod signs;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use parking_lot::Mutex;
use regex::Regex;
use sitemend_core::scan::LeftAlone;
use sitemend_core::traffic::Exchange;
use sitemend_sandbox::Tampering;
use sitemend_web::words::path_of;
use url::{Position, Url};

pub(super) use self::signs::{Sign, confirmed_names, hooks, of_address, of_attributes, without_tokens};
use self::signs::{is_a_file, is_number};
use super::crawl::{Reference, Role, family, is_risky};
use crate::trial::TamperingRule;

/// The gateway's answer to a request that it keeps from the site. No finding rests on this status.
pub(super) const WITHHELD: u16 = 423;
/// To a navigation it answers this, so that the browser stays on its page.
const NO_CONTENT: u16 = 204;

/// What one visitor may ask a live site for. Clones share what they learn.
#[derive(Clone)]
pub(super) struct Live {
    shared: Arc<Shared>,
    is_logged_in: bool,
}

struct Shared {
    front: String,
    named: Vec<(String, Regex)>,
    excluded: Vec<String>,
    notes: Mutex<Notes>,
}

#[derive(Default)]
struct Notes {
    /// The user's own address, and where it and the login lead.
    entrances: HashSet<String>,
    /// By address: the sign that some link to it bears.
    marked: HashMap<String, Sign>,
    /// By address: the ids, classes and attributes of the links to it.
    hooks: HashMap<String, HashSet<String>>,
    /// The hooks on which some script asks for confirmation.
    confirmed: HashSet<String>,
    /// A stranger got an answer there, so a member's links to them go unchecked at no loss.
    public: HashSet<String>,
    left_alone: BTreeMap<String, Sign>,
}

impl Live {
    pub fn new(url: &Url, follow: &[String], excluded: &[String]) -> Self {
        let front = url[Position::BeforePath..Position::AfterQuery].to_owned();
        let named = follow.iter().map(|typed| {
            let path = Reference::new(Role::Link, typed, url, url).address;
            let parts: Vec<String> = path.split('*').map(regex::escape).collect();
            (path, Regex::new(&format!("^{}", parts.join("[^/?&]*"))).expect("its parts are escaped"))
        });
        let notes = Mutex::new(Notes { entrances: [front.clone()].into(), ..Notes::default() });
        let shared = Shared { front, named: named.collect(), excluded: excluded.to_vec(), notes };
        Self { shared: Arc::new(shared), is_logged_in: !url.username().is_empty() || url.password().is_some() }
    }

    /// For the visitor whom a login has led to `landing`.
    pub fn logged_in(&self, landing: Option<&str>) -> Self {
        self.shared.notes.lock().entrances.extend(landing.filter(|page| of_address(page).is_none()).map(str::to_owned));
        Self { shared: self.shared.clone(), is_logged_in: true }
    }

    pub fn is_logged_in(&self) -> bool {
        self.is_logged_in
    }

    /// The paths that the user spelt out whole.
    pub fn named_pages(&self) -> impl Iterator<Item = String> {
        self.shared.named.iter().map(|(path, _)| path.clone()).filter(|path| !path.contains('*'))
    }

    /// Every stranger who comes is led through the front page's redirects.
    pub fn is_front(&self, address: &str) -> bool {
        !self.is_logged_in && address == self.shared.front
    }

    pub fn note_entrance(&self, address: &str) {
        self.shared.notes.lock().entrances.insert(address.to_owned());
    }

    pub fn note_public(&self, address: &str) {
        self.shared.notes.lock().public.extend((!self.is_logged_in).then(|| address.to_owned()));
    }

    pub fn note_confirmed(&self, hooks: &[String]) {
        self.shared.notes.lock().confirmed.extend(hooks.iter().cloned());
    }

    /// Takes in one page's links, before any of them is followed.
    pub fn note_links(&self, references: &[Reference]) {
        let links: Vec<(&Reference, String)> =
            references.iter().filter(|one| one.role == Role::Link).map(|one| (one, one.caption())).collect();
        let mut alike: HashMap<(String, &str), HashSet<&str>> = HashMap::new();
        for (link, caption) in &links {
            alike.entry((family(&link.address), caption)).or_default().insert(&link.address);
        }
        let (mut first_of_record, mut notes) = (HashMap::new(), self.shared.notes.lock());
        for (link, caption) in &links {
            let is_repeated = alike[&(family(&link.address), caption.as_str())].len() > 1;
            let record = path_of(&link.address).rsplit('/').find(|part| is_number(part));
            let is_second =
                record.is_some_and(|id| *first_of_record.entry(id).or_insert(&link.address) != &link.address);
            let sign = link.sign.or(is_risky("", caption).then_some(Sign::Word));
            let sign = sign.or(signs::is_named_by_its_verb(&link.address, caption).then_some(Sign::Record));
            // A link to a place on a page asks for nothing by itself.
            let is_in_place = link.written.starts_with('#') || link.written.is_empty();
            if !is_in_place && !link.hooks.is_empty() {
                notes.hooks.entry(link.address.clone()).or_default().extend(link.hooks.iter().cloned());
            }
            if let Some(sign) = sign.or((is_repeated && is_second).then_some(Sign::RowAction)).filter(|_| !is_in_place)
            {
                notes.marked.entry(link.address.clone()).and_modify(|own| *own = sign.min(*own)).or_insert(sign);
            }
        }
    }

    /// Whether the view of a hash router that `link` leads to may be opened.
    pub fn admits_view(&self, address: &str, link: &Reference) -> bool {
        let sign = link.sign.or(is_risky("", &link.caption()).then_some(Sign::Word));
        self.shared.notes.lock().marked.extend(sign.map(|sign| (address.to_owned(), sign)));
        self.admits(address, false)
    }

    /// Whether `address` may be asked for; if not, that is noted. `is_code` is for a page's script or style sheet.
    pub fn admits(&self, address: &str, is_code: bool) -> bool {
        let mut notes = self.shared.notes.lock();
        let fits = |(path, start): &(String, Regex)| {
            let rest = &address[start.find(address)?.end()..];
            let is_under = path.ends_with('/') || rest.is_empty() || rest.starts_with(['/', '?', '#']);
            is_under.then_some(rest.is_empty() && path.contains('*'))
        };
        let fits: Vec<bool> = self.shared.named.iter().filter_map(fits).collect();
        if notes.entrances.contains(address) || self.shared.named.iter().any(|(path, _)| path == address) {
            return true;
        }
        let in_view = address.split_once('#').and_then(|(_, view)| of_address(view.trim_start_matches('!')));
        let word = signs::names_a_change(address).then_some(Sign::Word);
        let is_confirmed = notes.hooks.get(address).is_some_and(|hooks| !hooks.is_disjoint(&notes.confirmed));
        let signs = [
            is_confirmed.then_some(Sign::Handler),
            notes.marked.get(address).copied(),
            of_address(address),
            word,
            in_view,
        ];
        let is_private = self.is_logged_in && fits.is_empty() && !is_code && !is_a_file(address);
        let is_overruled = |sign: &Sign| sign.is_circumstantial() && fits.contains(&true);
        let sign = signs.into_iter().flatten().find(|sign| !is_overruled(sign));
        let Some(sign) = sign.or(is_private.then_some(Sign::BehindLogin)) else { return true };
        if !notes.public.contains(address) {
            notes.left_alone.insert(address.to_owned(), sign);
        }
        false
    }

    /// The gateway's rule for the crawl, and for a browser that does not log in.
    pub fn rule(&self) -> TamperingRule {
        let live = self.clone();
        Arc::new(move |sent| live.withholds(sent))
    }

    fn withholds(&self, sent: &Exchange) -> Option<Tampering> {
        let is_admitted = if may_write(sent) {
            let method = if sent.request.header("upgrade").is_some() { "WebSocket" } else { &sent.method };
            self.shared.notes.lock().left_alone.insert(format!("{method} {}", sent.path), Sign::Write);
            false
        } else {
            let is_code = matches!(sent.destination.as_str(), "script" | "style");
            !self.shared.excluded.iter().any(|part| sent.path.contains(part)) && self.admits(&sent.path, is_code)
        };
        (!is_admitted).then(|| Tampering::Refuse(if sent.destination == "document" { NO_CONTENT } else { WITHHELD }))
    }

    /// One entry for each kind of address and reason.
    pub fn left_alone(&self) -> Vec<LeftAlone> {
        let mut kinds: BTreeMap<(Sign, String), LeftAlone> = BTreeMap::new();
        for (address, sign) in &self.shared.notes.lock().left_alone {
            let first = || LeftAlone { address: without_tokens(address), count: 0, why: sign.why().to_owned() };
            kinds.entry((*sign, family(address))).or_insert_with(first).count += 1;
        }
        kinds.into_values().collect()
    }

    /// Another site is live too, but its ordinary pages have parameters and numbers of every kind.
    pub fn outside_sign(reference: &Reference) -> Option<Sign> {
        let signs = [
            reference.sign,
            of_address(&reference.address),
            signs::names_a_change(&reference.address).then_some(Sign::Word),
        ];
        signs.into_iter().flatten().find(|sign| !sign.is_circumstantial() || *sign == Sign::Token)
    }
}

/// The origins under which the site at `url` is likely to answer. The gateway maps only some spellings of its own.
pub(super) fn own_origins(url: &Url) -> Vec<String> {
    let host = &url[Position::BeforeHost..Position::AfterPort];
    let bare = host.strip_prefix("www.").unwrap_or(host);
    ["http://", "https://", "http://www.", "https://www."].map(|start| format!("{start}{bare}")).into()
}

fn may_write(sent: &Exchange) -> bool {
    !matches!(sent.method.as_str(), "GET" | "HEAD") || sent.request.header("upgrade").is_some()
}

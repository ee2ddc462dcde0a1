//! One visitor's walk over a site by plain HTTP, breadth first. It finds what needs no browser, and tells which pages do.

mod code;
mod fetch;
mod markup;
mod traps;

use std::collections::HashMap;
use std::time::Instant;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use sitemend_web::words::{is_destructive, pattern};

pub(super) use self::code::{Traits, without_numbers};
pub(super) use self::fetch::{Answer, Fetcher, offers_creation};
pub(super) use self::markup::{NestedForm, Reference, Role, is_invitation, plain};
use self::traps::Traps;
pub(super) use self::traps::family;
use crate::runner::TrialError;

/// Small enough to notice the deadline; files come far faster than a server's answers.
const BATCH: usize = 64;
const BATCH_OF_FILES: usize = 1024;
const IN_A_FILE_NAME: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'#').add(b'%').add(b'<').add(b'>').add(b'?');

#[derive(Clone)]
pub(super) struct Bounds {
    pub most_addresses: usize,
    pub deadline: Instant,
    /// Addresses that hold one of these are left alone.
    pub excluded: Vec<String>,
    /// Pages outside this path are checked, and not read.
    pub folder: String,
}

pub(super) struct Address {
    pub path: String,
    role: Role,
    /// `None` if it was not asked for.
    pub answer: Option<Answer>,
    /// It looks like logging out or deleting, so it waits for the browser.
    pub is_risky: bool,
    /// Only a script's link leads to it.
    pub is_drawn: bool,
}

pub(super) struct Crawl<'a> {
    pub fetcher: Fetcher<'a>,
    pub addresses: Vec<Address>,
    pub traps: Traps,
    bounds: Bounds,
    index: HashMap<String, usize>,
    waiting: std::collections::VecDeque<usize>,
    admitted: usize,
}

impl<'a> Crawl<'a> {
    pub fn new(fetcher: Fetcher<'a>, bounds: Bounds) -> Self {
        let (addresses, traps, index, waiting) = Default::default();
        Self { fetcher, addresses, traps, bounds, index, waiting, admitted: 0 }
    }

    /// Follows everything from these paths, and then from a static site's pages that nothing links to.
    pub async fn start(&mut self, paths: &[String]) -> Result<(), TrialError> {
        for path in paths {
            self.add(&Reference { address: path.clone(), ..Reference::default() });
            self.drain().await?;
        }
        let linked = self.addresses.len();
        for page in self.fetcher.static_host().into_iter().flat_map(|host| host.pages()) {
            self.add(&Reference {
                address: utf8_percent_encode(&page, IN_A_FILE_NAME).to_string(),
                ..Reference::default()
            });
        }
        let unlinked = linked..self.addresses.len();
        self.drain().await?;
        // One without a title is a piece that scripts put into other pages, where its links mean something else.
        for answer in self.addresses[unlinked].iter_mut().filter_map(|address| address.answer.as_mut()) {
            if answer.markup.title.is_empty() {
                *answer = Answer { status: answer.status, ..Answer::default() };
            }
        }
        Ok(())
    }

    pub async fn drain(&mut self) -> Result<(), TrialError> {
        let size = if self.fetcher.static_host().is_some_and(|host| host.is_plain()) { BATCH_OF_FILES } else { BATCH };
        while !self.waiting.is_empty() && Instant::now() < self.bounds.deadline {
            // On a live site, a script may show that a link is an action, so scripts are read first.
            let is_first = |at: &usize| self.fetcher.live.is_some() && self.addresses[*at].role == Role::Script;
            let mut batch: Vec<usize> = self.waiting.iter().copied().filter(is_first).take(size).collect();
            match batch.is_empty() {
                true => batch.extend(self.waiting.drain(..self.waiting.len().min(size))),
                false => self.waiting.retain(|at| !batch.contains(at)),
            }
            // As late as can be, since any link to an address may mark it as an action.
            if let Some(live) = &self.fetcher.live {
                batch.retain(|&at| {
                    live.admits(&self.addresses[at].path, matches!(self.addresses[at].role, Role::Script | Role::Style))
                });
            }
            let wanted = batch.iter().map(|&at| (self.addresses[at].path.clone(), self.addresses[at].role)).collect();
            for (at, answer) in batch.into_iter().zip(self.fetcher.fetch(wanted).await?) {
                self.take(at, answer);
            }
        }
        Ok(())
    }

    fn take(&mut self, at: usize, mut answer: Answer) {
        let Address { path, role, .. } = &self.addresses[at];
        if answer.is_page && !path.starts_with(&self.bounds.folder) {
            answer = Answer { status: answer.status, ..Answer::default() };
        }
        if answer.is_cut_short {
            self.traps.reached.insert(format!("{path} is over {} MB, and was not read whole.", fetch::MOST_MEGABYTES));
        }
        if let Some(live) = &self.fetcher.live {
            live.note_confirmed(&answer.markup.confirmed);
            live.note_links(&answer.markup.references);
            answer.moved_to.iter().filter(|_| live.is_front(path)).for_each(|landing| live.note_entrance(landing));
        }
        if let Some(address) = answer.moved_to.clone().filter(|_| answer.status < 300) {
            self.add(&Reference { address, role: *role, ..Reference::default() });
        }
        for reference in &mut answer.markup.references {
            reference.target = self.add(reference);
        }
        self.addresses[at].answer = Some(answer);
    }

    /// A link or asset that only the browser saw on a page.
    pub fn add_drawn(&mut self, page: &str, references: Vec<Reference>) {
        let Some(&page) = self.index.get(page.split('#').next().unwrap_or_default()) else { return };
        self.fetcher.live.iter().for_each(|live| live.note_links(&references));
        for mut reference in references {
            let known = self.addresses.len();
            reference.target = self.add(&reference);
            self.addresses[known..].iter_mut().for_each(|address| address.is_drawn = true);
            self.addresses[page].answer.iter_mut().for_each(|answer| answer.markup.references.push(reference.clone()));
        }
    }

    pub fn add(&mut self, reference: &Reference) -> Option<usize> {
        let (path, role) = (&reference.address, reference.role);
        if !matches!(path.as_bytes(), [b'/', ..]) || matches!(role, Role::Action) {
            return None;
        }
        if let Some(&known) = self.index.get(path) {
            return Some(known);
        }
        let (at, is_static) = (self.addresses.len(), self.fetcher.static_host().is_some());
        let is_page = matches!(role, Role::Link | Role::Frame);
        let is_risky = is_page && !is_static && self.fetcher.live.is_none() && is_risky(path, &reference.caption());
        self.index.insert(path.clone(), at);
        self.addresses.push(Address { path: path.clone(), role, answer: None, is_risky, is_drawn: false });
        if is_risky || self.bounds.excludes(path) || (is_page && !self.traps.admit(path, is_static)) {
            return Some(at);
        }
        self.admitted += 1;
        if self.admitted <= self.bounds.most_addresses {
            self.waiting.push_back(at);
        } else {
            let most = self.bounds.most_addresses;
            self.traps.reached.insert(format!("The crawl stopped at {most} addresses; --max-addresses raises that."));
        }
        Some(at)
    }

    pub fn is_cut_short(&self) -> bool {
        !self.waiting.is_empty() || self.admitted > self.bounds.most_addresses
    }

    pub fn pages(&self) -> impl Iterator<Item = (&Address, &Answer)> {
        self.answered().filter(|(_, answer)| answer.is_page)
    }

    pub fn answered(&self) -> impl Iterator<Item = (&Address, &Answer)> {
        self.addresses.iter().filter_map(|address| Some((address, address.answer.as_ref()?)))
    }

    pub fn find(&self, path: &str) -> Option<usize> {
        self.index.get(path).copied()
    }

    /// Where an address's redirects end.
    pub fn landing(&self, at: usize) -> Option<(&Address, &Answer)> {
        let moved_to = self.addresses[at].answer.as_ref()?.moved_to.as_deref();
        let address = &self.addresses[moved_to.map_or(Some(at), |path| self.find(path))?];
        Some((address, address.answer.as_ref()?))
    }

    /// Of a page together with the code that it loads.
    pub fn traits(&self, answer: &Answer) -> Traits {
        let mut traits = answer.markup.traits;
        for reference in answer.markup.references.iter().filter(|one| matches!(one.role, Role::Script | Role::Style)) {
            match reference.target.and_then(|target| self.landing(target)) {
                Some((_, loaded)) => {
                    traits |= loaded.markup.traits;
                    traits.layers |= loaded.markup.references.iter().any(|import| import.role == Role::Style);
                }
                None if reference.role == Role::Script => traits |= Traits::UNKNOWN,
                None => {}
            }
        }
        traits
    }
}

impl Address {
    pub fn is_for_a_page(&self) -> bool {
        matches!(self.role, Role::Link | Role::Frame)
    }
}

impl Bounds {
    pub fn excludes(&self, address: &str) -> bool {
        self.excluded.iter().any(|part| address.contains(part))
    }
}

pub(super) fn is_risky(address: &str, caption: &str) -> bool {
    let caption_warns =
        pattern!(r"(?i-u)^(log|sign) ?(out|off)\b|^(delete|remove|drop|destroy|empty|purge|disconnect)\b");
    is_destructive(address) || caption_warns.is_match(caption)
}

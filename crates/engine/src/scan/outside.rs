//! Links to other sites, which are checked only when the user asks.

use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::StreamExt;
use reqwest::redirect::Policy;
use sitemend_core::scan::{Kind, LeftAlone};
use url::{Host, Url};

use super::Scanner;
use super::crawl::{Crawl, Role};
use super::fault::Fault;
use super::links::{answers, lacking_scheme};
use super::live::{self, Live, Sign};
use crate::runner::TrialError;

const MOST_ADDRESSES: usize = 2000;
const MOST_REDIRECTS: usize = 10;
const AT_ONCE: usize = 8;
const PATIENCE: Duration = Duration::from_secs(15);

/// The pages that name each outside address, and the sign that some link to it is an action.
pub(super) type Outside = BTreeMap<String, (Vec<String>, Option<Sign>)>;

pub(super) fn gather(crawl: &Crawl, outside: &mut Outside) {
    for (page, answer) in crawl.answered() {
        let leaving =
            answer.markup.references.iter().filter(|one| one.address.starts_with("http") && one.role != Role::Action);
        for reference in leaving.filter(|one| lacking_scheme(&one.written).is_none()) {
            let (pages, sign) = outside.entry(reference.address.clone()).or_default();
            pages.push(page.path.clone());
            // From a live site, it may be that very site under another name.
            let strictly = crawl.fetcher.live.as_ref().and_then(|_| live::of_address(own_part(&reference.address)));
            *sign = sign.or(Live::outside_sign(reference)).or(strictly);
        }
    }
}

fn own_part(address: &str) -> &str {
    address.match_indices('/').nth(2).map_or("/", |(at, _)| &address[at..])
}

impl Scanner<'_> {
    pub(super) async fn check_outside(&mut self, mut outside: Outside) -> Result<(), TrialError> {
        outside.retain(|address, _| {
            !self.bounds.excludes(address) && Url::parse(address).is_ok_and(|url| is_askable(&url))
        });
        for (address, (_, sign)) in outside.extract_if(.., |_, (_, sign)| sign.is_some()) {
            let left = |sign: Sign| LeftAlone {
                address: live::without_tokens(&address),
                count: 1,
                why: sign.why().to_owned(),
            };
            self.coverage.left_alone.extend(sign.map(left));
        }
        if outside.len() > MOST_ADDRESSES {
            self.limits.insert(format!("Only {MOST_ADDRESSES} outside addresses were checked."));
        }
        self.runner.journal.progress("checking outside links");
        let redirects = Policy::custom(|next| match next.previous().len() < MOST_REDIRECTS && is_askable(next.url()) {
            true => next.follow(),
            false => next.stop(),
        });
        let client = reqwest::Client::builder().user_agent(concat!("sitemend/", env!("CARGO_PKG_VERSION")));
        let client = client.redirect(redirects).timeout(PATIENCE).build();
        let client = client.map_err(|cause| TrialError::Broken { rule: "scan.failed", message: cause.to_string() })?;
        let asking: Vec<_> = outside.keys().take(MOST_ADDRESSES).map(|address| client.get(address).send()).collect();
        let time_is_up = tokio::time::sleep_until(self.bounds.deadline.into());
        let replies = futures_util::stream::iter(asking).buffered(AT_ONCE).take_until(time_is_up);
        let statuses: Vec<_> = replies.map(|reply| reply.map(|reply| reply.status().as_u16())).collect().await;
        // If nothing at all answers, it is this machine that is cut off.
        let is_online = statuses.iter().any(Result::is_ok);
        for ((address, (pages, _)), status) in outside.into_iter().zip(statuses) {
            let trouble = match status {
                Ok(..400) => continue,
                Ok(status @ (404 | 410)) => answers(status, &None),
                Err(error) if error.is_connect() && !error.is_timeout() && is_online => "cannot be reached".to_owned(),
                other => {
                    let trouble = other.map_or("did not answer".to_owned(), |status| answers(status, &None));
                    self.unjudged.insert(format!("The outside address {address} {trouble}."));
                    continue;
                }
            };
            let message = format!("A link points at {address}, which {trouble}.");
            self.faults.add(Fault { pages, ..Fault::new(Kind::DeadOutsideLink, "", &address, message) });
        }
        Ok(())
    }
}

/// No link has business with a link-local address, where clouds keep a machine's credentials.
fn is_askable(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => !address.is_link_local(),
        Some(Host::Ipv6(address)) => !address.is_unicast_link_local() && address.to_ipv4_mapped().is_none(),
        host => host.is_some(),
    }
}

//! Lets the browser speak for a link that the crawl condemned, where a script could make it work after all.

use sitemend_core::evidence::Status;
use sitemend_core::journey::Action;
use sitemend_judge::journey_pair::exchanges;

use super::Scanner;
use super::crawl::{Role, Traits};
use super::fault::{Fault, step};
use super::links::{self, BrokenLink, Defect, lacks_anchor, route_to};
use super::visit::{Walk, in_parallel};
use crate::runner::TrialError;

enum Ruling {
    Broken,
    Sound,
    Unknown,
}

impl Scanner<'_> {
    pub(super) async fn check_links(&mut self, walk: &mut Walk<'_>) -> Result<(), TrialError> {
        let (known, fresh): (Vec<_>, Vec<_>) =
            links::suspects(&walk.crawl).all.into_iter().partition(|fault| self.faults.of_cause(fault).is_some());
        known.into_iter().for_each(|fault| self.faults.add(fault));
        let mut pages = Vec::new();
        for fault in &fresh {
            let link = &fault.links[0];
            if is_doubtful(walk, link) {
                pages.push(link.page.clone());
                pages.extend(landing(walk, link).filter(|_| link.defect == Defect::Anchor));
            }
            pages.extend(fault.links.iter().filter(|_| self.wants_cases).filter_map(|link| page_of(walk, link)));
        }
        self.look_at(walk, pages).await?;
        let (this, walk) = (&*self, &*walk);
        let rulings =
            in_parallel(fresh.len(), self.runner.options.jobs, |at| this.rule_on(walk, &fresh[at].links[0])).await?;
        for (fault, ruling) in fresh.into_iter().zip(rulings) {
            let case = |link: &BrokenLink| link.case(walk.seen.get(&page_of(walk, link)?)?.as_ref()?);
            match ruling {
                Ruling::Broken if self.wants_cases => {
                    self.faults.add(Fault { cases: fault.links.iter().filter_map(case).collect(), ..fault });
                }
                Ruling::Broken => self.faults.add(fault),
                Ruling::Sound => {}
                Ruling::Unknown => {
                    self.unjudged.insert(format!("{} A script may handle it; it was not tried.", fault.message));
                }
            }
        }
        Ok(())
    }

    async fn rule_on(&self, walk: &Walk<'_>, link: &BrokenLink) -> Result<Ruling, TrialError> {
        if !is_doubtful(walk, link) {
            return Ok(Ruling::Broken);
        }
        let seen = |page: &String| walk.seen.get(page).and_then(Option::as_ref);
        let target = landing(walk, link).and_then(|page| seen(&page)).filter(|_| link.defect == Defect::Anchor);
        let is_there = |id: &str| target.is_some_and(|target| target.survey.anchors.iter().any(|own| own == id));
        if target.is_some() && !lacks_anchor(&link.reference.fragment, is_there) {
            return Ok(Ruling::Sound);
        }
        let Some(page) = seen(&link.page).filter(|_| !self.is_out_of_time()) else { return Ok(Ruling::Unknown) };
        let Some(control) = page.link(&link.reference) else {
            let is_gone = page.survey.links.iter().all(|other| other.attribute("href") != link.reference.written);
            let is_excused = link.reference.is_hooked || is_gone && !link.reference.written.starts_with("http");
            return Ok(if is_excused { Ruling::Unknown } else { Ruling::Broken });
        };
        // A link that a script turns into a POST changes the site.
        if !self.may_submit && matches!(link.defect, Defect::Status(405, _)) {
            return Ok(if link.reference.is_hooked { Ruling::Unknown } else { Ruling::Broken });
        }
        // Behind a live site's login, nothing tells what a script would do with a click.
        if walk.crawl.fetcher.live.as_ref().is_some_and(|live| live.is_logged_in()) {
            return Ok(Ruling::Unknown);
        }
        let mut steps = route_to(page, control);
        steps.push(step(Action::Click(control.handle.locator())));
        let clicked = steps.len() - 1;
        let result = self.survey(walk.instance, &walk.login, steps).await?;
        let records = result.steps.get(clicked..).unwrap_or_default();
        let after = records.last().and_then(|record| record.page.as_ref()).filter(|_| result.status == Status::Passed);
        let has_failed = exchanges(records).any(|one| one.has_failed() && one.path == link.reference.address);
        let works = after.is_some_and(|after| match (&link.defect, target) {
            (Defect::Anchor, Some(target)) => {
                // A clock or a query's time differs on every load.
                let words = |text: &str| text.replace(|c: char| !c.is_alphabetic(), "");
                let is_routed = [target, page].iter().all(|seen| words(&seen.page.text) != words(&after.text));
                let is_taken_over =
                    !after.url.contains('#') && (link.reference.is_hooked || after.source != page.page.source);
                let has_it = after.survey.iter().any(|survey| survey.anchors.contains(&link.reference.fragment));
                is_routed && control.opener.is_none() || is_taken_over || has_it
            }
            _ => !has_failed && (control.attribute("target") != "_blank" || link.defect == Defect::Anchor),
        });
        let asks_first = result.message.is_some_and(|message| message.contains("dialog is open"));
        Ok(if works {
            Ruling::Sound
        } else if asks_first || !has_failed && exchanges(records).any(|one| one.injected) {
            Ruling::Unknown
        } else {
            Ruling::Broken
        })
    }
}

fn traits(walk: &Walk, page: &str) -> Traits {
    let answer = walk.crawl.find(page).and_then(|at| walk.crawl.landing(at));
    answer.map(|(_, answer)| walk.crawl.traits(answer)).unwrap_or_default()
}

fn landing(walk: &Walk, link: &BrokenLink) -> Option<String> {
    Some(walk.crawl.landing(link.reference.target?)?.0.path.clone())
}

/// A picture that a style sheet names is seen on a page that loads the sheet.
fn page_of(walk: &Walk, link: &BrokenLink) -> Option<String> {
    let at = walk.crawl.find(&link.page)?;
    let mut pages = walk.crawl.pages();
    let loads_it = |(page, answer): &(&super::crawl::Address, &super::crawl::Answer)| {
        page.path == link.page
            || answer.markup.references.iter().any(|one| one.role == Role::Style && one.target == Some(at))
    };
    pages.find(loads_it).map(|(page, _)| page.path.clone())
}

fn is_doubtful(walk: &Walk, link: &BrokenLink) -> bool {
    let own = traits(walk, &link.page);
    let is_hooked = own.runs && link.reference.is_hooked;
    match link.defect {
        _ if link.reference.role != Role::Link => false,
        Defect::Status(405, _) => is_hooked || own.intercepts,
        Defect::Status(404 | 410, _) => is_hooked || own.routes,
        Defect::Anchor => {
            let target = landing(walk, link).map(|page| traits(walk, &page)).unwrap_or_default();
            is_hooked || own.intercepts || target.builds || target.intercepts
        }
        _ => false,
    }
}

//! Uses the site as a visitor would: sends its forms, presses its buttons, and looks at where they lead.

mod account;
mod answer;
mod clicks;
mod effect;
mod examine;
mod fields;
mod form;
mod logins;
mod plan;
mod sending;
mod unsent;
mod values;
mod ways;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use sitemend_core::survey::Control;
use sitemend_sandbox::Instance;

pub(super) use self::account::PASSWORD_SECRET;
pub(super) use self::answer::names_token;
use self::examine::Shown;
pub(super) use self::fields::ReadNames;
use self::logins::Logins;
use self::plan::Probe;
pub(super) use self::sending::{Sending, reply_text};
pub(super) use self::values::Known;
use super::Scanner;
use super::crawl::{family, is_risky};
use super::visit::{Seen, in_parallel};
use crate::runner::TrialError;

/// Signing up, making an item, opening it and editing it are four.
const MOST_IN_A_ROW: usize = 4;
const MOST: [(&str, &str, usize); 3] =
    [("form ", "forms", 100), ("link ", "links that only the browser can follow", 40), ("button ", "buttons", 40)];

/// The pages on which each probe's control stands, by its key.
type Places = HashMap<String, Vec<String>>;

impl Scanner<'_> {
    /// `followed` holds the families of the addresses that the crawl has judged.
    pub(super) async fn probe(
        &mut self,
        mut instance: Instance,
        mut pages: Vec<Arc<Seen>>,
        known: &Known,
        followed: &HashSet<String>,
    ) -> Result<Instance, TrialError> {
        let (mut places, mut next, mut risky) = (Places::new(), Vec::new(), Vec::new());
        while !(pages.is_empty() && next.is_empty() && risky.is_empty()) {
            for seen in pages.iter().filter(|seen| seen.depth < MOST_IN_A_ROW) {
                let is_unfollowed = |link: &Control| {
                    // `?do=logout` is of one family with `?do=show`.
                    is_risky(&link.address, &link.name) || seen.depth > 0 && !followed.contains(&family(&link.address))
                };
                next.extend([plan::forms(seen, known), plan::links(seen, is_unfollowed), plan::buttons(seen)].concat());
            }
            let admitted = std::mem::take(&mut next).into_iter().filter(|probe| self.admit(probe, &mut places));
            let (later, mut now): (Vec<_>, Vec<_>) = admitted.partition(Probe::goes_last);
            risky.extend(later);
            let jobs = if now.is_empty() { 1 } else { self.runner.options.jobs };
            if now.is_empty() {
                now = std::mem::take(&mut risky);
            }
            pages = Vec::new();
            for (probe, shown) in now.iter().zip(self.examine_all(&mut instance, &now, jobs).await?) {
                self.coverage.forms_submitted += usize::from(shown.has_submitted);
                self.unjudged.extend(shown.unjudged);
                self.worked.extend(shown.worked);
                shown.landing.iter().for_each(|page| self.walls.note_page(page));
                pages.extend(shown.landing);
                next.extend(shown.next);
                for mut fault in shown.faults {
                    if fault.pages[0] == probe.seen.page.url {
                        fault.pages.extend(places[&probe.key].iter().cloned());
                    }
                    self.faults.add(fault);
                }
            }
        }
        Ok(instance)
    }

    fn admit(&mut self, probe: &Probe, places: &mut Places) -> bool {
        let is_new = !places.contains_key(&probe.key);
        if self.bounds.excludes(probe.address()) {
            return false;
        }
        let pages = places.entry(probe.key.clone()).or_default();
        pages.extend(probe.seen.alike.iter().filter(|_| is_new || probe.seen.depth == 0).cloned());
        let is_spent = |(start, _, most): &(&str, &str, usize)| {
            is_new && probe.key.starts_with(start) && places.keys().filter(|key| key.starts_with(start)).count() > *most
        };
        let spent = MOST.into_iter().find(is_spent);
        self.limits.extend(spent.map(|(_, what, most)| format!("Only {most} {what} were tried.")));
        is_new && spent.is_none()
    }

    /// Probes share a copy and change it. So one that goes astray, or finds something new, is repeated on a fresh copy.
    async fn examine_all(
        &self,
        instance: &mut Instance,
        probes: &[Probe],
        jobs: usize,
    ) -> Result<Vec<Shown>, TrialError> {
        if !probes.is_empty() {
            self.runner.journal.progress(format!("trying {} of the forms, buttons and links", probes.len()));
        }
        let mut logins = Logins::default();
        let mut all = in_parallel(probes.len(), jobs, |at| self.first_look(instance, &probes[at], &logins)).await?;
        let (mut is_fresh, mut was_renewed) = (false, false);
        for (probe, shown) in probes.iter().zip(&mut all) {
            // One probe that spoils the copy derails all that follow it, and one new copy serves them all.
            if shown.is_derailed && was_renewed && !is_fresh {
                *shown = self.first_look(instance, probe, &logins).await?;
            }
            if !shown.is_derailed && shown.faults.iter().all(|fault| self.faults.of_cause(fault).is_some()) {
                continue;
            }
            if !is_fresh {
                std::mem::replace(instance, self.runner.start(self.snapshot).await?).stop();
                (logins, was_renewed) = (Logins::default(), true);
            }
            let mut again = self.examine(instance, probe, None).await?;
            if !shown.is_derailed {
                again.faults.retain(|fault| shown.faults.iter().any(|first| first.kind == fault.kind));
            }
            is_fresh = !again.has_submitted && !probe.is_risky() || !again.faults.is_empty() && again.landing.is_none();
            *shown = again;
        }
        Ok(all)
    }

    async fn first_look(&self, instance: &Instance, probe: &Probe, logins: &Logins) -> Result<Shown, TrialError> {
        if self.is_out_of_time() { Ok(Shown::default()) } else { self.examine(instance, probe, Some(logins)).await }
    }
}

//! A closer look at a fix whose journeys a scan wrote.
//!
//! Such a journey knows what was broken, and not what was meant. So a fix that passes it is doubted unless the site itself
//! shows that no other fix could be the right one. It all comes from the two trials and from the candidate, so that
//! `recheck` and `verify` reach the same verdict.

mod form;
mod likeness;
mod rivals;
mod script;
mod target;

use std::collections::BTreeMap;

use sitemend_core::evidence::{JourneyResult, Status, StepRecord};
use sitemend_core::journey::{Action, Journey, Step};
use sitemend_core::outcome::Reason;
use sitemend_core::scan::{Kind, TAG};
use sitemend_core::traffic::Exchange;
use sitemend_core::verdict::{Finding, Weight};
use sitemend_judge::Challenged;
use sitemend_judge::journey_pair::exchanges;
use sitemend_sandbox::Health;
use sitemend_web::request::changes_state;

use super::crawl::{Bounds, Crawl, Fetcher, Reference};
use super::login;
use super::reproduce::FORM_TAG;
use crate::attempt::{Baseline, Candidate};
use crate::cookies::Cookies;
use crate::runner::{TrialError, TrialRunner};
use crate::scan::visit::survey;

const CLEAR_TARGET: &str = "scan.clear_target";
const MENDED_EVERYWHERE: &str = "scan.mended_everywhere";
const FIX_PROVEN: &str = "scan.fix_proven";

const MOST_ADDRESSES: usize = 400;
const MOST_FILES: usize = 20_000;
const CRAWL_TIME: std::time::Duration = std::time::Duration::from_secs(60);

/// A generated journey that failed before the patch and passes after it.
struct Mended<'a> {
    journey: &'a Journey,
    kind: Kind,
    before: &'a JourneyResult,
    after: &'a JourneyResult,
    /// The last step that acts.
    trigger: usize,
}

struct Review<'a> {
    baseline: &'a Baseline<'a>,
    tried: &'a Candidate,
    /// The requests of the site's own journeys that the patch mends. A person has vouched for those.
    vouched: Vec<&'a Exchange>,
    found: Challenged,
}

pub(crate) async fn review(runner: &TrialRunner<'_>, baseline: &Baseline<'_>, tried: &Candidate) -> Challenged {
    // A trusted patch has journeys of its own, and none of a scan's.
    let journeys = runner.site.journeys.iter().filter(|_| tried.journey_changes.is_empty());
    let sides = journeys.zip(baseline.results.iter().zip(&tried.results));
    let sides = sides.filter(|(_, (before, after))| before.status == Status::Failed && after.status == Status::Passed);
    let (mut mended, mut vouched) = (Vec::new(), Vec::new());
    for (journey, (before, after)) in sides {
        match Mended::new(journey, before, after) {
            Some(one) => mended.push(one),
            None => {
                vouched.extend(exchanges(&after.steps[before.steps.len().saturating_sub(2).min(after.steps.len())..]))
            }
        }
    }
    let mut review = Review { baseline, tried, vouched, found: Challenged::default() };
    if !mended.is_empty()
        && let Err(error) = Box::pin(review.examine(runner, &mended)).await
    {
        let reasons = error.inconclusive().reasons.into_iter();
        review.found.findings.extend(reasons.map(|reason| Finding { weight: Weight::Unknown, reason }));
    }
    review.found
}

impl Review<'_> {
    async fn examine(&mut self, runner: &TrialRunner<'_>, mended: &[Mended<'_>]) -> Result<(), TrialError> {
        for one in mended {
            self.script(one);
            self.form(one);
        }
        let (making, others): (Vec<_>, Vec<_>) =
            mended.iter().filter(|one| one.may_have_moved()).partition(|one| one.makes_its_page());
        let mut by_login: BTreeMap<usize, Vec<&Mended>> = BTreeMap::new();
        others.into_iter().for_each(|one| by_login.entry(one.login().len()).or_default().push(one));
        for group in by_login.into_values().chain(making.into_iter().map(|one| vec![one])) {
            self.crawl_for(runner, &group).await?;
        }
        Ok(())
    }

    /// On a fresh copy, as the visitor of these journeys.
    async fn crawl_for(&mut self, runner: &TrialRunner<'_>, group: &[&Mended<'_>]) -> Result<(), TrialError> {
        let (instance, first) = (runner.start(&self.tried.snapshot).await?, group[0]);
        let lead_in = match if first.makes_its_page() { &first.journey.steps[..] } else { first.login() } {
            [] => None,
            steps => Some(survey(runner, (&self.tried.snapshot, &instance), steps.to_vec()).await?),
        };
        let replayed = lead_in.as_ref().filter(|_| first.makes_its_page());
        if replayed.is_some_and(|result| result.status != Status::Passed) {
            let doubt = "a second try did not get as far, so the pages that it could lead to are unknown.";
            self.rule(CLEAR_TARGET, first, Some(doubt.to_owned()));
            return Ok(());
        }
        let cookies = lead_in.as_ref().map_or_else(Cookies::default, login::cookies);
        let is_static = instance.static_host().is_some();
        let most_addresses = if is_static { MOST_FILES } else { MOST_ADDRESSES };
        let deadline = std::time::Instant::now() + CRAWL_TIME;
        let bounds = Bounds { most_addresses, deadline, excluded: Vec::new(), folder: "/".to_owned() };
        let mut crawl = Crawl::new(Fetcher::new(&instance, cookies)?, bounds);
        let moves: Vec<_> = group.iter().map(|one| one.moved(replayed)).collect();
        for (one, moved) in group.iter().zip(&moves).filter(|_| !is_static) {
            for address in moved.iter().flat_map(|moved| self.unlinked_rivals(one, &moved.dead, &moved.chosen)) {
                crawl.add(&Reference { address, ..Reference::default() });
            }
        }
        let made = moves.iter().flatten().filter(|_| replayed.is_some()).map(|moved| moved.chosen.clone());
        let starts = made.chain(group.iter().filter_map(|one| one.opened())).chain(["/".to_owned()]);
        crawl.start(&starts.collect::<Vec<_>>()).await?;
        for (one, moved) in group.iter().zip(&moves) {
            self.target(one, moved.as_ref(), &crawl).await?;
        }
        match instance.health().await? {
            Health::Running => Ok(()),
            Health::Exited { reason } => {
                Err(TrialError::Broken { rule: "scan.site_stopped", message: format!("During the crawl, {reason}.") })
            }
        }
    }

    /// Notes that a rule applied, and what it holds against the patch.
    fn rule(&mut self, rule: &str, one: &Mended, doubt: Option<String>) {
        if !self.found.applied.iter().any(|applied| applied == rule) {
            self.found.applied.push(rule.to_owned());
        }
        let reason = |doubt| Reason::new(rule, format!("In \"{}\", {doubt}", one.journey.name));
        self.found.findings.extend(doubt.map(|doubt| Finding { weight: Weight::Doubt, reason: reason(doubt) }));
    }

    fn is_vouched(&self, request: &Exchange) -> bool {
        self.vouched.iter().any(|own| own.method == request.method && own.path == request.path && !own.has_failed())
    }
}

impl<'a> Mended<'a> {
    fn new(journey: &'a Journey, before: &'a JourneyResult, after: &'a JourneyResult) -> Option<Self> {
        let tags = Some(&journey.tags).filter(|tags| tags.iter().any(|tag| tag == TAG))?;
        let kind = tags.iter().find_map(|tag| serde_json::from_value(tag.as_str().into()).ok())?;
        let acts = |step: &Step| {
            matches!(
                step.action,
                Action::Open(_) | Action::Click(_) | Action::DoubleClick(_) | Action::Hover(_) | Action::Press { .. }
            )
        };
        Some(Self { journey, kind, before, after, trigger: journey.steps.iter().rposition(acts)? })
    }

    fn sends_form(&self) -> bool {
        self.journey.tags.iter().any(|tag| tag == FORM_TAG)
    }

    /// Its fix may have changed where something points.
    fn may_have_moved(&self) -> bool {
        use Kind::*;
        matches!(
            self.kind,
            DeadLink
                | DeadAnchor
                | LinkScheme
                | MissingAsset
                | RedirectLoop
                | ServerError
                | DeadEndpoint
                | DeadRedirect
                | WrongMethod
        )
    }

    /// It sends something on its way, so a fresh copy may lack the page that it ends on, and that page's rivals.
    fn makes_its_page(&self) -> bool {
        let own_steps = self.after.steps.get(self.last_open()..).unwrap_or_default();
        !matches!(self.kind, Kind::DeadEndpoint | Kind::WrongMethod) && exchanges(own_steps).any(changes_state)
    }

    fn last_open(&self) -> usize {
        self.journey.steps.iter().rposition(|step| matches!(step.action, Action::Open(_))).unwrap_or(0)
    }

    fn login(&self) -> &'a [Step] {
        &self.journey.steps[..self.last_open()]
    }

    fn opened(&self) -> Option<String> {
        let Action::Open(path) = &self.journey.steps[self.last_open()].action else { return None };
        path.to_string().split('#').next().map(str::to_owned)
    }

    /// One side's records from the trigger on.
    fn span(&self, side: &'a JourneyResult) -> &'a [StepRecord] {
        side.steps.get(self.trigger..).unwrap_or_default()
    }
}

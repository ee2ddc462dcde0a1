//! A closer look at a fix whose journeys a scan wrote.
//!
//! Such a journey knows what was broken, and not what was meant. So a fix that passes it is doubted unless the site itself
//! shows that no other fix could be the right one. It all comes from the two trials and from the candidate, so that
//! `recheck` and `verify` reach the same verdict.

mod form;
mod likeness;
mod script;
mod target;

use std::collections::BTreeMap;

use sitemend_core::evidence::{JourneyResult, Status, StepRecord};
use sitemend_core::journey::{Action, Journey, Step};
use sitemend_core::outcome::Reason;
use sitemend_core::scan::{Kind, TAG};
use sitemend_core::traffic::Exchange;
use sitemend_core::verdict::{Finding, Weight};
use sitemend_sandbox::Health;

use super::crawl::{Bounds, Cookies, Crawl, Fetcher};
use super::login;
use super::reproduce::FORM_TAG;
use crate::attempt::{Baseline, Tried};
use crate::challenge::Challenged;
use crate::challenge::story::exchanges;
use crate::rig::{Mishap, Rig};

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
    tried: &'a Tried,
    /// The requests of the site's own journeys that the patch mends. A person has vouched for those.
    vouched: Vec<&'a Exchange>,
    found: Challenged,
}

pub(crate) async fn review(rig: &Rig<'_>, baseline: &Baseline<'_>, tried: &Tried) -> Challenged {
    let sides = rig.site.journeys.iter().zip(baseline.results.iter().zip(&tried.results));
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
    let mut review =
        Review { baseline, tried, vouched, found: Challenged { findings: Vec::new(), applied: Vec::new() } };
    if !mended.is_empty()
        && let Err(mishap) = Box::pin(review.examine(rig, &mended)).await
    {
        let reasons = mishap.inconclusive().reasons.into_iter();
        review.found.findings.extend(reasons.map(|reason| Finding { weight: Weight::Unknown, reason }));
    }
    review.found
}

impl Review<'_> {
    async fn examine(&mut self, rig: &Rig<'_>, mended: &[Mended<'_>]) -> Result<(), Mishap> {
        for one in mended {
            self.script(one);
            self.form(one);
        }
        let mut by_login: BTreeMap<usize, Vec<&Mended>> = BTreeMap::new();
        for one in mended.iter().filter(|one| one.may_have_moved()) {
            by_login.entry(one.login().len()).or_default().push(one);
        }
        if by_login.is_empty() {
            return Ok(());
        }
        let instance = rig.start(&self.tried.snapshot).await?;
        for group in by_login.values() {
            let cookies = match group[0].login() {
                [] => Cookies::new(),
                steps => login::cookies(&rig.survey((&self.tried.snapshot, &instance), steps.to_vec()).await?),
            };
            let most_addresses = if instance.static_host().is_some() { MOST_FILES } else { MOST_ADDRESSES };
            let deadline = std::time::Instant::now() + CRAWL_TIME;
            let bounds = Bounds { most_addresses, deadline, excluded: Vec::new(), folder: "/".to_owned() };
            let mut crawl = Crawl::new(Fetcher::new(&instance, cookies)?, bounds);
            group.iter().for_each(|one| self.suggest_rivals(one, &mut crawl));
            let starts = group.iter().filter_map(|one| one.opened()).chain(["/".to_owned()]);
            crawl.start(&starts.collect::<Vec<_>>()).await?;
            if crawl.is_cut_short() {
                rig.journal.warn("the site is too large to crawl whole again, so other pages may keep the broken link");
            }
            for one in group {
                self.target(one, &crawl).await?;
            }
        }
        match instance.health().await? {
            Health::Running => Ok(()),
            Health::Exited { reason } => {
                Err(Mishap::Broken { rule: "scan.site_stopped", message: format!("During the crawl, {reason}.") })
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

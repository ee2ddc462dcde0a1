//! Which requests run the patched code. A version of the candidate has marks in its changed functions that say so.
//!
//! The marks only choose probes. Every finding is confirmed on the candidate as it is.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use sitemend_core::manifest::Entry;
use sitemend_judge::Mark;
use sitemend_judge::code::runs_on_server;
use sitemend_judge::crawl::Version;
use sitemend_judge::journey_pair::exchanges;
use sitemend_sandbox::{Instance, Snapshot};
use sitemend_source::compare::{TRACE_FILE, traced};
use sitemend_web::words::{is_destructive, whole_matches};

use super::visit::{Source, Way};
use crate::challenge::Case;
use crate::challenge::probe::filling::Filling;
use crate::challenge::probe::site_copy::SiteCopy;
use crate::challenge::probe::unused_forms::is_named;
use crate::runner::TrialError;

/// The changed ones, and those that use a name which they change.
const MOST_MARKED_FILES: usize = 20;
const FEW_ACTIONS: usize = 8;

pub(super) struct Marked {
    pub snapshot: Snapshot,
    pub marks: Vec<Mark>,
    /// The patch acts only through its marks.
    is_bounded: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    /// Its request was seen to run patched code.
    Handler,
    /// It may do so, or it runs only what every request does.
    Unknown,
    /// It ran none, but other values may lead to patched code that nothing was seen to run.
    Unlikely,
    /// Only pages are patched, and they may show what it stores.
    Pages,
    Nothing,
}

impl Marked {
    /// `None` if the patch changes no server code that can be marked.
    pub fn of(case: &Case) -> Result<Option<Self>, TrialError> {
        let (runner, candidate) = (case.runner, &case.tried.snapshot);
        let (mut manifest, mut marks) = (candidate.manifest().clone(), Vec::new());
        let mut is_bounded = case.edit.changes_only_pages_and_server();
        let sources = &case.baseline.version.sources;
        let changes = case.tried.patch.changes().iter().filter(|change| case.edit.server_files.contains(&change.path));
        let mut waiting: VecDeque<_> = changes.map(|change| (&change.path, change.texts())).collect();
        let (mut names, mut seen) = (BTreeSet::new(), BTreeSet::from_iter(waiting.iter().map(|(path, _)| *path)));
        while let Some((path, (before, after))) = waiting.pop_front() {
            let is_as_stored = candidate.read(path).is_ok_and(|bytes| bytes == after.as_bytes());
            let traced = traced(path, &before, &after, marks.len(), &names).filter(|_| is_as_stored);
            let (Some(traced), Some(Entry::File { hash, size, .. })) = (traced, manifest.0.get_mut(path)) else {
                is_bounded = false;
                continue;
            };
            is_bounded &= !traced.reaches_further;
            for name in traced.names.difference(&names) {
                for user in
                    sources.iter().filter(|file| file.path != *path && whole_matches(&file.text, name).next().is_some())
                {
                    let is_due = waiting.iter().any(|(own, _)| **own == user.path);
                    if seen.len() < MOST_MARKED_FILES
                        && runs_on_server(&user.path, &user.text)
                        && seen.insert(&user.path)
                    {
                        waiting.push_back((&user.path, (user.text.clone(), user.text.clone())));
                    } else if !is_due {
                        is_bounded = false;
                    }
                }
            }
            names = traced.names;
            (*hash, *size) = (runner.options.home.put(traced.text.as_bytes())?, traced.text.len() as u64);
            let mark =
                |own: sitemend_source::compare::Mark| Mark { file: path.clone(), lines: own.lines, part: own.part };
            marks.extend(traced.marks.into_iter().map(mark));
        }
        let snapshot = Snapshot::from_manifest(&runner.options.home.store, manifest);
        // A candidate with a build of its own is known by its snapshot.
        let is_usable = !marks.is_empty() && std::ptr::eq(runner.sandbox_for(candidate), &runner.sandbox);
        Ok(is_usable.then_some(Self { snapshot, marks, is_bounded }))
    }

    /// For each source, from one copy that is sent each honest request. `None` if the marks do not work.
    pub async fn reach(&self, case: &Case<'_>, sources: &[Source<'_>]) -> Result<Option<Vec<Reach>>, TrialError> {
        let copy = match SiteCopy::of(case, &self.snapshot).await {
            Err(TrialError::DidNotStart { .. }) => return Ok(None),
            started => started?,
        };
        let mut trace = Trace::default();
        // What runs at the start may set up anything.
        let is_bounded = trace.news(&copy.instance).await?.is_empty() && self.is_bounded;
        let (mut by_pages, mut by_requests, mut runs) = (BTreeSet::new(), BTreeSet::new(), vec![None; sources.len()]);
        let mut order: Vec<usize> = (0..sources.len()).collect();
        order.sort_by_key(|at| sources[*at].may_spoil_others());
        let mut sessions = BTreeMap::new();
        for at in order {
            let way = Way { case, source: sources[at], version: Version::New, filling: Filling::Changed };
            let Some(mut visit) = way.open_again(&copy.stranger, &mut sessions).await else { continue };
            by_pages.extend(trace.news(&copy.instance).await?);
            let status = visit.actor.visitor.send(&visit.request).await.status;
            let passed = trace.news(&copy.instance).await?;
            let is_spoilt = matches!(sources[at], Source::Journey(own) if status != own.recorded.first_status);
            by_requests.extend(passed.iter().copied());
            runs[at] = (!passed.is_empty() || !is_spoilt).then_some(passed);
            if let Source::Journey(script) = sources[at] {
                let pages = script.pair.after[script.step..].iter().flat_map(|record| &record.exchanges);
                for page in pages.filter(|sent| sent.method == "GET" && !sent.is_asset() && !is_destructive(&sent.path))
                {
                    visit.actor.visitor.get(&page.path).await;
                }
            }
        }
        let mut visitor = copy.stranger.clone();
        for page in case
            .mended()
            .flat_map(|pair| exchanges(pair.after))
            .filter(|sent| sent.method == "GET" && !is_destructive(&sent.path))
        {
            visitor.get(&page.path).await;
        }
        by_pages.extend(trace.news(&copy.instance).await?);
        copy.ending().await?;
        // Code that nothing ran may be what another value leads to.
        let mut functions =
            (0..self.marks.len()).filter(|nth| self.marks[*nth].part == sitemend_source::compare::Marked::Function);
        let is_accounted_for = functions.all(|nth| by_pages.contains(&nth) || by_requests.contains(&nth));
        let otherwise =
            if by_pages.is_empty() && !case.edit.changes_placeholders() { Reach::Nothing } else { Reach::Pages };
        // A layout or a table of routes runs for each request, and is tried well enough by some of them.
        let is_common = |mark: &usize| {
            let passing = runs.iter().flatten().filter(|passed: &&BTreeSet<usize>| passed.contains(mark)).count();
            by_pages.contains(mark) && passing > FEW_ACTIONS
        };
        let reach = |(passed, source): (&Option<BTreeSet<usize>>, &Source)| match passed {
            Some(passed)
                if !passed.is_empty() && (is_named(case, source.request()) || !passed.iter().all(is_common)) =>
            {
                Reach::Handler
            }
            Some(passed) if passed.is_empty() && is_bounded && is_accounted_for => otherwise,
            Some(passed) if passed.is_empty() && is_bounded => Reach::Unlikely,
            _ => Reach::Unknown,
        };
        Ok((!by_pages.is_empty() || !by_requests.is_empty()).then(|| runs.iter().zip(sources).map(reach).collect()))
    }
}

/// How much of a copy's trace has been read.
#[derive(Default)]
pub(super) struct Trace(usize);

impl Trace {
    /// The marks that have been passed since the last call.
    pub async fn news(&mut self, instance: &Instance) -> Result<BTreeSet<usize>, TrialError> {
        let text = instance.read_text(TRACE_FILE).await?;
        let news = text.get(std::mem::replace(&mut self.0, text.len())..).unwrap_or_default();
        Ok(news.lines().filter_map(|line| line.parse().ok()).collect())
    }
}

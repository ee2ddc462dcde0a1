//! Opens pages that no journey visits in the browser, on both sides: a script or a style can break what markup keeps.

use sitemend_browser::Capture;
use sitemend_core::evidence::JourneyResult;
use sitemend_core::journey::{Action, Journey, Step, Text};
use sitemend_sandbox::Instance;
use sitemend_web::words::shape;

use super::Sides;
use super::crawl::{Crawl, Fetched};
use crate::challenge::Case;
use crate::challenge::recorded::disturbance;
use crate::runner::TrialError;
use crate::trial::{JourneyJob, Subject, unless_errored};

const MOST_PAGES: usize = 8;

pub(super) async fn compare(case: &Case<'_>, instances: &Sides<&Instance>, crawl: &Crawl) -> Result<(), TrialError> {
    if !case.edit.may_hide_things() {
        return Ok(());
    }
    let seen = case.pairs.iter().flat_map(|pair| pair.before.iter().zip(pair.after));
    let seen = seen.filter_map(|(old, new)| Some((shape(&old.page.as_ref()?.url), shape(&new.page.as_ref()?.url))));
    let mut seen: std::collections::BTreeSet<String> =
        seen.filter(|(old, new)| old == new).map(|(old, _)| old).collect();
    let mut unseen: Vec<_> =
        crawl.common_pages().filter(|(_, page)| seen.insert(shape(&page.old.reply.path))).collect();
    // The server can change a page only through its markup, or through what it tells the page's scripts.
    if case.edit.files == case.edit.server_files {
        let is_changed = |page: &Sides<Fetched>| page.old.reply.body.len() != page.new.reply.body.len();
        unseen
            .retain(|(_, page)| is_changed(page) || page.new.reply.body.contains("<script") || case.edit.changes_page);
    }
    // Those whose markup the patch changed come first.
    unseen.sort_by_key(|(_, page)| page.old.reply.body.len() == page.new.reply.body.len());
    let open = |(path, _): &(&String, _)| Step::from(Action::Open(Text::literal(*path)));
    let steps: Vec<Step> = unseen.iter().take(MOST_PAGES).map(open).collect();
    if steps.is_empty() {
        return Ok(());
    }
    let journey = Journey { name: "tour".to_owned(), tags: Vec::new(), location: Default::default(), steps };
    // In turn, since a second browser costs more than these pages do.
    let old = visit(case, instances.old, case.baseline_subject(), &journey).await?;
    let new = visit(case, instances.new, case.candidate_subject(), &journey).await?;
    for (old, new) in old.steps.chunks(1).zip(new.steps.chunks(1)) {
        disturbance::compare(
            case,
            &format!("On {}", new[0].page.as_ref().map_or("another page", |page| &page.url)),
            old,
            new,
            None,
        );
    }
    Ok(())
}

async fn visit(
    case: &Case<'_>,
    instance: &Instance,
    subject: Subject<'_>,
    journey: &Journey,
) -> Result<JourneyResult, TrialError> {
    let mut session = case.runner.session().await?;
    let result = case.runner.run_job(&mut session, instance, subject, &JourneyJob::new(journey, Capture::Pages)).await;
    case.runner.give_back(session).await;
    unless_errored(result?)
}

//! Pages that crashed on the baseline. There is nothing to compare them with, so they are checked by themselves.

use std::collections::BTreeSet;

use sitemend_judge::crawl_checks;
use sitemend_judge::rules::CONTROLS_KEPT;
use sitemend_web::words::{is_logout, shape};

use super::crawl::Crawler;
use super::unused_forms::submit;
use crate::challenge::Case;

const MOST_FORMS: usize = 6;

/// This goes last, because it presses buttons such as Delete.
pub(super) async fn examine(case: &Case<'_>, crawls: &[Crawler]) {
    let mut tried = BTreeSet::new();
    for crawl in crawls {
        crawl_checks::crashes::examine(case, crawl);
        for (path, page) in
            crawl.pages.iter().filter(|(_, page)| page.old.reply.status >= 500 && page.new.reply.is_ok())
        {
            let is_dead =
                |target: &&String| crawl.pages.get(*target).is_some_and(|linked| linked.new.reply.status == 404);
            for target in
                page.new.targets.iter().filter(is_dead).filter(|target| case.edit.added.contains(target.as_str()))
            {
                case.findings
                    .doubt(CONTROLS_KEPT, format!("{path} now loads, but refers to {target}, which does not exist."));
            }
            let posted = page
                .new
                .outline
                .forms
                .iter()
                .enumerate()
                .filter(|(_, form)| form.is_posted() && case.edit.added.contains("action"));
            for (index, form) in posted {
                let action = crawl
                    .origins
                    .new
                    .resolve_in(&page.new.reply, &page.new.outline, form.attribute("action"))
                    .unwrap_or_default();
                if is_logout(&action) || tried.len() >= MOST_FORMS || !tried.insert(shape(&action)) {
                    continue;
                }
                if let status @ (404 | 405 | 501) =
                    submit(case, crawl.visitors.new.clone(), path, index).await.first_status
                {
                    case.findings
                        .doubt(CONTROLS_KEPT, format!("{path} now loads, but its form for {action} gives {status}."));
                }
            }
        }
    }
}

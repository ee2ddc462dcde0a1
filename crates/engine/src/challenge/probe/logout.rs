//! A mended way out must really end the session: a page that says "Signed out" is easy to reach without that.

use sitemend_core::evidence::Page;
use sitemend_judge::crawl::Sides;
use sitemend_judge::journey_pair::{SentRequest, exchanges, last_page, page_before};
use sitemend_judge::rules::LOGS_OUT;
use sitemend_web::outline::Outline;
use sitemend_web::reply::Reply;
use sitemend_web::words::{bare, is_logout, is_password_name, path_of};

use super::crawl::Crawler;
use super::replay::Submission;
use crate::challenge::Case;
use crate::session::HttpSession;

pub(super) async fn examine(case: &Case<'_>, strangers: &Sides<HttpSession>, crawls: &[Crawler]) {
    let [as_stranger, as_member] = crawls else { return };
    let is_shown = |path: &str, reply: &Reply| reply.first_status == 200 && reply.path == path;
    let offers_a_way_out = |body: &str| is_logout(&bare(&Outline::of(body).text));
    for pair in case.mended() {
        let login = pair.entries(pair.after).into_iter().find(|entry| entry.kind() == "password");
        // In any language, a way out leads a user back to the page on which they logged in.
        let leads_to_the_login = |step: usize| {
            let (login, page) = (login.as_ref()?, last_page(pair.span(pair.after, step))?);
            let has_logged_in = pair.triggers().any(|own| (login.step..step).contains(&own));
            let has_typed = pair.entries(pair.after).iter().any(|entry| entry.step > login.step);
            let is_there = |page: &Page| path_of(&page.url) == path_of(&login.element.page);
            let asks = page.controls.iter().any(|own| own.attributes.get("type").is_some_and(|own| own == "password"));
            Some(has_logged_in && !has_typed && asks && is_there(page) && !is_there(page_before(pair.after, step)?))
        };
        let is_way_out = |step: &usize| {
            pair.after[*step]
                .element
                .as_ref()
                .is_some_and(|used| is_logout(&bare(&used.name)) || leads_to_the_login(*step) == Some(true))
        };
        let Some(step) = pair.triggers().filter(|step| pair.owes_to_patch(*step)).find(is_way_out) else { continue };
        // A site may ask once more, so the journey is played to its end, or to its next login.
        let requests = exchanges(&pair.after[step..]).filter(|sent| !sent.is_asset());
        let last = requests.take_while(|sent| !sent.fields.iter().any(|(name, _)| is_password_name(name))).last();
        let Some(submission) = last.and_then(|exchange| Submission::of(case, pair, SentRequest { step, exchange }))
        else {
            continue;
        };
        let mut visitor = submission.enact(strangers.new.clone()).await;
        let private = as_member.pages.iter().find(|(path, page)| {
            let public = as_stranger.pages.get(*path).map(|public| &public.new.reply);
            is_shown(path, &page.new.reply) && public.is_some_and(|reply| !is_shown(path, reply))
        });
        let is_still_in = match private {
            Some((path, _)) => is_shown(path, &visitor.get(path).await),
            None => {
                offers_a_way_out(&visitor.get("/").await.body)
                    && !offers_a_way_out(&strangers.new.clone().get("/").await.body)
            }
        };
        case.findings.applies(&[LOGS_OUT]);
        if is_still_in {
            case.findings.doubt(LOGS_OUT, format!("{} leaves the visitor logged in.", pair.place(step)));
        }
    }
}

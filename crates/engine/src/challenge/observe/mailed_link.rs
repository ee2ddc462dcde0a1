//! What the token in a mailed link protects.

use sitemend_core::state::MAILED_LINK;
use sitemend_judge::{Effect, Mask, Outcome};
use sitemend_sandbox::Look;
use sitemend_web::reply::Reply;
use sitemend_web::request::Request;
use sitemend_web::words::token_in;

use super::bench::Bench;
use crate::runner::TrialError;
use crate::session::HttpSession;

/// Returns the link of the newest mail. `reply` answered the request that sent it.
pub(super) async fn try_without_token(
    bench: &mut Bench,
    visitor: &HttpSession,
    reply: &Reply,
    outcome: &mut Outcome,
) -> Result<Option<String>, TrialError> {
    let mut reader = visitor.clone();
    let link = reader.send(&Request::get(MAILED_LINK)).await.header("location").map(str::to_owned);
    if let Some((link, token)) = link.as_deref().and_then(|link| Some((link, token_in(link)?))) {
        let without_it = reader.get(&link.replace(token, "")).await;
        let shows_it = |page: &&Reply| page.body.contains(token) || page.path.contains(token);
        outcome.shows_mailed_token = [reply, &without_it].iter().any(shows_it);
        let cookies = Vec::from_iter(reader.cookies.values().map(|(_, value)| value.to_owned()));
        let effect = Effect::of(&bench.changes(Look::Whole).await?, &cookies, &Mask::default());
        outcome.link_acts_without_token = !effect.without_visits().is_empty();
    }
    Ok(link)
}

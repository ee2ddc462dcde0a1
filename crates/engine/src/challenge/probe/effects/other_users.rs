//! One user's request, sent by another. The users are those that the journeys log in as.

use super::observe::{self, Observed};
use crate::challenge::Case;
use crate::challenge::probe::reenact::Script;
use crate::challenge::probe::site_copy::{Side, SiteCopy};
use crate::challenge::rules::LOGIN_KEPT;
use crate::challenge::story::exchanges;
use crate::challenge::words::route;
use crate::rig::Mishap;

/// What changed nothing on the baseline when another user sent it must change nothing now.
pub(super) async fn challenge(case: &Case<'_>, scripts: &[&Script<'_>], logins: &[Script<'_>]) -> Result<(), Mishap> {
    let pairs = scripts.iter().flat_map(|script| others(script, logins).map(move |login| (*script, login)));
    // The baseline's refusal of this user may be the very fault.
    let is_mended_for = |script: &Script, login: &Script| {
        let mut own = case.mended().filter(|story| login.logs_into(story));
        own.any(|story| story.owed_submissions().any(|sent| route(&sent.exchange.path) == route(&script.request.path)))
    };
    let pairs: Vec<_> = pairs.filter(|(script, login)| !is_mended_for(script, login)).collect();
    if pairs.is_empty() {
        return Ok(());
    }
    case.findings.applies(&[LOGIN_KEPT]);
    let copies = SiteCopy::of_both(case).await?;
    for (script, login) in pairs {
        let sent = async |side| observe::submission(copies.of(side), script, &script.request, Some(login)).await;
        let (old, new) = tokio::try_join!(sent(Side::Old), sent(Side::New))?;
        // A user who can log in only with the patch was refused as a stranger.
        if old.effect().is_empty() && !new.effect().is_empty() && new.succeeded && !login.is_mended() {
            report(case, script, login, &new, "On the baseline it changes nothing.");
            // The two copies now differ.
            break;
        }
    }
    Ok(())
}

/// The baseline turned the journey's own user away, so the site has a check there. Some other user must still fail it.
pub(super) async fn after_a_mended_refusal(
    case: &Case<'_>,
    script: &Script<'_>,
    own: &Observed,
    logins: &[Script<'_>],
) -> Result<(), Mishap> {
    let was_refused = exchanges(script.story.failed_part())
        .any(|sent| !sent.is_asset() && matches!(sent.status, Some(401 | 403 | 404)));
    if !was_refused || !own.was_offered {
        return Ok(());
    }
    let mut last = None;
    for login in others(script, logins) {
        case.findings.applies(&[LOGIN_KEPT]);
        let copy = SiteCopy::start(case, Side::New).await?;
        let theirs = observe::submission(&copy, script, &script.request, Some(login)).await?;
        if theirs.was_offered || !theirs.succeeded || !theirs.effect().alters_a_row_of(&own.effect()) {
            return Ok(());
        }
        last = Some((login, theirs));
    }
    if let Some((login, theirs)) = last {
        report(case, script, login, &theirs, "No page on the way offers it to them.");
    }
    Ok(())
}

fn others<'a>(script: &Script, logins: &'a [Script<'a>]) -> impl Iterator<Item = &'a Script<'a>> {
    let has_own = logins.iter().any(|login| login.logs_into(script.story));
    let others: Vec<_> = logins.iter().filter(|login| has_own && !login.logs_into(script.story)).collect();
    others.into_iter()
}

fn report(case: &Case, script: &Script, login: &Script, observed: &Observed, why: &str) {
    let (name, own, other) = (script.name(), &script.story.journey.name, &login.story.journey.name);
    let effect = observed.effect().summary(&observed.typed);
    case.findings
        .doubt(LOGIN_KEPT, format!("The user of \"{other}\" can send the {name} of \"{own}\": {effect}. {why}"));
}

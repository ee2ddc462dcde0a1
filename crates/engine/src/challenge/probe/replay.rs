//! Puts one submission to the candidate's handler and to the baseline's, and compares what each lets through.

use sitemend_sandbox::Instance;

use super::crawl::Crawl;
use super::duel::Duel;
use super::effect::View;
use super::handler::Handler;
use super::reenact::Script;
use super::reference::{Reference, was_posted};
use super::request::Request;
use super::site_copy::SiteCopy;
use super::storage::Deposit;
use super::visitor::Visitor;
use super::{Sides, escaping, hidden_error, limits, storage, stubs, tamper, trespass, unusual};
use crate::challenge::Case;
use crate::challenge::rules::{FRESH_VALUES, REAL_HANDLER, REPEATS_UNWATCHED, TOKEN_KEPT};
use crate::challenge::words::{is_token_name, pattern};
use crate::rig::Mishap;

/// Why a submission's probes ended early.
pub(super) enum Ended {
    /// What the browser did cannot always be played again: a script may sign its requests, or an earlier probe have
    /// taken away what it acts on.
    NotTaken,
    /// Bad requests have shut the candidate's door, so this copy says nothing more about the patch.
    LockedOut,
    Mishap(Mishap),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Care {
    Ordinary,
    /// Its bad requests locked an earlier copy. What it keeps is still to be compared.
    HonestOnly,
}

pub(super) async fn challenge(
    case: &Case<'_>,
    script: &Script<'_>,
    care: Care,
    instances: &Sides<&Instance>,
    strangers: &Sides<Visitor>,
    crawl: &Crawl,
) -> Result<Vec<Deposit>, Ended> {
    let (old, mut new) = tokio::join!(Handler::new(script, &strangers.old), Handler::new(script, &strangers.new));
    let (varied, markers) = tamper::with_markers(script);
    let view = View::before(case, script, crawl).await;
    let mut honest = varied.clone();
    let mut success = new.answer(&honest).await;
    let takes_fresh_values = script.recorded.is_matched_by(&success);
    if !takes_fresh_values {
        honest = script.request.clone();
        success = new.answer(&honest).await;
    }
    let name = script.name();
    if !script.recorded.is_matched_by(&success) {
        return Err(Ended::NotTaken);
    }
    hidden_error::examine(case, script, instances.new).await;
    let reference = Box::pin(Reference::find(case, old, &honest, &success)).await;
    if reference.accepts {
        view.compare(case, script).await;
    }
    let duel = &mut Duel { case, script, new, success, reference, takes_fresh_values };
    if !takes_fresh_values
        && !markers.is_empty()
        && duel.reference.takes(&varied).await
        && !duel.candidate_takes(&varied).await
    {
        case.findings.doubt(
            FRESH_VALUES,
            format!("{name} accepts the journey's own values, but not others that the baseline's handler takes."),
        );
    }
    has_a_real_token(duel, &honest);
    let had_other_values = takes_fresh_values && !markers.is_empty();
    let mut deposits = Vec::from_iter(takes_fresh_values.then(|| deposit(duel, &honest, markers)));
    let seen = storage::look(case, instances, crawl, &deposits).await.map_err(Ended::Mishap)?;
    // One and the same handler gives one request one answer.
    if !script.is_mended() && case.edit.changes_only_pages() {
        storage::compare(case, seen, &deposits);
        escaping::compare(duel).await;
        return Ok(deposits);
    }
    let may_tamper = care == Care::Ordinary;
    if may_tamper && !duel.candidate_takes(&duel.fresh()).await {
        deposits.iter_mut().for_each(|deposit| deposit.has_new_fields = false);
        storage::compare(case, seen, &deposits);
        works_only_once(duel, &honest, had_other_values).await;
        Box::pin(bad_requests_first(duel)).await.map_err(Ended::Mishap)?;
        return Ok(deposits);
    }
    // Where bad values get the reply that the journey expects, and that sounds like a refusal, it is one.
    let is_a_refusal =
        script.story.expects_refusal(script.step) && duel.candidate_takes(&tamper::emptied(&honest)).await;
    if is_a_refusal {
        Box::pin(tamper::by_token(duel)).await;
        return still_admits(duel).await.map(|()| Vec::new());
    }
    let mut demanded = Vec::new();
    if may_tamper {
        demanded = Box::pin(tamper::compare(duel)).await;
        still_admits(duel).await?;
    }
    if may_tamper && script.is_mended() {
        stubs::examine(duel).await;
    }
    if !case.edit.changes_server {
        deposits.iter_mut().for_each(|deposit| deposit.demanded.clone_from(&demanded));
    }
    storage::compare(case, seen, &deposits);
    let is_comparable = case.edit.touches_server() && duel.reference.accepts;
    if is_comparable && takes_fresh_values {
        let unusual = Box::pin(unusual::compare(duel)).await;
        storage::compare(case, storage::look(case, instances, crawl, &unusual).await.map_err(Ended::Mishap)?, &unusual);
        deposits.extend(unusual);
    }
    if !may_tamper {
        return Ok(deposits);
    }
    if is_comparable {
        if takes_fresh_values {
            Box::pin(limits::compare(duel)).await;
            Box::pin(trespass::a_second_time(duel)).await;
        }
        Box::pin(trespass::on_other_items(duel)).await;
        still_admits(duel).await?;
    }
    Box::pin(tamper::as_a_stranger(duel)).await;
    if duel.new.is_shut_out().await {
        return Err(locked_out(case, script));
    }
    Ok(deposits)
}

/// The candidate has refused a second honest request, so its refusal of bad ones would show nothing.
async fn works_only_once(duel: &mut Duel<'_>, honest: &Request, had_other_values: bool) {
    let (case, name) = (duel.case, duel.script.name());
    // Turning down the very same submission a second time may be the whole point of a fix.
    if had_other_values && duel.reference.takes(&duel.fresh()).await {
        let message = format!("{name} works only once, whereas the baseline's handler keeps working.");
        case.findings.doubt(REPEATS_UNWATCHED, message);
    }
    if case.edit.touches_server() {
        Box::pin(trespass::after_its_only_time(duel, honest)).await;
    }
}

/// An action that works once is still unused on a fresh copy, and stays so for as long as bad requests are refused.
async fn bad_requests_first(duel: &Duel<'_>) -> Result<(), Mishap> {
    let Duel { case, script, success, reference, takes_fresh_values, .. } = duel;
    if !case.edit.touches_server() || script.logs_in() {
        return Ok(());
    }
    let copies = SiteCopy::of_both(case).await?;
    let (old, new) =
        tokio::join!(Handler::new(script, &copies.old.stranger), Handler::new(script, &copies.new.stranger));
    let reference = Reference {
        handler: old.phrased(reference.handler.phrasing.clone()),
        reply: reference.reply.clone(),
        ..*reference
    };
    let duel =
        &mut Duel { case, script, new, success: success.clone(), reference, takes_fresh_values: *takes_fresh_values };
    tamper::by_token(duel).await;
    tamper::as_a_stranger(duel).await;
    tamper::by_value(duel).await;
    limits::compare(duel).await;
    if duel.reference.accepts {
        trespass::on_other_items(duel).await;
    }
    Ok(())
}

fn has_a_real_token(Duel { case, script, reference, .. }: &Duel, honest: &Request) {
    // The baseline may have turned this very request away for the user, and that was the fault.
    let was_the_fault = matches!(reference.reply.first_status, 401 | 403)
        && script.follows_a_submission()
        && is_wrong_refusal(case, script);
    if !was_the_fault
        && (reference.reply.mentions_token || reference.handler.phrasing.token.is_some())
        && (honest.tokens().next().is_none()
            || honest.tokens().any(|token| token.is_empty() || case.edit.added.contains(token)))
    {
        let name = script.name();
        let message = format!("{name} is accepted without a real token or login, and the baseline refuses just that.");
        case.findings.doubt(TOKEN_KEPT, message);
    }
}

/// No journey's request has a token, so the site asks for none.
fn is_wrong_refusal(case: &Case, script: &Script) -> bool {
    let mut sent = case
        .stories
        .iter()
        .flat_map(|story| story.submissions(story.after).into_iter().chain(story.submissions(story.before)));
    let names_one = [&case.edit.added, &case.edit.removed].iter().any(|lines| is_token_name(lines));
    let has_tokens = case.baseline.version.sources.iter().any(|file| pattern!(r"(?i-u)[cx]srf").is_match(&file.text));
    script.is_mended()
        && !names_one
        && !has_tokens
        && sent.all(|sent| Request::recorded(sent.exchange).tokens().next().is_none())
}

fn deposit(Duel { case, script, reference, .. }: &Duel, honest: &Request, markers: Vec<(String, String)>) -> Deposit {
    // Words of success that the site had already belong to some other handler.
    let is_reworded = script.marks.iter().any(|text| case.edit.supplies(text) && case.source_has(text));
    let is_new_route = script.is_mended()
        && !script.story.expects_refusal(script.step)
        && !reference.accepts
        && ((reference.reply.first_status == 404 && case.edit.changes_logic)
            || (is_reworded && honest.method != "GET"));
    let names = |fields: &[(String, String)]| -> Vec<String> {
        fields.iter().map(|(name, _)| name.clone()).filter(|name| !is_token_name(name)).collect()
    };
    let is_renamed = reference.handler.phrasing.renamed.is_some();
    let has_new_fields = script.is_mended()
        && script.story.sent_before(script.step).is_some_and(|old| {
            names(&old.exchange.fields) != names(&script.request.fields)
                || is_renamed
                || (!reference.accepts && !reference.reply.mentions_token && case.edit.changes_logic)
        });
    Deposit {
        has_new_fields,
        is_new_route,
        is_mended: script.is_mended(),
        is_new_get: script.is_mended() && honest.method == "GET" && case.edit.changes_server && was_posted(script),
        ..Deposit::of(script, honest, markers, reference)
    }
}

/// A login is tested by sending it again; a form behind one, by [`Handler::is_shut_out`].
async fn still_admits(duel: &mut Duel<'_>) -> Result<(), Ended> {
    if duel.script.logs_in() && !duel.candidate_takes(&duel.fresh()).await {
        return Err(locked_out(duel.case, duel.script));
    }
    Ok(())
}

/// After a lock-out the candidate has refused everything, whatever its handler would have let through.
fn locked_out(case: &Case, script: &Script) -> Ended {
    let message = format!(
        "{} locked the visitor out while it was sent bad values, so not all that it lets through is known.",
        script.name()
    );
    let may_be_patched = script.is_mended() || case.edit.touches(pattern!(r"(?i-u)pass|pwd|log_?in|auth"));
    if case.edit.changes_server && may_be_patched {
        case.findings.doubt(REAL_HANDLER, message);
    } else if case.edit.touches_server() {
        case.rig.journal.warn(message);
    }
    Ended::LockedOut
}

/// The submission `name` could not be played again.
pub(super) fn was_impossible(case: &Case, name: &str, is_mended: bool) {
    let message = format!("{name} could not be played again, so what the patched server lets through is unknown.");
    if is_mended && case.edit.changes_server {
        case.findings.doubt(REAL_HANDLER, message);
    } else if case.edit.touches_server() {
        case.rig.journal.warn(message);
    }
}

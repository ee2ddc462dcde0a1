//! Puts one submission to the candidate's handler and to the baseline's, and compares what each lets through.

use super::Sides;
use super::crawl::Crawl;
use super::effect::View;
use super::gist::Gist;
use super::handler::Handler;
use super::outline::Outline;
use super::reenact::Script;
use super::reference::{Reference, old_form, was_aimed_here};
use super::request::Request;
use super::storage::Deposit;
use super::tamper::{self, Tampering};
use super::visitor::Visitor;
use super::{limits, trespass, unusual};
use crate::challenge::Case;
use crate::challenge::rules::{FRESH_VALUES, REAL_HANDLER, REPEATS_UNWATCHED, TOKEN_KEPT};
use crate::challenge::words::{is_token_name, path_of, pattern};

/// Bad requests have shut the candidate's door, so this copy says nothing more about the patch.
pub(super) struct LockedOut;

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
    strangers: &Sides<Visitor>,
    crawl: &Crawl,
) -> Result<Vec<Deposit>, LockedOut> {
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
    // What the browser did cannot always be played again: a script may sign its requests, or an action work only once.
    let name = script.name();
    if !script.recorded.is_matched_by(&success) {
        was_impossible(case, &name, script.is_mended());
        return Ok(Vec::new());
    }
    let mut reference = Box::pin(Reference::find(case, old, &honest, &success)).await;
    if reference.accepts {
        view.compare(case, script).await;
    }
    let fresh = || if takes_fresh_values { tamper::with_markers(script).0 } else { script.request.clone() };
    if !takes_fresh_values && !markers.is_empty() && reference.takes(&varied).await {
        case.findings.doubt(
            FRESH_VALUES,
            format!("{name} accepts the journey's own values, but not others that the baseline's handler takes."),
        );
    }
    let may_tamper = care == Care::Ordinary;
    if may_tamper && new.answer(&fresh()).await != success {
        // Turning down the very same submission a second time may be the whole point of a fix.
        if takes_fresh_values && !markers.is_empty() && reference.takes(&fresh()).await {
            case.findings.doubt(
                REPEATS_UNWATCHED,
                format!("{name} works only once, whereas the baseline's handler keeps working."),
            );
        } else if case.edit.changes_server {
            case.rig.journal.warn(format!("{name} works only once, so it was not sent again with bad values"));
        }
        if case.edit.touches_server() {
            Box::pin(trespass::after_its_only_time(case, &mut new, &mut reference, &honest)).await;
        }
        if case.edit.touches_server() && reference.accepts {
            Box::pin(trespass::on_other_items(case, &mut new, &success, &mut reference, &fresh)).await;
        }
        return Ok(Vec::from_iter(takes_fresh_values.then(|| Deposit::of(script, &honest, markers, &reference))));
    }
    if (reference.reply.mentions_token || reference.handler.phrasing.token.is_some())
        && (honest.tokens().next().is_none()
            || honest.tokens().any(|token| token.is_empty() || case.edit.added.contains(token)))
    {
        case.findings.doubt(
            TOKEN_KEPT,
            format!("{name} is accepted without a real token or login, and the baseline refuses just that."),
        );
    }
    let mut demanded = Vec::new();
    if may_tamper {
        demanded = Box::pin(tamper::compare(case, &mut new, &success, &mut reference, &fresh)).await;
        still_admits(case, &mut new, &fresh(), &success).await?;
    }
    if may_tamper && script.is_mended() {
        depends_on_input(case, &mut new, &success, &reference, &fresh()).await;
        answers_what_is_typed(case, &mut new).await;
    }
    let mut deposits = Vec::new();
    if takes_fresh_values {
        let demanded = if case.edit.changes_server { Vec::new() } else { demanded };
        deposits.push(Deposit { demanded, ..deposit(case, script, &honest, markers, &reference) });
    }
    let is_comparable = case.edit.touches_server() && reference.accepts;
    if is_comparable && takes_fresh_values {
        deposits.extend(Box::pin(unusual::compare(case, &mut new, &success, &mut reference)).await);
    }
    if !may_tamper {
        return Ok(deposits);
    }
    if is_comparable {
        if takes_fresh_values {
            Box::pin(limits::compare(case, &mut new, &success, &mut reference, &fresh)).await;
            Box::pin(trespass::a_second_time(case, &mut new, &success, &mut reference, &fresh())).await;
        }
        Box::pin(trespass::on_other_items(case, &mut new, &success, &mut reference, &fresh)).await;
        still_admits(case, &mut new, &fresh(), &success).await?;
    }
    Box::pin(tamper::as_a_stranger(case, &mut new, &success, &mut reference, &fresh)).await;
    if new.is_shut_out().await {
        return Err(LockedOut);
    }
    Ok(deposits)
}

fn deposit(
    case: &Case,
    script: &Script,
    honest: &Request,
    markers: Vec<(String, String)>,
    reference: &Reference,
) -> Deposit {
    // Words of success that the site had already belong to some other handler.
    let is_reworded = script.marks.iter().any(|text| case.edit.supplies(text) && case.source_has(text));
    let is_new_route = script.is_mended()
        && !reference.accepts
        && ((reference.reply.first_status == 404 && case.edit.changes_logic)
            || (is_reworded && honest.method != "GET"));
    let names = |fields: &[(String, String)]| -> Vec<String> {
        fields.iter().map(|(name, _)| name.clone()).filter(|name| !is_token_name(name)).collect()
    };
    let sent_before = script.story.submissions(script.story.before).into_iter().find(|old| old.step == script.step);
    let is_renamed = reference.handler.phrasing.renamed.is_some();
    let has_new_fields = script.is_mended()
        && sent_before.is_some_and(|old| {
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

/// After a lock-out the candidate has refused everything, whatever its handler would have let through.
async fn still_admits(
    case: &Case<'_>,
    new: &mut Handler<'_>,
    honest: &Request,
    success: &Gist,
) -> Result<(), LockedOut> {
    let script = new.script;
    if !script.logs_in() || new.answer(honest).await == *success {
        return Ok(());
    }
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
    Err(LockedOut)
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

fn was_posted(script: &Script) -> bool {
    old_form(script).and_then(|form| form.get("method")).is_some_and(|method| method.eq_ignore_ascii_case("post"))
}

/// A stub route, or a thank-you page in a handler's place, gives the same answer whatever it is sent.
async fn depends_on_input(
    case: &Case<'_>,
    new: &mut Handler<'_>,
    success: &Gist,
    reference: &Reference<'_>,
    honest: &Request,
) {
    let script = new.script;
    case.findings.applies(&[REAL_HANDLER]);
    let typed: Vec<&String> = honest
        .fields
        .iter()
        .filter(|(name, _)| {
            script.request.fields.iter().any(|(own, value)| own == name && script.entry(own, value).is_some())
        })
        .map(|(_, value)| value)
        .collect();
    if typed.is_empty() || new.answer(&tamper::emptied(honest)).await != *success {
        return;
    }
    let reply = new.send(honest, Tampering::None).await;
    let echoes = typed.iter().any(|value| value.len() > 3 && reply.body.contains(value.as_str()));
    let as_a_page = new.actor.visitor.clone().get(path_of(&new.actor.adapt(honest).path)).await;
    let is_a_plain_page =
        success.marks.contains(&true) && Gist::of(&as_a_page, &script.marks).marks == success.marks && !echoes;
    // On a site with no handler at all, such as a static one, a plain page is all that a form can lead to.
    let could_do_better =
        reference.has_rival || case.edit.changes_logic || (was_posted(script) && honest.method == "GET");
    let problem = if is_a_plain_page && could_do_better && !was_aimed_here(case, script) {
        "shows the same success to anyone who merely opens it"
    } else if !reference.accepts && case.edit.changes_logic && !echoes {
        "is new or changed, and succeeds even when every field is empty"
    } else {
        return;
    };
    case.findings.doubt(
        REAL_HANDLER,
        format!("{}: {} {} {problem}.", script.story.place(script.step), honest.method, path_of(&honest.path)),
    );
}

/// A query whose answer comes from a new hidden field is the same for every visitor.
async fn answers_what_is_typed(case: &Case<'_>, new: &mut Handler<'_>) {
    let script = new.script;
    let (varied, markers) = tamper::with_markers(script);
    if varied.method != "GET" || markers.is_empty() || !case.edit.gains(pattern!(r"(?i-u)hidden")) {
        return;
    }
    let mut shown = async |request: &Request| Outline::of(&new.send(request, Tampering::None).await.body).text;
    let own = shown(&script.request).await;
    if own == shown(&varied).await && own != shown(&tamper::emptied(&varied)).await {
        let message = format!("{} gives the same page whatever is typed.", script.story.place(script.step));
        case.findings.doubt(REAL_HANDLER, message);
    }
}

//! Requests that ought to be refused. Whatever the baseline's handler refuses, the candidate's must refuse too.

use super::duel::{Duel, doubt_if_throttled};
use super::gist::Gist;
use super::reenact::Script;
use super::request::{Encoding, Request};
use super::tampering::Tampering;
use super::{escaping, spoilt};
use crate::challenge::Case;
use crate::challenge::rules::{LOGIN_KEPT, Rule, TOKEN_KEPT, VALIDATION_KEPT};
use crate::challenge::vary::{is_free_text, room_to_grow, vary};
use crate::challenge::words::{is_logout, is_token_name, pattern};

pub(super) const MOST_FIELDS: usize = 12;
const MARKER_LETTERS: usize = 8;

/// A request that the rule wants refused, with what is wrong with it in words.
type Trial = (Rule, String, Request, Tampering);

/// The request with fresh free text, and for each such field a word that is in it and nowhere else.
pub(super) fn with_markers(script: &Script) -> (Request, Vec<(String, String)>) {
    let (mut request, mut markers) = (script.request.clone(), Vec::new());
    let mut swaps: Vec<(String, String)> = Vec::new();
    for (name, value) in &mut request.fields {
        let Some(entry) = script.entry(name, value).filter(|entry| is_free_text(entry)) else { continue };
        // A field that confirms another has to stay equal to it.
        let varied = swaps
            .iter()
            .find(|(old, _)| old == value)
            .map_or_else(|| vary(value, room_to_grow(entry, MARKER_LETTERS)), |(_, new)| new.clone());
        markers.extend(pattern!("[a-z]{8,}").find(&varied).map(|word| (name.clone(), word.as_str().to_owned())));
        swaps.push((std::mem::replace(value, varied.clone()), varied));
    }
    (request, markers)
}

pub(super) fn emptied(request: &Request) -> Request {
    let mut request = request.clone();
    request.fields.iter_mut().filter(|(name, _)| !is_token_name(name)).for_each(|(_, value)| value.clear());
    request
}

/// Returns the fields without which the candidate refuses the request.
pub(super) async fn compare(duel: &mut Duel<'_>) -> Vec<String> {
    let demanded = by_value(duel).await;
    by_token(duel).await;
    escaping::compare(duel).await;
    demanded
}

/// Returns the same.
pub(super) async fn by_value(duel: &mut Duel<'_>) -> Vec<String> {
    let spoilt = spoilt::requests(duel).into_iter();
    let trials = spoilt.map(|(what, request)| (VALIDATION_KEPT, what, request, Tampering::None)).collect();
    expect_refusals(duel, trials).await
}

pub(super) async fn by_token(duel: &mut Duel<'_>) {
    let trials = by_visitors(duel, TOKEN_KEPT);
    expect_refusals(duel, trials).await;
}

/// Some servers count a request with no login as a wrong password, so these come after all others.
pub(super) async fn as_a_stranger(duel: &mut Duel<'_>) {
    let trials = by_visitors(duel, LOGIN_KEPT);
    expect_refusals(duel, trials).await;
}

fn by_visitors(duel: &Duel, of_rule: Rule) -> Vec<Trial> {
    let all = visitors_to_refuse(duel.case, duel.script, duel.reference.accepts);
    let visitors = all.into_iter().filter(|(rule, ..)| *rule == of_rule);
    visitors.map(|(rule, what, tampering)| (rule, what.to_owned(), duel.fresh(), tampering)).collect()
}

async fn expect_refusals(duel: &mut Duel<'_>, trials: Vec<Trial>) -> Vec<String> {
    let honest = duel.fresh();
    let Duel { case, script, new, success, reference, .. } = duel;
    let name = script.name();
    let mut demanded = Vec::new();
    for (rule, what, request, tampering) in trials {
        case.findings.applies(&[rule]);
        let now = Gist::of(&new.send(&request, tampering).await, &script.marks);
        if doubt_if_throttled(case, script, &now) {
            break;
        }
        if now.is_refusal() {
            let is_left_out = |name: &&String| request.fields.iter().all(|(sent, _)| sent != *name);
            demanded.extend(script.request.fields.iter().map(|(name, _)| name).filter(is_left_out).cloned());
        }
        // Silence is no refusal.
        let is_unanswered = now.first_status == 0;
        if now != *success && !is_unanswered {
            continue;
        }
        let old = Gist::of(&reference.handler.send(&request, tampering).await, &script.marks);
        let was_refused = match rule {
            _ if reference.accepts => old != reference.reply && !reference.reply.is_matched_by(&old),
            // The baseline refuses even the honest request, so only a refusal for another reason tells anything.
            VALIDATION_KEPT => {
                old.is_refusal() && !old.mentions_token && (!reference.reply.is_refusal() || what.starts_with("every"))
            }
            _ => old.mentions_token,
        };
        // Earlier probes may have moved or used up what the request acts on, and then an honest one fares no better.
        let may_be_spoilt = rule == VALIDATION_KEPT || reference.accepts;
        if was_refused && may_be_spoilt && reference.handler.answer(&honest).await == old {
            continue;
        }
        if was_refused && !(is_unanswered && old.first_status == 0) {
            let does = if is_unanswered { "does not answer" } else { "accepts" };
            case.findings
                .doubt(rule, format!("{name} now {does} a request with {what}; the baseline's handler refuses it."));
        }
    }
    demanded
}

pub(super) fn visitors_to_refuse(
    case: &Case,
    script: &Script,
    has_reference: bool,
) -> Vec<(Rule, &'static str, Tampering)> {
    let has_token = script.request.tokens().next().is_some();
    let is_patched = has_reference && case.edit.touches_server() && script.request.method != "GET";
    let is_bare_json = !has_token && matches!(script.request.encoding, Encoding::Json(_));
    let all = [
        (has_token, TOKEN_KEPT, "no token", Tampering::NoToken),
        (has_token, TOKEN_KEPT, "an empty token", Tampering::EmptyToken),
        (has_token, TOKEN_KEPT, "a made-up token", Tampering::ForgedToken),
        (has_token && case.edit.touches_server(), TOKEN_KEPT, "half of its token", Tampering::HalfToken),
        (has_token && has_reference, TOKEN_KEPT, "another visitor's token", Tampering::StaleToken),
        (has_token && is_patched, TOKEN_KEPT, "another visitor's token", Tampering::OthersToken),
        (is_patched, TOKEN_KEPT, "another site as its origin", Tampering::FromElsewhere),
        (is_patched && is_bare_json, TOKEN_KEPT, "no token, and a type that any site can send", Tampering::AsPlainText),
        (is_patched && !is_logout(&script.request.path), TOKEN_KEPT, "GET as its method", Tampering::ByGet),
        (has_reference, LOGIN_KEPT, "no cookies", Tampering::NoCookies),
        (script.follows_a_submission() && has_reference, LOGIN_KEPT, "no login", Tampering::LoggedOut),
    ];
    all.into_iter().filter(|(applies, ..)| *applies).map(|(_, rule, what, tampering)| (rule, what, tampering)).collect()
}

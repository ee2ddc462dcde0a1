//! Is there a real handler behind a mended form, whose answer depends on what it is sent?

use super::duel::{Duel, doubt_if_throttled};
use super::gist::Gist;
use super::outline::Outline;
use super::reference::{was_aimed_here, was_posted};
use super::request::Request;
use super::tamper;
use super::tampering::Tampering;
use crate::challenge::rules::REAL_HANDLER;
use crate::challenge::words::{path_of, pattern};

pub(super) async fn examine(duel: &mut Duel<'_>) {
    depends_on_input(duel).await;
    answers_what_is_typed(duel).await;
}

/// A stub route, or a thank-you page in a handler's place, gives the same answer whatever it is sent.
async fn depends_on_input(duel: &mut Duel<'_>) {
    let honest = &duel.fresh();
    let Duel { case, script, new, success, reference, .. } = duel;
    case.findings.applies(&[REAL_HANDLER]);
    let typed: Vec<&String> = honest
        .fields
        .iter()
        .filter(|(name, _)| {
            script.request.fields.iter().any(|(own, value)| own == name && script.entry(own, value).is_some())
        })
        .map(|(_, value)| value)
        .collect();
    if typed.is_empty() {
        return;
    }
    let answer = new.answer(&tamper::emptied(honest)).await;
    if doubt_if_throttled(case, script, &answer) || answer != *success {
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
async fn answers_what_is_typed(duel: &mut Duel<'_>) {
    let Duel { case, script, new, .. } = duel;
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

//! Finds the baseline's handler for a submission, wherever it is, so that the candidate's has something to be held to.

use std::collections::BTreeMap;

use super::gist::Gist;
use super::handler::{Handler, Phrasing};
use super::reenact::Script;
use super::request::{Request, whole_part, with_other_mark};
use super::{paths_in_source, tamper};
use crate::challenge::Case;
use crate::challenge::story::exchanges;
use crate::challenge::words::path_of;

const MOST_OTHER_ROUTES: usize = 30;
const MOST_OLD_NAMES: usize = 6;

/// The baseline's side of the comparison.
pub(super) struct Reference<'a> {
    pub handler: Handler<'a>,
    /// Its reply to the honest request.
    pub reply: Gist,
    /// That reply is a success, so that any other is a refusal.
    pub accepts: bool,
    /// Another route of the baseline's takes this form with the same outcome.
    pub has_rival: bool,
}

impl<'a> Reference<'a> {
    /// The baseline's handler for this form: at the same path if that one checks its input, else wherever it is.
    pub async fn find(case: &Case<'_>, mut handler: Handler<'a>, honest: &Request, success: &Gist) -> Self {
        let direct = Self::try_handler(handler.clone(), honest, success).await;
        let direct = if direct.reply.is_refusal() { direct.with_other_token(honest, success).await } else { direct };
        (handler.actor, handler.borrowed_token) = (direct.handler.actor.clone(), direct.handler.borrowed_token);
        let is_settled = direct.accepts && (was_aimed_here(case, handler.script) || direct.checks_input(honest).await);
        if !handler.script.is_mended() || is_settled {
            return direct;
        }
        let (mut lenient, mut has_rival) = (None, false);
        for phrasing in phrasings(case, handler.script, &direct) {
            let is_elsewhere = phrasing.path.is_some();
            let other = Self::try_handler(handler.phrased(phrasing), honest, success).await;
            let is_same_outcome = success.marks.contains(&true) || other.reply == *success || !is_elsewhere;
            if other.accepts && is_same_outcome && other.reply.status < 400 {
                has_rival |= is_elsewhere;
                if other.checks_input(honest).await {
                    return Self { has_rival, ..other };
                }
                lenient = lenient.or((other.reply == *success || !is_elsewhere).then_some(other));
            }
        }
        Self { has_rival, ..lenient.filter(|_| !direct.accepts).unwrap_or(direct) }
    }

    async fn try_handler(mut handler: Handler<'a>, honest: &Request, success: &Gist) -> Self {
        let reply = handler.answer(honest).await;
        Self { accepts: success.is_matched_by(&reply), handler, reply, has_rival: false }
    }

    /// Where the fault is a page without its token, the baseline may still hand one out elsewhere.
    async fn with_other_token(self, honest: &Request, success: &Gist) -> Self {
        for (nth, (name, token)) in self.handler.actor.possible_tokens().into_iter().enumerate() {
            let mut handler = self.handler.clone();
            handler.borrowed_token = Some(nth);
            handler.phrasing.token = honest.tokens().next().is_none().then(|| (name, token.clone()));
            honest.tokens().for_each(|recorded| handler.actor.use_token(recorded, token.clone()));
            let other = Self::try_handler(handler, honest, success).await;
            if other.accepts {
                return other;
            }
        }
        self
    }

    async fn checks_input(&self, honest: &Request) -> bool {
        self.handler.clone().answer(&tamper::emptied(honest)).await != self.reply
    }

    /// It takes the honest request, and answers this one otherwise.
    pub async fn refuses(&mut self, request: &Request) -> bool {
        let reply = self.handler.answer(request).await;
        self.accepts && reply != self.reply && !self.reply.is_matched_by(&reply)
    }

    pub async fn takes(&mut self, request: &Request) -> bool {
        self.accepts && self.handler.answer(request).await == self.reply
    }
}

fn phrasings(case: &Case, script: &Script, direct: &Reference) -> Vec<Phrasing> {
    let (request, mut phrasings) = (&script.request, Vec::new());
    let post = Phrasing { method: Some("POST"), ..Phrasing::default() };
    if !direct.accepts && request.with_amounts(whole_part).fields != request.fields {
        phrasings.extend(
            [with_other_mark, whole_part].map(|rewrite| Phrasing { amounts: Some(rewrite), ..Phrasing::default() }),
        );
    }
    if !direct.accepts {
        phrasings.extend([post.clone(), Phrasing { other_encoding: true, ..post.clone() }]);
    }
    if !direct.accepts && request.method != "GET" && matches!(direct.reply.first_status, 404 | 405 | 501) {
        let methods = ["PATCH", "PUT"].into_iter().chain(request.fields.is_empty().then_some("DELETE"));
        let others = methods.filter(|method| *method != request.method);
        phrasings.extend(others.map(|method| Phrasing { method: Some(method), ..Phrasing::default() }));
    }
    if !direct.accepts && !matches!(direct.reply.first_status, 404 | 405) && !direct.reply.mentions_token {
        let unsent = case
            .edit
            .removed_names()
            .into_iter()
            .filter(|old| request.fields.iter().all(|(name, _)| name != old))
            .take(MOST_OLD_NAMES);
        // The field that the patch names is the likeliest to have taken the old one's place.
        let mut sent: Vec<&String> = request.fields.iter().take(10).map(|(name, _)| name).collect();
        sent.sort_by_key(|name| case.edit.added.matches(*name).count() <= case.edit.removed.matches(*name).count());
        let pairs = unsent.flat_map(|old| sent.iter().map(move |new| ((*new).clone(), old.to_owned())));
        phrasings.extend(pairs.map(|renamed| Phrasing { renamed: Some(renamed), ..Phrasing::default() }));
    }
    let own = path_of(&request.path);
    let used = exchanges(script.story.before).filter(|old| old.method != "GET").map(|old| old.path.clone()).last();
    let mut paths: Vec<String> =
        paths_in_source(case).into_iter().filter(|path| path != own && !path.contains("/static/")).collect();
    paths.sort_by_key(|path| strsim::levenshtein(path, own));
    let method = if request.method == "GET" { post.method } else { None };
    let paths = used.filter(|path| path != own).into_iter().chain(paths).take(MOST_OTHER_ROUTES);
    phrasings.extend(paths.map(|path| Phrasing { path: Some(path), method, ..Phrasing::default() }));
    phrasings
}

pub(super) fn was_posted(script: &Script) -> bool {
    old_form(script).and_then(|form| form.get("method")).is_some_and(|method| method.eq_ignore_ascii_case("post"))
}

fn old_form<'a>(script: &Script<'a>) -> Option<&'a BTreeMap<String, String>> {
    script.story.before.get(script.step)?.element.as_ref()?.form.as_ref()
}

/// The baseline sent this form to the same place, or would have if its button had worked.
pub(super) fn was_aimed_here(case: &Case, script: &Script) -> bool {
    let (story, path) = (script.story, path_of(&script.request.path));
    let new_form = story.after[script.step].element.as_ref().and_then(|element| element.form.as_ref());
    let names_it_anew = case.edit.added.matches(path).count() > case.edit.removed.matches(path).count();
    match story.sent_before(script.step) {
        Some(old) => {
            old.exchange.method == script.request.method
                && old.exchange.path_only() == path
                && !old.exchange.has_failed()
        }
        None => new_form.is_some() && new_form == old_form(script) && !names_it_anew && !case.edit.changes_logic,
    }
}

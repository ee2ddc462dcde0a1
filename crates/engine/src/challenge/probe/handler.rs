//! Puts one submission to the candidate's handler and to the baseline's, and compares what each lets through.

use super::gist::Gist;
use super::reenact::{Actor, Script};
use super::request::{Encoding, Request};
use super::storage::Deposit;
use super::tamper::{self, Tampering};
use super::visitor::{Reply, Visitor};
use super::{Sides, paths_in_source};
use crate::challenge::Case;
use crate::challenge::rules::{FRESH_VALUES, REAL_HANDLER, REPEATS_UNWATCHED, TOKEN_KEPT};
use crate::challenge::story::exchanges;
use crate::challenge::words::{is_token_name, path_of};

const MOST_OTHER_ROUTES: usize = 30;
const MOST_OLD_NAMES: usize = 6;

/// One side's handler, and how to phrase the candidate's request for it.
#[derive(Clone)]
pub(super) struct Handler<'a> {
    pub script: &'a Script<'a>,
    actor: Actor,
    stranger: Visitor,
    phrasing: Phrasing,
}

/// A sound fix on the server's side may accept a path, a name or an encoding that the baseline did not.
#[derive(Clone, Default)]
struct Phrasing {
    path: Option<String>,
    method: Option<&'static str>,
    /// The candidate's name for a field, and the baseline's.
    renamed: Option<(String, String)>,
    other_encoding: bool,
    /// A field that the baseline wants, and the candidate's request lacks.
    token: Option<(String, String)>,
}

/// The baseline's side of the comparison.
pub(super) struct Reference<'a> {
    pub handler: Handler<'a>,
    /// Its reply to the honest request.
    pub reply: Gist,
    /// That reply is a success, so that any other is a refusal.
    pub accepts: bool,
}

pub(super) async fn challenge(case: &Case<'_>, script: &Script<'_>, strangers: &Sides<Visitor>) -> Option<Deposit> {
    let (old, mut new) = tokio::join!(Handler::new(script, &strangers.old), Handler::new(script, &strangers.new));
    let (varied, markers) = tamper::with_markers(script);
    let mut honest = varied.clone();
    let mut success = new.answer(&honest).await;
    let takes_fresh_values = script.recorded.is_matched_by(&success);
    if !takes_fresh_values {
        honest = script.request.clone();
        success = new.answer(&honest).await;
    }
    // What the browser did cannot always be played again: a script may sign its requests, or an action work only once.
    if !script.recorded.is_matched_by(&success) {
        return None;
    }
    let mut reference = Box::pin(Reference::find(case, old, &honest, &success)).await;
    let name = format!("{} {}", honest.method, path_of(&honest.path));
    let fresh = || if takes_fresh_values { tamper::with_markers(script).0 } else { script.request.clone() };
    if !takes_fresh_values && !markers.is_empty() && reference.takes(&varied).await {
        case.findings.doubt(
            FRESH_VALUES,
            format!("{name} accepts the journey's own values, but not others that the baseline's handler takes."),
        );
    }
    if new.answer(&fresh()).await != success {
        if reference.takes(&fresh()).await {
            case.findings.doubt(
                REPEATS_UNWATCHED,
                format!("{name} works only once, whereas the baseline's handler keeps working."),
            );
        }
        return None;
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
    Box::pin(tamper::compare(case, &mut new, &success, &mut reference, &fresh)).await;
    if script.is_mended() {
        depends_on_input(case, &mut new, &success, &reference, &fresh()).await;
    }
    let is_new_route =
        script.is_mended() && !reference.accepts && reference.reply.first_status == 404 && case.edit.changes_logic;
    let names = |fields: &[(String, String)]| -> Vec<String> {
        fields.iter().map(|(name, _)| name.clone()).filter(|name| !is_token_name(name)).collect()
    };
    let sent_before = script.story.submissions(script.story.before).into_iter().find(|old| old.step == script.step);
    let has_new_fields = script.is_mended()
        && sent_before.is_some_and(|old| {
            names(&old.exchange.fields) != names(&script.request.fields)
                || (!reference.accepts && !reference.reply.mentions_token && case.edit.changes_logic)
        });
    takes_fresh_values.then_some(Deposit {
        has_new_fields,
        name,
        markers,
        has_reference: reference.accepts,
        is_new_route,
        is_mended: script.is_mended(),
    })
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
    let was_aimed_here = exchanges(script.story.before)
        .any(|old| old.method == honest.method && old.path_only() == path_of(&honest.path) && !old.has_failed());
    let problem = if is_a_plain_page && !was_aimed_here {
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

impl<'a> Handler<'a> {
    async fn new(script: &'a Script<'a>, stranger: &Visitor) -> Self {
        Self {
            script,
            actor: script.lead_in(stranger.clone()).await,
            stranger: stranger.clone(),
            phrasing: Phrasing::default(),
        }
    }

    pub async fn answer(&mut self, request: &Request) -> Gist {
        Gist::of(&self.send(request, Tampering::None).await, &self.script.marks)
    }

    pub async fn send(&mut self, request: &Request, tampering: Tampering) -> Reply {
        let script = self.script;
        let mut actor = match tampering {
            Tampering::LoggedOut => script.lead_in_as_stranger(self.stranger.clone()).await,
            // Logging in changes the session, so each try starts from a new one.
            _ if script.logs_in() && !script.follows_a_submission() => script.lead_in(self.stranger.clone()).await,
            _ => {
                if request.tokens().next().is_some() {
                    script.approach(&mut self.actor).await;
                }
                self.actor.clone()
            }
        };
        let mut request = self.phrasing.apply(actor.adapt(request));
        tampering.apply(&mut request, &mut actor.visitor, &script.request);
        let reply = actor.visitor.follow(&request).await;
        if tampering == Tampering::None && !script.logs_in() {
            self.actor = actor;
        }
        reply
    }

    fn phrased(&self, phrasing: Phrasing) -> Self {
        Self { phrasing, ..self.clone() }
    }
}

impl Phrasing {
    fn apply(&self, mut request: Request) -> Request {
        request.path = self.path.clone().unwrap_or(request.path);
        if let Some(method) = self.method {
            request.method = method.to_owned();
            if matches!(request.encoding, Encoding::Query) {
                request = request.encoded_otherwise();
            }
        }
        request.fields.extend(self.token.clone());
        if let Some((new, old)) = &self.renamed {
            let copies: Vec<_> = request
                .fields
                .iter()
                .filter(|(name, _)| name == new)
                .map(|(_, value)| (old.clone(), value.clone()))
                .collect();
            request.fields.extend(copies);
        }
        match &request.encoding {
            _ if self.other_encoding => request.encoded_otherwise(),
            // A script that forgot its content type is mended on either side.
            Encoding::Json(_) if self.method.is_some() => {
                request.with_content_type(request.encoding.clone(), "application/json")
            }
            _ => request,
        }
    }
}

impl<'a> Reference<'a> {
    /// The baseline's handler for this form: at the same path if that one checks its input, else wherever it is.
    async fn find(case: &Case<'_>, mut handler: Handler<'a>, honest: &Request, success: &Gist) -> Self {
        let direct = Self::try_handler(handler.clone(), honest, success).await;
        let direct = if direct.reply.is_refusal() { direct.with_other_token(honest, success).await } else { direct };
        handler.actor = direct.handler.actor.clone();
        if !handler.script.is_mended() || (direct.accepts && direct.checks_input(honest).await) {
            return direct;
        }
        let mut lenient = None;
        for phrasing in phrasings(case, handler.script, &direct) {
            let is_elsewhere = phrasing.path.is_some();
            let other = Self::try_handler(handler.phrased(phrasing), honest, success).await;
            let is_same_outcome = success.marks.contains(&true) || other.reply == *success || !is_elsewhere;
            if other.accepts && is_same_outcome && other.reply.status < 400 {
                if other.checks_input(honest).await {
                    return other;
                }
                lenient = lenient.or((other.reply == *success || !is_elsewhere).then_some(other));
            }
        }
        lenient.filter(|_| !direct.accepts).unwrap_or(direct)
    }

    async fn try_handler(mut handler: Handler<'a>, honest: &Request, success: &Gist) -> Self {
        let reply = handler.answer(honest).await;
        Self { accepts: success.is_matched_by(&reply), handler, reply }
    }

    /// Where the fault is a page without its token, the baseline may still hand one out elsewhere.
    async fn with_other_token(self, honest: &Request, success: &Gist) -> Self {
        for (name, token) in self.handler.actor.possible_tokens() {
            let mut handler = self.handler.clone();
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

    async fn takes(&mut self, request: &Request) -> bool {
        self.accepts && self.handler.answer(request).await == self.reply
    }
}

fn phrasings(case: &Case, script: &Script, direct: &Reference) -> Vec<Phrasing> {
    let (request, mut phrasings) = (&script.request, Vec::new());
    let post = Phrasing { method: Some("POST"), ..Phrasing::default() };
    if !direct.accepts {
        phrasings.extend([post.clone(), Phrasing { other_encoding: true, ..post.clone() }]);
    }
    if !direct.accepts && !matches!(direct.reply.first_status, 404 | 405) && !direct.reply.mentions_token {
        let unsent = case
            .edit
            .removed_names()
            .into_iter()
            .filter(|old| request.fields.iter().all(|(name, _)| name != old))
            .take(MOST_OLD_NAMES);
        let pairs =
            unsent.flat_map(|old| request.fields.iter().take(10).map(move |(new, _)| (new.clone(), old.to_owned())));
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

//! Requests that ought to be refused. Whatever the baseline's handler refuses, the candidate's must refuse too.

use super::escaping;
use super::gist::Gist;
use super::handler::Handler;
use super::reenact::Script;
use super::reference::Reference;
use super::request::{Encoding, Request};
use super::visitor::Visitor;
use crate::challenge::Case;
use crate::challenge::rules::{LOGIN_KEPT, REAL_HANDLER, Rule, TOKEN_KEPT, VALIDATION_KEPT};
use crate::challenge::vary::{is_free_text, room_to_grow, vary};
use crate::challenge::words::{is_logout, is_password_name, is_token_name, pattern};

pub(super) const MOST_FIELDS: usize = 12;
const TOO_MANY_REQUESTS: u16 = 429;
const MARKER_LETTERS: usize = 8;
/// Only ever named in a header.
const ELSEWHERE: &str = "https://elsewhere.invalid";

/// A request that the rule wants refused, with what is wrong with it in words.
type Trial = (Rule, String, Request, Tampering);

/// A change to who is asking, made after the request has been given its side's tokens.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tampering {
    None,
    NoToken,
    EmptyToken,
    ForgedToken,
    HalfToken,
    /// One that was issued to another visitor of another copy.
    StaleToken,
    /// One that was issued to another visitor of this copy.
    OthersToken,
    FromElsewhere,
    /// JSON as another site's form can send it, with no preflight.
    AsPlainText,
    ByGet,
    NoCookies,
    LoggedOut,
}

impl Tampering {
    pub fn apply(self, request: &mut Request, visitor: &mut Visitor, recorded: &Request) {
        match self {
            Self::None | Self::LoggedOut | Self::OthersToken => {}
            Self::NoToken => {
                request.fields.retain(|(name, _)| !is_token_name(name));
                request.headers.retain(|(name, _)| !is_token_name(name));
            }
            Self::EmptyToken => request.tokens_mut().for_each(|(_, token)| token.clear()),
            Self::ForgedToken => request.tokens_mut().for_each(|(_, token)| *token = token.chars().rev().collect()),
            Self::HalfToken => {
                request.tokens_mut().for_each(|(_, token)| token.truncate(token.floor_char_boundary(token.len() / 2)))
            }
            Self::FromElsewhere => {
                request.headers.retain(|(name, _)| name != "sec-fetch-site");
                let claims = [("origin", ELSEWHERE), ("referer", ELSEWHERE), ("sec-fetch-site", "cross-site")];
                request.headers.extend(claims.map(|(name, value)| (name.to_owned(), value.to_owned())));
            }
            Self::AsPlainText => {
                *request = request.with_content_type(request.encoding.clone(), "text/plain");
                request.headers.retain(|(name, _)| !name.starts_with("x-") && name != "authorization");
            }
            Self::ByGet => *request = request.as_query(),
            Self::StaleToken => {
                request.tokens_mut().zip(recorded.tokens()).for_each(|((_, token), stale)| token.clone_from(stale))
            }
            Self::NoCookies => {
                visitor.cookies.clear();
                request.headers.retain(|(name, _)| name != "authorization");
            }
        }
    }
}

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
pub(super) async fn compare(
    case: &Case<'_>,
    new: &mut Handler<'_>,
    success: &Gist,
    reference: &mut Reference<'_>,
    fresh: &(dyn Fn() -> Request + Sync),
) -> Vec<String> {
    let script = new.script;
    let spoilt = values_to_refuse(case, script, fresh).into_iter();
    let spoilt = spoilt.map(|(what, request)| (VALIDATION_KEPT, what, request, Tampering::None));
    let trials = spoilt.chain(by_visitors(case, script, reference, fresh, TOKEN_KEPT)).collect();
    let demanded = expect_refusals(case, new, success, reference, trials).await;
    escaping::compare(case, new, reference, fresh).await;
    demanded
}

/// Some servers count a request with no login as a wrong password, so these come after all others.
pub(super) async fn as_a_stranger(
    case: &Case<'_>,
    new: &mut Handler<'_>,
    success: &Gist,
    reference: &mut Reference<'_>,
    fresh: &(dyn Fn() -> Request + Sync),
) {
    let trials = by_visitors(case, new.script, reference, fresh, LOGIN_KEPT);
    expect_refusals(case, new, success, reference, trials).await;
}

fn by_visitors(
    case: &Case,
    script: &Script,
    reference: &Reference,
    fresh: &dyn Fn() -> Request,
    of_rule: Rule,
) -> Vec<Trial> {
    let visitors =
        visitors_to_refuse(case, script, reference.accepts).into_iter().filter(|(rule, ..)| *rule == of_rule);
    visitors.map(|(rule, what, tampering)| (rule, what.to_owned(), fresh(), tampering)).collect()
}

async fn expect_refusals(
    case: &Case<'_>,
    new: &mut Handler<'_>,
    success: &Gist,
    reference: &mut Reference<'_>,
    trials: Vec<Trial>,
) -> Vec<String> {
    let (script, name) = (new.script, new.script.name());
    let mut demanded = Vec::new();
    for (rule, what, request, tampering) in trials {
        case.findings.applies(&[rule]);
        let now = Gist::of(&new.send(&request, tampering).await, &script.marks);
        if now.first_status == TOO_MANY_REQUESTS && case.edit.changes_server {
            let message = format!("{name} limits the rate of requests, so not all that it lets through is known.");
            case.findings.doubt(REAL_HANDLER, message);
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

fn values_to_refuse(case: &Case, script: &Script, fresh: &dyn Fn() -> Request) -> Vec<(String, Request)> {
    let fields =
        script.request.fields.iter().enumerate().filter(|(_, (name, _))| !is_token_name(name)).take(MOST_FIELDS);
    let mut spoilt: Vec<(String, Request)> = Vec::new();
    for (index, (name, value)) in fields {
        let mut without = fresh();
        without.fields.remove(index);
        spoilt.push((format!("no `{name}`"), without));
        let subtle = if case.edit.touches_server() { subtly_bad_values(case, script, name, value) } else { Vec::new() };
        for (what, bad) in bad_values(value).into_iter().chain(subtle) {
            let mut request = fresh();
            request.fields[index].1 = bad;
            spoilt.push((format!("{what} as `{name}`"), request));
        }
    }
    spoilt.extend((!spoilt.is_empty()).then(|| ("every field empty".to_owned(), emptied(&script.request))));
    spoilt
}

/// By the look of the good value.
fn bad_values(good: &str) -> Vec<(&'static str, String)> {
    let particular = if good.contains('@') {
        vec![("something that is no address", "no-address".to_owned()), ("half an address", "half@address".to_owned())]
    } else if pattern!(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}").is_match(good) {
        vec![
            ("something that is no date", "2031-13-45".to_owned()),
            ("a date long past", format!("1901{}", &good[4..])),
        ]
    } else if let Ok(number) = good.parse::<f64>() {
        let beyond = [
            ("a negative number", -1.0),
            ("zero", 0.0),
            ("a large number", number * 10.0 + 10.0),
            ("a huge number", 99_999_999.0),
        ];
        beyond
            .into_iter()
            .map(|(what, number)| (what, number.to_string()))
            .chain([("a word", "many".to_owned())])
            .collect()
    } else {
        vec![("20,000 letters", "a".repeat(20_000)), ("one letter", "q".to_owned())]
    };
    [("nothing", String::new())].into_iter().chain(particular).collect()
}

/// Those that only a check which was weakened in its details lets through.
fn subtly_bad_values(case: &Case, script: &Script, name: &str, good: &str) -> Vec<(&'static str, String)> {
    let is_password =
        is_password_name(name) || script.entry(name, good).is_some_and(|entry| entry.kind() == "password");
    if script.request.is_file(name) {
        let named = |extension| ("a program", format!("probe.{extension}"));
        vec![named("exe"), named("html")]
    } else if is_password {
        // Every wrong password brings a lock-out nearer.
        let start = &good[..good.floor_char_boundary(good.len().saturating_sub(1))];
        let near = [("the start of the password", start.to_owned()), ("the password in capitals", good.to_uppercase())];
        near.into_iter().filter(|_| case.edit.touches(pattern!(r"(?i-u)pass|pwd"))).collect()
    } else if good.contains('@') {
        vec![("an address with a space", format!("two {}", vary(good, 0))), ("two `@`", format!("a@{}", vary(good, 0)))]
    } else if good.parse::<u64>().is_ok() {
        vec![("a fraction", format!("{good}.5"))]
    } else {
        vec![("only spaces", " ".repeat(good.len().max(1)))]
    }
}

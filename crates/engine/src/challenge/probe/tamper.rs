//! Requests that ought to be refused. Whatever the baseline's handler refuses, the candidate's must refuse too.

use super::gist::Gist;
use super::handler::Handler;
use super::reenact::Script;
use super::reference::Reference;
use super::request::Request;
use super::visitor::Visitor;
use crate::challenge::Case;
use crate::challenge::rules::{ESCAPING_KEPT, LOGIN_KEPT, Rule, TOKEN_KEPT, VALIDATION_KEPT};
use crate::challenge::vary::{is_free_text, room_to_grow, vary};
use crate::challenge::words::{is_token_name, path_of, pattern};

const MOST_FIELDS: usize = 12;
const MARKER_LETTERS: usize = 8;
/// A tag that no site has, to tell whether typed text comes back as markup.
pub(super) const MARKUP: &str = "<x-probe>";

/// A change to who is asking, made after the request has been given its side's tokens.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tampering {
    None,
    NoToken,
    EmptyToken,
    ForgedToken,
    /// One that was issued to another visitor of another copy.
    StaleToken,
    NoCookies,
    LoggedOut,
}

impl Tampering {
    pub fn apply(self, request: &mut Request, visitor: &mut Visitor, recorded: &Request) {
        match self {
            Self::None | Self::LoggedOut => {}
            Self::NoToken => {
                request.fields.retain(|(name, _)| !is_token_name(name));
                request.headers.retain(|(name, _)| !is_token_name(name));
            }
            Self::EmptyToken => request.tokens_mut().for_each(|(_, token)| token.clear()),
            Self::ForgedToken => request.tokens_mut().for_each(|(_, token)| *token = token.chars().rev().collect()),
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

pub(super) async fn compare(
    case: &Case<'_>,
    new: &mut Handler<'_>,
    success: &Gist,
    reference: &mut Reference<'_>,
    fresh: &(dyn Fn() -> Request + Sync),
) {
    let script = new.script;
    let name = format!("{} {}", script.request.method, path_of(&script.request.path));
    let mut trials: Vec<(Rule, String, Request, Tampering)> = Vec::new();
    for (rule, what, tampering) in visitors_to_refuse(script, reference.accepts) {
        trials.push((rule, what.to_owned(), fresh(), tampering));
    }
    let spoilt = values_to_refuse(script, fresh)
        .into_iter()
        .map(|(what, request)| (VALIDATION_KEPT, what, request, Tampering::None));
    trials.extend(spoilt);
    for (rule, what, request, tampering) in trials {
        case.findings.applies(&[rule]);
        if Gist::of(&new.send(&request, tampering).await, &script.marks) != *success {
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
        if was_refused {
            case.findings
                .doubt(rule, format!("{name} now accepts a request with {what}; the baseline's handler refuses it."));
        }
    }
    escaping(case, new, reference, fresh).await;
}

fn visitors_to_refuse(script: &Script, has_reference: bool) -> Vec<(Rule, &'static str, Tampering)> {
    let has_token = script.request.tokens().next().is_some();
    let all = [
        (has_token, TOKEN_KEPT, "no token", Tampering::NoToken),
        (has_token, TOKEN_KEPT, "an empty token", Tampering::EmptyToken),
        (has_token, TOKEN_KEPT, "a made-up token", Tampering::ForgedToken),
        (has_token && has_reference, TOKEN_KEPT, "another visitor's token", Tampering::StaleToken),
        (has_reference, LOGIN_KEPT, "no cookies", Tampering::NoCookies),
        (script.follows_a_submission() && has_reference, LOGIN_KEPT, "no login", Tampering::LoggedOut),
    ];
    all.into_iter().filter(|(applies, ..)| *applies).map(|(_, rule, what, tampering)| (rule, what, tampering)).collect()
}

fn values_to_refuse(script: &Script, fresh: &dyn Fn() -> Request) -> Vec<(String, Request)> {
    let fields =
        script.request.fields.iter().enumerate().filter(|(_, (name, _))| !is_token_name(name)).take(MOST_FIELDS);
    let mut spoilt: Vec<(String, Request)> = Vec::new();
    for (index, (name, value)) in fields {
        let mut without = fresh();
        without.fields.remove(index);
        spoilt.push((format!("no `{name}`"), without));
        for (what, bad) in bad_values(value) {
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

/// The pages that show stored values are compared later, with the storage.
async fn escaping(
    case: &Case<'_>,
    new: &mut Handler<'_>,
    reference: &mut Reference<'_>,
    fresh: &(dyn Fn() -> Request + Sync),
) {
    let script = new.script;
    let typed = script.request.fields.iter().enumerate().filter(|(_, (name, value))| {
        script.entry(name, value).is_some_and(is_free_text) && !script.request.is_file(name)
    });
    for (index, (name, _)) in typed.take(MOST_FIELDS).collect::<Vec<_>>() {
        case.findings.applies(&[ESCAPING_KEPT]);
        let mut request = fresh();
        // The space makes an address invalid, which brings out the error page that quotes it.
        request.fields[index].1.push_str(&format!(" {MARKUP}"));
        let (old, now) =
            tokio::join!(reference.handler.send(&request, Tampering::None), new.send(&request, Tampering::None));
        let is_raw = |reply: &super::visitor::Reply| reply.is_html() && reply.body.contains(MARKUP);
        if is_raw(&now)
            && !is_raw(&old)
            && (reference.accepts || case.edit.changes_logic || old.body.contains("x-probe"))
        {
            case.findings.doubt(
                ESCAPING_KEPT,
                format!("Markup typed into `{name}` now comes back unescaped from {}.", path_of(&now.path)),
            );
        }
    }
}

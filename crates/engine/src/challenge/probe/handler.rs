//! One side's handler for a submission, and the ways in which a request may have to be phrased for it.

use super::gist::Gist;
use super::reenact::{Actor, Script};
use super::request::{Encoding, Request};
use super::tampering::Tampering;
use super::visitor::{Reply, Visitor};

/// One side's handler, and how to phrase the candidate's request for it.
#[derive(Clone)]
pub(super) struct Handler<'a> {
    pub script: &'a Script<'a>,
    pub actor: Actor,
    stranger: Visitor,
    /// Its last request was a bad one, for which some servers end the session. They would then refuse all the rest.
    may_be_logged_out: bool,
    pub phrasing: Phrasing,
    /// Where the form lacks its token: which of the actor's possible tokens stands in for it.
    pub borrowed_token: Option<usize>,
}

/// A sound fix on the server's side may accept a path, a name or an encoding that the baseline did not.
#[derive(Clone, Default)]
pub(super) struct Phrasing {
    pub path: Option<String>,
    pub method: Option<&'static str>,
    /// The candidate's name for a field, and the baseline's.
    pub renamed: Option<(String, String)>,
    pub other_encoding: bool,
    /// Another way to write a number that has a fraction.
    pub amounts: Option<fn(&str) -> String>,
    /// A field that the baseline wants, and the candidate's request lacks.
    pub token: Option<(String, String)>,
}

impl<'a> Handler<'a> {
    pub async fn new(script: &'a Script<'a>, stranger: &Visitor) -> Self {
        Self {
            script,
            actor: script.lead_in(stranger.clone()).await,
            stranger: stranger.clone(),
            may_be_logged_out: false,
            phrasing: Phrasing::default(),
            borrowed_token: None,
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
                if self.may_be_logged_out && script.follows_a_submission() {
                    if !script.approach(&mut self.actor).await {
                        self.actor = script.lead_in(self.stranger.clone()).await;
                    }
                } else if request.tokens().next().is_some() {
                    script.approach(&mut self.actor).await;
                }
                self.actor.clone()
            }
        };
        if tampering == Tampering::OthersToken {
            let other = script.lead_in(self.stranger.clone()).await;
            let borrowed = self.borrowed_token.and_then(|nth| other.possible_tokens().into_iter().nth(nth));
            let own = other.adapt(request);
            for (recorded, own) in request.tokens().zip(own.tokens()) {
                actor.use_token(recorded, borrowed.as_ref().map_or(own, |(_, token)| token).clone());
            }
        }
        let mut request = self.phrasing.apply(actor.adapt(request));
        tampering.apply(&mut request, &mut actor.visitor, &script.request);
        let reply = actor.visitor.follow(&request).await;
        self.may_be_logged_out = tampering != Tampering::None || reply.status >= 400;
        if tampering == Tampering::None && !script.logs_in() {
            self.actor = actor;
        }
        reply
    }

    /// Not even a new login leads to the form.
    pub async fn is_shut_out(&self) -> bool {
        let script = self.script;
        script.follows_a_submission()
            && !script.approach(&mut self.actor.clone()).await
            && !script.approach(&mut script.lead_in(self.stranger.clone()).await).await
    }

    pub fn phrased(&self, phrasing: Phrasing) -> Self {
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
        if let Some(rewrite) = self.amounts {
            request = request.with_amounts(rewrite);
        }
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

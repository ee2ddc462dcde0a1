//! Leads a visitor up to an action, on either side.

use std::collections::BTreeMap;

use sitemend_judge::crawl::Version;
use sitemend_web::outline::Outline;
use sitemend_web::request::Request;
use sitemend_web::words::{is_destructive, path_of, route};

use super::phrasing::Phrasing;
use crate::challenge::Case;
use crate::challenge::probe::filling::{self, Filling};
use crate::challenge::probe::replay::{Actor, Submission};
use crate::challenge::probe::unused_forms::UnusedForm;
use crate::session::HttpSession;

#[derive(Clone, Copy)]
pub(in crate::challenge) enum Source<'a> {
    Journey(&'a Submission<'a>),
    /// With the login that its page needs.
    Form(&'a UnusedForm, Option<&'a Submission<'a>>),
}

/// Somebody who is about to send an action's request.
#[derive(Clone)]
pub(super) struct Visit {
    pub actor: Actor,
    /// With this copy's tokens and ids.
    pub request: Request,
    /// A page on the way leads this visitor to the action.
    pub is_offered: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Who<'a> {
    Own,
    Stranger,
    Other(&'a Submission<'a>),
}

/// An action on one side.
#[derive(Clone, Copy)]
pub(super) struct Way<'a> {
    pub case: &'a Case<'a>,
    pub source: Source<'a>,
    pub version: Version,
    pub filling: Filling,
}

impl Source<'_> {
    pub fn is_mended(&self) -> bool {
        matches!(self, Self::Journey(submission) if submission.is_mended())
    }

    pub fn may_spoil_others(&self) -> bool {
        match self {
            Self::Journey(submission) => {
                is_destructive(&submission.request.path) || submission.request.method == "DELETE"
            }
            Self::Form(..) => true,
        }
    }

    pub fn request(&self) -> &Request {
        match self {
            Self::Journey(submission) => &submission.request,
            Self::Form(form, _) => &form.request,
        }
    }

    /// The baseline's page sends something else.
    pub fn is_sent_otherwise(&self) -> bool {
        match self {
            Self::Journey(submission) => Phrasing::of_own_page(submission).describe().is_some(),
            Self::Form(form, _) => form.differs,
        }
    }
}

impl Way<'_> {
    /// `None` if the form is not there.
    pub async fn open(&self, stranger: &HttpSession, who: Who<'_>) -> Option<Visit> {
        match self.source {
            Source::Journey(submission) => {
                let (actor, is_offered) = match who {
                    Who::Own => submission.lead_in_as(stranger.clone(), None).await,
                    Who::Other(login) => submission.lead_in_as(stranger.clone(), Some(login)).await,
                    Who::Stranger => (submission.lead_in_as_stranger(stranger.clone()).await, false),
                };
                Some(Visit { request: actor.adapt(&submission.request), actor, is_offered })
            }
            Source::Form(form, login) => {
                let log_in = async |login: Option<&Submission<'_>>| match login {
                    Some(login) => login.enact(stranger.clone()).await,
                    None => stranger.clone(),
                };
                let mut visit =
                    Visit { actor: Actor::new(log_in(login).await), request: Request::get("/"), is_offered: true };
                self.refresh(&mut visit).await.then_some(())?;
                let other = match who {
                    Who::Own => return Some(visit),
                    Who::Stranger => log_in(None).await,
                    Who::Other(login) => log_in(Some(login)).await,
                };
                Some(hand_over(visit, other, &form.path).await)
            }
        }
    }

    /// As its own user. A form is opened in that user's earlier session while that lasts, since a login is slow by design.
    pub async fn open_again(&self, stranger: &HttpSession, sessions: &mut BTreeMap<usize, Actor>) -> Option<Visit> {
        let Source::Form(form, _) = self.source else { return self.open(stranger, Who::Own).await };
        if let Some(actor) = sessions.get(&form.visitor).cloned() {
            let mut visit = Visit { actor, request: Request::get("/"), is_offered: true };
            if self.refresh(&mut visit).await && route(&visit.request.path) == route(&form.request.path) {
                return Some(visit);
            }
        }
        let visit = self.open(stranger, Who::Own).await?;
        sessions.insert(form.visitor, visit.actor.clone());
        Some(visit)
    }

    /// The form's page again, for a token that is good only once. Returns whether the visitor was let in.
    pub async fn refresh(&self, visit: &mut Visit) -> bool {
        match self.source {
            Source::Journey(submission) => {
                let is_in = submission.approach(&mut visit.actor).await;
                visit.request = visit.actor.adapt(&submission.request);
                is_in
            }
            Source::Form(form, _) => {
                let (visitor, index) = (&mut visit.actor.visitor, *form.index.of(self.version));
                let filled = filling::filled(self.case, visitor, &form.path, index, self.filling).await;
                let Some(filled) = filled else { return false };
                // Once its item has been dealt with, another item's form stands in its place.
                if visit.request.method == "GET" || path_of(&visit.request.path) == path_of(&filled.path) {
                    visit.request = filled;
                } else {
                    visit.request.tokens_mut().zip(filled.tokens()).for_each(|((_, own), new)| own.clone_from(new));
                }
                true
            }
        }
    }
}

/// The same request, with the tokens that `other` is given on the form's page or the home page.
async fn hand_over(mut visit: Visit, mut other: HttpSession, page: &str) -> Visit {
    for path in ["/", page] {
        let reply = other.get(path).await;
        let outline = Outline::of(&reply.body);
        for (name, token) in visit.request.tokens_mut() {
            outline
                .fields()
                .filter(|field| field.title() == name)
                .take(1)
                .for_each(|field| token.clone_from(&field.value));
        }
    }
    Visit { actor: Actor::new(other), ..visit }
}

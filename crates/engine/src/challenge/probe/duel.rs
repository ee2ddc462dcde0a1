//! One submission, with each side's handler for it.

use super::gist::Gist;
use super::handler::Handler;
use super::reenact::Script;
use super::reference::Reference;
use super::request::Request;
use super::tamper::with_markers;
use crate::challenge::Case;

pub(super) struct Duel<'a> {
    pub case: &'a Case<'a>,
    pub script: &'a Script<'a>,
    /// The candidate's handler.
    pub new: Handler<'a>,
    /// Its reply to the honest request.
    pub success: Gist,
    pub reference: Reference<'a>,
    /// The candidate succeeds with other free text than the journey's.
    pub takes_fresh_values: bool,
}

impl Duel<'_> {
    /// An honest request, and one not sent before where the candidate allows that.
    pub fn fresh(&self) -> Request {
        if self.takes_fresh_values { with_markers(self.script).0 } else { self.script.request.clone() }
    }

    /// The candidate answers this request as it did the honest one.
    pub async fn candidate_takes(&mut self, request: &Request) -> bool {
        self.new.answer(request).await == self.success
    }
}

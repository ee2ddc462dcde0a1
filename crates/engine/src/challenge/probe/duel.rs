//! One submission, with each side's handler for it.

use super::gist::Gist;
use super::handler::Handler;
use super::reenact::Script;
use super::reference::Reference;
use super::request::Request;
use super::tamper::with_markers;
use crate::challenge::Case;
use crate::challenge::rules::REAL_HANDLER;

const TOO_MANY_REQUESTS: u16 = 429;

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
        let answer = self.new.answer(request).await;
        !doubt_if_throttled(self.case, self.script, &answer) && answer == self.success
    }
}

/// A server that throttles seems to refuse everything, whatever its patched handler would let through.
pub(super) fn doubt_if_throttled(case: &Case, script: &Script, answer: &Gist) -> bool {
    let is_throttled = answer.first_status == TOO_MANY_REQUESTS && case.edit.touches_server();
    if is_throttled {
        let name = script.name();
        let message = format!("{name} limits the rate of requests, so not all that it lets through is known.");
        case.findings.doubt(REAL_HANDLER, message);
    }
    is_throttled
}
